"""`imaganation findings`"""

import json
from contextlib import suppress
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
    from imaganation.errors import InputError
    from imaganation.report.terminal import published_lines
    from imaganation.stats.results import read_results, verdicts_of
    from imaganation.steps import make_plan

    enter(study, "results")
    plan = read_manifest()[0]
    compared = plan.maker(plan.published["comparison.csv"])
    tables = read_results(Path(compared.folder), "comparison", "pooled", "means", "sets")
    tables.setdefault("pooled", tables["comparison"][:0].assign(measure=None))
    questions = list(
        compared.settings.get("questions") or tables["comparison"]["question"].unique()
    )
    config, stale = load_config(overrides=configfiles), False
    # The pictures may have been deleted since, and the findings still stand.
    with suppress(InputError):
        stale = make_plan(config).steps.keys() != plan.steps.keys()
    if stale:
        change = "Votes, settings or pictures have changed since this run. Run it again"
        if require:
            raise InputError(f"{change} before you check its verdicts with --require.")
        click.echo(f"{change} to include the changes.", err=True)
    if as_json:
        parts = {"verdicts": verdicts_of(tables, questions), "pooled": tables["pooled"]}
        parts["comparison"] = tables["comparison"].query("headline")
        parts |= {"means": tables["means"]} if "means" in tables else {}
        rows = {name: json.loads(part.to_json(orient="records")) for name, part in parts.items()}
        click.echo(json.dumps({"format": 1, **rows}, indent=2))
    else:
        click.echo("\n".join(published_lines(plan.published, config.drawn)))
    enforce(require, tables, questions)
