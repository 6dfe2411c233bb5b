"""The rating page and the Turkle template in Chromium."""

import csv
import sqlite3
from contextlib import closing, nullcontext
from string import Template
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from imaganation.config.questions import Question
from imaganation.labels.people.page.database import read_ballots
from tests.people.support import HAIR, ONE_SLOT, answer_to, write_rows

KEYS = {"short": "1", "long": "2"}


def look(page):
    """Wait as long as a person would before answering a new page."""
    page.evaluate("Promise.all(document.getAnimations().map(one => one.finished))")


def press(page, key):
    look(page)
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_prolific_rater_works_by_keyboard_through_a_reload_and_a_kill(rating, browser):
    rating.plan(page={"completion_code": "C0DE"})
    page, errors = browser.new_page(), []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", errors.append)
    page.route("https://app.prolific.com/**", lambda route: route.fulfill(body="intercepted"))
    with rating.serving() as server:
        page.goto(f"{server.url}?PROLIFIC_PID=5f0a&STUDY_ID=s&SESSION_ID=x")
        for key in ("Tab", "Space", "Tab"):
            page.keyboard.press(key)
        press(page, "Enter")
        expect(page.get_by_role("group", name=HAIR.text).get_by_role("button")).to_have_count(3)
        assert page.get_by_role("img").evaluate("image => image.naturalWidth") > 0
        press(page, "3")
        press(page, "ArrowLeft")
        expect(page.get_by_role("button", pressed=True)).to_contain_text("can't tell")
        press(page, KEYS[answer_to(page.content())])
        server.kill()
    with rating.serving(urlsplit(server.url).port):
        page.reload()
        expect(page.get_by_role("progressbar", name="Picture 2 of 6")).to_be_visible()
        for _ in range(5):
            press(page, KEYS[answer_to(page.content())])
        page.get_by_role("button", name="Hand in").click()
        expect(page).to_have_url("https://app.prolific.com/submissions/complete?cc=C0DE")
        assert "intercepted" in page.content()
    votes = rating.collect()
    assert len(votes) == 4 and "can't tell" not in set(votes["answer"])
    assert not errors


@pytest.mark.slow
def test_on_a_small_phone_without_javascript_everything_fits_and_works(rating, browser):
    rating.plan()
    screen = {"width": 360, "height": 640}
    page = browser.new_page(
        viewport=screen, is_mobile=True, has_touch=True, java_script_enabled=False
    )
    with rating.serving() as server:
        page.goto(server.url)
        page.get_by_label("Your participant ID").fill("anna")
        page.get_by_role("checkbox").check()
        page.get_by_role("button", name="Start").tap()
        for number in range(1, 7):
            expect(page).to_have_title(f"Picture {number} of 6")
            page.wait_for_load_state()
            for box in (button.bounding_box() for button in page.get_by_role("button").all()):
                assert box["height"] >= 44
                assert box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
            page.get_by_role("button", name=answer_to(page.content())).tap()
        page.get_by_role("button", name="Hand in").tap()
        expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert len(rating.collect()) == 4


@pytest.mark.slow
def test_held_keys_and_switched_off_shortcuts_answer_nothing(rating, browser):
    rating.plan()
    page = browser.new_page()
    with rating.serving() as server:
        page.goto(f"{server.url}?rater=anna")
        page.get_by_role("checkbox").check()
        with page.expect_navigation():
            page.get_by_role("button").click()
        page.evaluate("addEventListener('submit', e => { e.preventDefault(); window.sent++ })")
        page.evaluate("window.sent = 0")
        look(page)
        for _ in range(3):
            page.keyboard.down("1")
        page.keyboard.up("1")
        page.get_by_role("checkbox").uncheck()
        page.keyboard.press("2")
        assert page.evaluate("window.sent") == 1


def test_the_turkle_template_pairs_each_answer_with_its_input(rating, browser, cli, monkeypatch):
    monkeypatch.chdir(rating.folder)
    rating.questions = {"hair": HAIR.model_copy(update={"text": "<b>${image1}"})}
    design = rating.plan(real_images=2)
    result = cli("tasks", "turkle", "--out", "tasks", "--image-url", "http://pictures.test/i")
    assert result.exit_code == 0
    with (rating.folder / "tasks" / "hair-2-raters.csv").open() as file:
        task = next(row for row in csv.DictReader(file) if not row["image6"])
    images, page = rating.folder / "tasks" / "images", browser.new_page()
    page.route("**/i/*", lambda route: route.fulfill(path=images / route.request.url[-68:]))
    form = Template((rating.folder / "tasks" / "hair.html").read_text()).substitute(task)
    page.set_content(f"<form>{form}</form>")
    batch = design.batches[-1]
    answers = dict(zip(batch.images, ["short", "long"], strict=True))
    for face in page.get_by_role("group", name="<b>${image1}").all():
        image = face.get_by_role("img").get_attribute("src")[-68:-4]
        face.get_by_label((answers | batch.gold)[image]).check()
    sent = page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
    row = {f"Input.{k}": v for k, v in task.items()} | {f"Answer.{k}": v for k, v in sent.items()}
    write_rows(rating.votes / "results.csv", [["WorkerId", *row], [1, *row.values()]])
    rating.collect()
    assert rating.labels == answers


def begin(page, link, rater=None):
    page.goto(link)
    if rater:
        page.get_by_label("Your participant ID").fill(rater)
    page.get_by_role("checkbox").check()
    page.get_by_role("button", name="Start").click()


def answer(page, numbers, count=6):
    for number in numbers:
        expect(page).to_have_title(f"Picture {number} of {count}")
        page.get_by_role("button", name=answer_to(page.content())).click()


def leave_idle(rating):
    with closing(sqlite3.connect(rating.votes / "page.sqlite")) as database, database:
        database.execute("UPDATE seats SET started = started - 3600, seen = seen - 3600")


@pytest.mark.parametrize("link", ["", "?rater=anna", "?PROLIFIC_PID=anna"])
@pytest.mark.slow
def test_a_double_click_on_start_seats_the_rater_once(rating, browser, link):
    rating.plan()
    page, sent = browser.new_page(), []

    def lose_the_first_reply(route):
        """As a browser does when the second click comes before it."""
        if route.request.method != "POST" or sent:
            return route.continue_()
        form = dict(parse_qsl(route.request.post_data))
        sent.append(httpx.post(route.request.url, data=form, trust_env=False).status_code)
        return route.fulfill(status=204)

    page.route("**/*", lose_the_first_reply)
    with rating.serving() as server:
        begin(page, server.url + link, None if link else "anna")
        page.get_by_role("button", name="Start").dblclick()
        expect(page).to_have_title("Picture 1 of 6")
        begin(page, server.url, "anna")
        expect(page).to_have_title("Picture 1 of 6")
    assert sent == [303]
    assert [(one.rater, one.answers) for one in rating.progress().standings] == [("anna", 0)]


@pytest.mark.parametrize("again", ["tap", "click", "key"])
def test_a_double_tap_does_not_answer_the_next_picture(rating, browser, again):
    rating.plan()
    page = browser.new_page(has_touch=True, java_script_enabled=again != "tap")
    with rating.serving() as server:
        begin(page, server.url, "anna")
        button = page.get_by_role("button", name="short")
        button.click(trial=True)
        spot = [button.bounding_box()[axis] + 20 for axis in "xy"]
        # Time stands still on the next page, so the second tap is quick on any machine.
        devtools = page.context.new_cdp_session(page)
        devtools.send("Animation.enable")
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
        for first in True, False:
            with page.expect_navigation() if first else nullcontext():
                if again == "key":
                    page.keyboard.press("1")
                else:
                    (page.touchscreen.tap if again == "tap" else page.mouse.click)(*spot)
        devtools.send("Animation.setPlaybackRate", {"playbackRate": 1})
        page.get_by_role("button", name="long").click()
        expect(page).to_have_title("Picture 3 of 6")
    ballots = read_ballots(rating.votes / "page.sqlite")
    assert [ballot.answer for ballot in ballots] == ["short", "long"]


def test_two_people_share_a_browser_and_each_keeps_their_own_answers(rating, browser):
    rating.plan(page={"study_id": "s"}, images_per_seed=0)
    page = browser.new_page()
    with rating.serving() as server:
        begin(page, link := server.url, "Anna")
        answer(page, [1, 2])
        expect(page.get_by_text("Rating as Anna")).to_be_visible()
        page.get_by_role("link", name="Not you?").click()
        assert "Anna" not in page.content()
        begin(page, page.url, "Bo")
        answer(page, [1])
        expect(page).to_have_title("Picture 2 of 6")
        # Both slots are taken by now.
        begin(page, link, "anna")
        expect(page).to_have_title("Picture 3 of 6")
    answered = {one.rater: one.answers for one in rating.progress().standings}
    assert answered == {"Anna": 2, "Bo": 1}


@pytest.mark.parametrize(
    "link", ["?rater=anna", "?PROLIFIC_PID=anna", "?PROLIFIC_PID=anna&SESSION_ID={{%SESSION_ID%}}"]
)
@pytest.mark.slow
def test_a_link_with_only_an_id_opens_nobody_elses_batch(rating, browser, link):
    rating.plan()
    anna, other, researcher = (browser.new_page() for _ in range(3))
    with rating.serving() as server:
        begin(anna, server.url + link)
        answer(anna, [1])
        expect(anna).to_have_title("Picture 2 of 6")
        other.goto(server.url + link)
        expect(other).to_have_title("This ID has already taken part")
        anna.goto(server.url + link)
        expect(anna).to_have_title("Picture 2 of 6")
        researcher.goto(server.watch)
        researcher.get_by_role("link", name="their own link").click()
        expect(researcher).to_have_title("Picture 2 of 6")


@pytest.mark.slow
def test_a_rater_who_comes_back_to_a_filled_slot_adds_no_vote(rating, browser):
    rating.plan(**ONE_SLOT)
    slow, quick = browser.new_page(), browser.new_page()
    with rating.serving() as server:
        begin(slow, server.url, "slow")
        answer(slow, range(1, 6))
        expect(slow).to_have_title("Picture 6 of 6")
        leave_idle(rating)
        begin(quick, server.url, "quick")
        answer(quick, [1])
        answer(slow, [6])
        expect(slow).to_have_title("Your place has been filled")
        answer(quick, range(2, 7))
        quick.get_by_role("button", name="Hand in").click()
        expect(quick).to_have_title("Thank you")
        slow.get_by_role("link", name="Check for a free place").click()
        expect(slow).to_have_title("Your place has been filled")
    assert len(rating.collect()) == 4


@pytest.mark.parametrize("answers", [2, 7])
@pytest.mark.slow
def test_on_a_phone_held_sideways_the_picture_and_answers_are_in_sight(rating, browser, answers):
    text = "Does this face have mostly masculine or mostly feminine features?"
    words = ["masculine", "feminine", *(f"answer {n}" for n in range(answers - 2))]
    rating.questions = {"look": Question(text=text, answers=words)}
    rating.plan()
    page = browser.new_page(is_mobile=True, has_touch=True)
    with rating.serving() as server:
        begin(page, server.url, "anna")
        expect(page.get_by_role("button")).to_have_count(answers + 1)
        page.wait_for_load_state()
        for width, height in (568, 320), (667, 331), (844, 340), (932, 430):
            page.set_viewport_size({"width": width, "height": height})
            for part in page.locator("img, h1, button").all():
                expect(part).to_be_in_viewport(ratio=1)
            assert min(one.bounding_box()["height"] for one in page.locator("button").all()) >= 44
            assert page.get_by_role("img").bounding_box()["width"] >= 200


def test_every_notice_offers_a_way_on(rating, browser):
    rating.plan(page={"contact": "lab@example.org", "study_id": "s"}, **ONE_SLOT)
    anna, page = browser.new_page(), browser.new_page()

    def follow(title, link):
        expect(page).to_have_title(title)
        expect(page.get_by_text("lab@example.org")).to_be_visible()
        page.get_by_role("link", name=link).click()

    with rating.serving() as server:
        begin(anna, link := server.url, "anna")
        expect(anna).to_have_title("Picture 1 of 6")
        page.goto(server.url.partition("?")[0] + "nowhere")
        follow("Not Found", "Go to the start")
        expect(page).to_have_title("This link is incomplete")
        expect(page.get_by_text("lab@example.org")).to_be_visible()
        page.goto(f"{link}&PROLIFIC_PID=p")
        expect(page.get_by_role("link", name="return your submission")).to_be_visible()
        page.goto(f"{link}&rater=anna")
        follow("This ID has already taken part", "Enter another ID")
        leave_idle(rating)
        follow("The study is full", "Check again")
        expect(page.get_by_label("Your participant ID")).to_be_visible()


def test_the_researcher_follows_the_collection_and_drops_a_rater(rating, browser, cli, monkeypatch):
    monkeypatch.chdir(rating.folder)
    rating.plan(mix=True, real_images=2, images_per_seed=1)
    rater, view = browser.new_page(), browser.new_page()
    with rating.serving() as server:
        assert view.goto(f"{server.url}watch/guess/").status == 404
        view.goto(server.watch)
        expect(view.get_by_text("0 of 8 votes are in")).to_be_visible()
        begin(rater, f"{server.url}?PROLIFIC_PID=5F0aB&SESSION_ID=Sub1")
        answer(rater, range(1, 7))
        rater.get_by_role("button", name="Hand in").click()
        expect(rater).to_have_title("Thank you")
        assert "watch" not in rater.content()
        view.reload()
        expect(view.get_by_text("4 of 8 votes are in")).to_be_visible()
        expect(view.get_by_text("more places: 2 in all")).to_be_visible()
        expect(view.get_by_text("interval of the shift is about ±")).to_be_visible()
        row = view.get_by_role("row", name="5F0aB").get_by_role("cell").all_inner_texts()
        assert [*row[:3], *row[4:7]] == ["valid", "1", "6", "2 of 2", "Sub1", "approve"]
        assert cli("raters", "--drop", "5f0ab", "--reason", "<b>pilot").exit_code == 0
        view.reload()
        expect(view.get_by_text("0 of 8 votes are in")).to_be_visible()
        expect(view.get_by_role("cell", name="<b>pilot")).to_be_visible()
        assert view.request.get(f"{server.watch}approve.txt").text() == "5F0aB\n"


def test_two_digits_give_their_own_answer_and_the_face_stays_in_view(rating, browser):
    words = [f"answer {number} of a long list of answers" for number in range(1, 20)]
    rating.questions = {"look": Question(answers=words)}
    rating.plan()
    page = browser.new_page(viewport={"width": 360, "height": 640})
    with rating.serving() as server:
        begin(page, server.url, "anna")
        for first, second in ("1", "0"), ("1", "Enter"), ("", "7"):
            look(page)
            page.keyboard.type(first)
            press(page, second)
        page.get_by_role("button").last.scroll_into_view_if_needed()
        expect(page.get_by_role("img")).to_be_in_viewport(ratio=1)
    given = [ballot.answer for ballot in read_ballots(rating.votes / "page.sqlite")]
    assert given == [words[9], words[0], words[6]]


def test_the_live_view_keeps_a_selection(rating, browser):
    rating.plan()
    page = browser.new_page()
    page.clock.install()
    with rating.serving() as server:
        page.goto(server.watch)
        page.evaluate("getSelection().selectAllChildren(document.querySelector('h1'))")
        page.clock.run_for(21_000)
        assert "progress" in page.evaluate("getSelection().toString()")
        page.evaluate("getSelection().removeAllRanges()")
        with page.expect_navigation():
            page.clock.run_for(21_000)
