"""sweep."""

import os
from typing import Any

import click

from marginlab.cli.options import (
    FILE_OPTIONS,
    Decorator,
    file_options,
    group,
    json_option,
    preparation_options,
    read,
    scale_option,
    whole_option,
)
from marginlab.cli.output import check_outputs, finish, print_json
from marginlab.data.errors import InputError

AXES = {
    "C": "Penalties on slack.",
    "budget": "Budgets of slack.",
    "nu": "Values of ν.",
    "delta": "Huber's thresholds; by default 1.345 robust scales.",
    "epsilon": "Half-widths of SVR's tube.",
    "ridge": "A regression's penalties λ.",
    "kernel": "Any of linear, poly, rbf, sigmoid and precomputed.",
    "gamma": "Values of the kernel's γ.",
    "degree": "Degrees of the polynomial kernel.",
    "coef0": "Values of the kernel's constant.",
}


def _list_option(name: str, text: str) -> Decorator:
    def values(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
        return ",".join(given).split(",") if given else None

    return click.option(
        f"--{name}", name, multiple=True, callback=values, metavar="A,B,…", help=text
    )


@click.command()
@click.argument("data", nargs=-1, required=True)
@file_options
@_list_option("forms", "The forms; by default the parameters or the target pick them.")
@_list_option("solver", "Installed CVXPY solvers, 'native' or 'auto'.")
@group(*(_list_option(name, text) for name, text in AXES.items()))
@scale_option
@preparation_options
@whole_option
@click.option("--folds", type=int, help="Also cross-validate, with this many folds.")
@click.option("--jobs", type=int, help="How many processes to use; -1 for every core.")
@click.option("--out", metavar="FILE", help="Write the table, as .csv, .md or .tex.")
@click.option("--plot", metavar="FILE", help="Draw accuracy against time, as .png, .svg or .pdf.")
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Keep finished cells here, and resume from it; by default OUT.jsonl, given --out.",
)
@json_option
def sweep(
    data: tuple[str, ...], whole: bool, out: str | None, plot: str | None, checkpoint: str | None,
    as_json: bool, **options: Any,
) -> None:  # fmt: skip
    """Solve forms × solvers × parameters × data sets, into one table.

    Each form gets only the parameters that it takes. A cell that fails is recorded, and the rest
    go on. Run the same command again to resume.
    """
    from marginlab import sweeping

    if checkpoint is None and out is not None:
        checkpoint = f"{out}.jsonl"
    _check_files(out, plot, checkpoint, data)
    reading = {name: options.pop(name) for name in FILE_OPTIONS}
    datasets = [read(source, dict(reading)) for source in data]
    screen = False if whole else None
    result = sweeping.sweep(datasets, checkpoint=checkpoint, screen=screen, **options)
    if out is not None:
        result.table.save(out, data)
    if plot is not None:
        from marginlab.figures import save

        save(result.plot(), plot, data)
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result.summary.text())  # every row, unlike its repr
    finish(result.holds)


def _check_files(
    out: str | None, plot: str | None, checkpoint: str | None, inputs: tuple[str, ...]
) -> None:
    from marginlab.data.output import check_output

    paths = [path for path in (out, plot, checkpoint) if path is not None]
    if len({os.path.realpath(os.path.expanduser(path)) for path in paths}) < len(paths):
        raise InputError("--out, --plot and --checkpoint must be different files.")
    if checkpoint is not None:
        check_output(checkpoint, inputs)
    check_outputs(inputs, [out], plot)
