"""report."""

from typing import Any

import click

from marginlab.cli.options import compared, comparison_options, problem_options, read
from marginlab.cli.output import finish


@click.command()
@click.argument("data")
@click.option("--out", required=True, metavar="FILE", help="The .html file to write.")
@problem_options
@comparison_options
def report(data: str, out: str, **options: Any) -> None:
    """Write a comparison, its figures and a slider as one offline HTML file."""
    from marginlab.data.output import atomic_output, check_output
    from marginlab.reporting import report_html
    from marginlab.solvers.progress import working

    check_output(out, [data], (".html", ".htm"))
    dataset = read(data, options)
    with working("Making the report"):
        comparison = compared(dataset, options)
        page = report_html(comparison)
    with atomic_output(out) as file:
        file.write_text(page, encoding="utf-8")
    click.echo(f"{comparison}\n\nWrote {out}")
    finish(comparison.holds)
