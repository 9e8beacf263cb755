"""compare, solve, show and path."""

from typing import Any

import click

import marginlab as ml
from marginlab.cli.options import (
    file_options,
    finish,
    group,
    json_option,
    print_json,
    problem_options,
    read,
    setting_options,
)

result_options = group(
    click.option("--whole", is_flag=True, help="Give CVXPY every row, however many there are."),
    click.option("--points", is_flag=True, help="Also list every point."),
    json_option,
)


@click.command()
@click.argument("data")
@problem_options
@click.option("--all", "everything", is_flag=True, help="Include every equivalent form.")
@click.option(
    "--forms", multiple=True, metavar="A,B,…", help="These forms, which may be different models."
)
@click.option("--solver", multiple=True, metavar="A,B,…", help="Any installed CVXPY solvers.")
@result_options
def compare(
    data: str, everything: bool, forms: tuple[str, ...], solver: tuple[str, ...],
    whole: bool, points: bool, as_json: bool, **options: Any,
) -> None:  # fmt: skip
    """Solve every form by itself, and check that they agree."""
    dataset, names = read(data, options), [*forms, *["all"] * everything]
    result = ml.compare(dataset, forms=names, solver=solver, screen=not whole, **options)
    _print(result, points, as_json)
    finish(result.holds)


@click.command()
@click.argument("form")
@click.argument("data")
@problem_options
@click.option("--solver", metavar="NAME", help="An installed CVXPY solver, or 'native'.")
@click.option("--kkt", is_flag=True, help="Also list every condition and its residual.")
@result_options
def solve(
    form: str,
    data: str,
    solver: str | None,
    kkt: bool,
    whole: bool,
    points: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Solve one form, and certify the answer."""
    dataset = read(data, options)
    fit = ml.solve(form, dataset, solver=solver, screen=not whole, **options)
    _print(fit, points, as_json)
    if kkt and not as_json:
        click.echo(f"\nThe answer, on the original data:\n{fit.kkt}")
        if fit.route.kkt:
            click.echo(
                f"\n{fit.route.solver}'s raw solution, in the form's own terms:\n{fit.route.kkt}"
            )
    finish(fit.certified)


@click.command()
@click.argument("form", required=False)
@click.option("--latex", is_flag=True, help="Print LaTeX.")
def show(form: str | None, latex: bool) -> None:
    """State a form, or list them all."""
    import textwrap

    from marginlab.data.tabulation import Table
    from marginlab.formulations import FORMS, find_form

    if form is None and not latex:
        forms = list(FORMS.values())
        columns = {"form": [f.name for f in forms], "what it is": [f.title for f in forms]}
        click.echo(Table(columns | {"source": [f.source for f in forms]}).text())
        return
    for each in FORMS.values() if form is None else [find_form(form)]:
        lines = (textwrap.fill(line, 100) for line in each.text.splitlines())
        click.echo(f"% {each.name}\n\\[\n{each.latex}\n\\]" if latex else "\n".join(lines))


@click.command()
@click.argument("data")
@file_options
@setting_options
@click.option("--form", metavar="NAME", help="penalised or huber; by default the target decides.")
@json_option
def path(data: str, as_json: bool, **options: Any) -> None:
    """Follow the solution over every C, or every δ."""
    from marginlab.solvers.progress import working

    dataset = read(data, options)
    with working("Following the path"):
        result = ml.path(dataset, **options)
        certified = result.certified
    print_json(result.to_dict()) if as_json else click.echo(result.table.text())
    finish(certified)


def _print(result: Any, points: bool, as_json: bool) -> None:
    from marginlab.solvers.progress import working

    with working("Finding the ranges of C and of the budget"):
        shown = result.to_dict() if as_json else repr(result)
    if as_json:
        print_json(shown | ({"points": result.points.to_dict()} if points else {}))
    else:
        click.echo(shown + (f"\n\n{result.points.text()}" if points else ""))
