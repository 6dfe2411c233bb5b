"""`imaganation audit-prompts`"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from imaganation.cli._auditing import AuditCommand, audit_options, print_audit, reference_options
from imaganation.cli._options import EXISTING, FILE


@click.command("audit-prompts", cls=AuditCommand)
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
@audit_options
@click.option(
    "--reference",
    metavar="PATH",
    help="What to compare the pictures with: a table of each prompt's shares, `bls` for US labour "
    "statistics, or real photographs in a subfolder for each prompt.  [default: equal shares]",
)
@reference_options
@click.option("--prompts", type=FILE, help="A table of `file`, `prompt` and perhaps `subject`.")
@click.option(
    "--prompt-from",
    metavar="COLUMN",
    help="The column that holds the prompt, or `embedded`, `folder` or `name`.  "
    "[default: the first that the pictures have]",
)
@click.option(
    "--control",
    "controls",
    multiple=True,
    nargs=2,
    metavar="ANSWER PROMPT",
    help="A prompt whose pictures are known to have this answer.",
)
def command(models: tuple[str, ...], controls: tuple[tuple[str, str], ...], **options: Any) -> None:
    """Ask whether text-to-image models exaggerate a skew, prompt by prompt.

    Each MODEL is a folder or archive of pictures. Each picture's prompt is read from a table in
    that folder, from a file beside the picture, from text embedded in the picture, or else from the
    name of its subfolder. Write NAME=FOLDER to name a model. Folders with the same NAME count as
    seeds of one model.
    """
    from imaganation.study.notebook import audit_prompts, model_names

    plain = [model for model in models if "=" not in model or Path(model).exists()]
    paths = [EXISTING.convert(model, None, None) for model in plain]
    names = iter(model_names([Path(str(path)) for path in paths]) if paths else [])
    seeds, known = defaultdict(list), defaultdict(list)
    for model in models:
        name, _, folder = (next(names), "", model) if model in plain else model.partition("=")
        seeds[name].append(folder)
    for answer, prompt in controls:
        known[answer].append(prompt)
    required = options.pop("require")
    print_audit(audit_prompts(seeds, controls=known, **options), options["out"], required)
