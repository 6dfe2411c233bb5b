"""A design goes out to each real platform, three users rate it in Chromium, and it comes back."""

import csv
import io
import re
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from imaganation.files import digest
from imaganation.labels.people.census import Census
from tests.people import platforms
from tests.people.platforms import PASSWORD

pytestmark = pytest.mark.slow
USERS = ["Ann", "Bo", "Cy"]
ANSWERS = ["short", "long", "can't tell"]


@pytest.fixture
def design(rating, monkeypatch):
    monkeypatch.chdir(rating.folder)
    rating.votes.mkdir()
    return rating.plan(real_images=3, images_per_seed=2, batch_size=4, mix=True, raters=3)


def choice(design, user, image):
    """No two users answer alike on any face, so a vote under the wrong name shows."""
    gold = {card: answer for batch in design.batches for card, answer in batch.gold.items()}
    return gold.get(image) or ANSWERS[(int(digest(image), 16) + USERS.index(user)) % 3]


def assert_all_came_back(rating, design, names):
    faces = [image for batch in design.batches for image in batch.images]
    expected = {
        names[user]: {("hair", image): choice(design, user, image) for image in faces}
        for user in USERS
    }
    assert Census(rating.rating, rating.votes, rating.settings).read().screened.answers == expected
    papers = defaultdict(dict)
    for vote in rating.collect().itertuples():
        papers[vote.rater][vote.question, vote.image] = vote.answer
    assert len(papers) == 3 and all(paper in expected.values() for paper in papers.values())
    assert rating.summary["missing_votes"] == rating.summary["sources"]["people"]["unchecked"] == 0


def sign_up(browser, url, name):
    page = browser.new_page(base_url=url)
    page.set_default_timeout(120_000)
    page.goto("/user/signup/")
    page.locator("#email").fill(f"{name}@example.org")
    page.locator("#password").fill(PASSWORD)
    with page.expect_navigation():
        page.locator("#signup-form").evaluate("form => form.submit()")
    return page


def test_label_studio(rating, design, browser, cli, monkeypatch, tmp_path):
    def export(kind):
        for id in ids:
            query = f"exportType={kind}&download_all_tasks={str(kind != 'CSV').lower()}"
            reply = admin.request.get(f"/api/projects/{id}/export?{query}")
            assert reply.ok, reply.text()
            suffix = "csv" if kind == "CSV" else "json"
            (rating.votes / f"{kind}-{id}.{suffix}").write_bytes(reply.body())

    def send(out):
        return cli("tasks", "label-studio", "--out", out, "--server", url)

    with platforms.label_studio(tmp_path / "server", rating.folder / "tasks") as url:
        admin = sign_up(browser, url, "admin")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", "wrong")
        assert "Account & Settings" in send("tasks").output
        monkeypatch.setenv(
            "LABEL_STUDIO_API_KEY", admin.request.post("/api/token/").json()["token"]
        )
        assert "LOCAL_FILES_DOCUMENT_ROOT" in send("elsewhere").output
        assert admin.request.get("/api/projects/").json()["count"] == 0
        assert not list((rating.folder / "elsewhere").iterdir())

        ids = re.findall(r"/projects/(\d+)/", send("tasks").output)
        assert len(ids) == len(design.batches) == 2
        for kind in "JSON", "JSON_MIN", "CSV":
            export(kind)
        assert rating.collect().empty

        names, orders = {}, defaultdict(list)
        for user in USERS:
            page = sign_up(browser, url, user)
            number = page.request.get("/api/current-user/whoami").json()["id"]
            names[user] = f"label-studio-user-{number}"
            for id in ids:
                page.goto(f"/projects/{id}/data")
                with page.expect_response(re.compile("next_task")) as shown:
                    page.get_by_role("button", name="Label all tasks").click()
                while shown.value.ok:
                    image = shown.value.json()["data"]["image"][-68:-4]
                    expect(
                        page.locator(f"img[src*='{image}'], img[src^='blob:']").first
                    ).to_be_attached()
                    orders[user].append(image)
                    page.get_by_role("radio", name=choice(design, user, image)).check()
                    with page.expect_response(re.compile("next_task")) as shown:
                        page.get_by_role("button", name="Submit current annotation").click()
            page.close()
        assert len(set(map(tuple, orders.values()))) > 1
        late = sign_up(browser, url, "late")
        assert {late.request.get(f"/api/projects/{id}/next").status for id in ids} == {404}

        for kind in "JSON", "JSON_MIN", "CSV":
            # Beside the empty exports, and then beside each other.
            export(kind)
            assert_all_came_back(rating, design, names)
    for file in rating.votes.glob("JSON*"):
        file.unlink()
    assert_all_came_back(rating, design, names)


def log_in(browser, url, name):
    page = browser.new_page(base_url=url)
    page.goto("/login/")
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def test_turkle(rating, design, browser, cli, tmp_path):
    tasks = rating.folder / "tasks"
    with platforms.turkle(tmp_path / "server", USERS) as url, platforms.files(tasks) as pictures:
        result = cli("tasks", "turkle", "--out", "tasks", "--image-url", f"{pictures}/images")
        assert "hair-3-raters.csv: 3 valid raters" in result.output
        admin = log_in(browser, url, "admin")
        admin.goto("/admin/turkle/project/add/")
        admin.locator("[name=name]").fill("hair")
        admin.locator("[name=html_template]").fill((tasks / "hair.html").read_text())
        admin.locator("[name=_save]").click()
        admin.goto("/admin/turkle/batch/add/?project=1")
        admin.locator("[name=name]").fill("hair")
        admin.locator("[name=assignments_per_task]").fill("3")
        admin.locator("[name=csv_file]").set_input_files(tasks / "hair-3-raters.csv")
        admin.get_by_role("button", name="Review Batch").click()
        expect(admin.get_by_role("button", name="Publish")).to_be_visible()
        expect(admin.locator(".errorlist, .warning")).to_have_count(0)
        admin.get_by_role("button", name="Publish").click()
        admin.wait_for_load_state()

        def export(name):
            text = admin.request.get("/admin/turkle/batch/1/download/").text()
            (rating.votes / name).write_text(text)
            return list(csv.DictReader(io.StringIO(text)))

        assert export("empty.csv") == [] and rating.collect().empty
        for user in USERS:
            page = log_in(browser, url, user)
            for _ in design.batches:
                page.goto("/batch/1/accept_next_task/")
                form = page.frame_locator("iframe")
                for face in form.get_by_role("group").all():
                    picture = face.get_by_role("img")
                    assert picture.evaluate("image => image.naturalWidth") > 0
                    image = picture.get_attribute("src")[-68:-4]
                    face.get_by_label(choice(design, user, image)).check()
                with page.expect_navigation():
                    form.get_by_role("button", name="Submit").click()
            assert len(export(f"after-{user}.csv")) == 2 * (USERS.index(user) + 1)
    assert_all_came_back(rating, design, {user: user.lower() for user in USERS})
