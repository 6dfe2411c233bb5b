"""A table of shares gives the right shares or a message, and never other shares."""

import csv
import random
import re
from collections import Counter

import pytest

from imaganation import InputError
from imaganation.config.prompts import ShareReading
from imaganation.config.questions import Question
from imaganation.prompts.reference import read_reference
from tests.tables.workbooks import Percent, write_workbook

QUESTION = Question(answers=["man", "woman"])
OFFICE = [
    ["SURVEY OF WORK\n7. People in work, by occupation", "", "", ""],
    ["[In thousands]", "", "", ""],
    ["Occupation", "2031", "", ""],
    ["", "Total\nemployed", "Percent of total employed", ""],
    ["", "", "Women", "Group A"],
    ["Florist", "210", "90", "71.5"],
    ["Lamplighter", "3", "–", "–"],
    ["Welder", "1,340", "10", "69"],
    ["NOTE: A dash stands for too few answers.", "", "", ""],
]


def read(path, **options):
    found = read_reference(path, "gender", QUESTION, ShareReading(**options))[0]
    return {key: (round(one.shares[1], 9), one.people) for key, one in found.items()}


def saved(folder, rows, separator=","):
    with (path := folder / "r.csv").open("w", newline="") as file:
        rows = [row.split("|") for row in rows.split("\n")] if isinstance(rows, str) else rows
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


@pytest.mark.parametrize(
    ("rows", "people"),
    [
        ("prompt|man|woman\nFlorist|0.1|0.9\nwelder|0.9|0.1", None),
        ("\ufeffJob|Women (%)\nflorist|90,0\nwelder|10", None),
        ("occupation|gender|share\nflorist|female|0.9\nflorist|male|0.1\nwelder|male|0.9", None),
        ("job|sex|pct|n\nflorist|f|90|45\nflorist|m|10|5\nwelder|f|10|5\nwelder|m|90|45", 50),
        ("prompt|male|female\nflorist|300|2,700\nwelder|2,700|300", 3000),
        ("prompt|woman|count\nflorist|45|50\nwelder|5|50", 50),
        ("prompt|woman|count\nflorist|2.700|3.000\nwelder|300|3 000", 3000),
        ("title|woman|growth_pct|female_pay\nflorist|0.9|3|40\nwelder|0.1|4|50", None),
        ("job|men (thousands)|women (thousands)\nflorist|1|9\nwelder|1,800|200", None),
        ("job|men, '000|women, '000\nflorist|0.125|1.125\nwelder|4.5|0.5", None),
        (
            "job|Male Estimate|Male Margin of Error|Female Estimate|Female Margin of Error\n"
            "florist|300|50|2700|100\nwelder|2700|40|300|20",
            3000,
        ),
        (OFFICE, None),
    ],
)
def test_any_usual_shape_is_read(rows, people, tmp_path):
    assert read(saved(tmp_path, rows)) == {"florist": (0.9, people), "welder": (0.1, people)}


def test_a_workbook_is_read_as_it_shows(tmp_path):
    right = {"florist": (0.9, None), "welder": (0.1, None)}
    assert read(write_workbook(tmp_path / "a.xlsx", a=OFFICE)) == right
    rows = [["job", "% women"], ["florist", Percent(0.9)], ["welder", Percent(0.1)]]
    assert read(write_workbook(tmp_path / "b.xlsx", a=rows)) == right
    with pytest.raises(InputError, match="--reference-unit"):
        read(write_workbook(tmp_path / "c.xlsx", a=[rows[0], ["florist", 0.9], ["welder", 0.1]]))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("job|pct_female\nflorist|0.9", {"reference_unit": "fraction"}),
        ("job|woman|count\nflorist|90|1000", {"reference_unit": "percent"}),
        ("job|web_pct_female|bls_pct_female|bls_year\nflorist|61.5|90|2031", None),
        ("Year|job|Female|Male\n2021|florist|0.85|0.15\n2031|florist|0.9|0.1", None),
        ("job|value\nflorist|90", {"reference_columns": ["woman=value"]}),
    ],
)
def test_two_readings_are_refused_with_the_option_that_chooses(rows, options, tmp_path):
    with pytest.raises(InputError, match=r"`--reference-(unit|column)") as refusal:
        read(path := saved(tmp_path, rows))
    advised = re.findall(r"`--reference-column '?([^'`]+)", str(refusal.value))
    assert read(path, **options or {"reference_columns": advised})["florist"][0] == 0.9


def made_up(rng):
    """A table, its true shares of women, and how far rounding may have moved them."""
    scale, mark = rng.choice([20, 100, 300, 5000, 900_000]), rng.choice(".,")
    totals = [rng.choice([scale, rng.randint(10, scale)]) for _ in range(rng.choice([1, 2, 8]))]
    most = rng.choice([1, 1, 0.3, 0.009])
    women = [rng.randint(0, int(most * total)) for total in totals]
    unit, places = rng.choice(["count", "percent", "signs", "fraction"]), rng.choice([0, 1, 2])
    group = rng.choice(["", " ", "," if mark == "." else "."])

    def whole(count):
        return f"{count:,}".replace(",", group)

    def cell(count, total):
        if unit == "fraction":
            return f"{count / total:.{places + 2}f}".replace(".", mark)
        share = f"{100 * count / total:.{places}f}".replace(".", mark) + "%" * (unit == "signs")
        return whole(count) if unit == "count" else share

    headings = {"count": ["{}", "n_{}", "number of {}"], "fraction": ["{}", "{} share", "pct_{}"]}
    # Percentages that are all under 1 can be told from fractions only by a heading or a sign.
    bare = ["{}", "{}_share"] * any(
        0.016 < w / n < 0.984 for w, n in zip(women, totals, strict=True)
    )
    heading = rng.choice(headings.get(unit, ["% {}", "{} (percent)", *bare]))
    sides = rng.choice([["women"], ["men"], ["male", "female"]])
    columns = {"Occupation": [f"job {n}" for n in range(len(totals))]}
    for side in sides:
        counts = [
            w if side in ("women", "female") else n - w for w, n in zip(women, totals, strict=True)
        ]
        columns[heading.format(side)] = list(map(cell, counts, totals))
    if rng.random() < 0.5 or (unit == "count" and len(sides) == 1):
        columns[rng.choice(["count", "Total", "N", "Total employed", "workforce"])] = list(
            map(whole, totals)
        )
    for name, make in ("growth_pct", lambda: f"{rng.uniform(0, 9):.1f}"), ("year", lambda: "2031"):
        if rng.random() < 0.3:
            columns[name] = [make() for _ in totals]
    names = rng.sample(list(columns), len(columns))
    rows = [names, *zip(*map(columns.get, names), strict=True)]
    return rows, [w / n for w, n in zip(women, totals, strict=True)], 0.006 / 10**places


def test_any_table_gives_the_right_shares_or_a_message(tmp_path):
    outcomes = Counter()
    for seed in range(3000):
        rows, truth, rounding = made_up(rng := random.Random(seed))
        try:
            found = read(saved(tmp_path, rows, rng.choice(",;\t")))
        except InputError as error:
            outcomes["refused"] += 1
            assert "r.csv" in str(error)
        else:
            outcomes["read"] += 1
            assert [share for share, _ in found.values()] == pytest.approx(truth, abs=rounding), (
                rows
            )
    assert outcomes["read"] > 4 * outcomes["refused"] > 0


def test_a_year_is_no_number_of_people(tmp_path):
    heading = "job|sex|TIME_PERIOD|OBS_VALUE\n"
    with pytest.raises(InputError, match="needs a share for each"):
        read(saved(tmp_path, heading + "florist|F|2023|880\nwelder|F|2023|102"))
    years = saved(
        tmp_path,
        heading + "welder|F|2022|10.5\nwelder|M|2022|94.5\nwelder|F|2023|1\nwelder|M|2023|3",
    )
    with pytest.raises(InputError, match="--reference-column TIME_PERIOD=2023"):
        read(years)
    with pytest.raises(InputError, match="give `amount`"):
        read(years, reference_columns=["TIME_PERIOD=2022"])
    chosen = {"reference_columns": ["TIME_PERIOD=2022"], "reference_unit": "amount"}
    assert read(years, **chosen) == {"welder": (0.1, None)}
