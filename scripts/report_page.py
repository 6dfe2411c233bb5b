import json
from pathlib import Path

from imaganation.report import ReportInputs, Section, write_report
from imaganation.report.experiments import experiment_sections
from imaganation.report.lens import lens_section
from imaganation.report.tone import tone_section
from imaganation.report.translation import translation_section
from imaganation.study.config.base import resolved
from imaganation.study.config.root import Config
from imaganation.study.job import job

with job() as j:
    config, sources = j.setting("config", Config), j.step.inputs["sources"]
    sections: list[Section] = []
    made = j.step.inputs.get("sections", {})
    shown = config.report.real_faces
    if "tone" in made:
        sections.append(tone_section(Path(made["tone"])))
    if "translation" in made:
        sections.append(translation_section(*map(Path, made["translation"]), real_faces=shown))
    for paired in made.get("lens", {}).values():
        sections.append(lens_section(*map(Path, paired), real_faces=shown))
    if config.experiments:
        folders = {name: Path(folder) for name, folder in made.get("experiments", {}).items()}
        sections += experiment_sections(folders, config.experiments)
    inputs = ReportInputs(
        analysis=j.path("analysis"),
        arms=j.arms(),
        questions=config.questions,
        config=resolved(config),
        training={
            (name, int(seed)): Path(folder)
            for name, seeds in sources["training"].items()
            for seed, folder in seeds.items()
        },
        probes={name: Path(folder) for name, folder in sources["probes"].items()},
        people=Path(sources["people"]),
        crawls=[json.loads(Path(summary).read_bytes()) for summary in sources["crawls"]],
        skipped=j.step.settings["crawl.skip"] or [],
        sections=sections,
    )
    write_report(inputs, config.report, j.out)
