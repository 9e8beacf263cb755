"""`marginlab derive`."""

import json
from pathlib import Path

import click

from marginlab.cli.options import json_option
from marginlab.cli.output import finish

FORMATS = {".tex": "latex", ".md": "markdown"}


@click.command(name="derive")
@click.argument("form")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "latex", "markdown"]),
    help="latex is a whole document.  [default: by the ending of --out, or else text]",
)
@click.option(
    "--claim",
    "claims",
    multiple=True,
    help='Check your own L_D or condition, such as "beta = sum(alpha*y*x)". It may be repeated.',
)
@click.option("--ridge", is_flag=True, help="Give a regression its ridge penalty.")
@click.option("--out", type=click.Path(dir_okay=False), help="Write to this file.")
@json_option
def derive(
    form: str,
    style: str | None,
    claims: tuple[str, ...],
    ridge: bool,
    out: str | None,
    as_json: bool,
) -> None:
    """Derive the dual of FORM, step by step.

    FORM is a form's name, or file.py:function for your own. Exits with 1 if a claim differs.
    """
    from marginlab import deriving
    from marginlab.data.errors import InputError
    from marginlab.data.output import atomic_output
    from marginlab.user_forms import is_reference, split_reference

    if style and (as_json or (claims and style != "text")):
        other = "--json" if as_json else "--claim"
        raise InputError(f"--format {style} does not go with {other}. Leave one of them out.")
    derivation = deriving.derive(form, ridge=ridge)
    answers = [derivation.check(claim) for claim in claims]
    if as_json:
        results = [each.to_dict() for each in answers] or [derivation.to_dict()]
        text = json.dumps(
            results[0] if len(results) == 1 else results, indent=2, ensure_ascii=False
        )
    elif answers:
        text = "\n".join(map(str, answers))
    else:
        style = style or FORMATS.get(Path(out or "").suffix, "text")
        texts = {"latex": derivation.latex_document, "markdown": derivation.markdown}
        text = texts.get(style, str(derivation))
    if out is None:
        click.echo(text)
    else:
        inputs = [split_reference(form)[0]] if is_reference(form) else []
        with atomic_output(out, inputs) as path:
            path.write_text(text + "\n", encoding="utf-8")
    finish(all(answers))
