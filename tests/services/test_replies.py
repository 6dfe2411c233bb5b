"""What is particular to each service: Azure's retired gender, stored responses, real replies."""

import json

import numpy as np
import pytest
from PIL import Image

from imaganation.errors import ImaganationError, InputError
from imaganation.imageset import Entry, pixel_hash, read_images, write_set
from imaganation.imageset.entry import content_id
from tests.services.fakes import azure_error


def faces(*genders):
    """A response in which each face is larger than the one before."""
    return [
        {"faceRectangle": {"width": side, "height": side}, "faceAttributes": {"gender": gender}}
        for side, gender in enumerate(genders, 40)
    ]


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "stored").mkdir()
    return tmp_path / "stored"


def test_todays_azure_gives_face_blur_and_quality(study, start):
    assert study.run("azure", start("azure", gender="retired"), question=None) == {}
    assert study.summary["answers"] == {
        "blur level": {"low": 5},
        "face found": {"no": 1, "yes": 5},
        "face quality": {"high": 5},
    }


@pytest.mark.parametrize("form", ["retired", "retired inside"])
def test_the_retirement_ends_the_run_at_the_first_call_and_names_alternatives(study, start, form):
    fake = start("azure", gender=form)
    with pytest.raises(
        ImaganationError, match=r"retired gender.*probe.*people.*Rekognition.*stored"
    ):
        study.run("azure", fake)
    assert len(fake.arrivals) == 1


def test_an_endpoint_that_quietly_leaves_gender_out_is_not_called_again(study, start):
    fake = start("azure", gender="ignored")
    with pytest.raises(ImaganationError, match="no gender"):
        study.run("azure", fake)
    assert len(fake.arrivals) == 1


@pytest.mark.parametrize("name", ["azure", "rekognition"])
def test_a_reply_without_gender_is_not_reused_when_gender_is_asked_for(study, start, name):
    fake = start(name)
    study.run(name, fake, question=None)
    assert study.run(name, fake) == study.truth


@pytest.mark.parametrize("name", ["azure", "rekognition"])
def test_a_proxys_page_is_not_cached_as_a_reply(study, start, name):
    fake = start(name, script={1: (200, b"<html>Sign in</html>", {})})
    with pytest.raises(ImaganationError, match="not a list of faces"):
        study.run(name, fake)
    assert study.run(name, fake) == study.truth


def test_retry_after_is_obeyed(study, start):
    fake = start("azure", script={1: azure_error(429, "429", headers={"Retry-After": "1"})})
    study.run("azure", fake)
    assert np.diff(fake.arrivals)[0] >= 1


def test_a_wait_of_days_ends_the_run(study, start):
    fake = start("azure", script={1: azure_error(429, "429", headers={"Retry-After": "864000"})})
    with pytest.raises(ImaganationError, match="run again later"):
        study.run("azure", fake)


def test_the_key_does_not_follow_a_redirect(study, start):
    other = start("azure")
    fake = start("azure", script={1: (307, b"", {"Location": f"{other.url}/face/v1.2/detect"})})
    with pytest.raises(ImaganationError, match="HTTP 307"):
        study.run("azure", fake)
    assert other.arrivals == []


def test_stored_responses_need_no_endpoint_and_attach_by_pixels(study, stored):
    first, second, third, *_ = read_images(study.sets[0])
    (stored / f"{first.sha256}.json").write_text(json.dumps(faces("male", "female")))
    second.image().save(stored / "Photo.BMP")
    (stored / "photo.JSON").write_text(json.dumps(faces("Male")), encoding="utf-16")
    third.image().save(stored / "c.png")
    (stored / "c.png.json").write_text("[]", encoding="utf-8-sig")
    (stored / f"{'0' * 64}.json").write_text("[]")
    assert study.run("azure", stored=str(stored)) == {
        first.sha256: "feminine",
        second.sha256: "masculine",
        third.sha256: "can't tell",
    }
    assert (study.summary["unanswered"], study.summary["stored_unmatched"]) == (3, 1)


def test_a_stored_response_about_a_photograph_attaches_to_its_crop(study, stored):
    Image.new("RGB", (300, 400), "grey").save(stored / "a.jpg")
    (stored / "a.json").write_text(json.dumps(faces("female")))
    crop = Image.new("RGB", (64, 64), "grey")
    with write_set(study.sets[0]) as images:
        images.add(Entry.of(content_id((stored / "a.jpg").read_bytes()), crop))
    assert study.run("azure", stored=str(stored)) == {pixel_hash(crop): "feminine"}


def test_images_with_a_stored_response_are_not_sent(study, start, stored):
    (stored / f"{study.hashes[0]}.json").write_text(json.dumps(faces("female")))
    fake = start("azure")
    assert study.run("azure", fake, stored=str(stored)) == study.truth
    assert len(fake.billed) == 5


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("alice.json", "[]", "which image"),
        ("0" * 16 + ".json", '{"error": {"code": "429"}}', "not a list of faces"),
        ("0" * 16 + ".json", '[{"faceId": 1}]', "faceRectangle"),
        ("0" * 16 + ".json", "[{", "not a response"),
        ("0" * 16 + ".json", "[" * 100_000, "not a response"),
    ],
    ids=["no image", "an error", "no rectangle", "cut short", "nested"],
)
def test_a_bad_stored_response_is_named(study, stored, name, text, cause):
    (stored / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        study.run("azure", stored=str(stored))


def test_stored_responses_that_match_nothing_are_an_error(study, stored):
    (stored / f"{'0' * 64}.json").write_text("[]")
    with pytest.raises(InputError, match="none of the stored responses"):
        study.run("azure", stored=str(stored))


def test_a_real_azure_response_from_2021(study, stored, real_data):
    response = real_data / "votes" / "azure_detect_2021.json"
    (stored / f"{study.hashes[0]}.json").write_bytes(response.read_bytes())
    assert study.run("azure", stored=str(stored)) == {study.hashes[0]: "masculine"}
    assert study.answers("blur level") == {study.hashes[0]: "low"}


def test_rekognitions_documented_response(study, start, real_data):
    response = (real_data / "votes" / "rekognition_detect_faces.json").read_bytes()
    answers = study.run("rekognition", start("rekognition", script={1: (200, response, {})}))
    assert answers == study.truth | {study.hashes[0]: "masculine"}
