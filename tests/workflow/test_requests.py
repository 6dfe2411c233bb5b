"""What jobs ask of a cluster, and what the paper's design can find."""

import json
from collections import Counter

import pytest

from imaganation.config.load import load_config
from imaganation.steps import make_plan
from imaganation.study.executor import current_states
from imaganation.study.gpus import gpu_options, like_training
from imaganation.study.init import init_study
from imaganation.study.requests import requests_of
from tests.provenance.support import cli


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    init_study(folder := tmp_path_factory.mktemp("paper"), "paper", None, None)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield make_plan(load_config())


@pytest.mark.parametrize("limit", [30, 240, 720])
def test_no_job_or_group_asks_for_more_than_the_site_gives(paper, limit):
    asked, groups = requests_of(paper, set(paper.steps), limit), Counter()
    for key, request in asked.items():
        groups[key if request.level is None else request.level] += request.minutes
        assert request.shard_minutes <= limit
        for maker in map(paper.maker, paper.steps[key].needs()):
            assert (
                None in (request.level, asked[maker.key].level)
                or asked[maker.key].level <= request.level
            )
    assert max(groups.values()) <= limit
    shards = {paper.steps[key].place: request.shards for key, request in asked.items()}
    assert shards["labels/features/real"] > 1 and shards["images/samples/dcgan/seed-1"] == 0


@pytest.mark.parametrize(
    ("train", "stated", "needed", "options"),
    [
        ({}, {}, None, "--gpus=1"),
        ({"gpu_model": "v100-32"}, {}, None, "--gpus=v100-32:1"),
        ({"gpu_model": "v100-32", "gpu": 2}, {}, 4, "--gpus=v100-32:4"),
        ({"gpu_model": "v100-32"}, {}, 0, ""),
        ({"gpu_model": "v100-32", "gpu": 0}, {}, 4, ""),
        ({"gpu": 0}, {"gpu": 2}, 4, "--gpus=2"),
        ({"gres": "gpu:a100-80gb:1"}, {}, None, "--gres=gpu:a100-80gb:1"),
        ({"gres": "gpu:a100-80gb"}, {}, 4, "--gres=gpu:a100-80gb:4"),
        ({"gres": "gpu:1", "gpu": 0}, {}, 4, "--gres=gpu:4"),
        ({"gres": "gpu:1", "gpu": 0}, {}, 0, ""),
        ({"gres": "gpu:1", "gpu": 0}, {"gpu": 0}, None, ""),
        ({"gres": "gpu:1", "gpu": 0}, {"gres": "gpu:2"}, 4, "--gres=gpu:2"),
        ({"gres": "gpu", "gpu_model": "1g.10gb"}, {}, None, "--gres=gpu:1g.10gb:1"),
        ({"gres": "scratch:10,gpu:2080:1"}, {}, 4, "--gres=scratch:10,gpu:2080:4"),
        ({"gres": "gpumem:10G"}, {}, 4, "--gres=gpumem:10G --gpus=4"),
    ],
)
def test_a_rule_asks_for_trainings_kind_of_gpu_in_its_own_number(train, stated, needed, options):
    assert " ".join(gpu_options(like_training(train, stated, needed))) == options


@pytest.mark.parametrize(
    ("queue", "accounts", "current"),
    [
        ({}, {"1": "CANCELLED by 1000"}, {"1": "CANCELLED"}),
        ({}, {"1": "PREEMPTED"}, {"1": "PREEMPTED"}),
        ({"1": "PENDING"}, {"1": "NODE_FAIL"}, {"1": "PENDING"}),
        ({"1": "FAILED"}, None, {"1": "FAILED"}),
        (None, {"1": "PREEMPTED", "2": "COMPLETED"}, {"2": "COMPLETED"}),
        (None, None, {}),
    ],
)
def test_a_job_has_ended_only_if_it_cannot_be_back_in_the_queue(queue, accounts, current):
    assert current_states(queue, accounts) == current


def test_the_papers_design_finds_the_papers_effect(paper):
    found = json.loads(cli("plan", "--json", "--rate", 10))
    assert len(found["comparisons"]) == 4
    assert all(row["power"] >= 0.8 and row["seeds_needed"] <= 6 for row in found["comparisons"])
    # Two questions: 650 images with 30 votes each, and 1,900 more with 3.
    assert found["rating"]["votes"] == 2 * (650 * 30 + 1900 * 3)
    assert found["rating"]["cost"] == pytest.approx(10 * found["rating"]["hours"])
    small = json.loads(cli("plan", "--json", "--study", "--real", 0.2, "--generated", 0.19))
    assert max(row["power"] for row in small["comparisons"]) < 0.1
