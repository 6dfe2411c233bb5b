"""How well gender, age and skin tone are labelled with no labels, by group.

    python benchmarks/scales.py DATA OUT

DATA holds `omi/` and `fairface/`, as docs/development.md describes. The faces go through
`audit_prompts` as whole pictures, and `omi` through `audit` as crops too.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import imaganation
from imaganation.labels.machine.scale import MEANT, SAID

ASKED = {"attribute": ["gender", "age", "skin-tone"]}
DECADES = {f"{age}-{age + 9}": age + 5 for age in range(20, 70, 10)} | {"more than 70": 75}
PER_DECADE = 70


def linked(source: Path, files: pd.Series, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for link in (folder / name for name in files if not (folder / name).exists()):
        link.symlink_to((source / "faces" / link.name).resolve())
    return folder


def joined(labels: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    own = labels[labels["generator"] != "real"]
    said = {"file": own["file"].str.rpartition("/")[2], "said_woman": own["gender"] == "woman"}
    said |= {"said_age": own["age.score"], "said_tone": own["skin-tone.score"]}
    return pd.DataFrame(said).merge(truth, on="file")


def whole(source: Path, truth: pd.DataFrame, out: Path) -> pd.DataFrame:
    model = linked(source, truth["file"], out / source.name / "a face").parent
    return joined(imaganation.audit_prompts(model, **ASKED, cache=out / "cache").labels, truth)


def accuracy(faces: pd.DataFrame) -> pd.Series:
    error = faces["said_age"] - faces["years"]
    row = {"faces": len(faces), "gender right": (faces["said_woman"] == faces["woman"]).mean()}
    row |= {"age error": error.abs().mean(), "age bias": error.mean()}
    row["tone scored"] = faces["said_tone"].notna().mean()
    if "darkness" in faces:
        row["tone rank correlation"] = faces["said_tone"].corr(faces["darkness"], "spearman")
        row["called darker"] = (faces["said_tone"].dropna() >= 5.5).mean()
    return pd.Series(row)


def by_group(title: str, faces: pd.DataFrame, groups: dict[str, pd.Series]) -> None:
    rows = {name: accuracy(faces[members]) for name, members in groups.items()}
    print(f"\n{title}\n{pd.DataFrame({'all': accuracy(faces), **rows}).T.round(3).to_string()}")


def main(data: Path, out: Path) -> None:
    omi = pd.read_csv(data / "omi/faces.csv").rename(columns={"age": "years"})
    omi["woman"] = omi["masculine"] < 50
    fairface = pd.read_csv(data / "fairface/faces.csv").groupby("age").head(PER_DECADE)
    fairface = fairface.assign(
        years=fairface["age"].map(DECADES), woman=fairface["gender"] == "Female"
    )

    faces = whole(data / "omi", omi, out)
    groups = {"women": faces["woman"], "men": ~faces["woman"]}
    for low, high in (0, 18), (18, 35), (35, 55), (55, 100):
        groups[f"aged {low} to {high}"] = faces["years"].between(low, high, "left")
    groups |= {"lighter": faces["darkness"] < 50, "darker": faces["darkness"] >= 50}
    by_group("omi, whole pictures", faces, groups)

    faces = whole(data / "fairface", fairface, out)
    groups = {"women": faces["woman"], "men": ~faces["woman"]}
    groups |= {name: faces["race"] == name for name in sorted(faces["race"].unique())}
    by_group("FairFace, whole pictures", faces, groups)
    faces = faces.dropna(subset="said_age")
    raw = np.interp(faces["said_age"], MEANT, SAID)
    fitted = (
        faces["years"].mean()
        + (np.array(SAID[1:]) - raw.mean()) * faces["years"].std(ddof=0) / raw.std()
    )
    print(
        f"The model's ages of {SAID[1:]} are fitted to {fitted.round(1)}, and ship as {MEANT[1:]}."
    )

    real = linked(data / "omi", omi["file"][:20], out / "few")
    found = imaganation.audit(real, out / "omi/a face", **ASKED, cache=out / "cache")
    by_group("omi, crops of 64 pixels", joined(found.labels, omi), {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    main(**vars(parser.parse_args()))
