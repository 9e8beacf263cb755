"""What `kkt` found, for a program, a terminal and a notebook."""

from dataclasses import dataclass
from typing import Any

from ...data.tabulation import Table, plain

MOST_ROWS = 12  # printed per group; a problem typed in a loop has thousands of constraints
SOLVER_ACCURACY = 1e-3  # residuals up to this are seen from solvers at their default settings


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
        names = ("holds", "tolerance", "objective", "convention")
        conditions = [vars(condition) for condition in self.conditions]
        return dict(
            plain({name: getattr(self, name) for name in names} | {"conditions": conditions})
        )

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

    def _table(self) -> Table:
        shown, notes = [], []
        for group in dict.fromkeys(condition.group for condition in self.conditions):
            members = [condition for condition in self.conditions if condition.group == group]
            if len(members) > MOST_ROWS:
                members.sort(key=lambda condition: -condition.residual)
                notes.append(f"{group}: {len(members) - MOST_ROWS:,} more, none worse.")
            shown += members[:MOST_ROWS]
        if self.failures and self.failures[0].residual < SOLVER_ACCURACY:
            notes.append(
                "So small a miss can come from a solver's default accuracy. "
                "Solve again with tighter tolerances to tell."
            )
        columns = {
            "condition": [c.group for c in shown],
            "of": [" ".join(c.name.split()) for c in shown],
            "relative": [c.residual for c in shown],
            "absolute": [c.absolute for c in shown],
            "": ["holds" if c.holds else "FAILS" for c in shown],
        }
        verdict = "hold" if self.holds else f"fail ({len(self.failures)} of {len(self.conditions)})"
        title = (
            f"The KKT conditions {verdict} at tolerance {self.tolerance:g}. "
            f"Objective: {self.objective:.8g}"
        )
        return Table(columns, title, (*notes, self.convention), dict.fromkeys(columns, ".1e"))
