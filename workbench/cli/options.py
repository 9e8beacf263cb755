"""The options that several commands share, and how they are read."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from marginlab.comparison import Comparison
    from marginlab.data.dataset import Dataset

Decorator = Callable[[Any], Any]


class Number(click.ParamType):  # type: ignore[type-arg]  # generic only in recent versions
    """The number that was typed, so that a proof can read exactly that."""

    name = "number"

    def __init__(self, *words: str) -> None:
        self.words = words

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            if value in self.words:
                return value
            return Fraction(value) if "/" in str(value) else Decimal(value)
        except (ArithmeticError, ValueError):
            self.fail(f"{value!r} is not a number, such as 0.5, 1e-3 or 1/13.", param, ctx)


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
scale_option = click.option(
    "--scale", type=click.Choice(["mad"]), help="Count --delta in robust scales."
)
preparation_options = group(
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
parameter_options = group(
    click.option("--C", "C", type=Number(), help="The penalty on slack."),
    click.option("--budget", type=Number(), help="The budget of slack."),
    click.option("--nu", type=Number(), help="The ν of the ν-SVM."),
    click.option(
        "--delta", type=Number(), help="Huber's threshold; by default 1.345 robust scales."
    ),
    scale_option,
    click.option("--epsilon", type=Number(), help="The half-width of SVR's tube."),
)
setting_options = group(
    click.option("--ridge", type=Number(), help="A regression's penalty λ, on ½‖β‖²."),
    click.option("--kernel", metavar="NAME", help="linear, poly, rbf, sigmoid or precomputed."),
    click.option("--gamma", type=Number("scale", "auto"), help="The kernel's γ."),
    click.option("--degree", type=int, help="The polynomial kernel's degree."),
    click.option("--coef0", type=Number(), help="The kernel's constant."),
    preparation_options,
)
problem_options = group(file_options, parameter_options, setting_options)
whole_option = click.option("--whole", is_flag=True, help="Give CVXPY every row, however many.")
comparison_options = group(
    click.option("--all", "everything", is_flag=True, help="Include every equivalent form."),
    click.option("--forms", multiple=True, metavar="A,B,…", help="These forms, of any models."),
    click.option("--solver", multiple=True, metavar="A,B,…", help="Any installed CVXPY solvers."),
    whole_option,
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")

FILE_OPTIONS = ("target", "features", "positive", "weight", "sheet", "drop_missing")


def read(source: str, options: dict[str, Any]) -> Dataset:
    """Load DATA, taking its options out of `options`. What is left is for `solve` and the like."""
    from marginlab.data.load import load
    from marginlab.solvers.progress import working

    with working(f"Reading {source}"):
        return load(source, **{name: options.pop(name) for name in FILE_OPTIONS})


def compared(data: Dataset, options: dict[str, Any]) -> Comparison:
    """`compare`, with its command-line options."""
    from marginlab.comparing import compare

    forms = list(options.pop("forms"))
    if options.pop("everything"):
        forms.append("all")
    return compare(data, forms=forms, screen=not options.pop("whole"), **options)
