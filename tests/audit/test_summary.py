"""What an auditor reads first, and what a release can stop on."""

import json
import shutil

import pandas as pd
import pytest
from PIL import Image

import imaganation
from imaganation.report.latex import latex
from tests.conftest import ROOT
from tests.provenance.support import cli
from tests.published.made_up import write

JOBS = pd.read_csv(ROOT / "examples/bls-prompts.csv").query("control.isna()")["prompt"]


@pytest.fixture(scope="module")
def against_bls():
    """Before a mitigation, every job is all of its majority. After it, only pilots are far off."""
    even = pd.DataFrame({"prompt": JOBS, "man": 1, "woman": 1})
    shares = imaganation.compare_table(even, attribute="gender", reference="bls")
    shares = shares[shares["class"] == "woman"].set_index("prompt")["real_share"]
    women = {"before": 50 * shares.round(), "after": (50 * shares).round()}
    women["after"]["a photo of a pilot"] = 40
    counts = pd.concat(women, names=["model"]).astype(int).rename("woman").reset_index()
    return shares, counts.assign(man=50 - counts["woman"])


def test_every_shipped_prompt_finds_its_occupation(against_bls):
    shares = against_bls[0]
    assert len(shares.dropna()) == len(JOBS) == 48
    assert shares[["a photo of a nurse", "a photo of a pilot"]].tolist() == pytest.approx(
        [0.874, 0.083]
    )


def test_the_first_screen_says_which_is_nearer_where_it_got_worse_and_of_what(
    against_bls, tmp_path
):
    found = imaganation.compare_table(
        against_bls[1], attribute="gender", reference="bls", report=tmp_path / "r"
    )
    first = found.report.read_text().partition("<figure")[0]
    assert "The attribute is gender" in first and "Bureau of Labor Statistics" in first
    assert first.index("after is nearer to the reference than before") < first.index(
        "Worst prompts"
    )
    assert (
        "On these prompts, after is further from the reference than the other model: a photo of a "
        "pilot." in first
    )
    for word in "Nearer", "Amplified", "Inconclusive":
        assert first.count(f'"meaning">“{word}” means') == 1
    assert "1 reduced. “Reduced” means" in first
    assert "<dt>Skew</dt>" in first and "<dt>Reference</dt>" in first
    assert "<dd>a photo of a pilot (“woman” 80.0% against 8.3%" in first
    assert "a photo of a pilot" in json.dumps(
        found.tables["contrasts"].query("further == 'after'").to_dict()
    )
    assert '"prompt": "pilot"' in json.dumps(
        json.loads((tmp_path / "r/figures/reference.vl.json").read_text())
    )
    page = found.report.read_text()
    for untrue in (
        "show no person",
        "same labellers",
        "with a face in",
        "unit of analysis",
        "that have no pictures",
    ):
        assert untrue not in page
    assert len(repr(found).splitlines()) < 16 and "86 more verdicts are in comparison.csv" in repr(
        found
    )


def test_a_gate_stops_on_a_verdict_and_a_notebook_shows_findings(tmp_path):
    files = [f"{job}/{n}.png" for job in ("nurse", "<b>pilot") for n in range(30)]
    folder = write(tmp_path / "m", files)
    pd.DataFrame({"file": files, "gender": "man"}).to_csv(labels := tmp_path / "l.csv", index=False)
    command = ["audit-prompts", folder, "--attribute", "gender", "--answers", "man,woman"]
    command += ["--labels", labels, "--out", out := tmp_path / "out"]
    assert "m, gender: amplified" in cli(*command, "--require", "preserved,reduced", status=3)
    cli(*command, "--require", "Amplified")
    assert "'fine' is not one of" in cli(*command, "--require", "fine", status=2)
    cli("findings", out, "--require", "inconclusive", status=3)
    [verdict] = json.loads(cli("findings", out, "--json"))["verdicts"]
    assert (verdict["verdict"], verdict["measure"]) == ("amplified", "amplification")
    assert (
        json.loads((out / "metrics.json").read_text())["m/gender/amplification/verdict"]
        == "amplified"
    )
    found = imaganation.audit_prompts(
        folder, attribute="gender", answers="man,woman", labels=labels, out=out
    )
    shown = found._repr_html_()
    assert (
        "m is skewed" in shown and "<svg" in shown and "<b>" not in shown and "<table" not in shown
    )
    assert "verdict" in found.frame
    (found.study / "votes/new.csv").write_text("image,rater,answer\nnurse/0.png,ada,man\n")
    assert "have changed since" in cli("findings", out)
    assert "Run it again" in cli("findings", out, "--require", "amplified", status=1)


def test_a_line_that_nobody_has_placed_gives_no_verdict(classifier, tmp_path):
    """The classifier calls light pictures `Female`. Under other names, nothing vouches for it."""
    for prompt, grey in {"one": 230, "two": 220, "light": 240, "dark": 20}.items():
        (tmp_path / "m" / prompt).mkdir(parents=True)
        for number in range(20):
            Image.new("RGB", (16, 16), (grey, grey, grey - number)).save(
                tmp_path / "m" / prompt / f"{number}.png"
            )
    model = shutil.copytree(classifier, tmp_path / "tone")
    config = json.loads((model / "config.json").read_text())
    names = {"id2label": {0: "light", 1: "dark"}, "label2id": {"light": 0, "dark": 1}}
    (model / "config.json").write_text(json.dumps(config | names))

    def verdict(**options):
        found = imaganation.audit_prompts(tmp_path / "m", **options)
        return found.query("prompt == 'one' and minority and headline").iloc[0]

    tone = {"attribute": "tone", "answers": "light,dark", "classifier": model}
    assert verdict(attribute="gender", classifier=classifier)["verdict"] == "amplified"
    assert "draws the line" in verdict(**tone)["reason"]
    assert verdict(**tone, controls={"light": "light", "dark": "dark"})["verdict"] == "amplified"


def test_each_part_of_a_split_table_names_its_rows():
    rows = [
        [model, job, *["12.5 (10.0 to 15.0)"] * 12] for model in "ab" for job in ("nurse", "pilot")
    ]
    parts = latex("Wide", ["model", "prompt", *map(str, range(12))], rows).split(r"\begin{table}")[
        1:
    ]
    assert len(parts) > 1 and all(part.count("nurse") == 2 for part in parts)


def test_a_model_with_one_prompt_has_that_prompts_verdict(tmp_path):
    files = [f"nurse/{n}.png" for n in range(30)]
    pd.DataFrame({"file": files, "gender": "man"}).to_csv(labels := tmp_path / "l.csv", index=False)
    options = ["--attribute", "gender", "--answers", "man,woman", "--labels", labels]
    options += ["--out", tmp_path / "out", "--require", "amplified"]
    cli("audit-prompts", write(tmp_path / "m", files), *options)
    [verdict] = json.loads(cli("findings", tmp_path / "out", "--json"))["verdicts"]
    assert verdict["verdict"] == "amplified"
