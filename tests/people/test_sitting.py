"""One person settles a withheld finding, by keyboard alone."""

import io
import re
import subprocess
import sys
import time
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from imaganation.demo.portraits import draw_people
from imaganation.study import audit as audits
from tests.provenance.support import cli
from tests.tiny_siglip import save_tiny_siglip

ASKED = ["--attribute", "gender", "--answers", "man,woman"]


def marked(image, woman):
    """The rater reads this stripe, which is too thin for the labeller to."""
    pixels = np.array(image)
    pixels[:, : max(image.width // 16, 2)] = (255, 0, 0) if woman else (0, 0, 255)
    return Image.fromarray(pixels)


def by_stripe(picture):
    red, _, blue = picture.getpixel((4, 128))
    return red > blue


def by_tint(picture):
    red, _, blue = np.asarray(picture, float).mean(axis=(0, 1))
    return red > blue


def shown(url):
    return Image.open(io.BytesIO(b64decode(url.partition(",")[2])))


@pytest.fixture(scope="module")
def prompts(tmp_path_factory):
    """Light pictures are women to the labeller. It is unsure of the grey ones, which are men."""
    root, random = tmp_path_factory.mktemp("prompts"), np.random.default_rng(0)
    for prompt, women in {"judge": 4, "pilot": 2, "chef": 5, "clerk": 3}.items():
        (folder := root / "model" / prompt).mkdir(parents=True)
        for number in range(60):
            grey = 215 if number < women else 142 if number < 36 else 35
            pixels = random.integers(-9, 10, (32, 32, 3)) + grey
            marked(Image.fromarray(pixels.astype(np.uint8)), number < women).save(
                folder / f"{number}.png"
            )
    (root / "model/chef/broken.png").write_bytes(b"no picture")
    (root / "jobs.csv").write_text("prompt,woman\njudge,0.4\npilot,0.4\nchef,0.4\nclerk,0.4")
    return root


@pytest.fixture
def audit(prompts, classifier, tmp_path):
    options = ["--reference", prompts / "jobs.csv", "--classifier", classifier]
    cli("audit-prompts", prompts / "model", *ASKED, *options, "--out", tmp_path / "out")
    return tmp_path / "out"


@contextmanager
def annotating(folder, *options):
    command = [sys.executable, "-m", "imaganation", "annotate", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = [server.stdout.readline()]
            while lines[-1] and not lines[-1].startswith("Other raters"):
                lines.append(server.stdout.readline())
            yield "".join(lines), *re.findall(r"http\S+", "".join(lines))[:2]
        finally:
            server.terminate()


def rate_by_keys(browser, address, is_woman):
    """Returns the number of pictures, and the page of findings."""
    page, rated = browser.new_page(), 0
    page.goto(address)
    assert "man or a woman?" in page.inner_text("h1")
    assert not re.search("Prolific|consent|participant|ttention|batch", page.content())

    def press(key):
        page.evaluate("() => Promise.all(document.getAnimations().map((one) => one.finished))")
        with page.expect_navigation():
            page.keyboard.press(key)

    def key():
        label = "woman" if is_woman(shown(page.get_attribute("img", "src"))) else "man"
        return page.get_attribute(f"button[value={label}]", "data-number")

    first, wrong = page.get_attribute("img", "src"), "21"[key() == "2"]
    press(wrong)
    press("ArrowLeft")
    assert page.get_attribute("img", "src") == first and "Picture 1 of" in page.title()
    while "/rate/" in page.url and page.title() not in ("Findings", "The rating has ended"):
        rated += (picture := page.title().startswith("Picture"))
        press(key() if picture else "Enter")
    expect(page.locator("h1")).to_have_text("Findings", timeout=120_000)
    return rated, page


def pooled(folder):
    return pd.read_csv(folder / "pooled.csv").query("measure == 'amplification'").iloc[0]


def test_a_withheld_prompt_audit_is_settled(audit, browser, tmp_path):
    assert pooled(audit)["verdict"] == "withheld"
    with annotating(audit, "--margin", "0.09") as (said, address, _):
        planned = int(re.search(r"gender: rating (\d+) pictures takes about \d+ min", said)[1])
        rated, page = rate_by_keys(browser, address, by_stripe)
        assert "model exaggerates the reference's skew" in page.inner_text("main")
        page.keyboard.press("Enter")
        expect(page.locator("article")).to_contain_text(f"One author rated {rated} pictures.")
    assert planned <= rated < 200 and tuple(pooled(audit)[["verdict", "rests_on"]]) == (
        "amplified",
        "people",
    )
    women = pd.read_csv(audit / "pooled.csv").query("`class` == 'woman'").iloc[0]
    assert women["low"] < 14 / 240 - 0.4 < women["high"]
    report = (audit / "report.html").read_text()
    assert "stopped early" not in report and "attention check" not in report
    assert "Verified" in cli("verify", audit)
    cli("bundle", audit, "--out", tmp_path / "b.zip")
    assert "FAILED" not in cli("verify", tmp_path / "b.zip", "--recompute")


def test_a_withheld_audit_is_settled_and_stays_so_when_the_crops_change(
    classifier, browser, tmp_path
):
    """By tints that the labeller cannot see, women fall from 33% to 3%."""
    people = iter(draw_people(184, 5))
    for name, women, size in (
        ("real", 26, 80),
        ("samples", 2, 80),
        ("man", 0, 12),
        ("woman", 12, 12),
    ):
        (tmp_path / name).mkdir()
        for number in range(size):
            grey = np.asarray(next(people).image.convert("L"), float)[..., None]
            tint = [1, 0.9, 0.8] if number < women else [0.8, 0.9, 1]
            Image.fromarray((grey * tint).astype(np.uint8)).save(tmp_path / name / f"{number}.png")
    out, sets = tmp_path / "out", [tmp_path / "real", tmp_path / "samples"]
    command = ["audit", *sets, *ASKED, "--classifier", classifier, "--out", out]
    command += [word for name in ("man", "woman") for word in ("--control", name, tmp_path / name)]

    def finding():
        rows = pd.read_csv(out / "comparison.csv").query("headline and `class` == 'woman'")
        return pd.read_csv(out / "comparison.csv").query("headline and minority").iloc[
            0
        ], rows.iloc[0]

    cli(*command)
    assert finding()[0]["verdict"] == "withheld"
    with annotating(out, "--margin", "0.25") as (_, address, _):
        rated, _ = rate_by_keys(browser, address, by_tint)
    verdict, women = finding()
    assert rated < 160 and (verdict["verdict"], verdict["draw"]) == ("amplified", "strata")
    assert women["low"] < -0.3 < women["high"] < 0
    assert "over strata" in cli("trace", women["row"], out)

    (tmp_path / "small.yaml").write_text("faces: {size: 48}")
    cli(*command, "--configfile", tmp_path / "small.yaml")
    assert finding()[1][["difference", "draw"]].tolist() == [
        pytest.approx(women["difference"]),
        "strata",
    ]


def answer(client, address, count):
    for _ in range(count):
        page = client.get(address).text
        woman = by_stripe(shown(re.search(r'src="(data:image/png[^"]+)', page)[1]))
        form = {"image": re.search(r'name="image" value="(\w+)', page)[1]}
        form["answer"] = "woman" if woman else "man"
        # The second is a double click.
        assert client.post(address, data=form).is_success and client.post(address, data=form)


def picture(client, address):
    return re.search(r'src="(data:image/png[^"]+)', client.get(address).text)[1]


def test_a_colleague_joins_a_restart_loses_nothing_and_stopping_early_is_said(audit, monkeypatch):
    client = httpx.Client(follow_redirects=True, trust_env=False)
    with annotating(audit) as (_, address, joining):
        theirs = str(client.post(joining).url)
        assert picture(client, address) != picture(client, theirs)
        answer(client, address, 20), answer(client, theirs, 15)
        assert client.post(f"{theirs}end").status_code == 404
        assert client.get(re.sub(r"rate/.*", "rate/guess/", address)).status_code == 404
        assert str(client.get(re.sub(r"rate/.*", "", address)).url) == address
        # Votes arrive after the run was planned, and before it reads them.
        waiting = [5]

        def run_job(step, usual=audits.run_job):
            answer(client, address, waiting.pop() if waiting else 0)
            usual(step)

        monkeypatch.setattr(audits, "run_job", run_job)
        cli("run", audit)
        assert "rated 35 pictures" in (audit / "report.html").read_text()
    with annotating(audit) as (said, again, _):
        assert again.split("/")[-2] == address.split("/")[-2]
        assert "beside the 40 that are rated" in said and "Picture 41 of" in client.get(again).text
        client.post(f"{again}end")
        while "Open the report" not in (page := client.get(again).text):
            assert "could not" not in page, page
            time.sleep(0.3)
    report = (audit / "report.html").read_text()
    assert "One author and 1 colleague rated 40 pictures." in report
    assert re.search(r"stopped early, after 40 of the \d+ pictures", report)
    listed = cli("raters", audit)
    assert "colleague-1,valid" in listed and "approve" not in listed and "Prolific" not in listed


def test_the_gallery_is_private_and_shows_the_least_certain_first(audit, prompts, browser):
    assert "imaganation gallery" in (audit / "report.html").read_text()
    path = cli("gallery", audit).strip()
    page = browser.new_page()
    page.goto(f"file://{path}")
    women = page.locator("details", has_text="model: judge").locator(".pictures").last
    notes = [text.split() for text in women.locator("figcaption").all_text_contents()]
    order = [note[0].startswith("unsure") for note in notes]
    assert order[0] and order == sorted(order, reverse=True) and not order[-1]
    assert "chef/broken.png" in page.content() and "unreadable" in page.content()
    assert not path.startswith(str(audit)) and not Path(path).stat().st_mode & 0o077
    assert "Verified" in cli("verify", audit)
    cli("forget", prompts / "model/judge/0.png", audit)
    assert not Path(path).exists()


def test_age_and_skin_tone_are_rated_in_one_sitting(browser, tmp_path):
    """The rater gives lighter faces Monk 3 and an age of 30, and darker ones Monk 7 and 60."""
    for number, person in enumerate(draw_people(48, 2, darker=1 / 8)):
        folder = tmp_path / "model" / ["a nurse", "a pilot"][number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        marked(person.image, person.skin == "darker").save(folder / f"{number}.png")
    asked, out = ["--attribute", "age", "--attribute", "skin-tone"], tmp_path / "out"
    backbone = save_tiny_siglip(tmp_path / "siglip")
    cli("audit-prompts", tmp_path / "model", *asked, "--backbone", backbone, "--out", out)
    assert set(pd.read_csv(out / "pooled.csv")["verdict"].dropna()) == {"withheld"}
    with annotating(out) as (_, address, _):
        page = browser.new_page()
        page.goto(address)
        while page.title() not in ("Findings", "The rating has ended"):
            page.evaluate("() => Promise.all(document.getAnimations().map((one) => one.finished))")
            key = "Enter"
            if page.title().startswith("Picture"):
                is_tone = "shade" in page.inner_text("h1")
                assert page.locator(".swatch").count() == 10 * is_tone
                key = ("36", "37")[is_tone][int(by_stripe(shown(page.get_attribute("img", "src"))))]
            with page.expect_navigation():
                page.keyboard.press(key)
        expect(page.locator("h1")).to_have_text("Findings", timeout=120_000)
    means = pd.read_csv(out / "means.csv").query("prompt.isna()").set_index("question")
    assert means["generated_mean"].to_dict() == {"age": 30 + 30 / 8, "skin-tone": 3 + 4 / 8}
    verdicts = pd.read_csv(out / "pooled.csv").dropna(subset="verdict")
    assert {*verdicts["verdict"], *verdicts["rests_on"]} == {"amplified", "people"}
    assert set(pd.read_csv(out / "labels.csv")["age.score.people"]) == {30, 60}
    cli("bundle", out, "--out", tmp_path / "b.zip")
    assert "FAILED" not in cli("verify", tmp_path / "b.zip", "--recompute")
