"""`imaganation merge`"""

from pathlib import Path

import click


@click.command()
@click.argument("revision", required=False)
def command(revision: str | None) -> None:
    """Add a co-author's results, votes and inputs to yours, when `git pull` stops at dvc.lock.

    REVISION defaults to the one that git is merging.
    """
    from imaganation.engine.locks import take_idle_folder
    from imaganation.engine.revisions import commit_of
    from imaganation.study.audit_folder import is_audit
    from imaganation.study.merging import THEIRS, merge_study

    if is_audit(Path()):
        raise click.UsageError("DVC does not version an audit. To join votes, use `import-votes`.")
    if not (revision or commit_of("MERGE_HEAD")):
        raise click.UsageError("git is merging nothing. Run `git pull --no-rebase` first.")
    with take_idle_folder():
        merged = merge_study(revision or "MERGE_HEAD")
    for path in merged.files:
        click.echo(f"Took {path}")
    click.echo(f"Took {len(merged.results)} finished steps.")
    if merged.conflicts:
        names = ", ".join(map(str, merged.conflicts))
        raise click.ClickException(
            f"you both changed {names}. Yours is in place, and theirs is under {THEIRS}. Join them "
            "by hand, and then run `dvc repro`."
        )
    click.echo("Now run `dvc repro`, `git add -A`, `git commit` and `dvc push`.")
