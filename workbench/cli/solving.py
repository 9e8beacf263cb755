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

whole_option = click.option("--whole", is_flag=True, help="Give CVXPY every row, however many.")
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
@click.option("--all", "everything", is_flag=True, help="Include every equivalent form.")
@click.option("--forms", multiple=True, metavar="A,B,…", help="These forms, of any models.")
@click.option("--solver", multiple=True, metavar="A,B,…", help="Any installed CVXPY solvers.")
@whole_option
@output_options
def compare(
    data: str, everything: bool, forms: tuple[str, ...], whole: bool, **options: Any
) -> None:
    """Solve every form by itself, and check that they agree."""
    output, dataset = Output(data, options), read(data, options)
    result = ml.compare(dataset, forms=[*forms, *["all"] * everything], screen=not whole, **options)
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


class Output:
    """What to print and save. Its files are checked before the work starts."""

    def __init__(self, source: str, options: dict[str, Any]) -> None:
        from marginlab.data.exports import WRITERS
        from marginlab.data.output import check_output

        self.inputs, self.as_json = [source], options.pop("as_json")
        self.out, self.points = options.pop("out"), options.pop("points", False)
        self.points_out, self.plot = options.pop("points_out", None), options.pop("plot", None)
        if self.out and self.out == self.points_out:
            raise ml.InputError("--out and --points-out name the same file.")
        pictures = (".png", ".svg", ".pdf")
        for file, kinds in ((self.out, WRITERS), (self.points_out, WRITERS), (self.plot, pictures)):
            if file is not None:
                check_output(file, self.inputs, kinds)

    def give(self, result: Any, fit: Any = None) -> None:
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
            tables[-1].save(self.out, self.inputs)
        if self.points_out:
            fit.points.save(self.points_out, self.inputs)
        if self.plot and not fit.certified:
            click.echo(f"{self.plot} is not drawn: the fit is not certified.", err=True)
        elif self.plot:
            from marginlab import figures

            figures.save(figures.boundary(fit).figure, self.plot, self.inputs)
