"""The `imaganation` command. Each module here is one subcommand, loaded only when it is run."""

import atexit
import gc
import pkgutil
from importlib import import_module
from typing import Any

import click

from imaganation import __version__
from imaganation.errors import ImaganationError, explain


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in names if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        # The commands that read records need to know what each step is.
        import_module("imaganation.steps")
        return import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Of an option that is given twice, click would keep the last without a word."""
        _, command, rest = found = super().resolve_command(ctx, args)
        if command:
            lenient = click.Context(command, resilient_parsing=True, **command.context_settings)
            given = command.make_parser(lenient).parse_args(list(rest))[2]
            for option in given:
                if given.count(option) > 1 and not (option.multiple or option.nargs < 0):
                    raise click.UsageError(f"{option.opts[0]} is given twice, and takes one value.")
        return found

    def invoke(self, ctx: click.Context) -> Any:
        # By default, Python searches all that it has imported for garbage many times a second,
        # and again as it exits.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (ImaganationError, OSError) as error:
            raise click.ClickException(explain(error)) from None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="imaganation")
def main() -> None:
    """Measure whether an image generator makes its training data's skew worse."""
