"""A finished derivation: something to read, to check a claim against, and to solve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import sympy as sp

from ...data.dataset import as_dataset
from ...data.errors import InputError, listing
from ...data.parameters import checked
from . import document, numeric
from .claims import Comparison, compare
from .document import Step
from .duality import Duality, dualise
from .narrative import chained, dual_objective, stationary_equations, tell
from .probes import Sample
from .program import OPTIMUM
from .rewriting import rewrites
from .translation import Build, translate


@dataclass(frozen=True, repr=False, eq=False)
class Derivation:
    """The way from a form to its dual. Print it, or let a notebook render it."""

    name: str
    steps: tuple[Step, ...]
    parameters: tuple[str, ...]
    _title: str
    _duality: Duality
    _names: Mapping[str, str]

    @property
    def dual_objective(self) -> str:
        """L_D."""
        return dual_objective(self._duality)

    @property
    def dual_constraints(self) -> tuple[str, ...]:
        return tuple(chained(self._duality.dual.constraints))

    @property
    def stationarity(self) -> tuple[str, ...]:
        return tuple(each.text for each in stationary_equations(self._duality).values())

    @property
    def latex(self) -> str:
        """A fragment, for a document that loads amsmath."""
        return document.as_latex(self._title, self.steps)

    @property
    def latex_document(self) -> str:
        """A whole document, for pdflatex."""
        return document.as_latex_document(self._title, self.steps)

    @property
    def markdown(self) -> str:
        return document.as_markdown(self._title, self.steps)

    def __repr__(self) -> str:
        return document.as_text(self._title, self.steps)

    def _repr_markdown_(self) -> str:
        return self.markdown

    def to_dict(self) -> dict[str, Any]:
        steps = [
            {
                "title": step.title,
                "text": document.plain(step.prose),
                "lines": [
                    {"lead": lead, "formula": formula, "latex": document.mathematics(formula)}
                    for lead, formula in step.lines
                ],
            }
            for step in self.steps
        ]
        return {
            "version": 1,
            "form": self.name,
            "parameters": list(self.parameters),
            "stationarity": list(self.stationarity),
            "dual_objective": self.dual_objective,
            "dual_constraints": list(self.dual_constraints),
            "steps": steps,
        }

    def check(self, claim: str) -> Comparison:
        """Whether a claimed L_D, L_P, condition or constraint is the derived one."""
        return compare(claim, self._duality, self._names)

    def dual_problem(self, X: Any, y: Any = None, **parameters: float) -> cp.Problem:
        """The derived dual on these data, unsolved."""
        if set(parameters) != set(self.parameters):
            raise InputError(
                f"The dual of {self.name} takes {listing(self.parameters) or 'no parameter'}, "
                f"but was given {listing(parameters) or 'none'}."
            )
        data = as_dataset(X, y)
        if (data.weight != 1).any():
            raise InputError("A derivation gives every row the same weight. Drop the weights.")
        target = data.signs if self._duality.primal.classifies else data.response
        given = {name: checked(name, value) for name, value in parameters.items()}
        try:
            return numeric.dual_problem(self._duality, Sample(data.X, target, given))
        except ZeroDivisionError:
            zeros = listing(name for name, value in given.items() if not value)
            raise InputError(f"This dual divides by {zeros}. Give a value above zero.") from None

    def primal_value(self, dual_value: float) -> float:
        """The form's own optimum from the dual's. They differ where ‖β‖ became ½‖β‖²."""
        optimum = self._duality.primal.first_optimum
        if optimum == OPTIMUM:
            return float(dual_value)
        value = optimum.subs(OPTIMUM, max(dual_value, 0))
        return float("inf") if value == sp.zoo else float(value)


def derive_from(build: Build, parameters: tuple[str, ...], name: str, source: str) -> Derivation:
    """Derive the dual of the problem that `build` makes of any data."""
    program, names = translate(build, parameters)
    rewritten = list(rewrites(program))
    duality = dualise(rewritten[-1].program if rewritten else program)
    title = f"The dual of {document.quoted(name)}" + (f" ({source})" if source else "")
    steps = tell(program, names, rewritten, duality)
    return Derivation(name, steps, parameters, title, duality, names)
