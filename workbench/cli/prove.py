"""prove: make an exact proof, or check a saved one."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

import click

from marginlab.cli.options import json_option, problem_options, read
from marginlab.cli.output import finish, print_json, print_result


@click.command()
@click.argument("words", nargs=-1, metavar="[FORM] DATA")
@click.option("--form", metavar="NAME", help="By default the parameters or the target decide.")
@problem_options
@click.option(
    "--numbers",
    type=click.Choice(["decimal", "binary"]),
    help="Whether 0.1 is 1/10 or the nearest double; by default, what was typed is decimal.",
)
@click.option("--out", metavar="FILE", help="Save the proof as JSON.")
@click.option("--check", metavar="FILE", help="Check a saved proof, and solve nothing.")
@json_option
def prove(words: tuple[str, ...], check: str | None, as_json: bool, **options: Any) -> None:
    """Prove an answer in exact arithmetic, or check a saved proof."""
    if check is not None:
        if words or any(value is not None and value is not False for value in options.values()):
            raise click.UsageError("--check takes only the file: a proof holds its own problem.")
        _check(check, as_json)
    elif len(words) == 1:
        _prove(words[0], as_json, **options)
    elif len(words) == 2 and options["form"] is None:
        _prove(words[1], as_json, **options | {"form": words[0]})
    else:
        raise click.UsageError("Give DATA, or FORM DATA, or DATA --form NAME, or --check FILE.")


def _prove(
    source: str,
    as_json: bool,
    form: str | None,
    numbers: str | None,
    out: str | None,
    **options: Any,
) -> None:
    from dataclasses import replace

    from marginlab.data.output import check_output
    from marginlab.formulations import find_form
    from marginlab.options import default_forms, make_model, make_setting, split
    from marginlab.proving import prove
    from marginlab.proving.limits import require_provable
    from marginlab.solving import solve

    if out is not None:
        check_output(out, [source])
    dataset = read(source, options)
    _, given, rest = split(dataset, None, options)
    if form is None:
        form = "dual" if given.get("C") == math.inf else default_forms(dataset, given)[0]
    definition = find_form(form)
    model = make_model(definition, given)
    require_provable(definition.name, make_setting(dataset, model.classifies, **rest), model)

    fit = solve(form, dataset, **options)
    kernel = {name: value for name, value in rest.items() if isinstance(value, Decimal | Fraction)}
    proof = prove(replace(fit, given={**fit.given, **kernel}), numbers)
    if out is not None and proof.holds:
        proof.save(out)
    print_result(proof, as_json)
    if out is not None:
        click.echo(f"Saved {out}" if proof.holds else f"{out} was not written.", err=True)
    finish(proof.holds)


def _check(path: str, as_json: bool) -> None:
    from marginlab.checks.proof_checker import check_file
    from marginlab.data.errors import InputError
    from marginlab.solvers.progress import working

    with working(f"Checking {path}"):
        status, reason = check_file(path)
    if status == 2:
        raise InputError(reason)
    if as_json:
        print_json({"holds": status == 0, "reason": reason})
    else:
        click.echo(reason)
    finish(status == 0)
