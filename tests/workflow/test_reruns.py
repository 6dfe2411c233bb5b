"""Each config key reruns exactly the jobs that its row in `reruns.py` names."""

import copy
import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml

from imaganation.config.base import FIRST_DEFAULTS
from imaganation.config.load import load_config
from imaganation.config.reference import defaults_record, settings
from imaganation.config.sites import Site
from imaganation.engine import planner
from imaganation.engine.declare import DECLARED
from imaganation.engine.plan import Plan
from imaganation.labels.people.folder import SITTING
from imaganation.steps import make_plan
from tests.workflow.reruns import ROWS, STUDY
from tests.workflow.rules import RULES

SITES = "name\turl\na\thttps://a.invalid/people\nb\thttps://b.invalid/people\n"


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reruns")
    files = {f"{name}/1.png": name for name in ["photos", "other-1", "other-2", "faces"]}
    files |= {"photos-moved/1.png": "photos", "before/1.png": "0", "after/1.png": "1"}
    files |= {"sites.tsv": SITES, "copy.tsv": SITES, "sheet.csv": "file\n", "other.csv": "id\n"}
    files["more.tsv"] = f"{SITES}new\thttps://new.invalid/people\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)

    def planned(changes):
        config = copy.deepcopy(STUDY)
        config["services"] = {name: dict(one) for name, one in config["services"].items()}
        for key, value in copy.deepcopy(changes).items():
            *sections, name = key.split(".")
            section = config
            for part in sections:
                listed = part.endswith("[]")
                section = section[part[:-2]][0] if listed else section.setdefault(part, {})
            section[name] = value
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            # The code is the same in every row, and reading it is most of the cost of a plan.
            patch.setattr(planner, "code_hash", lambda job, hashes: job.__name__)
            (folder / "config.yaml").write_text(yaml.safe_dump(config))
            return make_plan(load_config()).steps

    return planned


@pytest.fixture(scope="module")
def before(plan):
    return plan({})


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[0]}={row[1]}")
def test_a_change_reruns_exactly_its_jobs(plan, before, row):
    key, value, patterns, *needs = row
    after = plan({**(needs[0] if needs else {}), key: value})
    expected = set()
    for pattern in patterns:
        named = {s.place for s in after.values() if fnmatchcase(s.place, pattern.removeprefix("!"))}
        assert named, f"no job is at {pattern}"
        expected = expected - named if pattern.startswith("!") else expected | named
    assert {step.place for key, step in after.items() if key not in before} == expected


def test_every_key_has_a_row():
    patterns = {key: re.escape(key).replace("<name>", "[^.]+") for key, _ in settings()}
    # A prompt audit shares no step with this study.
    rows = {row[0] for row in ROWS} | {key for key in patterns if key.startswith("prompts.")}
    assert [key for key, p in patterns.items() if not any(re.fullmatch(p, r) for r in rows)] == []


def test_each_step_has_one_rule_which_names_the_rules_that_make_its_inputs(plan, monkeypatch):
    audit = {"gans": {}, "images.sites": None, "translation": None, "experiments": None}
    remedies = {
        "experiments.remedies.reference_folder": "faces",
        "experiments.downstream.remedy": "resample",
    }
    audit |= {"drawn": {}}
    own = {"labeller.labels": "other.csv", "labeller.features.classifier": True}
    swept = {
        "experiments": STUDY["experiments"] | {"gan": "mine"},
        "controls": [{"generator": n, "question": "hair"} for n in ("mine", "dcgan")],
    }
    swept["experiments"] |= dict.fromkeys(["truncation", "remedies", "downstream", "feedback"])
    prompts = audit | {"images": {}, "external": {}, "prompts": {"models": {"a": "photos"}}}
    prompts |= {"tone": {}, "stats": {}, "questions": {"hair": {"answers": ["male", "female"]}}}
    remedies["controls"] = [
        {"generator": "adagan", "question": "hair", "folders": {"long": "faces"}}
    ]
    makers = {rule: set() for rule in DECLARED}
    classified = prompts | {"labeller.features.classifier": True}
    pictured = prompts | {"prompts.reference": "faces", "labeller.labels": "other.csv"}
    monkeypatch.setattr("imaganation.steps.stats.vote_files", lambda _: [Path(f"1{SITTING}")])
    scales = {"questions.years": {"scale": "age", "column": "age"}, "questions.skin-tone": {}}
    whole = pictured | {"questions.age": {}, "questions.skin-tone": {}}
    studies = [own, audit | own, {}, remedies, swept, prompts, classified, pictured]
    for steps in map(plan, [*studies, scales, audit | own | scales, whole]):
        for step in steps.values():
            makers[step.rule] |= {Plan(steps).maker(path).rule for path in step.needs()}
    assert {name: rule.makers for name, rule in RULES.items()} == makers


def test_every_default_is_recorded_as_it_was_first_released():
    recorded = json.loads(FIRST_DEFAULTS.read_text())
    assert recorded == defaults_record() | defaults_record(Site), "run `make docs`"
