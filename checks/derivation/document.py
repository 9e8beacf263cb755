"""A derivation's steps, set for the terminal, for LaTeX and for Markdown.

Formulas are in the package's Unicode notation. In prose they stand between dollar signs, and
names that a user chose stand between backticks.
"""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...formulations.notation import SYMBOLS, to_latex
from .printing import breaks

WIDTH = 76
# What derivations need beyond the statements' notation. ⟨a¦b⟩ is a fraction, and ⌈a⌉ a root.
MORE = str.maketrans({
    "⟨": r"\frac{", "¦": "}{", "⟩": "}", "⌈": r"\sqrt{", "⌉": "}", "¼": r"\tfrac{1}{4}",
    "⇒": r"\Rightarrow ", "⇔": r"\Leftrightarrow ", "→": r"\to ", "∘": r"\circ ", "␣": r"\quad ",
    "ₖ": "_{k}", "ₗ": "_{l}", "ₘ": "_{m}", "³": "^{3}", "⁴": "^{4}", "ζ": r"\zeta ",
    "θ": r"\theta ", "τ": r"\tau ", "φ": r"\phi ", "ψ": r"\psi ", "ω": r"\omega ",
})  # fmt: skip
# A whole product over a symbol or a bracket. Any other slash stays a slash.
FRACTION = re.compile(
    r"(?<![^\s−(\[])((?:[^\s()\[\]−/|‖]|\([^()]*\)|‖\S[^‖]*‖)+)/(?:\(([^()]*)\)|([^\s()\[\],|‖]+))"
)
PROSE = re.compile(r"\$(?P<formula>[^$]*)\$|`(?P<name>[^`]*)`")


class Line(NamedTuple):
    lead: str  # a word or two in front, such as "subject to"
    formula: str


@dataclass(frozen=True)
class Step:
    title: str
    prose: str
    lines: tuple[Line, ...]


def quoted(name: str) -> str:
    """A user's name, fit to stand in prose in any format."""
    return "`" + re.sub(r"[^\w .<>-]", "?", name) + "`"


def plain(prose: str) -> str:
    return _prose(prose, lambda formula: formula, lambda name: name)


def as_text(title: str, steps: Sequence[Step]) -> str:
    parts = [plain(title)]
    for number, step in enumerate(steps, 1):
        unbroken = _prose(step.prose, lambda formula: formula.replace(" ", "\0"), str)
        prose = textwrap.indent(textwrap.fill(unbroken, WIDTH + 12), "   ").replace("\0", " ")
        margin = max(len(line.lead) + 2 * bool(line.lead) for line in step.lines)
        rows = [
            f"     {lead:<{margin}}{'    ' * continued}{formula}"
            for lead, formula, continued in _rows(step)
        ]
        parts += [f"{number}. {step.title}\n{prose}".strip(), "\n".join(rows)]
    return "\n\n".join(parts)


def as_markdown(title: str, steps: Sequence[Step]) -> str:
    def prose(text: str) -> str:
        return _prose(text, lambda formula: f"${mathematics(formula)}$", lambda name: f"`{name}`")

    parts = [f"### {prose(title)}"]
    for number, step in enumerate(steps, 1):
        parts += [f"**{number}. {step.title}.** {prose(step.prose)}", f"$$\n{_aligned(step)}\n$$"]
    return "\n\n".join(parts)


def as_latex(title: str, steps: Sequence[Step]) -> str:
    """For the body of a document that loads amsmath."""
    parts = [rf"\subsection*{{{_latex_prose(title)}}}"]
    for number, step in enumerate(steps, 1):
        heading = rf"\paragraph{{{number}. {step.title}.}}"
        parts.append(f"{heading} {_latex_prose(step.prose)}\n\\[\n{_aligned(step)}\n\\]")
    return "\n\n".join(parts)


def as_latex_document(title: str, steps: Sequence[Step]) -> str:
    preamble = (
        r"\documentclass{article}",
        r"\usepackage{amsmath}",
        r"\usepackage[margin=25mm]{geometry}",
        r"\begin{document}",
    )
    return "\n".join([*preamble, "", as_latex(title, steps), "", r"\end{document}"])


def mathematics(formula: str) -> str:
    marked = re.sub(r"√\(([^()]*)\)", r"⌈\1⌉", formula)
    marked = FRACTION.sub(lambda found: f"⟨{found[1]}¦{found[2] or found[3]}⟩", marked)
    return (
        to_latex(re.sub("  +", "␣", marked)).translate(MORE).replace(SYMBOLS["Σ"], r"\sum").strip()
    )


def _rows(step: Step) -> Iterator[tuple[str, str, bool]]:
    """The lines, with long ones broken before a plus or a minus."""
    for lead, formula in step.lines:
        continued = False
        while len(formula) > WIDTH and (places := breaks(formula)):
            place = max([each for each in places if each <= WIDTH] or places[:1])
            yield lead, formula[:place], continued
            lead, formula, continued = "", formula[place + 1 :], True
        yield lead, formula, continued


def _aligned(step: Step) -> str:
    rows = [
        (rf"\text{{{lead}}}\quad " if lead else "")
        + (r"& \qquad {} " if continued else "& ")
        + mathematics(formula)
        for lead, formula, continued in _rows(step)
    ]
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _prose(text: str, formula: Callable[[str], str], name: Callable[[str], str]) -> str:
    return PROSE.sub(
        lambda m: name(m["name"]) if m["formula"] is None else formula(m["formula"]), text
    )


def _latex_prose(text: str) -> str:
    def name(typed: str) -> str:
        safe = typed.encode("ascii", "replace").decode().replace("_", r"\_")
        return rf"\texttt{{{safe}}}"

    return _prose(text, lambda formula: f"${mathematics(formula)}$", name)
