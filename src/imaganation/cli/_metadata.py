"""The options that say how to read a user's tables. Every command that reads labels has them."""

from collections.abc import Callable

import click

HELP = {
    "file-column": "The table's column that names the images, or a template such as "
    "'{split}/{id}.jpg'.  [default: found by its name and values]",
    "label-column": "The table's column of labels.  [default: found by the attribute's name]",
    "folder-name": "The name that the images' folder has in the table's paths, if the folder has "
    "been renamed since.",
    "name-pattern": "A pattern for reading labels or prompts from file names, such as "
    "'{age}_{sex}_*' or '{prompt}_*'.",
    "worksheet": "The workbook's sheet that holds the table.",
}
Command = Callable[..., None]


def rules_of(rules: list[str]) -> dict[str, str]:
    pairs = [(a.strip(), b.strip()) for a, _, b in (rule.rpartition("=") for rule in rules)]
    if not all(map(all, pairs)):
        raise click.BadParameter("write it as VALUE=ANSWER", param_hint="--map")
    if len({*pairs}) > len(mapping := dict(pairs)):
        raise click.BadParameter("one value is given two answers", param_hint="--map")
    return mapping


def metadata_options(*without: str, for_each: bool = False) -> Callable[[Command], Command]:
    """With `for_each`, the command itself shares out --label-column and --map among attributes."""
    options = [
        click.option(f"--{name}", help=text, multiple=for_each and name == "label-column")
        for name, text in HELP.items()
        if name not in without
    ]
    options += [
        click.option(
            "--map",
            multiple=True,
            metavar="VALUE=ANSWER",
            callback=None if for_each else lambda context, option, rules: rules_of(rules),
            help="Count a value as this answer. VALUE may be a range, 0..17, or * for all others.",
        ),
        click.option(
            "--unsure", multiple=True, metavar="VALUE", help="A value that means “can't tell”."
        ),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
