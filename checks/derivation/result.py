"""A finished derivation: something to read, to check a claim against, and to solve."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import sympy as sp

from ...data.dataset import as_dataset
from ...data.errors import InputError, listing
from ...data.parameters import checked
from . import algebra as al
from . import document, numeric
from .claims import Comparison, compare
from .document import Step
from .duality import Duality, dualise
from .narrative import chained, dual_objective, original_optimum, stationary_equations, tell
from .probes import Probes, data_values
from .program import LETTERS, Program
from .rewriting import OPTIMUM, rewrites
from .translation import Build, translate


@dataclass(frozen=True, repr=False, eq=False)
class Derivation:
    """The way from a form to its dual. Print it, or let a notebook render it."""

    name: str
    steps: tuple[Step, ...]
    parameters: tuple[str, ...]
    weighted: bool
    _title: str
    _duality: Duality
    _optimum: al.Expr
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

    def _repr_latex_(self) -> str:
        return document.as_display(self.steps)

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
            "weighted": self.weighted,
            "stationarity": list(self.stationarity),
            "dual_objective": self.dual_objective,
            "dual_constraints": list(self.dual_constraints),
            "steps": steps,
        }

    def check(self, claim: str) -> Comparison:
        """Whether a claimed L_D, L_P, stationarity condition or dual constraint is the derived one."""
        return compare(claim, self._duality, self._names)

    def dual_problem(
        self, X: Any, y: Any = None, *, sample_weight: Any = None, **parameters: float
    ) -> cp.Problem:
        """The derived dual on these data, unsolved."""
        if set(parameters) != set(self.parameters):
            raise InputError(
                f"The dual of {self.name} takes {listing(self.parameters) or 'no parameter'}, "
                f"but was given {listing(parameters) or 'none'}."
            )
        if sample_weight is not None and not self.weighted:
            raise InputError("This derivation has no weights. Derive it with weighted=True.")
        data = as_dataset(X, y, sample_weight)
        if not self.weighted and (data.weight != 1).any():
            raise InputError("The data have weights. Derive the form with weighted=True.")
        target = data.signs if self._duality.primal.classifies else data.response
        given = {name: checked(name, value) for name, value in parameters.items()}
        values = data_values(data.X, target, data.weight, given)
        divisors = {
            al.letter(power.base)
            for power in self._duality.dual.objective.atoms(sp.Pow)
            if power.exp < 0
        }
        zeros = [
            name for name, value in given.items() if LETTERS.get(name) in divisors and not value
        ]
        if zeros or ("w" in divisors and not data.weight.all()):
            what = f"{zeros[0]}, so that" if zeros else "the weights, so each"
            raise InputError(f"This dual divides by {what} must be above zero.")
        return numeric.dual_problem(self._duality, values)

    def primal_value(self, dual_value: float) -> float:
        """The form's own optimum from the dual's. They differ where ‖β‖ became ½‖β‖²."""
        if self._optimum == OPTIMUM:
            return float(dual_value)
        value = self._optimum.subs(OPTIMUM, max(dual_value, 0))
        if value.free_symbols:
            raise InputError("This form's optimum also depends on its parameters; see its steps.")
        return float("inf") if value == sp.zoo else float(value)


def derive_from(
    build: Build,
    name: str,
    about: str,
    parameters: tuple[str, ...],
    weighted: bool,
    multipliers: Mapping[str, str],
) -> Derivation:
    """Derive the dual of the problem that `build` makes of any data."""
    program, names = _translated(build, parameters, weighted, multipliers)
    rewritten = list(rewrites(program))
    duality = dualise(rewritten[-1].program if rewritten else program)
    title = f"The dual of {document.quoted(name)}{about}"
    steps, optimum = tell(program, names, rewritten, duality), original_optimum(rewritten)
    return Derivation(name, steps, parameters, weighted, title, duality, optimum, names)


def _translated(
    build: Build, parameters: tuple[str, ...], weighted: bool, multipliers: Mapping[str, str]
) -> tuple[Program, dict[str, str]]:
    """A form classifies if y multiplies x in it. Any other must hold for a y of real numbers."""
    if not {"delta", "epsilon"} & set(parameters):
        program, names = translate(build, Probes(parameters, True, weighted), multipliers)
        parts = [program.objective, *(each.room for each in program.constraints)]
        parts += [argument for atom in program.atoms for argument in atom.arguments]
        if any({"x", "y"} <= al.letters(term) for part in parts for term in al.terms(part)):
            return program, names
    return translate(build, Probes(parameters, False, weighted), multipliers)
