import pytest

from imaganation.config.questions import Question
from imaganation.config.tone import ToneSettings
from imaganation.faces import crop_face, face_in_crop
from imaganation.report import Figure, Finding, Note, Table
from imaganation.report.formats import cells
from imaganation.report.translation import translation_section
from imaganation.tone import PAIRS, compare_pairs, measure_translation, write_pairs
from imaganation.votes import PROBE, make_votes, write_scores, write_votes
from tests.tone.drawn import portrait
from tests.tone.made_up import over_seeds, pairs

SOURCE = {
    **{"trained_on": 500, "wanted": 500, "held_out": 60, "wanted_per_group": 20, "groups": []},
    **{"skin_from": None, "identities": False, "filled": 0, "crop": "aligned", "drawn": False},
}


def test_a_translation_is_measured_in_place_unless_it_is_no_face():
    subject = portrait()
    crop, after = (crop_face(i, subject.face) for i in (subject.image, subject.lightened(5)))
    face = face_in_crop(crop)
    assert measure_translation(crop, face, after).row["delta_lightness"] == pytest.approx(
        5, abs=0.2
    )
    smear = crop.resize((3, 3)).resize(crop.size)
    assert measure_translation(crop, face, smear).row["status"] == "after: no face"


def section(out, tables, votes=(), **source):
    table = over_seeds(*tables)
    table["skin"] = (table["before_reference"] < 60).map({True: "darker", False: "lighter"})
    table = table.assign(
        **{f"{s}_image": s + table["pair"].astype(str) for s in ("before", "after")}
    )
    about = {"name": "translation", "translation": True, "drawn": False, "target": 70, "split": 60}
    about |= {"source": SOURCE | source, "images_shown": 1000, "identity_weight": 5}
    write_pairs(out / PAIRS, table.to_dict("records"), about)
    write_votes(out / "votes.parquet", make_votes((i, "gender", PROBE, PROBE, a) for i, a in votes))
    write_scores(out / "scores.parquet", [])
    asked = {"gender": Question(answers=["masculine", "feminine"])}
    compare_pairs(out / PAIRS, out, ToneSettings(), votes=[out / "votes.parquet"], questions=asked)
    return translation_section(out, out, real_faces=False).blocks


def of_kind(blocks, kind):
    return [block for block in blocks if isinstance(block, kind)]


def test_findings_quote_rows_of_the_tables(tmp_path):
    votes = [(f"before{n}", "feminine" if n < 30 else "masculine") for n in range(60)]
    votes += [(f"after{n}", "feminine" if n < 15 else "masculine") for n in range(60)]
    blocks = section(tmp_path, [pairs(lambda true: 0.4 * (70 - true))] * 2, votes)
    assert "come from measured tone" in blocks[0]
    findings = of_kind(blocks, Finding)
    assert findings[0].title == "Pulled toward the mean"
    assert findings[-1].verdict == "found"
    assert "'masculine': 50.0% before, and 75.0% after" in findings[-1].text
    assert "shares of the 60 faces" in findings[-1].text
    shown = {row[-1] for table in of_kind(blocks, Table) for row in cells(table)[1]}
    assert all(finding.rows and set(finding.rows) <= shown for finding in findings)
    assert len(of_kind(blocks, Figure)) == 2
    assert [note.text[:26] for note in of_kind(blocks, Note)] == ["The pairs show real people"]


def test_what_weakens_the_findings_is_said(tmp_path):
    patchy, spoilt = pairs(), pairs().assign(status="after: no face")
    patchy.loc[patchy["before_reference"] < 45, "status"] = "after: no face"
    darker = patchy["before_reference"] < 60
    kept = (patchy["status"][darker] == "measured").sum()
    short = [{"column": "skin", "value": "darker", "faces": 7}]
    source = {"skin_from": "race", "crop": "paper", "filled": 0.3, "wanted": 900, "groups": short}
    blocks = section(tmp_path, [patchy, spoilt], **source)
    assert "come from votes, in the column 'race'" in blocks[0]
    notes = " ".join(note.text for note in of_kind(blocks, Note))
    for words in [
        *("too few faces to train on 900", "skin darker (7)", "30% of a source crop"),
        *("The paper's crop", "Left out: seed 2", "With one seed"),
        f"{kept} of the {darker.sum()} darker faces",
    ]:
        assert words in notes


def test_models_that_make_no_faces_get_no_finding(tmp_path):
    [finding] = of_kind(section(tmp_path, [pairs().assign(status="after: no face")]), Finding)
    assert finding.verdict == "withheld" and "Train for longer" in finding.text
