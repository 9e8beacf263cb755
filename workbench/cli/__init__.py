"""The command line. Its modules import only click until a command runs, so that help is quick."""

import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from marginlab.data.errors import InputError


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            click.echo(f"Error: {str(error) or 'out of memory'}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(130)


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="marginlab")
def commands() -> None:
    """Compare, certify and draw the formulations of SVMs and robust regression.

    DATA is a file or an example: separable, overlapping, mixture, rings, breast-cancer, iris, wine,
    outliers, leverage, stackloss or diabetes.

    Exit status: 0 for a certified answer, 1 if a check failed, 2 for bad input.
    """


for module in pkgutil.iter_modules(__path__):
    for value in vars(import_module(f"{__name__}.{module.name}")).values():
        if isinstance(value, click.Command):
            commands.add_command(value)


def main() -> None:
    # The tables are in mathematical symbols, whatever a pipe's default encoding is.
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    commands()
