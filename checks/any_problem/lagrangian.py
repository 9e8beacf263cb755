"""A problem's Lagrangian near the current point: its objective, and one table of rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import cvxpy as cp
import numpy as np
from cvxpy.constraints import Equality, Inequality, NonNeg, NonPos, Zero

from .expansion import Expansion, Rows, flat

NAME_LENGTH = 48


@dataclass(frozen=True)
class Part:
    """A constraint or a kink, and where its rows lie in the table."""

    name: str
    source: Any
    rows: slice
    kind: Literal["equality", "inequality", "cone", "kink"]
    stated: bool  # CVXPY reports multipliers only for the constraints that the user wrote


class Lagrangian:
    """L = objective + multipliers · rows, to be minimised. An inequality's rows are ≤ 0."""

    def __init__(self, problem: cp.Problem) -> None:
        self.problem = problem
        self.expand = expand = Expansion(problem)
        self.maximise = isinstance(problem.objective, cp.Maximize)
        self.objective = expand(problem.objective.expr)
        self.gradient = flat(self.objective.slope) * (-1 if self.maximise else 1)
        self.parts: list[Part] = []
        self._pieces = [expand.constant(np.zeros(0))]

        for place, constraint in enumerate(problem.constraints):
            text = " ".join(str(constraint).split())
            text = text if len(text) <= NAME_LENGTH else text[: NAME_LENGTH - 1] + "…"
            self._add(constraint.label or f"[{place}] {text}", constraint, stated=True)
        for name, constraint in list(self._implied()):
            self._add(name, constraint, stated=False)
        for kink in expand.kinks:
            self.parts.append(Part("", kink, self._place(kink.arguments), "kink", stated=False))

        self.rows = Rows.stack(self._pieces)
        self.reported = np.zeros(self.rows.value.size)
        for part in self.parts:
            if part.stated and part.source.size:
                duals = np.concatenate([flat(dual.value) for dual in part.source.dual_variables])
                self.reported[part.rows] = duals

    def _implied(self) -> Iterator[tuple[str, Any]]:
        """The constraints that variables' attributes and atoms' domains stand for."""
        for variable in self.problem.variables():
            name, has = f"attributes of {variable.name()}", variable.attributes
            yield from ((name, constraint) for constraint in variable.domain)
            if variable.is_symmetric() and variable.size > 1 and not has["diag"]:
                yield name, variable == cp.swapaxes(variable, -2, -1)
            if has["diag"] or has["sparsity"]:
                absent = np.ones(variable.shape)
                absent[np.diag_indices(len(absent)) if has["diag"] else variable.sparse_idx] = 0
                yield name, cp.multiply(absent, variable) == 0
        for atom in [*self.expand.smooth, *(kink.atom for kink in self.expand.kinks)]:
            name = f"domain of {type(atom).__name__}"
            yield from ((name, limit) for limit in atom._domain() if limit.variables())

    def _add(self, name: str, constraint: Any, stated: bool) -> None:
        kind: Literal["equality", "inequality", "cone"]
        if isinstance(constraint, Equality | Zero):
            kind, sides = "equality", [constraint.expr]
        elif isinstance(constraint, Inequality | NonPos):
            kind, sides = "inequality", [constraint.expr]
        else:
            kind = "inequality" if isinstance(constraint, NonNeg) else "cone"
            sides = [-arg for arg in constraint.args]
        rows = self._place(*map(self.expand, sides))
        self.parts.append(Part(name, constraint, rows, kind, stated))

    def _place(self, *pieces: Rows) -> slice:
        self._pieces += pieces
        start = self.parts[-1].rows.stop if self.parts else 0
        return slice(start, start + sum(piece.value.size for piece in pieces))
