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
    from marginlab import reporting
    from marginlab.data.output import check_output

    check_output(out, [data], reporting.SUFFIXES)
    comparison = compared(read(data, options), options)
    reporting.report(comparison, out)
    click.echo(f"{comparison}\n\nWrote {out}")
    finish(comparison.holds)
