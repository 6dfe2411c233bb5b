import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pydantic import ValidationError

from imaganation.config.labeller import FeatureSettings, ProbeSettings
from imaganation.config.questions import Question
from imaganation.labels.machine import fetch_backbone, probe_votes
from imaganation.labels.machine.backbone import load_backbone
from imaganation.labels.machine.scores import levels_of, standardised
from imaganation.labels.machine.zero_shot import embed_words, read_matcher
from imaganation.votes import make_votes, read_scores, read_votes, write_votes
from tests.machine.test_probe import RECORDED, World


@pytest.mark.parametrize(
    "question",
    [
        {"answers": ["Male", "Female"]},
        {"answers": ["masculine", "feminine"]},
        {"answers": ["male", "not male"]},
        {"answers": ["0", "1"], "aliases": {"man": "0", "woman": "1"}},
    ],
)
def test_gender_is_known_however_it_is_spelt(question):
    prompts = Question(**question).zero_shot_words("gender")
    man, woman = (prompts[answer][0] for answer in question["answers"])
    assert man.endswith(" man") and woman.endswith(" woman")
    whole = Question(**question).zero_shot_words("gender", whole=True)
    assert [whole[answer] for answer in question["answers"]] == [
        ["a photo of a male person"],
        ["a photo of a female person"],
    ]


@pytest.mark.parametrize(
    "answers", [["short", "long"], ["m", "f", "x"], ["male", "man"], ["s", "m"]]
)
def test_other_answers_need_words_of_their_own(answers):
    assert Question(answers=answers).zero_shot_words("q") == {}
    prompts = {answer: f"a photo of {answer}" for answer in answers}
    assert Question(answers=answers, prompts=prompts).zero_shot_words("q").keys() == prompts.keys()
    with pytest.raises(ValidationError, match="words for each"):
        Question(answers=[*answers, "other"], prompts=prompts)


def test_it_refuses_race_in_the_answers_the_words_or_the_name():
    for prompts in {"white": "one", "black": "two"}, {"a": "an Asian person", "b": "anyone else"}:
        with pytest.raises(ValidationError, match="race"):
            Question(answers=list(prompts), prompts=prompts, fit_on="people")
    assert not Question(answers=["a", "b"], prompts={"a": "1", "b": "2"}).zero_shot_words("race")


def test_scores_put_the_real_classes_half_a_unit_either_side_of_the_threshold():
    random = np.random.default_rng(0)
    known = np.repeat([0, 1, -2], [300, 100, 500])
    lead = 7 + 3 * (known == 1) + 50 * (known == -2) + random.normal(0, 0.1, len(known))
    scores = standardised(np.stack([0 * lead, lead], axis=1), known, 10)
    assert [scores[known == code, 1].mean() for code in (0, 1)] == pytest.approx([-0.5, 0.5])
    assert scores[:, 0] == pytest.approx(-scores[:, 1])
    assert set(levels_of(scores)[:, 1]) == {-5, -4, 3, 4, 7}


def test_it_votes_with_no_labels_at_all(tmp_path):
    world, answers = World(tmp_path), ["a", "b"] * 20
    images = world.add("real", world.vectors(answers, 6) - 3)
    towards_b = np.arange(200) < 20
    vectors = {"a": (-1.0 * towards_b).tolist(), "b": (1.0 * towards_b).tolist()}
    (tmp_path / "words.json").write_text(json.dumps({"vectors": vectors}))
    write_votes(tmp_path / "none", make_votes([]))
    arguments = "q", RECORDED, ProbeSettings(), tmp_path, tmp_path / "words.json"
    probe_votes(world.arms, tmp_path / "none", *arguments)
    votes = read_votes(tmp_path / "votes.parquet").set_index("image")
    assert set(votes["source"]) == {"zero-shot"} and list(votes["answer"][images]) == answers
    levels = read_scores(tmp_path / "scores.parquet").query("answer == 'b'").set_index("image")
    assert list(levels["level"][images] >= 0) == [answer == "b" for answer in answers]


@pytest.mark.slow
def test_the_default_labeller_reads_real_portraits_with_no_labels(real_data, tmp_path):
    settings, answers = FeatureSettings(), ["male", "female"]
    fetch_backbone(settings, tmp_path)
    prompts = Question(answers=answers).zero_shot_words("gender")
    embed_words(prompts, tmp_path / "words.json", settings, cache=tmp_path)
    table = pd.read_csv(real_data / "congress/portraits.csv").query("colour == 'yes'")
    table = table.groupby("recorded_gender").head(20)
    images = [
        Image.open(real_data / "congress/portraits" / f).convert("RGB") for f in table["file"]
    ]
    matcher = read_matcher(tmp_path / "words.json", answers)
    scores = matcher.scores(load_backbone(settings, tmp_path)(images))
    right = np.array(answers)[scores.argmax(axis=1)] == table["recorded_gender"].str.lower()
    assert right.mean() >= 0.95
