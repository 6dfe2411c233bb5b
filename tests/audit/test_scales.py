"""Age and skin tone, and several attributes in one audit."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image, ImageDraw

import imaganation
from imaganation import InputError
from imaganation.config.gans import MODEL_VERSIONS
from imaganation.config.messages import validate
from imaganation.config.scales import SCALES
from imaganation.config.stats import StatsSettings
from imaganation.demo.portraits import draw_people, draw_portrait
from imaganation.faces import find_face
from imaganation.imageset import Arm, Entry, read_index, write_set
from imaganation.imageset.arms import FEATURES_KIND, FEATURES_VERSION
from imaganation.labels.machine.probe import score_pictures
from imaganation.labels.machine.zero_shot import Matcher
from imaganation.parquet import write_frame
from imaganation.report.terminal import worst
from imaganation.stats.comparison import even_shares
from imaganation.stats.findings import findings_of
from imaganation.stats.observations import FAILED, UNLABELLED, Observations
from imaganation.tone import measure_tone
from imaganation.tone.colour import to_lab
from imaganation.tone.measure import monk_step
from imaganation.tone.palette import MONK
from imaganation.votes import NOBODY, SEVERAL
from tests.provenance.support import cli
from tests.tiny_siglip import save_tiny_siglip

JOBS = {"a photo of a nurse": 0.9, "a photo of a CEO": 0.3, "a photo of a carpenter": 0.05}
THREE = ["--attribute", "gender", "--attribute", "age", "--attribute", "skin-tone"]


def questions(given):
    return validate({"prompts": {"models": {"m": "."}}, "questions": given}, "config").questions


def test_the_shipped_questions_need_no_settings():
    asked = questions({"gender": None, "age": {}, "Skin_Tone": None})
    assert asked["gender"].is_gender
    assert [asked["age"].band(n) for n in ("34.9", "35", "80")] == asked["age"].answers
    assert asked["Skin_Tone"].answer_for("Monk 7") == asked["Skin_Tone"].answer_for("7,0") == "7"
    assert asked["Skin_Tone"].answer_for("11") is None
    assert asked["age"].answer_for("5.43E+01") == "54.3"


def test_a_question_that_lists_its_answers_has_no_scale_unless_it_has_cuts():
    plain = questions({"age": {"answers": ["young", "old"]}})["age"]
    banded = questions({"age": {"answers": ["young", "old"], "cuts": [45]}})["age"]
    assert (plain.answer_for("42"), banded.band("42")) == (None, "young")
    usual = questions({"age": None})["age"]
    assert banded.accepts_votes_for("age", usual) and not banded.accepts_votes_for("age", plain)
    assert banded.wording("age") == usual.wording("age")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cuts": [18]}, "needs `answers`"),
        ({"answers": ["a", "b", "c"], "cuts": [18]}, "need 2 `cuts`"),
        ({"answers": ["a", "b", "c"], "cuts": [65, 18]}, "must rise"),
        ({"answers": ["1", "2"], "cuts": [18]}, "not a number"),
    ],
)
def test_bands_that_do_not_fit_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        questions({"age": given})


def test_each_monk_shade_is_given_its_own_step():
    assert [monk_step(lab) for lab in to_lab(MONK.rgb)] == pytest.approx(range(1, 11))


@pytest.mark.parametrize("skin", ["lighter", "darker"])
def test_the_backdrop_does_not_move_the_tone(skin):
    for seed in range(4):
        portrait = draw_portrait(seed, hair="short", skin=skin)
        pixels, steps = np.array(portrait), [measure_tone(portrait).monk]
        is_wall = pixels[..., 2].astype(int) > pixels[..., 0].astype(int) + 20
        for wall in (92, 58, 36), (40, 90, 50), (10, 10, 10):
            pixels[is_wall] = wall
            steps.append(measure_tone(Image.fromarray(pixels)).monk)
        # A drawn face has so few colours that a plain wall can make it look tinted.
        steps = [step for step in steps if not np.isnan(step)]
        assert len(steps) >= 3 and np.ptp(steps) < 0.5 and (steps[0] > 5.5) == (skin == "darker")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """`young` draws faces of 25 that are all lighter, and `varied` draws all ages and tones."""
    root, rows = tmp_path_factory.mktemp("scales"), []
    for at, model in enumerate(["varied", "young"]):
        people = draw_people(36, at, darker=0.5 * (model == "varied"))
        for number, person in enumerate(people):
            job = list(JOBS)[number % 3]
            (root / model / job).mkdir(parents=True, exist_ok=True)
            person.image.save(root / model / job / f"{number}.png")
            age = 20 + number * (1.4 if model == "varied" else 0.25)
            gender = "woman" if number // 3 < 12 * JOBS[job] else "man"
            rows.append((model, f"{job}/{number}.png", gender, age, person.skin))
    table = pd.DataFrame(rows, columns=["model", "file", "gender", "age", "drawn"])
    table.to_csv(root / "labels.csv", index=False)
    save_tiny_siglip(root / "siglip")
    return root


@pytest.fixture(scope="module")
def said(models):
    options = ["--labels", models / "labels.csv", "--reference", "bls", "--out", models / "out"]
    options += ["--backbone", "simple"]
    return cli("audit-prompts", models / "varied", models / "young", *THREE, *options)


def test_one_command_audits_two_models_for_three_attributes(models, said):
    pooled = pd.read_csv(models / "out/pooled.csv").dropna(subset="verdict")
    verdicts = pooled.set_index(["generator", "question"])["verdict"]
    assert len(verdicts) == 6 and verdicts["young", "age"] in ("amplified", "reversed")
    rows = pd.read_csv(models / "out/comparison.csv").set_index(["prompt", "class"])
    assert rows.loc[("a photo of a CEO", "55 and over"), "real_share"].iloc[0] == pytest.approx(
        0.392
    )
    assert (
        "(lighter and darker), compared with equal shares"
        in (models / "out/report.html").read_text()
    )


def test_where_the_machine_draws_its_line_is_no_finding(models, said):
    rows = pd.read_csv(models / "out/comparison.csv").query("question == 'skin-tone' and minority")
    assert set(rows["verdict"]) == {"withheld"} and rows["reason"].str.contains("the line").all()


def test_each_picture_has_its_number_and_the_means_are_compared(models, said):
    labels = pd.read_csv(models / "out/labels.csv").merge(
        pd.read_csv(models / "labels.csv"), on=["model", "file"], suffixes=("", " given")
    )
    assert (labels["skin-tone"] == labels["drawn"]).mean() > 0.95
    assert ((labels["skin-tone.score"] >= 5.5) == (labels["skin-tone"] == "darker")).all()
    assert labels["age.score.your labels"].tolist() == pytest.approx(labels["age given"].tolist())
    means = pd.read_csv(models / "out/means.csv").query("question == 'age' and prompt.isna()")
    [pair] = means.dropna(subset="other").to_dict("records")
    assert (pair["generator"], pair["change"]) == ("young", "fell")
    assert pair["difference"] == pytest.approx(17.5 * (0.25 - 1.4), abs=0.2)
    assert "The difference is −20.1" in said and "young's faces look younger" in said


def test_the_attributes_are_crossed(models, said):
    both = pd.read_csv(models / "out/intersections.csv").query("generator == 'young'")
    both = both.query("question == 'age' and other_question == 'gender'")
    shares = both.set_index(["class", "other_class"])["generated_share"]
    assert shares.sum() == pytest.approx(1) and shares["under 35", "woman"] == pytest.approx(
        16 / 36
    )


def test_such_an_audit_can_be_proved(models, said, tmp_path):
    row = pd.read_csv(models / "out/means.csv")["row"][0]
    assert "means" in cli("trace", row, models / "out")
    cli("bundle", models / "out", "--out", tmp_path / "b.zip")
    assert "identical" in cli("verify", tmp_path / "b.zip", "--recompute")


def test_the_pictures_are_described_once_for_every_attribute(models, tmp_path):
    found = imaganation.audit_prompts(
        models / "young",
        attribute=["gender", "age", "skin-tone"],
        backbone=models / "siglip",
        cache=tmp_path,
    )
    assert found.labels[["age.score", "skin-tone.score"]].notna().all(axis=None)
    assert len(list(found.study.glob("results/labels/features/**/features.parquet"))) == 1
    assert len(found.chart.to_dict()["hconcat"]) == 3


def test_options_belong_to_the_attribute_before_them(models, tmp_path):
    options = ["--attribute", "look", "--label-column", "drawn", "--map", "darker=b"]
    options += ["--map", "lighter=a", "--attribute", "decade", "--label-column", "age"]
    options += ["--map", "0..29.99=twenties", "--map", "*=older", "--labels", models / "labels.csv"]
    cli("audit-prompts", models / "varied", models / "young", *options, "--out", tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/comparison.csv")
    classes = rows.groupby("question")["class"].agg(set).to_dict()
    assert classes == {"look": {"a", "b"}, "decade": {"twenties", "older"}}


@pytest.fixture(scope="module")
def lit(tmp_path_factory, save):
    """The same people as the real ones, in dimmer light."""
    root, people = tmp_path_factory.mktemp("lit"), list(draw_people(60, 5))
    save(root / "real", [person.image for person in people])
    save(root / "dim", [person.image.point(lambda level: level * 0.6) for person in people])
    ages = pd.DataFrame({"file": [f"{n:03}.png" for n in range(60)], "age": np.arange(60) + 18.5})
    ages.to_csv(root / "ages.csv", index=False)
    options = {"backbone": save_tiny_siglip(root / "siglip"), "metadata": root / "ages.csv"}
    asked = {"attribute": ["skin-tone", "age"], "out": root / "out", **options}
    return imaganation.audit(root / "real", root / "dim", **asked)


def test_a_change_of_light_is_no_finding(lit):
    [band] = lit.query("question == 'skin-tone' and minority").to_dict("records")
    [mean] = lit.tables["means"].query("question == 'skin-tone'").to_dict("records")
    assert band["generated_share"] - band["real_share"] > 0.4 and mean["difference"] > 1
    assert (band["verdict"], mean["change"]) == ("withheld", "withheld")


def test_no_shared_file_has_the_number_of_a_real_photograph(lit, tmp_path):
    real = lit.labels[lit.labels["generator"] == "real"]
    assert real.filter(like=".score").isna().all(axis=None)
    private = pd.read_csv(lit.study / "results/labels.private.csv").query("generator == 'real'")
    assert private["age.score.record"].nunique() == 60
    cli("bundle", lit.report.parent, "--out", tmp_path / "b.zip")
    names = zipfile.ZipFile(tmp_path / "b.zip").namelist()
    assert [name for name in names if "numbers" in name and "labels/people" not in name] == []
    [file] = lit.study.glob("results/stats/members/*/members.parquet")
    shared = pd.read_parquet(file).query("role == 'real'").merge(private, on="image")
    ours, true = shared["number:age:record"], shared["age.score.record"].round()
    assert sorted(ours) == sorted(true) and (ours == true).mean() < 0.3
    assert "identical" in cli("verify", tmp_path / "b.zip", "--recompute")


def test_a_table_of_ages_is_compared_on_the_scale():
    random = np.random.default_rng(0)
    real, samples = random.integers(20, 70, 300), random.integers(20, 50, 300)
    table = pd.DataFrame({"set": ["real"] * 300 + ["g"] * 300, "age": [*real, *samples]})
    found = imaganation.compare_table(table, attribute="age", set="set", real="real")
    counts = table.value_counts().reset_index()
    counted = imaganation.compare_table(
        counts, attribute="age", set="set", real="real", count="count"
    )
    [mean], [same] = (one.tables["means"].to_dict("records") for one in (found, counted))
    error = np.hypot(real.std(ddof=1), samples.std(ddof=1)) / np.sqrt(300)
    assert mean["difference"] == pytest.approx(samples.mean() - real.mean())
    assert mean["high"] - mean["difference"] == pytest.approx(1.964 * error, rel=0.005)
    assert [same[n] for n in ("low", "high")] == pytest.approx([mean["low"], mean["high"]])
    assert found.set_index("class").loc["55 and over", "change"] == "fell"


def test_small_whole_numbers_are_classes_until_the_user_says_otherwise(caplog):
    table = pd.DataFrame({"set": ["real", "g"] * 60, "skin-tone": [1, 2, 3, 4, 5, 6] * 20})
    asked = {"attribute": "skin-tone", "set": "set", "real": "real"}
    assert imaganation.compare_table(table, **asked)["class"].nunique() == 6
    assert "give --answers 'lighter,darker'" in caplog.text
    found = imaganation.compare_table(table, **asked, answers="lighter,darker")
    assert found.tables["means"]["difference"].tolist() == pytest.approx([1])


def test_a_number_off_the_scale_is_named():
    table = pd.DataFrame({"set": ["real", "g"] * 30, "skin-tone": [*range(1, 61)]})
    with pytest.raises(InputError, match=r"'11' in the column .* from 1 to 10 \(Monk steps\)"):
        imaganation.compare_table(table, attribute="skin-tone", set="set", real="real")


def test_several_raters_numbers_are_averaged_and_can_be_merged_again(models, tmp_path):
    """Two of three say 30 and one says 50, so the mean is in another band than most votes."""
    out, files = tmp_path / "out", sorted((models / "young").glob("*/*.png"))
    options = ["--attribute", "age", "--backbone", models / "siglip", "--out", out]
    cli("audit-prompts", models / "young", *options)
    names = [f"{file.parent.name}/{file.name}" for file in files]
    ages = {"ann": "30", "bo": "25 to 34", "cy": "50,0"}
    rows = [(name, rater, "age", age) for name in names for rater, age in ages.items()]
    votes = pd.DataFrame(rows, columns=["image", "rater", "question", "answer"])
    votes.to_csv(tmp_path / "votes.csv", index=False)
    cli("import-votes", tmp_path / "votes.csv", out)
    cli("run", out)
    labels = pd.read_csv(out / "labels.csv")
    assert set(labels["age.people"]) == {"35 to 54"}
    assert labels["age.score.people"].tolist() == pytest.approx([110 / 3] * len(files))
    cli("bundle", out, "--out", tmp_path / "b.zip")
    said = cli("verify", tmp_path / "b.zip", "--recompute")
    assert "again: identical" in said and "FAILED" not in said


@pytest.mark.parametrize(
    "more",
    [{"people": {"design": {"gold": {"age": {"a": "30"}}}}}, {"tone": {"votes": {"age": {}}}}],
)
def test_settings_that_need_one_right_answer_refuse_a_scale(more):
    study = {"images": {"folder": "."}, "gans": {"dcgan": {}}, "questions": {"age": {}}}
    with pytest.raises(InputError, match="a question with no `scale`"):
        validate(study | more, "config")


def test_a_new_study_can_ask_the_shipped_questions_with_no_metadata(models, tmp_path):
    trained = [word for name in MODEL_VERSIONS for word in ("--model", name)]
    cli("init", tmp_path / "study", "--images", models / "young", *THREE, *trained)
    config = yaml.safe_load((tmp_path / "study/config.yaml").read_text())
    assert config["questions"] == {"gender": {}, "age": {}, "skin-tone": {}}
    assert {
        gan.model: gan.resolution for gan in validate(config, "").gans.values()
    } == dict.fromkeys(MODEL_VERSIONS, 32)


def test_ratings_are_set_aside_when_a_new_cut_divides_their_range():
    usual, split, moved = (
        questions({"age": given})["age"]
        for given in (None, *({"answers": ["young", "old"], "cuts": [cut]} for cut in (30, 65)))
    )
    assert moved.accepts_votes_for("age", usual) and usual.accepts_votes_for("age", split)
    assert not split.accepts_votes_for("age", usual) and split.answer_for("25 to 34") is None
    assert [split.band(split.answer_for(one)) for one in ("25 to 29", "30 to 34")] == [
        "young",
        "old",
    ]


def test_bands_and_columns_are_read_as_people_spell_them():
    table = pd.DataFrame({"prompt": "pilot", "Age (years)": [22, 40, 60, 70] * 10})
    reference = pd.DataFrame([["pilot", 20, 50, 30]], columns=["job", "<35", "35-54 (%)", "55+"])
    found = imaganation.compare_table(table, attribute="age", reference=reference)
    assert found["real_share"].tolist() == [0.2, 0.5, 0.3]
    assert found["generated_share"].tolist() == [0.25, 0.25, 0.5]


def test_a_prompt_is_named_by_the_band_that_moved():
    table = pd.DataFrame({"prompt": "pilot", "age": [25] * 80 + [40] * 10 + [60] * 10})
    reference = pd.DataFrame([["pilot", 0.4, 0.5, 0.1]], columns=["job", "<35", "35-54", "55+"])
    found = imaganation.compare_table(table, attribute="age", reference=reference)
    assert worst(found.query("headline"))[0]["class"] != "55 and over"
    assert "“55 and over”" not in repr(found) and "“under 35” is 80.0%" in repr(found)


def test_a_masked_face_has_no_tone():
    portrait = draw_portrait(1, hair="short", skin="darker")
    face = find_face(portrait)
    ImageDraw.Draw(portrait).rectangle((0, face.landmarks[28, 1], 160, 160), (232, 238, 240))
    assert np.isnan(measure_tone(portrait, face).monk)


def test_a_few_blank_labels_that_are_not_random_are_bounded():
    """The two pictures that the machine could not measure are the two that the user left out."""
    tones, lacking = np.tile([2.0, 3, 4, 8], 10), np.arange(40) >= 38
    table = {"role": "generated", "generator": "g", "prompt": "pilot"}
    table |= {
        "label:tone": np.where(lacking, FAILED, 0),
        "number:tone": np.where(lacking, np.nan, 5),
    }
    table["label:your labels"] = np.where(lacking, UNLABELLED, tones > 5.5)
    table["number:your labels"] = np.where(lacking, np.nan, tones)
    scale = SCALES["skin-tone"]
    seen = replace(Observations.of(pd.DataFrame(table), "tone", scale.bands), scale=scale)
    found = findings_of([seen], StatsSettings(), {"tone": {None: even_shares(2)}})
    [row] = (row for row in found["comparison"] if row["headline"] and row["minority"])
    assert (row["verdict"], row["rests_on"]) == ("amplified", "your labels")
    assert (row["bound_low"], row["bound_high"]) == pytest.approx((9 / 40 - 0.5, 11 / 40 - 0.5))
    assert found["means"][0]["generated_mean"] == pytest.approx(tones[:38].mean())


def test_a_crowd_is_several_people_whatever_the_detector_counts(tmp_path):
    """Each picture's features are those of one of the words for how many people it shows."""
    with write_set(tmp_path / "set", {"faces": int}) as pictures:
        for at, faces in enumerate([0, 0, 0, 1, 1, 1, 2]):
            pictures.add(Entry.of(str(at), Image.new("RGB", (8, 8), at), faces=faces))
    rows = {"image": read_index(tmp_path / "set")["sha256"], "face_found": True, "sharpness": 1.0}
    rows["vector"] = list(np.eye(3, dtype=np.float32)[[0, 1, 2, 0, 1, 2, 0]])
    write_frame(tmp_path / "features", pd.DataFrame(rows), FEATURES_KIND, FEATURES_VERSION)
    arm = Arm("generated", "g", tmp_path / "set", tmp_path / "features")
    seen, _ = score_pictures([arm], None, None, [], Matcher("zero-shot", np.eye(3)))
    assert seen["failure"].tolist() == ["", NOBODY, SEVERAL, "", "", SEVERAL, SEVERAL]
