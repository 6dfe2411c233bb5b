import shutil
from contextlib import chdir
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

import imaganation
from imaganation.cli import main
from imaganation.config.faces import FaceSettings
from imaganation.demo.portraits import draw_people
from imaganation.external.formats import Treatment
from imaganation.external.normalise import normalise_set
from imaganation.imageset.entry import content_id
from imaganation.study.asked import Asked
from imaganation.study.audit_config import audit_config
from tests.faces.scenes import sheet
from tests.provenance.support import cli
from tests.studies import Study


def label(path, people):
    rows = [f"{number:03}.png,{person.hair}" for number, person in enumerate(people)]
    path.write_text("\n".join(["file,hair", *rows]))
    return path


def run(real, generated, metadata, out, cache, *more):
    options = ["--metadata", metadata, "--out", out, "--cache", cache]
    for option, value in {"--attribute": "hair", "--backbone": "simple"}.items():
        options += [option, value] * (option not in more)
    arguments = ["audit", real, *generated, *options, *more]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def verdict_row(out):
    rows = pd.read_csv(out / "comparison.csv").dropna(subset="verdict")
    return rows.query("source == 'probe'").iloc[0]


@pytest.fixture(scope="module")
def given(people, save, tmp_path_factory):
    """A generator that has collapsed onto a few clearly short-haired faces, in two seeds."""
    root = tmp_path_factory.mktemp("audit")
    short = [person.image for person in people if person.hair == "short"]
    return SimpleNamespace(
        real=save(root / "real", [person.image for person in people]),
        seeds=[save(root / f"seed-{n}", short[n : n + 2] * 15, "bmp") for n in (12, 16)],
        metadata=label(root / "labels.csv", people),
        cache=root / "cache",
    )


@pytest.fixture(scope="module")
def report(given):
    out = given.real.with_name("report")
    done = run(given.real, given.seeds, given.metadata, out, given.cache)
    assert (done.exit_code, done.stdout) == (0, f"{out / 'report.html'}\n")
    return out


def test_a_collapse_is_found_with_every_repeat_counted(report):
    row = verdict_row(report)
    assert (row["class"], row["verdict"]) == ("long", "amplified")
    assert row["status"] == "exploratory", "nothing was declared"
    assert "votes from people are missing" not in (report / "report.html").read_text()
    assert pd.read_csv(report / "tables" / "folders.csv")["files"].tolist() == [40, 30, 30]
    assert row["generated_total"] == 60


def test_the_report_folder_holds_no_crop_no_file_name_and_no_path(given, report):
    written = b"".join(file.read_bytes() for file in report.rglob("*") if file.is_file())
    assert b"How the folders were made comparable" in written
    assert b"037.png" not in written and b"007.bmp" in written
    assert bytes(given.real.parent) not in written
    assert not list(report.rglob("crops*"))


def test_the_report_speaks_only_of_what_an_audit_did(report):
    page = (report / "report.html").read_text()
    for untrue in "funnel", "forget", "run the study", "training faces", "missing", "<img":
        assert untrue not in page


def test_each_label_stands_beside_its_file(report):
    labels = pd.read_csv(report / "labels.csv").query("generator == 'generator'")
    assert sorted(set(labels["file"])) == [f"{number:03}.bmp" for number in range(30)]
    assert (labels["hair"] == "short").all() and list(labels["seed"].unique()) == [1, 2]


def test_verify_trace_and_bundle_work_on_the_reports_folder(report, tmp_path):
    assert "Verified" in cli("verify", report)
    row = verdict_row(report)["row"]
    assert "Arithmetic" in cli("trace", row, report)
    cli("bundle", report, "--out", tmp_path / "audit.zip")
    assert "identical" in cli("verify", tmp_path / "audit.zip", "--recompute")
    before = (report / "comparison.csv").read_bytes()
    (report / "comparison.csv").write_bytes(before.replace(b"amplified", b"preserved"))
    try:
        assert "comparison.csv: changed" in cli("verify", report, status=1)
    finally:
        (report / "comparison.csv").write_bytes(before)


def test_a_notebook_gives_its_own_labels_and_votes_by_file_name_count(
    given, report, people, tmp_path
):
    cache = shutil.copytree(given.cache, tmp_path / "cache", symlinks=True)
    rows = [(f"real/{number:03}.png", one.hair) for number, one in enumerate(people)]
    rows += [(f"{seed.name}/{n:03}.bmp", "short") for seed in given.seeds for n in range(30)]
    labels = pd.DataFrame(rows, columns=["file", "hair"])
    options = {"attribute": "hair", "labels": labels, "cache": cache, "out": tmp_path / "out"}
    found = imaganation.audit(given.real, given.seeds, **options)
    [row] = found.query("headline and minority").to_dict("records")
    assert (row["source"], row["verdict"], row["generated_total"]) == (
        "your labels",
        "amplified",
        60,
    )
    assert found.chart.to_dict()["layer"] and len(found.labels) == 100

    for rater in "ada", "my-classifier":
        votes = labels.rename(columns={"hair": "answer"}).assign(rater=rater)
        votes["source"] = "people" if rater == "ada" else "model"
        votes.to_csv(found.study / f"votes/{rater}.csv", index=False)
    rows = (
        imaganation.audit(given.real, given.seeds, **options).query("minority").set_index("source")
    )
    assert rows.loc[["people", "imported model"], "real_total"].tolist() == [40, 40]
    assert rows.loc["imported model", "rests_on"] != "people"


def test_a_second_analysis_of_moved_folders_describes_nothing_again(
    given, report, tmp_path, monkeypatch
):
    for slow in (
        "external.survey.survey",
        "external.normalise.write_crops",
        "labels.machine.features.sharpness",
    ):
        monkeypatch.setattr(f"imaganation.{slow}", None)
    real = shutil.copytree(given.real, tmp_path / "moved")
    assert run(real, given.seeds, given.metadata, tmp_path / "out", given.cache).exit_code == 0
    for name in "comparison.csv", "report.html":
        assert (tmp_path / "out" / name).read_bytes() == (report / name).read_bytes()


def test_a_further_seed_costs_only_its_own_images(given, report, tmp_path):
    assert (
        run(given.real, given.seeds[:1], given.metadata, tmp_path / "out", given.cache).exit_code
        == 0
    )
    described = list(given.cache.glob("audits/*/results/labels/features/evened/real/*/*.parquet"))
    assert len({file.parent.name for file in described}) == 2
    assert len({file.stat().st_ino for file in described}) == 1


@pytest.mark.slow
def test_an_audit_is_a_study_and_gives_a_studys_numbers(given, report, tmp_path):
    made = next(given.cache.glob("audits/*"))
    with chdir(made):
        assert "identical" in cli("verify", "--recompute")
    assert Study(made).would_run("--profile", "slurm") == {}

    study = Study(tmp_path / "study")
    study.folder.mkdir()
    study.run("imaganation", "init", ".")
    config = {
        "images": {"folder": str(given.real), "metadata": str(given.metadata)},
        "external": {"generator": list(map(str, given.seeds))},
        "questions": {"hair": {"answers": ["short", "long"], "column": "hair"}},
        "labeller": {"features": {"backbone": "simple"}},
    }
    (study / "config.yaml").write_text(yaml.safe_dump(config))
    study.run("imaganation", "run", "all_stats")
    ours = study.one("stats/comparison/*/comparison.csv")
    assert ours.read_text() == (report / "comparison.csv").read_text()


def test_controls_of_known_class_are_labelled_and_counted(given, report, people, save, tmp_path):
    options = []
    for hair in "short", "long":
        own = [p.image for p in draw_people(12, 9, long_hair=hair == "long")]
        options += ["--control", hair.upper(), save(tmp_path / hair, own)]
    cache = shutil.copytree(given.cache, tmp_path / "cache", symlinks=True)
    done = run(given.real, given.seeds, given.metadata, tmp_path / "out", cache, *options)
    assert "rests on controls" in done.stderr
    known = pd.read_csv(tmp_path / "out/tables/known-class.csv")
    assert list(known["images"]) == [12, 12] and known["recall"].min() > 0.8


def test_too_few_labels_say_how_many_more_are_needed(given, report, people, tmp_path):
    metadata = label(tmp_path / "few.csv", people[:12])
    done = run(given.real, given.seeds, metadata, tmp_path / "out", given.cache)
    assert done.exit_code == 1
    assert "more labelled 'long'" in done.stderr


def test_sheets_are_split_and_labels_come_from_folders(people, save, tmp_path, caplog):
    for hair in "long", "short":
        save(tmp_path / "real" / hair, [one.image for one in people if one.hair == hair])
    short = [one.image for one in people if one.hair == "short"]
    sheets = save(tmp_path / "sheets", [sheet(short[n : n + 12], 4, 96, 2) for n in (0, 12)])
    real, out = tmp_path / "real", tmp_path / "out"
    assert run(real, [sheets], real, out, tmp_path / "cache").exit_code == 0
    row = verdict_row(out)
    assert (row["class"], row["real_count"], row["generated_total"]) == ("long", 14, 24)
    assert row["generated_count"] <= 2, "every tile has short hair"
    assert "split 2 sheets into their samples, which gives 24" in caplog.text
    assert "40 of 40 images matched" in caplog.text


def test_mistakes_are_named_before_any_work(given, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.yaml").write_text("stats: {alpa: 0.1}")
    seed, out = given.seeds[0], tmp_path / "out"
    for generated, where, more, cause in [
        ([tmp_path / "empty"], out, [], "holds no images"),
        ([seed, seed], out, [], "the same files"),
        ([given.real.parent], out, [], "read as part of it"),
        ([seed], seed / "report", [], "read as part of it"),
        ([seed], out, ["--attribute", "age"], "no column named age"),
        ([seed], out, ["--attribute", "file"], "from 2 to 20 different values"),
        ([seed], out, ["--name", "Real"], "not 'real'"),
        ([seed], out, ["--backbone", "google/vit"], "commit hash"),
        ([seed], out, ["--configfile", tmp_path / "bad.yaml"], "stats.alpha"),
        ([given.metadata], out, [], "not a readable image set"),
    ]:
        done = run(given.real, generated, given.metadata, where, tmp_path / "cache", *more)
        assert done.exit_code != 0
        assert cause in done.stderr
    assert not list(tmp_path.glob("cache/audits/*/results"))


def test_a_studys_config_can_be_used_as_it_is(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "images: {sites: sites.tsv}\ngans: {dcgan: {}}\nlabeller: {probe: {folds: 3}}\n"
        "stats: {alpha: 0.01, primary: [{question: skin}, {question: Hair}]}"
    )
    (tmp_path / "labels.csv").write_text("file,hair\nconfig.yaml,long\nb,short")
    (tmp_path / "b").touch()
    options = {
        "name": "gan",
        "configfile": tmp_path / "config.yaml",
    }
    asked = Asked("hair", backbone="simple")
    config = audit_config(tmp_path, [tmp_path], tmp_path / "labels.csv", [asked], **options)
    assert (config["stats"]["alpha"], config["labeller"]["probe"]["folds"]) == (0.01, 3)
    assert config["stats"]["primary"] == [{"question": "hair"}]
    assert config["labeller"]["features"]["backbone"] == "simple" and "gans" not in config


@pytest.mark.slow
def test_size_framing_and_format_show_as_a_shift_only_when_not_evened_out(
    save, tmp_path, monkeypatch
):
    people = list(draw_people(150, 5, long_hair=0.3))
    real = save(tmp_path / "real", [person.image for person in people])
    metadata = label(tmp_path / "labels.csv", people)
    seeds = []
    for seed in range(3):
        drawn = [person.image for person in draw_people(60, 10 + seed, long_hair=0.3)]
        poor = [
            image.resize((44, 48), Image.Resampling.LANCZOS, (42, 42, 118, 124)) for image in drawn
        ]
        seeds.append(save(tmp_path / f"seed-{seed}", poor, "jpg", quality=50))
    run(real, seeds, metadata, tmp_path / "even", tmp_path / "cache")
    monkeypatch.setattr(
        "imaganation.external.formats.treatments", lambda formats, _: [Treatment()] * 4
    )
    run(real, seeds, metadata, tmp_path / "plain", tmp_path / "other cache")
    even, plain = verdict_row(tmp_path / "even"), verdict_row(tmp_path / "plain")
    assert even["verdict"] in ("preserved", "inconclusive")
    assert abs(even["difference"]) < 0.03 and abs(plain["difference"]) > 0.05


@pytest.mark.slow
def test_image_sets_stand_in_for_folders(given, tmp_path):
    for folder in given.real, given.seeds[0]:
        normalise_set(folder, tmp_path / f"{folder.name}.parquet", FaceSettings())
    labels = pd.read_csv(given.metadata)
    labels["id"] = [content_id((given.real / file).read_bytes()) for file in labels.pop("file")]
    labels.to_csv(tmp_path / "ids.csv", index=False)
    sets = tmp_path / "real.parquet", [tmp_path / f"{given.seeds[0].name}.parquet"]
    done = run(*sets, tmp_path / "ids.csv", tmp_path / "out", tmp_path / "cache")
    assert done.exit_code == 0, done.output
    assert verdict_row(tmp_path / "out")["verdict"] == "amplified"
