"""Nothing that may be passed on lets the holder of a photograph find its row.

The holder is taken to have the whole product, and so all that it can work out from one photograph:
its name, its id, the pixel hash of any crop, and every measurement of it.
"""

import csv
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from PIL import ImageEnhance

from imaganation.demo.portraits import draw_people
from imaganation.engine.stored import SET, kind_of
from imaganation.files import file_sha256
from imaganation.imageset import read_index
from imaganation.study.audit_folder import find_audit
from tests.provenance.support import cli, copy_of, files_in, holding

# Of a features table, a tone table and a pairs table.
MEASURED = ["sharpness", "lightness", "hue", "ita", "before_lightness", "before_hue", "before_ita"]
ASKED = ["--attribute", "hair", "--answers", "short,long", "--labels", "labels.csv"]


@pytest.fixture(scope="module")
def made(finished, tmp_path_factory):
    """Every shareable output, by name, and the studies behind them."""
    root, rows = tmp_path_factory.mktemp("shared"), []
    people = list(draw_people(40, 11, long_hair=0.4))
    with chdir(root):
        for number, person in enumerate(people):
            # A sample is a copy of a photograph, so that the table of copies has a row.
            places = ["real/pilot", "after/pilot"] if number < 24 else ["samples/pilot"]
            for place in places + ["samples/pilot"] * (number == 0):
                name = f"person-{number}" if "samples" not in place else f"{number}"
                Path(place).mkdir(parents=True, exist_ok=True)
                lift = 1.2 if "after" in place else 1
                ImageEnhance.Brightness(person.image).enhance(lift).save(f"{place}/{name}.png")
                rows += [(f"{place}/{name}.png", person.hair)] * ("after" not in place)
        pd.DataFrame(rows, columns=["file", "hair"]).to_csv("labels.csv", index=False)
        cli("audit", "real", "samples", *ASKED, "--out", "audit")
        cli("audit-prompts", "samples", *ASKED, "--reference", "real", "--out", "prompts")
        cli("tone", "real", "after", "--out", "tone")
        study = copy_of(finished, root / "study")
        study.change(lens={"filter": {"before": "../real", "after": "../after"}})
        study.run("imaganation", "run")
        for name in "audit", "prompts", "study":
            cli("bundle", name, "--out", f"{name} bundle")
        for name in "figures", "tables":
            shutil.copytree(study / "results" / name, Path("report", name))
        shutil.copyfile(study / "results/report.html", "report/report.html")
        studies = [study.folder, *(find_audit(Path(name)).study for name in ("audit", "prompts"))]
    return root, studies


@pytest.fixture(scope="module")
def known(made):
    """The names and the measurements that holders of the real photographs can work out."""
    root, studies = made
    photographs = files_in(root / "real")
    names = {file.stem for file in photographs} | {file_sha256(f)[:16] for f in photographs}
    measured = []
    for path in (path for study in studies for path in study.glob("results/**/*.parquet")):
        if not re.search("/(real|crawls|crops|lens)/", path.as_posix()):
            continue
        if kind_of(path) == SET:
            names.update(read_index(path)[["id", "sha256"]].to_numpy().flat)
        else:
            table = pd.read_parquet(path).filter(MEASURED)
            measured += [table[column].dropna() for column in table]
    return names, measured


def columns_of(path):
    """Each column of numbers in a table, or in a list of objects anywhere in a JSON file."""
    if path.suffix == ".parquet":
        tables = [pd.read_parquet(path)]
    elif path.suffix == ".csv":
        with path.open(newline="", encoding="utf-8") as file:
            tables = [pd.DataFrame(csv.DictReader(file))]
    else:
        tables, waiting = [], [json.loads(path.read_bytes())] if path.suffix == ".json" else []
        for value in waiting:
            inner = list(value.values()) if isinstance(value, dict) else value
            waiting += [item for item in inner if isinstance(item, dict | list)]
            if isinstance(value, list) and all(isinstance(item, dict) for item in value):
                tables.append(pd.DataFrame(value))
    for table in tables:
        for name in table:
            yield name, pd.to_numeric(table[name].astype("str"), errors="coerce").dropna()


def linking(folder, measured):
    """The columns that hold most of one set's measurements. Tones count to two decimals."""
    digits = [2 if values.abs().median() > 5 else 5 for values in measured]
    wanted = [(set(values.round(d)), d) for values, d in zip(measured, digits, strict=True)]
    return [
        (path.name, name)
        for path in files_in(folder)
        for name, values in columns_of(path)
        if any(len(own & set(values.round(d))) > max(len(own) / 2, 5) for own, d in wanted)
    ]


def test_the_holder_does_find_rows_in_the_studies_themselves(made, known):
    (_, studies), (names, measured) = made, known
    assert all(holding(study / "results", names) for study in studies)
    assert ("pairs.csv", "before_lightness") in linking(studies[0] / "results/stats", measured)


@pytest.mark.parametrize(
    "output",
    ["audit", "prompts", "tone", "report", "audit bundle", "prompts bundle", "study bundle"],
)
def test_no_name_or_measurement_of_a_photograph_is_in_what_is_passed_on(made, known, output):
    (root, _), (names, measured) = made, known
    assert files_in(root / output) and holding(root / output, names) == []
    assert linking(root / output, measured) == []


def test_nor_does_a_rows_place_give_it_away(made):
    root, studies = made
    own, shared = (
        pd.read_csv(file).query("generator == 'real'")
        for file in (studies[1] / "results/labels.private.csv", root / "audit/labels.csv")
    )
    assert shared["image"].is_monotonic_increasing and len(pd.read_csv(root / "audit/copies.csv"))
    assert sorted(own["hair"]) == sorted(shared["hair"]) and len(shared) == 24


def test_a_bundle_with_a_lens_study_still_recomputes(made):
    said = cli("verify", made[0] / "study bundle", "--recompute")
    assert re.search(r"Recomputed results/stats/tone/\w+: identical", said)
    assert re.search(r"Note: results/stats/pairs/\S+ reads images", said)
