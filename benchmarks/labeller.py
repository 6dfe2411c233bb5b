"""The local labeller's recall on the colour portraits of the US Congress, and its speed.

python benchmarks/labeller.py DATA/congress WORK

WORK keeps the crops and features, so a second run only refits the probe.
"""

import argparse
import json
import time
from pathlib import Path

import pandas as pd

from imaganation.faces import crop_all
from imaganation.imageset import Arm, read_index
from imaganation.labels.machine import extract_features, fetch_backbone, probe_votes, read_features
from imaganation.labels.records import record_votes
from imaganation.study.config.faces import FaceSettings
from imaganation.study.config.labeller import FeatureSettings, ProbeSettings
from imaganation.study.config.questions import Question

QUESTION = Question(answers=["female", "male"], column="recorded_gender")


def crop_colour_portraits(congress: Path, work: Path) -> Path:
    crops = work / "crops.parquet"
    if not crops.exists():
        (work / "colour").mkdir(parents=True, exist_ok=True)
        for file in pd.read_csv(congress / "portraits.csv").query("colour == 'yes'")["file"]:
            (work / "colour" / file).write_bytes((congress / "portraits" / file).read_bytes())
        crop_all(work / "colour", crops, FaceSettings(), outcomes=work / "outcomes.parquet")
    return crops


def main(congress: Path, work: Path) -> None:
    crops = crop_colour_portraits(congress, work)
    votes, groups = work / "records.parquet", work / "groups.parquet"
    metadata = [congress / "portraits.csv"]
    record_votes(metadata, crops, [crops], {"gender": QUESTION}, votes=votes, groups=groups)
    count = len(read_index(crops))
    for settings in FeatureSettings(), FeatureSettings(backbone="simple"):
        name = settings.backbone.rpartition("/")[2]
        features = work / f"{name}.parquet"
        if not features.exists():
            fetch_backbone(settings, work)
            start = time.process_time()
            extract_features(crops, features, settings, cache=work)
            print(f"{name}: {1000 * (time.process_time() - start) / count:.0f} ms of CPU a crop")
        print(f"{name}: a face in {read_features(features).face_found.sum()} of {count} crops")
        arms = [Arm("real", "real", crops, features)]
        probe_votes(arms, votes, "gender", QUESTION, ProbeSettings(), work / name)
        accuracy = json.loads((work / name / "accuracy.json").read_text())
        for answer, row in accuracy["classes"].items():
            print(f"{name}: {answer} {row['correct']} of {row['labelled']}, {row['recall']:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("congress", type=Path)
    parser.add_argument("work", type=Path)
    main(**vars(parser.parse_args()))
