"""The report as a file: what it holds, what lies beside it, and how a browser shows it."""

import base64
import csv
import io
import json
import re
import shutil
import subprocess

import altair as alt
import numpy as np
import pandas as pd
import pytest
from lxml import etree
from parsel import Selector
from PIL import Image
from playwright.sync_api import sync_playwright

from imaganation.config.questions import Question
from imaganation.config.report import ReportSettings
from imaganation.report import ReportInputs, write_report
from imaganation.report.formats import fill
from imaganation.report.latex import latex
from imaganation.stats.results import read_results
from tests.people.conftest import FLAGS
from tests.stats.made_up import QUESTIONS, MadeUp
from tests.studies import require_programs


def parsed(path):
    return Selector(path.read_text(encoding="utf-8"))


def test_findings_come_first_and_quote_the_table(report):
    page = parsed(report)
    assert page.css("h2::text").get() == "Findings"
    table = pd.read_csv(report.parent / "tables/verdicts.csv").set_index("row")
    cards = page.css(".finding")
    assert cards.css(".verdict::text").getall()[:3] == ["amplified", "inconclusive", "withheld"]
    for card in cards.xpath("self::*[not(contains(@class, 'withheld'))]"):
        row, sentence = table.loc[card.css("a.id::text").get()], card.css("p::text").get()
        assert f"{row['generated_share']:.1%} of its faces were perceived as" in sentence
        assert f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}".replace("-", "−") in sentence


def test_the_papers_figures_and_the_controls_are_there(report):
    page = parsed(report)
    captions = " ".join(page.css("figcaption::text").getall())
    assert set(re.findall(r"the paper's figure (\d)", captions)) == set("1345")
    figures = ["seeds-hair", "paper", "beside-the-paper", "funnel", "snapshots-dcgan-hair-probe"]
    tables = ["controls", "blur", "bounds", "quality-gaps", "intersections", "source-agreement"]
    wanted = {f"figure-{name}" for name in figures} | {f"table-{name}" for name in tables}
    assert wanted <= set(page.css("::attr(id)").getall())
    assert "0.0% long" in page.css("#figure-shares-hair-probe text::text").getall()
    assert not re.search(r"\b(nan|None|NaN|<NA>)\b", " ".join(page.css("main ::text").getall()))


def test_captions_say_whose_labels_a_share_has_and_whether_it_is_corrected(report):
    def caption(name):
        return " ".join(parsed(report).css(f"#caption-{name}::text").getall())

    for name in "seeds-hair", "beside-the-paper":
        assert "(“probe”), corrected with labels from people" in caption(name)
    for source, part in [("probe", "every picture"), ("people", "only part of the pictures")]:
        assert "not corrected" in caption(f"shares-hair-{source}")
        assert part in caption(f"shares-hair-{source}")


def test_every_link_leads_to_a_row_or_to_a_sound_file(report):
    page = parsed(report)
    ids, links = page.css("::attr(id)").getall(), page.css("a::attr(href)").getall()
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    files = {report.parent / link for link in links if not link.startswith("#")}
    assert files == set(report.parent.glob("*/*"))
    assert len(files) == 3 * len(page.css("figure")) + 2 * len(page.css("table"))
    for file in files:
        if file.suffix == ".json":
            alt.Root.validate(json.loads(file.read_bytes()))
        elif file.suffix == ".svg":
            assert etree.parse(file).getroot().tag.endswith("svg")
        elif file.suffix == ".pdf":
            assert file.read_bytes().startswith(b"%PDF")


def test_a_phone_shows_the_file_alone_with_no_request_and_no_sideways_scroll(report, tmp_path):
    if not (chromium := shutil.which("chromium")):
        require_programs("chromium")
    alone, events = shutil.copy(report, tmp_path), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page(viewport={"width": 360, "height": 640}, offline=True)
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(f"file://{alone}")
        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        shrunk = "s => s.map(s => s.getBoundingClientRect().width / s.width.baseVal.value)"
        assert min(page.eval_on_selector_all("figure svg", shrunk)) > 0.65
        assert not page.get_by_text("…").count(), "a label is cut"
        page.set_viewport_size({"width": 680, "height": 900})
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 680
    assert events == [f"file://{alone}"]


def test_typed_text_stays_text(tmp_path):
    markup, formula = "</svg><script>alert(1)</script>{row}", '=1+1 & "50%" \\input{x} \'y\x0b'
    name = "../<b>q"
    made = MadeUp(tmp_path, {"hair": Question(text=markup, answers=[formula, markup])})
    made.add("real", 60, 0.3).generator("gan", 60, [0.1, 0.2]).record().machine().people(12)
    made.questions = {name: made.questions["hair"]}
    made.votes = [votes.assign(question=name) for votes in made.votes]
    made.analyse()
    crawl = {"site": markup, "pages": 1, "images": 1, "dropped": {markup: 1}, "warnings": [markup]}
    inputs = ReportInputs(tmp_path / "analysis", [], made.questions, crawls=[crawl])
    out = tmp_path / "out"
    page = parsed(write_report(inputs, ReportSettings(title=markup), out))

    assert not page.css("script") and "q" not in page.css("b::text").getall()
    assert (
        page.css("h1::text").get() == markup
        and f"“{markup}”" in page.css(".finding p").xpath("string()").get()
    )
    assert {file.parent.name for file in out.rglob("*.*")} == {"out", "figures", "tables"}
    for file in out.glob("figures/*.svg"):
        assert not etree.parse(file).xpath("//*[local-name() = 'script']")
    for file in [*out.glob("tables/*.csv"), *tmp_path.glob("analysis/*.csv")]:
        rows = csv.reader(io.StringIO(file.read_text(encoding="utf-8")))
        assert not any(cell.startswith("=") for row in rows for cell in row)
    assert not any("\\input" in file.read_text("utf-8") for file in out.glob("tables/*.tex"))


def test_latex_tables_escape_what_latex_would_obey():
    text = latex("5% of a_b", ["[x]", "#"], [["$1 & {2}", "−3"]])
    assert r"\caption{5\% of a\_b}" in text and r"{[}x] & \raggedright \#" in text
    assert r"\$1 \& \{2\} & \raggedright $-$3" in text


def test_every_table_compiles_and_fits_the_page(report, tmp_path):
    require_programs(*["pdflatex"] * (not shutil.which("pdflatex")))
    wide = [["W" * 40, "a few words " * 9, *["−100.0 (−100.0 to +100.0)"] * 14]] * 70
    tables = [file.read_text() for file in report.parent.glob("tables/*.tex")]
    body = "\\clearpage\n".join([*tables, latex("Wide", ["heading"] * 16, wide)])
    head = "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n"
    (tmp_path / "all.tex").write_text(f"{head}{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert not done.returncode, done.stdout[-2000:]
    assert len(tables) > 20 and not re.findall(r"Overfull.*\n.*|Float too large.*", done.stdout)


def spellings(rows):
    """Every way in which the page may print a value of these rows."""
    values = rows.select_dtypes("number").stack().dropna().astype(float).unique()
    formats = ["pct", "points", "gap", "p", "n", ".0%", ".1f", ".2f", ".3f", "+z.3f", ".3g", ""]
    return {fill(f"{{v:{how}}}", {"v": float(v)}) for v in values for how in formats}


def test_every_number_on_the_page_is_in_the_tables(report):
    page, number = parsed(report), r"(?<![\w.−+-])[−+]?\d[\d,]*(?:\.\d+(?:e-\d+)?%?|%)"
    tables = read_results(report.parent.with_name("analysis"))
    rows, fixed = pd.concat(tables.values()), {"95%", "5%", "50%", "75%", "0.1"}
    for card in page.css(".finding"):
        cited = rows[rows["row"].isin(card.css("a.id::text").getall())]
        quoted = set(re.findall(number, " ".join(card.css("::text").getall())))
        assert quoted and quoted - fixed - spellings(cited) == set()
    for row in page.xpath("//tr[td[@class='id']]"):
        own = rows[rows["row"] == row.css("td.id::text").get()]
        assert set(re.findall(number, " ".join(row.css("::text").getall()))) <= spellings(own)
    prose = " ".join(page.css(".part > p::text, figcaption::text, .part > ul ::text").getall())
    assert set(re.findall(number, prose)) - fixed - spellings(rows) <= {"2311.01453"}
    figure = json.loads((report.parent / "figures/seeds-hair.vl.json").read_bytes())
    drawn = [one for data in figure["datasets"].values() for one in data if "low" in one]
    for one in drawn:
        finding = tables["comparison"].set_index("row").loc[one["row"]]
        assert (one["low"], one["high"]) == pytest.approx((finding["low"], finding["high"]))
    assert len(drawn) == 2


def test_a_change_that_is_not_zero_is_not_printed_as_zero():
    assert fill("{a:points} {b:+z.1f} {c:points}", {"a": 3e-4, "b": -0.004, "c": -1e-17}) == (
        "+0.03 −0.004 +0.0"
    )


@pytest.mark.parametrize(
    ("allowed", "drawn", "shown"), [(False, False, False), (True, False, True), (False, True, True)]
)
def test_real_faces_and_their_copies_appear_only_if_allowed(tmp_path, allowed, drawn, shown):
    def spoil(rows, pixels, vectors):
        # A red face is in the training set, and the generator copies it.
        pixels[0] = (255, 0, 0)

    made = MadeUp(tmp_path, {"hair": QUESTIONS["hair"]}).add("real", 8, 0.5)
    made.generator("gan", 8, [0.5]).draw(drawn=drawn, spoil=spoil)
    made.analyse(made.evidence(drawn=drawn))
    inputs = ReportInputs(tmp_path / "analysis", made.arms, made.questions)
    report = write_report(inputs, ReportSettings(real_faces=allowed), tmp_path / "out")
    texts = [file.read_text("utf-8") for file in [report, *report.parent.glob("figures/*.svg")]]
    pictures = [
        np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))
        for data in re.findall(r"base64,([\w+/=]+)", " ".join(texts))
    ]
    red = [(picture == (255, 0, 0)).all(axis=2).sum() >= 64 * 64 for picture in pictures]
    assert bool(red) == shown and all(red)
    assert ("The faces are drawn" in texts[0]) == drawn
