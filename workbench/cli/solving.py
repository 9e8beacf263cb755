"""compare, solve, show and path."""

from typing import Any

import click

import marginlab as ml
from marginlab.cli.options import (
    compared,
    comparison_options,
    file_options,
    group,
    json_option,
    problem_options,
    read,
    setting_options,
    whole_option,
)
from marginlab.cli.output import Output, finish

out_option = click.option("--out", metavar="FILE", help="Save the table as .csv, .md or .tex.")
output_options = group(
    click.option("--points", is_flag=True, help="Also list every point."),
    json_option,
    out_option,
    click.option("--points-out", metavar="FILE", help="Save the list of points in the same way."),
    click.option("--plot", metavar="FILE", help="Draw the fit as .png, .svg or .pdf."),
)


@click.command()
@click.argument("data")
@problem_options
@comparison_options
@output_options
def compare(data: str, **options: Any) -> None:
    """Solve every form by itself, and check that they agree."""
    output = Output(data, options)
    result = compared(read(data, options), options)
    output.give(result, result.reference)
    finish(result.holds)


@click.command()
@click.argument("form")
@click.argument("data")
@problem_options
@click.option("--solver", metavar="NAME", help="An installed CVXPY solver, or 'native'.")
@whole_option
@click.option("--kkt", is_flag=True, help="Also list every condition and its residual.")
@output_options
def solve(form: str, data: str, whole: bool, kkt: bool, **options: Any) -> None:
    """Solve one form, and certify the answer."""
    output, dataset = Output(data, options), read(data, options)
    fit = ml.solve(form, dataset, screen=not whole, **options)
    output.give(fit, fit)
    if kkt and not output.as_json:
        click.echo(f"\nThe answer, on the original data:\n{fit.kkt}")
        if own := fit.route.kkt:
            click.echo(f"\n{fit.route.solver}'s raw solution, in the form's own terms:\n{own}")
    finish(fit.certified)


@click.command()
@click.argument("form", required=False)
@click.option("--latex", is_flag=True, help="Print LaTeX.")
@click.option("--code", is_flag=True, help="Print a standalone script in plain CVXPY.")
def show(form: str | None, latex: bool, code: bool) -> None:
    """State a form, or list them all."""
    import textwrap

    from marginlab.data.tabulation import Table
    from marginlab.formulations import FORMS, find_form
    from marginlab.formulations.script import script

    forms = list(FORMS.values()) if form is None else [find_form(form)]
    if code and (latex or form is None):
        raise click.UsageError("--code needs a FORM, and does not go with --latex.")
    if code:
        click.echo(script(forms[0]), nl=False)
    elif latex:
        click.echo("\n".join(f"% {each.name}\n\\[\n{each.latex}\n\\]" for each in forms))
    elif form:
        click.echo("\n".join(textwrap.fill(line, 100) for line in forms[0].text.splitlines()))
    else:
        columns = {"form": [f.name for f in forms], "what it is": [f.title for f in forms]}
        click.echo(Table(columns | {"source": [f.source for f in forms]}).text())


@click.command()
@click.argument("data")
@file_options
@setting_options
@click.option("--form", metavar="NAME", help="penalised or huber; by default the target decides.")
@json_option
@out_option
def path(data: str, **options: Any) -> None:
    """Follow the solution over every C, or every δ."""
    output, dataset = Output(data, options), read(data, options)
    result = ml.path(dataset, **options)
    output.give(result)
    finish(result.certified)
