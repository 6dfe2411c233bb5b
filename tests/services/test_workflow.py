"""Both services, votes from people and an outside model, all through the workflow."""

import pandas as pd
import pytest

from imaganation.demo.portraits import draw_people
from imaganation.labels.people.design import read_design
from tests.people.support import write_rows
from tests.services import fakes


@pytest.mark.slow
@pytest.mark.usefixtures("study")
def test_services_votes_and_external_sets_reach_the_report(finished, start, tmp_path):
    study = finished.copy(tmp_path / "copy")
    for seed in 1, 2:
        (study / f"run-{seed}").mkdir()
        for number, person in enumerate(draw_people(8, 100 + seed)):
            person.image.save(study / f"run-{seed}/{number}.jpg")
    azure, rekognition = start("azure", gender="retired"), start("rekognition")
    quick = {"calls_per_minute": 60_000, "images_per_set": 6}
    study.change(
        external={"outside": ["run-1", "run-2"]},
        questions={"hair": {"aliases": {"female": "long", "male": "short"}}},
        services={
            "azure": quick | {"endpoint": azure.url},
            "rekognition": quick | {"endpoint": rekognition.url, "question": "hair"},
        },
    )
    batches = read_design(study / "results/rating").batches
    rows = [
        [image, f"WORKER{batch.id}", batch.gold.get(image, "short")]
        for batch in batches
        for image in batch.order(0)
    ]
    write_rows(study / "votes/mine.csv", [["image", "rater", "answer"], *rows])
    assert "made gans/" not in study.run("imaganation", "run")

    assert len(azure.billed) == len(rekognition.billed) == 5 * 6
    labels = pd.read_csv(study / "results/labels.csv")
    assert {"hair.people", "hair.probe", "hair.rekognition", "face found.azure"} <= set(labels)
    comparison = pd.read_csv(study / "results/comparison.csv").query("generator == 'outside'")
    assert {"probe", "rekognition"} <= set(comparison["source"])
    page = (study / "results/report.html").read_text(encoding="utf-8")
    assert "people and rekognition" in page and "“outside” was supplied as 2 sets" in page
    for file in filter(
        lambda f: f.is_file(), [*study.folder.glob("results/**/*"), *study.folder.glob("logs/**/*")]
    ):
        data = file.read_bytes().lower()
        for secret in fakes.AZURE_KEY, fakes.AWS_SECRET, f"worker{batches[0].id}":
            assert secret.encode() not in data, file
