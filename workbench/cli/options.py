"""The options that several commands share, and what they all do with them."""

from __future__ import annotations

import json
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from marginlab.data.dataset import Dataset

Decorator = Callable[[Any], Any]


class Number(click.ParamType):  # type: ignore[type-arg]  # generic only in recent versions
    """The decimal that was typed, so that a proof can read exactly that."""

    name = "number"

    def __init__(self, *words: str) -> None:
        self.words = words

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return value if value in self.words else Decimal(value)
        except InvalidOperation:
            self.fail(f"{value!r} is not a number, such as 0.5 or 1e-3.", param, ctx)


def _class_weight(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None or text == "balanced":
        return text
    if not all("=" in pair for pair in text.split(",")):
        raise click.BadParameter("write 'balanced', or LABEL=WEIGHT,LABEL=WEIGHT.")
    return dict(pair.rsplit("=", 1) for pair in text.split(","))


def group(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


file_options = group(
    click.option("--target", metavar="COLUMN", help="The column to predict; by default the last."),
    click.option("--features", metavar="A,B,…", help="The columns to use; by default the rest."),
    click.option(
        "--positive", metavar="LABEL", help="The class that plays +1, against all others."
    ),
    click.option("--weight", metavar="COLUMN", help="A column of sample weights."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--drop-missing", is_flag=True, help="Drop rows with a missing value."),
)
parameter_options = group(
    click.option("--C", "C", type=Number(), help="The penalty on slack."),
    click.option("--budget", type=Number(), help="The budget of slack."),
    click.option("--nu", type=Number(), help="The ν of the ν-SVM."),
    click.option(
        "--delta", type=Number(), help="Huber's threshold; by default 1.345 robust scales."
    ),
    click.option("--scale", type=click.Choice(["mad"]), help="Count --delta in robust scales."),
    click.option("--epsilon", type=Number(), help="The half-width of SVR's tube."),
)
setting_options = group(
    click.option("--ridge", type=Number(), help="A regression's penalty λ, on ½‖β‖²."),
    click.option("--kernel", metavar="NAME", help="linear, poly, rbf, sigmoid or precomputed."),
    click.option("--gamma", type=Number("scale", "auto"), help="The kernel's γ."),
    click.option("--degree", type=int, help="The polynomial kernel's degree."),
    click.option("--coef0", type=Number(), help="The kernel's constant."),
    click.option(
        "--class-weight",
        callback=_class_weight,
        metavar="WEIGHTS",
        help="'balanced', or LABEL=WEIGHT,…",
    ),
    click.option(
        "--standardise",
        "--standardize",
        is_flag=True,
        default=None,
        help="Standardise the features; β is still in their units.",
    ),
)
problem_options = group(file_options, parameter_options, setting_options)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")

FILE_OPTIONS = ("target", "features", "positive", "weight", "sheet", "drop_missing")


def read(source: str, options: dict[str, Any]) -> Dataset:
    """Load DATA, taking its options out of `options`. What is left is for `solve` and the like."""
    from marginlab.data.load import load
    from marginlab.solvers.progress import working

    with working(f"Reading {source}"):
        return load(source, **{name: options.pop(name) for name in FILE_OPTIONS})


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def finish(passed: bool) -> None:
    click.get_current_context().exit(0 if passed else 1)
