"""`imaganation findings`"""

import json
from pathlib import Path

import click

from imaganation.cli._gate import enforce, require_option
from imaganation.cli._options import configfile_option, enter, study_argument


@click.command()
@study_argument
@click.option("--json", "as_json", is_flag=True, help="Print the verdicts and their rows as JSON.")
@require_option
@configfile_option
def command(study: Path, as_json: bool, require: list[str], configfiles: tuple[Path, ...]) -> None:
    """Print the verdicts of the last finished run."""
    from imaganation.config.load import load_config
    from imaganation.engine.stored import read_manifest
    from imaganation.report.terminal import published_lines
    from imaganation.stats.results import read_results, verdicts_of

    enter(study, "results")
    plan = read_manifest()[0]
    compared = plan.maker(plan.published["comparison.csv"])
    tables = read_results(Path(compared.folder), "comparison", "pooled", "sets")
    tables.setdefault("pooled", tables["comparison"][:0].assign(measure=None))
    questions = list(
        compared.settings.get("questions") or tables["comparison"]["question"].unique()
    )
    if as_json:
        parts = {"verdicts": verdicts_of(tables, questions), "pooled": tables["pooled"]}
        parts["comparison"] = tables["comparison"].query("headline")
        rows = {name: json.loads(part.to_json(orient="records")) for name, part in parts.items()}
        click.echo(json.dumps({"format": 1, **rows}, indent=2))
    else:
        truth = load_config(overrides=configfiles).drawn
        click.echo("\n".join(published_lines(plan.published, truth)))
    enforce(require, tables, questions)
