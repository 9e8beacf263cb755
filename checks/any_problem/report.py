"""What `kkt` found, for a program, a terminal and a notebook."""

from dataclasses import dataclass
from html import escape
from math import isfinite
from typing import Any

MOST_ROWS = 12  # printed per group; a problem typed in a loop has thousands of constraints
HEADER = ("condition", "of", "relative", "absolute", "")


@dataclass(frozen=True)
class Condition:
    """One condition on one variable or constraint, at the entry where it is worst."""

    group: str
    name: str
    residual: float
    absolute: float
    holds: bool


@dataclass(frozen=True, repr=False)
class KKTReport:
    """The relative residual of every KKT condition, and whether all are within tolerance."""

    conditions: tuple[Condition, ...]
    objective: float
    maximise: bool
    tolerance: float

    @property
    def failures(self) -> tuple[Condition, ...]:
        """The conditions that fail, worst first."""
        failed = (condition for condition in self.conditions if not condition.holds)
        return tuple(sorted(failed, key=lambda condition: -condition.residual))

    @property
    def holds(self) -> bool:
        return not self.failures

    @property
    def convention(self) -> str:
        """The Lagrangian in which CVXPY's dual values are the multipliers."""
        sense, f = ("maximise", "−f") if self.maximise else ("minimise", "f")
        return (
            f"To {sense} f: L = {f} + Σ λ·(a − b) over a <= b, b >= a and a == b, "
            "− Σ ⟨z, s⟩ over s in a cone; λ ≥ 0 on inequalities, z in the dual cone."
        )

    def __bool__(self) -> bool:
        return self.holds

    def to_dict(self) -> dict[str, Any]:
        """Plain values, fit for JSON: a number that is not finite becomes None."""
        return {
            "holds": self.holds,
            "tolerance": self.tolerance,
            "objective": _plain(self.objective),
            "convention": self.convention,
            "conditions": [
                {key: _plain(value) for key, value in vars(condition).items()}
                for condition in self.conditions
            ],
        }

    def __repr__(self) -> str:
        rows = [HEADER, *self._rows()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self._headline(), *table, self.convention])

    def _repr_html_(self) -> str:
        table = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, rows in (("th", [HEADER]), ("td", self._rows()))
            for row in rows
        )
        # The classes stop MathJax from reading dollar signs in a name.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{self._headline()}</b></p>'
            f"<table>{table}</table><p>{escape(self.convention)}</p></div>"
        )

    def _headline(self) -> str:
        verdict = "hold" if self.holds else f"fail ({len(self.failures)} of {len(self.conditions)})"
        return (
            f"The KKT conditions {verdict} at tolerance {self.tolerance:g}. "
            f"Objective: {self.objective:.8g}"
        )

    def _rows(self) -> list[tuple[str, str, str, str, str]]:
        rows = []
        for group in dict.fromkeys(condition.group for condition in self.conditions):
            members = [condition for condition in self.conditions if condition.group == group]
            if len(members) > MOST_ROWS:
                members.sort(key=lambda condition: -condition.residual)
            for shown in members[:MOST_ROWS]:
                name = "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown.name)
                verdict = "ok" if shown.holds else "FAILS"
                rows.append((group, name, f"{shown.residual:.1e}", f"{shown.absolute:.1e}", verdict))
            if rest := members[MOST_ROWS:]:
                rows.append((group, f"… and {len(rest)} more, none worse", "", "", ""))
        return rows


def _plain(value: object) -> object:
    return None if isinstance(value, float) and not isfinite(value) else value
