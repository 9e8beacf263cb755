"""Statements are written once, in Unicode; their LaTeX is derived from that."""

import re
import unicodedata
from dataclasses import dataclass

SYMBOLS = {
    "Σ": r"\sum\nolimits", "½": r"\tfrac{1}{2}", "‖": r"\|", "≤": r"\le", "≥": r"\ge",
    "−": "-", "·": r"\cdot", "′": "'", "∞": r"\infty", "{": r"\{", "}": r"\}", "∈": r"\in",
    "α": r"\alpha", "β": r"\beta", "γ": r"\gamma", "δ": r"\delta", "ε": r"\varepsilon",
    "η": r"\eta", "κ": r"\kappa", "λ": r"\lambda", "μ": r"\mu", "ν": r"\nu", "ξ": r"\xi",
    "ρ": r"\rho", "σ": r"\sigma", "∂": r"\partial", "±": r"\pm",
}  # fmt: skip
SUBSCRIPTS, SUPERSCRIPTS = "₀₁₂ᵢⱼ₊₋", "²ᵀ⁺⁻"
FUNCTIONS = "log|exp|max|min|clip|sign|median"
WORDS = "if|else|unless|is tight|and|where|primal|dual|for"
TOKEN = re.compile(
    rf"(?P<sub>[{SUBSCRIPTS}]+)|(?P<sup>[{SUPERSCRIPTS}]+)|(?P<function>{FUNCTIONS})"
    rf"|\b(?P<word>{WORDS})\b|."
)


def to_latex(formula: str) -> str:
    """LaTeX, for mathematics mode, of a formula in this package's Unicode notation."""

    def convert(match: re.Match[str]) -> str:
        token = match.group()
        if match.lastgroup in ("sub", "sup"):
            plain = unicodedata.normalize("NFKC", token).replace("−", "-").replace("T", r"\top")
            return ("_" if match.lastgroup == "sub" else "^") + f"{{{plain}}}"
        if match.lastgroup == "function":
            return rf"\operatorname{{{token}}}"
        if match.lastgroup == "word":
            return rf"\text{{ {token} }}"
        return SYMBOLS[token] + " " if token in SYMBOLS else token

    return re.sub(r" +(?=[_^ ])", "", TOKEN.sub(convert, formula)).strip()


@dataclass(frozen=True)
class Statement:
    """An optimisation problem as a book prints it."""

    sense: str  # "minimise" or "maximise"
    objective: str
    constraints: tuple[str, ...] = ()
    where: tuple[str, ...] = ()

    @property
    def lines(self) -> list[tuple[str, str]]:
        parts = {self.sense: (self.objective,), "subject to": self.constraints, "where": self.where}
        return [
            ("" if index else lead, formula)
            for lead, formulas in parts.items()
            for index, formula in enumerate(formulas)
        ]

    @property
    def text(self) -> str:
        return "\n".join(f"{lead:<12}{formula}" for lead, formula in self.lines)

    @property
    def latex(self) -> str:
        rows = [rf"\text{{{lead}}}\quad & {to_latex(formula)}" for lead, formula in self.lines]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"
