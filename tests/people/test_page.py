"""The rating page's rules, through Flask's test client."""

import re
import shutil
import subprocess
import sys

import pytest

from imaganation.imageset import pixel_hash
from imaganation.labels.people.archive import forget_images
from tests.people.support import HAIR, ONE_SLOT, Site, answer_to, picture_in


def test_each_batch_gets_its_raters_each_in_a_new_order_and_then_the_study_is_full(rating):
    site = Site(rating, real_images=10, images_per_seed=10)
    orders = [tuple(site.join(number).rate().seen) for number in range(6)]
    assert len(set(orders)) == 6
    assert sorted(map(sorted, orders)) == sorted(
        sorted([*batch.images, *batch.gold]) for batch in rating.design.batches * 2
    )
    assert "The study is full" in site.join("late").text
    assert len(rating.collect()) == 60 and rating.summary["missing_votes"] == 0


def test_nobody_is_seated_without_consent_and_an_id(rating):
    site = Site(rating)
    assert "Please tick" in site.visit("/?PROLIFIC_PID=a").send().text
    assert "Please enter your ID" in site.visit().send(consent="on", rater="=1+1").text
    assert "Your participant ID" in site.visit("/?PROLIFIC_PID={{%PROLIFIC_PID%}}").text
    assert site.standings() == []


def test_only_this_studys_links_are_admitted(rating):
    site = Site(rating, page={"study_id": "s"})
    assert site.visit("/?PROLIFIC_PID=a&STUDY_ID=t").send(consent="on").reply.status_code == 403
    assert "Picture 1 of 6" in site.join("a").text


def test_one_rater_cannot_take_part_twice(rating):
    site = Site(rating)
    first = site.join("a").send(answer="long")
    assert "Picture 2 of 6" in site.visit(first.link).text
    first.rate()
    assert "You have taken part" in site.visit(first.link).text
    assert "You have taken part" in first.open("/").send(consent="on", rater="A").text
    assert "You have taken part" in first.open(first.at.rstrip("?") + "another", {}).text
    for again in site.visit("/?PROLIFIC_PID=A&SESSION_ID=new"), site.visit():
        assert "already taken part" in again.send(consent="on", rater="a").text
    assert [one.batches for one in site.standings()] == [1]


def test_a_typed_id_resumes_only_in_its_own_browser(rating):
    site = Site(rating)
    anna = site.visit().send(consent="on", rater="Anna").send(answer="long")
    assert "Picture 2 of 6" in anna.open("/").send(consent="on", rater="anna").text
    assert "already taken part" in site.visit("/?rater=anna").text


def test_abandoned_and_failed_slots_are_handed_out_again(rating):
    site = Site(rating, **ONE_SLOT)
    site.now = 20 * 60
    slow = site.join("slow")
    site.now += 29 * 60
    slow.send(answer="long")
    site.now += 29 * 60
    assert "full" in site.join("early").text
    site.now += 2 * 60
    careless = site.join("careless").rate(attentive=False)
    good = site.join("good").rate()
    assert "cannot be used" in careless.text and "are saved" in good.text
    assert "full" in site.join("late").text
    assert [one.status for one in site.standings()] == [
        "abandoned",
        "failed gold",
        "valid",
    ]
    assert len(rating.collect()) == 4
    counts = rating.summary["sources"]["people"]
    assert (counts["raters"], counts["failed_gold"], counts["unfinished"]) == (1, 1, 1)


def test_colleagues_may_rate_several_batches_but_none_twice(rating):
    calibration = {"real_images": 3}
    site = Site(rating, page={"batches_per_rater": 9}, calibration=calibration)
    anna, sizes = site.join("anna"), []
    while "Rate more" in anna.rate().text:
        sizes.append(len(anna.seen))
        anna.open(re.search(r'action="([^"]+)"', anna.text)[1], {})
    assert [*sizes, len(anna.seen)] == [6, 6, 6, 5]
    assert len(rating.collect()) == 15


def test_answers_cannot_be_skipped_made_up_or_changed_after_handing_in(rating):
    rater = Site(rating).join("a")
    first = rater.at.rstrip("?")
    for address in (first[:-1] + "3", first[:-1] + "finish", first[:-1] + "9" * 30):
        assert "Picture 1 of 6" in rater.open(address, {"answer": "long"}).text
    assert rater.open(first, {"answer": "bald"}).reply.status_code == 400
    rater.open(first).rate()
    before = (rating.votes / "page.sqlite").read_bytes()
    rater.open(first, {"answer": "can't tell"})
    assert (rating.votes / "page.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    "address", ["/r/guess/", "/r/guess/1/1", "/design.json", "/static/../database.py", "/votes"]
)
def test_nothing_else_is_served(rating, address):
    assert Site(rating).visit(address).reply.status_code == 404


def test_pages_differ_only_in_their_pixels(rating):
    site, pages = Site(rating, gold_checks=0), set()
    for rater in map(site.join, "abc"):
        pages.add(re.sub(r'base64,([^"]+)', lambda found: str(len(found[1])), rater.text))
    assert len(pages) == 1


def test_the_studys_own_words_stay_text(rating):
    rating.questions = {"hair": HAIR.model_copy(update={"text": "<b>{{7*7}}", "unsure": '"><i>'})}
    site = Site(rating, page={"consent": "<u>one\n\ntwo"})
    assert "&lt;u&gt;one</p>" in site.visit().text
    page = site.join("a").text
    assert "&lt;b&gt;{{7*7}}" in page and "<i>" not in page


def test_a_forgotten_picture_is_no_longer_shown_even_by_a_running_page(rating):
    rater = Site(rating, gold_checks=0, **ONE_SLOT).join("a")
    address, gone = rater.at, pixel_hash(picture_in(rater.text))
    rater.send(answer="long")
    forget_images(rating.votes, [gone])
    assert "Picture 1 of 3" in rater.open(address).text
    assert gone not in rater.rate().seen
    assert gone in set(rating.collect()["image"])


def test_after_retraining_only_new_pictures_are_handed_out(rating):
    site = Site(rating, raters=1, real_raters=1)
    for id in "abc":
        site.join(id).rate()
    rating.train(2)
    site = Site(rating, raters=1, real_raters=1, gold_checks=1)
    begun = site.join("d")
    begun.send(answer=answer_to(begun.text))
    site.join("e").rate()
    assert "full" in site.join("f").text
    rating.train(3)
    assert len(Site(rating).visit(begun.link).rate().seen) == 4
    assert len(rating.collect()) == 20


def test_the_database_alone_holds_everything_and_reading_never_changes_it(rating, merged):
    site = Site(rating)
    good = site.join("good").rate()
    site.join("careless").rate(attentive=False)
    file = rating.votes / "page.sqlite"
    before = file.read_bytes()
    Site(rating).visit(good.link)
    rating.collect()
    assert file.read_bytes() == before
    assert {path.name for path in rating.votes.iterdir()} == {"archive", "page.sqlite"}
    alone = merged(shutil.copy(file, rating.folder / "copy.db"), file)
    assert alone == {image: (label, 1) for image, label in rating.labels.items()} != {}


def test_a_transaction_that_a_kill_cut_short_is_undone_by_the_next_reader(rating):
    Site(rating).join("a").rate()
    before = rating.collect()
    # A small cache makes SQLite write into the file before it commits.
    dying = """if True:
        import os, sqlite3
        db = sqlite3.connect("page.sqlite")
        db.execute("PRAGMA cache_size = 1")
        db.execute("UPDATE items SET answer = zeroblob(100000)")
        os._exit(9)"""
    subprocess.run([sys.executable, "-c", dying], cwd=rating.votes, check=False)
    assert (rating.votes / "page.sqlite-journal").exists()
    assert rating.collect().equals(before) and len(before) == 4
