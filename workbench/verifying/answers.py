"""Solve a user's problem, and read its variables by their names."""

import io
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, Self

import cvxpy as cp
import numpy as np

from marginlab.data.dataset import Array
from marginlab.data.errors import InputError, listing
from marginlab.solvers.own import OPTIONS
from marginlab.verifying.reference import Reference
from marginlab.verifying.trials import Trial

FAILED, NO_MARGIN = "failed", "optimal at M = 0"
ENDLESS = 1e7  # an α this large, with no C to bound it, is a solver's way to say unbounded


@dataclass(frozen=True, eq=False)
class Answer:
    """What one solver made of a problem. What the form has no variable for is None."""

    status: str
    value: float | None = None
    beta: Array | None = None
    intercept: float | None = None
    u: Array | None = None  # αy, or a regression's clipped residuals
    M: float | None = None

    def times(self, factor: float) -> Self:
        beta, intercept, u = (
            None if each is None else each * factor for each in (self.beta, self.intercept, self.u)
        )
        return replace(self, beta=beta, intercept=intercept, u=u)  # type: ignore[arg-type]

    def slope(self, trial: Trial) -> Array:
        """What two answers to a problem have in common if they are the same: β, if it is there."""
        if self.beta is not None:
            return self.beta / (self.M or 1)
        return np.array([self.M or 0]) if self.u is None else self.u


def named_variables(
    problem: cp.Problem, trial: Trial, reference: Reference
) -> dict[str, cp.Variable]:
    """The variables whose names give them a meaning under this reference."""
    (n, p), variables = trial.X.shape, problem.variables()
    names = [variable.name() for variable in variables]
    sizes = {"beta": [p] if "intercept" in names else [p, p + 1], "intercept": [1]}
    if reference.model.classifies:
        sizes |= {"alpha": [n], **({"M": [1]} if reference.has_margin else {})}
    elif "beta" not in names:
        if len(names) == 1 and variables[0].shape in ((n,), (n, 1)) and names[0] != "intercept":
            return {"u": variables[0]}
        sizes = {"u" if "u" in names else "alpha": [n]}
    found = {name: v for name, v in zip(names, variables, strict=True) if name in sizes}
    if not found.keys() - {"intercept"}:
        dual = "alpha" if reference.model.classifies else "u"
        raise InputError(
            f"No variable of the form ({listing(names) or 'it has none'}) says what it means. "
            f'Name them beta and intercept, or {dual} in a dual: cp.Variable(p, name="beta").'
        )
    for name, variable in found.items():
        if names.count(name) > 1:
            raise InputError(f"The form has {names.count(name)} variables named {name}. Keep one.")
        if variable.size not in sizes[name]:
            raise InputError(
                f"With {n} points and {p} features, {name} must have size {sizes[name][0]}, "
                f"but its shape is {variable.shape}."
            )
    return found


def attempts(problem: cp.Problem) -> Iterator[tuple[cp.Problem, str]]:
    """The problem and a solver, then other ways to solve it for as long as doubt remains."""
    yield problem, "CLARABEL"
    try:
        data = problem.get_problem_data("CLARABEL")[0]
    except Exception:  # the solves below will say what is wrong
        data = {}
    size = max((abs(data[key]).max() for key in ("P", "c") if key in data), default=0)
    if size and not 0.1 <= size <= 1e4:  # solvers' tolerances assume an objective of modest size
        problem = cp.Problem(problem.objective * float(1 / size), problem.constraints)
        yield problem, "CLARABEL"
    if problem.is_qp():
        yield problem, "PIQP"
    yield problem, "SCS"


def run(problem: cp.Problem, solver: str) -> str:
    """Solve, and return the status."""
    options = OPTIONS[solver] | ({"max_iters": 5000} if solver == "SCS" else {})
    try:
        # The status says all that a solver's complaints would, and they must not spoil JSON.
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
            problem.solve(solver=solver, warm_start=False, **options)
    except Exception as error:  # each solver has its own ways to fail
        return f"{FAILED}: {type(error).__name__}: {error}"
    return str(problem.status)


def read(
    problem: cp.Problem, status: str, trial: Trial, reference: Reference
) -> tuple[Answer, ...]:
    """The answer; or two, where the variables can be read in two ways."""
    if not status.startswith(cp.OPTIMAL):
        return (Answer(status),)
    variables = named_variables(problem, trial, reference)
    values: dict[str, Any] = {
        name: np.array(v.value, dtype=float).ravel() for name, v in variables.items()
    }
    if not all(np.isfinite(each).all() for each in values.values()):
        return (Answer(f"{FAILED}: the solver returned NaN"),)
    value = float(np.asarray(problem.value))
    beta, u = values.get("beta"), values.get("alpha", values.get("u"))
    intercept, M = (float(values[key][0]) if key in values else None for key in ("intercept", "M"))
    if M is not None and 1e-7 * trial.radius > M:
        return (Answer(NO_MARGIN),)
    if u is not None and beta is None and intercept is not None and reference.model.classifies:
        # A primal, in which α only expands β, with the labels or without.
        slopes = (u * trial.y) @ trial.X, u @ trial.X
        return tuple(Answer(status, value, b, intercept, None, M) for b in slopes)
    if u is not None and reference.model.classifies:
        if reference.has_margin and np.abs(u).max() > ENDLESS * max(1, trial.radius**-2):
            return (Answer(cp.UNBOUNDED_INACCURATE),)
        u = u * trial.y if intercept is None else None
    answer = Answer(status, value, beta, intercept, u, M)
    if beta is None or len(beta) == trial.X.shape[1]:
        return (answer,)
    return (  # either end of β may be the intercept
        replace(answer, beta=beta[:-1], intercept=float(beta[-1])),
        replace(answer, beta=beta[1:], intercept=float(beta[0])),
    )
