"""What the report's sentences say about studies whose truth is known."""

import pytest

from imaganation.config.report import ReportSettings
from imaganation.config.root import Config
from imaganation.report import Finding, Note, ReportInputs
from imaganation.report.cautions import missing
from imaganation.report.findings import findings
from imaganation.report.inputs import Results
from imaganation.report.methods import limits, methods
from tests.stats.made_up import QUESTIONS, MadeUp

HALVED = [0.1, 0.095, 0.105]


@pytest.fixture
def made(tmp_path):
    return MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 3000, 0.2)


def results(made, config=None, **stats):
    made.analyse(**stats)
    inputs = ReportInputs(made.folder / "analysis", [], made.questions, config or {"stats": stats})
    return Results(inputs, ReportSettings())


def cards(found):
    blocks = [block for block in findings(found).blocks if isinstance(block, Finding)]
    return {
        card.title.split(":")[0]: " ".join([card.text, *card.brief.values(), *card.details])
        for card in blocks
    }


def test_each_verdict_has_its_sentence(made):
    made.generator("down", 2000, HALVED).generator("up", 2000, [0.3] * 3)
    made.generator("same", 2000, [0.2] * 4).generator("wild", 2000, [0.05, 0.1, 0.2])
    made.generator("mush", 100, HALVED, faces=0.3).generator("once", 2000, [0.1])
    said = cards(results(made.machine(), primary=[{"question": "hair", "generator": "down"}]))
    assert said["down"].startswith(
        "down made the skew worse: 10.0% of its faces were perceived as “long”, against 20.0% of "
        "the real ones, a change of −10.0 percentage points (95% interval −"
    )
    assert "after Holm's correction" in said["down"] and "exploratory" in said["up"]
    assert said["up"].startswith("up made the skew smaller")
    assert "to within 4.0 points" in said["same"]
    assert "cannot say" in said["wild"] and "More seeds are needed" in said["wild"]
    assert "no verdict" in said["mush"] and "30.0%" in said["mush"]
    assert "this one trained generator" in said["once"]


def test_the_first_card_with_a_verdict_defines_it_below_the_terms(made):
    made.generator("down", 2000, HALVED).generator("again", 2000, HALVED)
    made.generator("up", 2000, [0.3] * 3).generator("mush", 100, HALVED, faces=0.3)
    terms, *blocks = findings(results(made.machine())).blocks
    assert list(terms.definitions) == ["Skew", "Points", "Interval", "Seed", "Sample"]
    said = {}
    for card in (block for block in blocks if isinstance(block, Finding)):
        said.setdefault(card.verdict, []).append(card.meaning.partition(" means ")[0])
    assert said == {
        "amplified": ["“Amplified”", ""],
        "reduced": ["“Reduced”"],
        "withheld": ["“Withheld”"],
    }


def test_a_fall_that_blur_or_missing_labels_could_explain_is_no_finding(made):
    made.generator("gan", 2000, HALVED).degrade("gan").generator("few", 2000, HALVED, faces=0.8)
    made.machine(where="role != 'degraded'").machine(0.5, where="role == 'degraded'")
    said = cards(results(made))
    assert said["gan"].startswith("gan gets no verdict: blurring the real faces")
    assert (
        "cannot say" in said["few"] and "depends on the pictures that have no label" in said["few"]
    )


def test_a_share_that_swung_in_training_is_said_to(made):
    made.add("swung", 1000, 0.25, seed=1, shown=5000).add("steady", 1000, 0.11, seed=1, shown=5000)
    made.generator("swung", 1000, HALVED).generator("steady", 1000, HALVED)
    said = cards(results(made.machine()))
    assert "from 10.0% to 25.0%. Stopping the training at another moment" in said["swung"]
    assert "from 10.0% to 11.0%." in said["steady"] and "Stopping" not in said["steady"]


def test_a_minority_that_is_drawn_worse_is_among_the_findings(tmp_path):
    def spoil(rows, pixels, vectors):
        vectors[((rows["role"] == "generated") & rows["hair"]).to_numpy(), 2:] += 3

    made = MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 300, 0.3)
    made.generator("gan", 100, [0.3] * 3).draw(spoil=spoil).machine()
    assert "“long” faces come out worse in kernel distance" in cards(results(made))["gan"]


def test_a_correction_says_what_it_assumes(made):
    found = results(made.generator("gan", 1000, HALVED).record().machine(0.1, 0.05))
    assert "an estimated" in cards(found)["gan"]
    assert "rests on an assumption" in cards(found)["gan"]
    assert any("confidently wrong" in line for line in limits(found).blocks[0].items)


def test_a_failed_control_and_a_primary_source_that_is_absent_are_warned_of(made):
    made.generator("gan", 100, HALVED).record().machine(0.5, 0.5)
    found = results(made, primary=[{"question": "hair", "source": "prob"}])
    notes = " ".join(block.text for block in findings(found).blocks if isinstance(block, Note))
    assert "A check failed" in notes and "names the source “prob”" in notes


def test_measured_tone_is_neither_perceived_nor_a_primary_that_was_meant_for_raters(made):
    made.generator("gan", 2000, [0.2] * 4).machine(source="tone")
    said = cards(results(made, primary=[{"question": "hair"}]))["gan"]
    assert "were measured as" in said and "exploratory" in said and "perceived" not in said


def test_a_finding_owns_up_to_missing_labels_and_to_a_source_of_the_opposite_sign(made):
    made.generator("gan", 1000, [0.02] * 3, faces=0.93).machine(source="azure")
    said = cards(
        results(made.machine(0, 0.4, "role == 'generated'").machine(where="role == 'real'"))
    )
    assert "no label for 7.0% of the samples" in said["gan"]
    assert "the opposite direction according to azure (−" in said["gan"]


def test_with_no_labels_it_says_what_to_do(made):
    found = results(made.generator("gan", 10, HALVED))
    assert "no labels to compare yet" in cards(found)["gan"]
    assert "imaganation annotate" in missing(found).blocks[0]


def test_the_methods_follow_the_config(made):
    stats = {"alpha": 0.01, "margin": 0.025}
    config = Config.model_validate(
        {
            "images": {"folder": "photos"},
            "faces": {"size": 64, "crop": "paper"},
            "gans": {"dcgan": {"seeds": [1, 2, 3], "width": 24, "images_shown": 12_000}},
            "questions": made.questions,
            "people": {"design": {"real_images": 20, "mix": True}},
            "stats": stats,
        }
    )
    made.generator("dcgan", 100, HALVED).machine().people(20)
    text = methods(results(made, config.model_dump(mode="json"), **stats)).blocks[0]
    for words in [
        "boxed as in the paper",
        "DCGAN (Radford et al. 2016; width 24",
        "12,000 images shown with seeds 1, 2 and 3",
        "google/siglip-base-patch16-224 (Zhai et al. 2023)",
        "20 real images",
        "sets mixed in each batch",
        "99% interval",
        "margin of 2.5 points",
        "prediction-powered",
    ]:
        assert words in text
