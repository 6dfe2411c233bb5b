"""The rating page and the Turkle template in Chromium."""

import csv
import shutil
from string import Template
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.people.support import HAIR, answer_to, write_rows
from tests.studies import require_programs

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Nothing leaves this machine, even if a test fails to intercept it.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
KEYS = {"short": "1", "long": "2"}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        require_programs("chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


def press(page, key):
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
