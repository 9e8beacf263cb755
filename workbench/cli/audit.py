"""audit."""

from typing import Any

import click

import marginlab as ml
from marginlab.cli.options import json_option, problem_options, read
from marginlab.cli.output import finish, print_result


def _numbers(ctx: click.Context, param: click.Parameter, text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter("write numbers with commas between, such as 0.5,-2.") from None


@click.command()
@click.argument("data")
@click.option(
    "--beta", required=True, callback=_numbers, metavar="A,B,…", help="One for each feature."
)
@click.option("--intercept", required=True, type=float, help="The β₀ of f = x·β + β₀.")
@click.option("--form", metavar="NAME", help="The problem; by default penalised or huber.")
@click.option("--tolerance", default=1e-4, show_default=True, help="For each relative residual.")
@problem_options
@json_option
def audit(data: str, beta: list[float], intercept: float, as_json: bool, **options: Any) -> None:
    """Judge coefficients from elsewhere against the certified optimum."""
    dataset = read(data, options)
    result = ml.audit((beta, intercept), dataset, **options)
    print_result(result, as_json)
    finish(result.holds)
