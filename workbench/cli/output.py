"""What commands print and save, and the status that they exit with."""

import json
from collections.abc import Iterable, Sequence
from os.path import realpath
from typing import Any

import click

from marginlab.data.errors import InputError


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)


def finish(passed: bool) -> None:
    click.get_current_context().exit(0 if passed else 1)


def check_outputs(inputs: Sequence[str], tables: Iterable[str | None], plot: str | None) -> None:
    """Refuse a file for a table or a figure before the long work, not after it."""
    from marginlab.data.exports import WRITERS
    from marginlab.data.output import check_output

    for table in tables:
        if table is not None:
            check_output(table, inputs, WRITERS)
    if plot is not None:
        from marginlab.figures import check_figure_path

        check_figure_path(plot, inputs)


class Output:
    """What to print and save. Its files are checked before the work starts."""

    def __init__(self, source: str, options: dict[str, Any]) -> None:
        self.inputs, self.as_json = [source], options.pop("as_json")
        self.out, self.points = options.pop("out"), options.pop("points", False)
        self.points_out, self.plot = options.pop("points_out", None), options.pop("plot", None)
        if self.out and self.points_out and realpath(self.out) == realpath(self.points_out):
            raise InputError("--out and --points-out name the same file.")
        check_outputs(self.inputs, [self.out, self.points_out], self.plot)

    def give(self, result: Any, fit: Any = None) -> None:
        from marginlab.data.tabulation import stacked
        from marginlab.solvers.progress import working

        with working("Making the tables"):
            tables = getattr(result, "tables", None) or [result.table]
            if self.as_json:
                shown = result.to_dict() | ({"points": fit.points.to_dict()} if self.points else {})
        if self.as_json:
            print_json(shown)
        else:
            listed = [*tables, fit.points] if self.points else tables
            click.echo("\n\n".join(table.text() for table in listed))
        if self.out:
            stacked(tables).save(self.out, self.inputs)
        if self.points_out:
            fit.points.save(self.points_out, self.inputs)
        if self.plot and not fit.certified:
            click.echo(f"{self.plot} is not drawn: the fit is not certified.", err=True)
        elif self.plot:
            from marginlab import figures

            figures.save(figures.boundary(fit), self.plot, self.inputs)
            click.echo(f"Drew the {fit.form} fit in {self.plot}.", err=True)
