"""Votes within a study: gold, pseudonyms, waiting, retraining and forgetting."""

import hashlib
import json
import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image

from imaganation.config.faces import FaceSettings
from imaganation.config.people import SimulateSettings
from imaganation.demo.portraits import draw_people
from imaganation.demo.raters import simulate
from imaganation.errors import InputError
from imaganation.faces import crop_face, find_face
from imaganation.imageset import Arm, Entry, read_images, read_index, write_set
from imaganation.labels.people.archive import archive_design, forget_images
from tests.people.support import HAIR, SKIN, make_set, write_rows

HEADER = ["image", "rater", "answer"]


def rows_of(batch, rater, answer="long", **gold):
    answers = dict.fromkeys(batch.images, answer)
    answers |= {image: gold.get(right, right) for image, right in batch.gold.items()}
    return [[f"https://example.org/{image}.png?v=1", rater, a] for image, a in answers.items()]


def test_with_no_votes_the_summary_says_what_is_missing(rating):
    rating.plan()
    assert rating.collect().empty
    assert (rating.summary["missing_votes"], rating.summary["missing_raters"]) == (24, 6)
    assert "24 of 24" in rating.summary["advice"] and "annotate" in rating.summary["advice"]


def test_an_empty_design_is_complete(rating):
    rating.plan(real_images=0, images_per_seed=0)
    simulate(rating.rating, rating.questions, rating.settings, rating.folder / "none.csv")
    assert rating.collect([rating.folder / "none.csv"]).empty and not rating.summary["advice"]


@pytest.mark.parametrize(("min_gold", "raters"), [(1, 1), (0.5, 3)])
def test_raters_who_miss_or_skip_a_gold_check_are_dropped(rating, min_gold, raters):
    batch = rating.plan(merge={"min_gold": min_gold}).batches[0]
    rows = rows_of(batch, "a") + rows_of(batch, "b", long="short") + rows_of(batch, "c", short="")
    write_rows(rating.votes / "v.csv", [HEADER, *rows])
    assert len(rating.collect()) == 4 * raters
    assert rating.labels == dict.fromkeys(batch.images, "long")
    assert rating.summary["sources"]["people"]["failed_gold"] == 3 - raters


def test_a_hand_picked_gold_image_is_labelled_only_if_it_was_also_drawn(rating):
    drawn = rating.plan().batches[-1].images
    index = read_index(rating.arms[0].images)
    inside, outside = (index[index["sha256"].isin(drawn) == side].iloc[0] for side in (True, False))
    design = rating.plan(gold={"hair": {inside["id"]: "long", outside["id"]: "short"}})
    write_rows(rating.votes / "v.csv", [HEADER, *rows_of(design.batches[-1], "a")])
    rating.collect()
    assert set(rating.labels) == set(drawn)


def test_results_do_not_depend_on_what_raters_or_files_are_called(rating):
    batch = rating.plan().batches[0]

    def results(first, second):
        shutil.rmtree(rating.votes, ignore_errors=True)
        write_rows(rating.votes / f"{first}.csv", [HEADER, *rows_of(batch, first)])
        write_rows(rating.votes / f"{second}.csv", [HEADER, *rows_of(batch, second, "bob")])
        assert set(rating.collect()["rater"]) == {"rater-1", "rater-2"}
        return {file.name: file.read_bytes() for file in rating.out.iterdir()}

    assert results("anna", "bernd") == results("zoe", "yusuf")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["{image}", "r", "bald", "hair"], "v.csv, line 2: 'bald' is no answer"),
        (["photo.png", "r", "long", "hair"], "v.csv, line 2: unknown image 'photo.png'"),
        (["{image}", "r", "long", "hat"], "v.csv, line 2: the study has no question 'hat'"),
    ],
)
def test_an_unknown_answer_image_or_question_names_its_row(rating, row, message):
    image = rating.plan().batches[0].images[0]
    row = [cell.format(image=image) for cell in row]
    write_rows(rating.votes / "v.csv", [[*HEADER, "question"], row])
    with pytest.raises(InputError, match=message):
        rating.collect()


def test_the_question_is_inferred_only_where_the_answers_settle_it(rating):
    rating.questions["skin"] = SKIN
    image = rating.plan().batches[0].images[0]
    write_rows(rating.votes / "v.csv", [HEADER, [image, "a", "White"], [image, "b", "not sure"]])
    assert set(rating.collect()["question"]) == {"skin"}
    rating.questions["again"] = SKIN
    with pytest.raises(InputError, match="cannot tell which question"):
        rating.collect()


def test_after_retraining_votes_stay_with_their_pixels(rating):
    old = rating.plan(gold_checks=3).batches
    archive_design(rating.rating, rating.votes)
    rows = [row for n, batch in enumerate(old) for row in rows_of(batch, n)]
    write_rows(rating.votes / "v.csv", [HEADER, *rows, *rows_of(old[0], "x", long="short")])
    before = rating.collect()
    rating.train(2)
    new = rating.plan(gold_checks=0).batches
    assert rating.collect().equals(before)
    assert [len(rating.labels.keys() & set(batch.images)) for batch in new] == [0, 0, 4]
    assert rating.summary["sources"]["people"]["votes_on_other_images"] == 8


def test_votes_on_pixels_that_no_design_names_are_kept_with_a_warning(rating, caplog):
    rating.plan()
    image = hashlib.sha256(b"elsewhere").hexdigest()
    write_rows(rating.votes / "v.csv", [HEADER, [image, "r", "long"]])
    assert list(rating.collect()["image"]) == [image]
    assert "v.csv, line 2: no picture chosen for rating" in caplog.text


def test_votes_for_a_question_that_was_dropped_are_passed_over(rating):
    image = rating.plan().batches[0].images[0]
    archive_design(rating.rating, rating.votes)
    write_rows(rating.votes / "v.csv", [[*HEADER, "question"], [image, "r", "long", "hair"]])
    rating.questions = {"skin": SKIN}
    rating.plan()
    assert rating.collect().empty


def test_pictures_among_the_votes_give_file_names_their_pixels(rating):
    rating.plan()
    face = next(read_images(rating.arms[0].images))
    (rating.votes / "images").mkdir(parents=True)
    face.image().save(rating.votes / "images" / "My Face.bmp")
    write_rows(rating.votes / "v.csv", [HEADER, ["http://example.org/my%20face.bmp", "r", "long"]])
    assert list(rating.collect()["image"]) == [face.sha256]
    assert forget_images(rating.votes, [face.sha256]) == 1
    assert not list((rating.votes / "images").glob("*.bmp"))
    assert list(rating.collect()["image"]) == [face.sha256]


def test_forgetting_removes_pictures_and_keeps_votes(rating, cli, monkeypatch):
    monkeypatch.chdir(rating.folder)
    batch = rating.plan().batches[-1]
    archive_design(rating.rating, rating.votes)
    write_rows(rating.votes / "v.csv", [HEADER, *rows_of(batch, "a")])
    before, gone = rating.collect(), batch.images[0]
    assert forget_images(rating.votes, [gone]) == 1
    rating.plan(raters=3)
    assert cli("tasks", "label-studio", "--out", "tasks").exit_code == 0
    archives = list(rating.votes.rglob("*.parquet"))
    assert [set(read_index(f)["id"]) for f in archives] == [rating.design.images - {gone}] * 2
    assert not any(
        gone in f.name + f.read_text("latin-1") for f in rating.folder.glob("tasks/**/*.*")
    )
    assert rating.collect().equals(before)


def test_exported_tasks_give_no_source_away_and_come_back_as_votes(rating, cli, monkeypatch):
    monkeypatch.chdir(rating.folder)
    make_set(rating.arms[1].images, 9, size=8)
    rating.questions = {"hair": HAIR.model_copy(update={"unsure": '<"no" & idea>'})}
    design = rating.plan()
    assert cli("tasks", "label-studio", "--out", "tasks").exit_code == 0
    out = rating.folder / "tasks"
    faces = [file for file in (out / "images").iterdir() if file.stem not in design.cards]
    assert len(faces) == 12
    assert len({(file.stat().st_size, Image.open(file).size) for file in faces}) == 1
    assert not any("dcgan" in f.read_text() or "real" in f.read_text() for f in out.glob("*.*"))
    unsure = ElementTree.parse(out / "hair.xml").findall(".//Choice")[-1].get("value")
    gold = {image: answer for batch in design.batches for image, answer in batch.gold.items()}
    for file in out.glob("*.json"):
        tasks = json.loads(file.read_text())
        for id, task in enumerate(tasks):
            value = {"choices": [gold.get(task["data"]["image"][-68:-4], unsure)]}
            result = {"from_name": "answer", "type": "choices", "value": value}
            task["annotations"] = [{"id": id, "completed_by": 1, "result": [result]}]
        (rating.votes / file.name).write_text(json.dumps(tasks))
    rating.collect()
    assert rating.labels == {file.stem: "can't tell" for file in faces}
    assert "not empty" in cli("tasks", "label-studio", "--out", "tasks").output


def test_simulated_raters_go_through_the_importer_and_stay_marked(rating, merged):
    truth = {}
    with write_set(rating.arms[0].images, info={"drawn": True}) as images:
        for number, person in enumerate(draw_people(8, 0, long_hair=0.5)):
            crop = crop_face(person.image, find_face(person.image), FaceSettings())
            images.add(entry := Entry.of(str(number), crop))
            truth[entry.sha256] = person.hair
    rating.arms = [Arm("real", "real", rating.arms[0].images)]
    rating.plan(real_images=8, real_raters=15, batch_size=3)
    file = rating.folder / "simulated.csv"
    crowd = rating.settings.model_copy(update={"simulate": SimulateSettings(careless=0.3)})
    simulate(rating.rating, rating.questions, crowd, file)
    votes = rating.collect([file])
    counts = rating.summary["sources"]["simulated raters"]
    assert rating.labels == truth and set(votes["source"]) == {"simulated raters"}
    assert (counts["raters"], counts["missing_votes"]) == (45, 0) and counts["failed_gold"] > 0
    assert rating.summary["missing_votes"] == 8 * 15
    assert merged(file, "--design", rating.rating) == {i: (a, 15) for i, a in truth.items()}
    rating.votes.mkdir()
    shutil.copy(file, rating.votes)
    assert rating.collect().equals(votes)
    rating.questions = {"hat": HAIR}
    rating.plan()
    with pytest.raises(InputError, match="cannot answer the question 'hat'"):
        simulate(rating.rating, rating.questions, crowd, file)
