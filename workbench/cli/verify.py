"""verify."""

import click

import marginlab as ml
from marginlab.cli.options import json_option
from marginlab.cli.output import finish, print_result


@click.command()
@click.argument("form", metavar="FILE.py:FUNCTION")
@click.option("--against", required=True, metavar="FORM", help="The form that yours should equal.")
@click.option("--problems", default=200, show_default=True, help="The most problems to try.")
@click.option("--seconds", default=4.0, show_default=True, help="The most CPU time to search for.")
@click.option("--seed", default=0, show_default=True, help="Another seed gives other problems.")
@click.option("--plot", metavar="FILE", help="Draw a counterexample, as PNG, PDF or SVG.")
@json_option
def verify(
    form: str, against: str, problems: int, seconds: float, seed: int,
    plot: str | None, as_json: bool,
) -> None:  # fmt: skip
    """Search for a problem on which your own form is wrong.

    FUNCTION takes X, y (±1, or a response) and at most one of C, budget and delta. It returns a
    CVXPY problem whose variables are named beta, intercept, alpha or M.
    """
    from marginlab.user_forms import split_reference

    inputs = [split_reference(form)[0]]
    if plot is not None:
        from marginlab import figures

        figures.check_figure_path(plot, inputs)
    result = ml.verify(form, against, problems=problems, seed=seed, seconds=seconds)
    print_result(result, as_json)
    if plot and result.counterexample:
        figures.save(result.counterexample.plot(), plot, inputs)
        click.echo(f"Wrote {plot}.", err=True)
    elif plot:
        click.echo(f"There is no counterexample to draw, so {plot} was not written.", err=True)
    finish(result.holds)
