"""figure and gallery."""

from pathlib import Path
from typing import Any

import click

from marginlab.cli.options import FILE_OPTIONS, problem_options, read
from marginlab.cli.output import finish


@click.command()
@click.argument("name")
@click.argument("data", required=False)
@click.option("--out", required=True, metavar="FILE", help="A .png, .svg or .pdf file to write.")
@problem_options
def figure(name: str, data: str | None, out: str, **options: Any) -> None:
    """Draw one figure, from DATA or else from its own example.

    \b
    NAME is one of:
      boundary, max-margin, soft-margin, equivalence, budgets, two-cs, path, kernels,
      kernel-trick, hulls, slackness, huber-loss, huber-fit, huber-path, losses
    """
    from marginlab.figures import check_figure_path
    from marginlab.gallery import find_recipe

    find_recipe(name)
    check_figure_path(out, [data] if data else [])
    if data is not None:
        _write(name, out, read(data, options), **options)
        return
    for option in FILE_OPTIONS:
        if options.pop(option):
            raise click.UsageError(f"--{option.replace('_', '-')} needs DATA: a file or example.")
    _write(name, out, **options)


@click.command()
@click.option("--out", required=True, metavar="DIR", help="The folder to write, or to create.")
@click.option("--format", "kind", type=click.Choice(["png", "svg", "pdf"]), default="png")
def gallery(out: str, kind: str) -> None:
    """Draw every figure from its example."""
    from marginlab.figures import check_figure_path
    from marginlab.gallery import RECIPES

    folder = Path(out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise click.UsageError(f"{out} is a file. Give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: folder / f"{name}.{kind}" for name in RECIPES}
    for file in files.values():
        check_figure_path(file)
    for name, file in files.items():
        _write(name, str(file), small=True)


def _write(name: str, out: str, data: Any = None, small: bool = False, **options: Any) -> None:
    from marginlab.figures import NotCertified, save
    from marginlab.gallery import draw
    from marginlab.solvers.progress import working

    try:
        with working(f"Drawing {name}"):
            drawing, used = draw(name, data, **options)
            save(drawing, out, small=small)
    except NotCertified as error:
        click.echo(f"Error: {error}", err=True)
        finish(False)
    click.echo(f"{used}\nWrote {out}".strip())
