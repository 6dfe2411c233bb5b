"""`imaganation faces`: crop a folder or a set."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import ValidationError

from imaganation.cli._options import (
    ANY_FILE,
    EXISTING,
)
from imaganation.cli._tiles import tile_option
from imaganation.config.faces import FaceSettings
from imaganation.errors import InputError
from imaganation.files import available_cores


def _setting(name: str) -> Any:
    field = FaceSettings.model_fields[name]
    choices = get_args(field.annotation)
    return click.option(
        f"--{name.replace('_', '-')}",
        type=click.Choice(choices) if choices else field.annotation,
        default=field.default,
        help=" ".join((field.description or "").split()),
    )


@click.command()
@click.argument("source", metavar="FOLDER_OR_SET", type=EXISTING)
@click.option(
    "--out", required=True, type=ANY_FILE, help="The image set to write, such as crops.parquet."
)
@_setting("size")
@_setting("crop")
@_setting("zoom")
@_setting("fallback")
@_setting("search_side")
@_setting("group_photos")
@_setting("duplicates")
@_setting("placeholder_uses")
@click.option("--cores", type=click.IntRange(1), help="Default: all that this process may use.")
@tile_option
def command(source: Path, out: Path, cores: int | None, tile: str, **options: Any) -> None:
    """Crop the largest face of each image.

    The command also writes a table of what happened to each image, and a contact sheet of the
    images that were dropped.
    """
    from imaganation import faces
    from imaganation.exclusions import Exclusions
    from imaganation.imageset import private_path
    from imaganation.outputs import own_output

    try:
        settings = FaceSettings(**options)
    except ValidationError as error:
        first = error.errors()[0]
        hint = f"--{first['loc'][0]}".replace("_", "-")
        raise click.BadParameter(first["msg"], param_hint=hint) from None
    outcomes, failure = out.with_suffix(".outcomes.parquet"), None
    names = [path.name for path in (out, private_path(out), outcomes, faces.sheet_path(outcomes))]
    exclusions, inputs = Exclusions.read(), [source, private_path(source.resolve())]
    with (
        own_output(
            out.parent, f"faces --out {out.name}", names, inputs=inputs, prune=False
        ) as draft,
        tempfile.TemporaryDirectory(prefix=".", dir=draft) as scratch,
    ):
        crops, first_outcomes = Path(scratch, "crops.parquet"), Path(scratch, "outcomes.parquet")
        faces.crop_all(
            source,
            crops,
            settings,
            outcomes=first_outcomes,
            cores=cores or available_cores(),
            exclusions=exclusions,
            tile=tile,
        )
        if source.is_file() and private_path(source).exists():
            shutil.copyfile(private_path(source), private_path(crops))
        parts, made = {"": (crops, first_outcomes)}, draft / out.name
        try:
            counts = faces.gather(
                parts, made, settings, outcomes=draft / outcomes.name, exclusions=exclusions
            )
        except InputError as error:
            # The sheet of dropped images is kept, since it shows why there is no crop.
            failure = InputError(str(error).replace(str(draft), str(out.parent)))
        if not failure and private_path(crops).exists():
            private_path(crops).replace(private_path(made))
    if failure:
        raise failure
    click.echo(f"Cropped {counts['kept']:,} of {counts.total():,} images into {out}")
    for reason, count in counts.most_common():
        if reason != "kept":
            click.echo(f"{count:>9,}  {reason}")
    click.echo(f"Outcomes: {outcomes}\nDropped images: {faces.sheet_path(outcomes)}")
