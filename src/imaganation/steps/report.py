"""The report, which needs every other step and so plans them all."""

import json
from pathlib import Path

from imaganation.config.base import resolved
from imaganation.config.prompts import BLS_TABLE, reference_name
from imaganation.config.registration import REGISTRATION, read_registration
from imaganation.config.root import Config
from imaganation.engine.declare import Given, Trait, step
from imaganation.engine.job import Job
from imaganation.engine.plan import Made, Step
from imaganation.engine.planner import Planner
from imaganation.steps.experiments import EXPERIMENTS, summarise_experiment
from imaganation.steps.faces import crawls
from imaganation.steps.gans import trainings
from imaganation.steps.labels import own_votes, record_votes
from imaganation.steps.machine import probes
from imaganation.steps.people import collect_votes
from imaganation.steps.prompts import prompted_sets, reference_path
from imaganation.steps.sets import arms, choose_format
from imaganation.steps.stats import compare
from imaganation.steps.tone import compare_pairs, compare_tones, lens
from imaganation.steps.translation import translate


@step(
    "report",
    "report.html",
    traits=Trait.QUOTES,
    when=lambda config: True,
    published={name: name for name in ("report.html", "figures", "tables")},
)
def report_page(study: Planner) -> Given:
    def paired(name: str, measured: Step) -> list[Made]:
        return [compare_pairs(study, name, measured).folder, measured.folder]

    config, analysis = study.config, compare(study).folder
    sections = {
        "formats": config.is_audit and not config.prompts and choose_format(study) / "formats.json",
        "tone": (config.tone.measure or config.tone.votes)
        and not config.prompts
        and compare_tones(study).folder,
        "translation": config.translation and paired("translation", translate(study)),
        "lens": {name: paired(f"lens-{name}", lens(study, name)) for name in sorted(config.lens)},
        "experiments": {
            name: summarise_experiment(study, name).folder
            for name in EXPERIMENTS
            if getattr(config.experiments, name, None)
        },
    }
    training = {
        name: {str(seed): one.folder for seed, one in seeds.items()}
        for name, seeds in trainings(study).items()
        if not config.gans[name].command
    }
    table, against = reference_path(study), None
    if config.prompts:
        against = reference_name(table == BLS_TABLE, bool(table), bool(table and table.is_dir()))
    return Given(
        settings={
            "config": config,
            "crawl.skip": sorted(config.crawl.skip) or None,
            "against": against,
        },
        supplied={"registration": [REGISTRATION] * REGISTRATION.exists()},
        analysis=analysis,
        arms=arms(study),
        sources={
            "crawls": [
                made / "summary.json" for _, made in ([] if config.prompts else crawls(study))
            ],
            "training": training,
            "probes": {name: one.folder for name, one in probes(study).items()},
            "people": collect_votes(study).folder,
            "record": None if config.prompts else record_votes(study).folder,
            "own": config.labeller.labels and own_votes(study) / "unlabelled.json",
            "left_out": {
                f"{name or 'real'}{f', seed {seed}' * ((seed or 0) > 1)}": made / "left-out.json"
                for name, seed, made in (prompted_sets(study) if config.prompts else [])
            },
        },
        sections={name: made for name, made in sections.items() if made},
    )


@report_page.job
def _report_page(job: Job) -> None:
    from imaganation.report import ReportInputs, write_report
    from imaganation.report.experiments import experiment_sections
    from imaganation.report.external import formats_section
    from imaganation.report.lens import lens_section
    from imaganation.report.tone import tone_section
    from imaganation.report.translation import translation_section

    config, sources = job.setting("config", Config), job.step.inputs["sources"]
    made, shown = job.step.inputs.get("sections", {}), config.report.real_faces
    sections = [formats_section(Path(made["formats"]))] if "formats" in made else []
    if "tone" in made:
        sections.append(tone_section(Path(made["tone"])))
    if "translation" in made:
        sections.append(translation_section(*map(Path, made["translation"]), real_faces=shown))
    for paired in made.get("lens", {}).values():
        sections.append(lens_section(*map(Path, paired), real_faces=shown))
    if config.experiments:
        folders = {name: Path(folder) for name, folder in made.get("experiments", {}).items()}
        sections += experiment_sections(folders, config.experiments)
    registered = next(map(read_registration, job.supplied("registration")), None)
    inputs = ReportInputs(
        analysis=job.path("analysis"),
        arms=job.arms(),
        questions=config.questions,
        config=resolved(config),
        training={
            (name, int(seed)): Path(folder)
            for name, seeds in sources["training"].items()
            for seed, folder in seeds.items()
        },
        probes={name: Path(folder) for name, folder in sources["probes"].items()},
        people=Path(sources["people"]),
        record=Path(sources["record"]) if sources.get("record") else None,
        unlabelled=json.loads(Path(sources["own"]).read_bytes())["notes"]
        if sources.get("own")
        else [],
        left_out={name: Path(path) for name, path in sources.get("left_out", {}).items()},
        crawls=[json.loads(Path(summary).read_bytes()) for summary in sources["crawls"]],
        skipped=job.step.settings["crawl.skip"] or [],
        is_audit=config.is_audit,
        reference=job.step.settings.get("against") or "",
        drawn=config.drawn,
        registration=registered,
        changes=registered.changes(config) if registered else [],
        sections=sections,
    )
    write_report(inputs, config.report, job.out)
