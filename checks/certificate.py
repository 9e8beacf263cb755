"""Judge a solution by its KKT conditions, from the data alone.

Each residual is relative to the natural size of its quantity, such as 1 for y·f. Where a sum
cancels, that size grows by ROUNDING times the sum's terms: so much and no more is put down to
floating point. On rationals nothing rounds, and an optimum has residuals of exactly zero.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..data.dataset import Array
from ..data.rational import EPSILON
from ..data.space import Features
from ..data.tabulation import Table
from ..formulations.conditions import Condition, Group, largest, relative
from ..formulations.losses import Box, Loss
from ..formulations.margins import Hinge
from ..formulations.model import Problem, Solution

TOLERANCE = 1e-9  # for a certified answer
OWN_TOLERANCE = 1e-5  # for a general-purpose solver's own answer, before any polish
ROUNDING = 1e-4  # × TOLERANCE = 1e-13 of a sum's terms
MOST_ROUNDING = 1e3  # × TOLERANCE: no amount of cancellation excuses more than 1e-6 in f


@dataclass(frozen=True)
class Certificate:
    """Conditions, each with its relative residual, and the tolerance that they must meet."""

    conditions: tuple[Condition, ...]
    tolerance: float = TOLERANCE

    @property
    def failures(self) -> tuple[Condition, ...]:
        return tuple(c for c in self.conditions if not c.residual <= self.tolerance)

    @property
    def holds(self) -> bool:
        return bool(self.conditions) and not self.failures

    @property
    def residual(self) -> float | None:
        """The largest residual, the gap apart."""
        return self.worst(*(group for group in Group if group != Group.GAP))

    @property
    def largest(self) -> float:
        """The largest residual of all; infinite where nothing was checked."""
        return max((c.residual for c in self.conditions), default=np.inf)

    @property
    def gap(self) -> float | None:
        return self.worst(Group.GAP)

    def worst(self, *groups: str) -> float | None:
        """The largest residual in these groups, if they have any condition."""
        return max((c.residual for c in self.conditions if c.group in groups), default=None)

    def to_dict(self) -> dict[str, Any]:
        groups = {str(group).replace(" ", "_"): self.worst(group) for group in Group}
        summary = {"holds": self.holds, "tolerance": self.tolerance, "residual": self.residual}
        return {**summary, **groups, "conditions": [asdict(c) for c in self.conditions]}

    @property
    def table(self) -> Table:
        columns = {
            "check": ["FAILS" if c in self.failures else "holds" for c in self.conditions],
            "residual": [c.residual for c in self.conditions],
            "group": [str(c.group) for c in self.conditions],
            "condition": [c.statement for c in self.conditions],
            "source": [c.source for c in self.conditions],
        }
        return Table(columns, formats={"residual": ".1e"})

    def __repr__(self) -> str:
        return self.table.text()

    def _repr_html_(self) -> str:
        return self.table.html()


@np.errstate(all="ignore")  # an overflow is an infinite residual
def certify(problem: Problem, solution: Solution) -> Certificate:
    """Measure every KKT condition of the problem at this primal and dual point."""
    model, loss, u = problem.model, problem.loss(solution.level), solution.u
    values, terms = _measure(problem, solution.coef)
    f, expansion = values + solution.intercept, problem.space.pull(u)
    natural = problem.unit + _size(f)
    rounding = ROUNDING * (terms + abs(float(solution.intercept)))
    f_size = natural + np.minimum(rounding, MOST_ROUNDING * natural)
    # Where f is the small difference of huge terms, even a residual of zero is luck.
    doubt = 0.0 if problem.exact else relative(EPSILON * terms, MOST_ROUNDING * natural)
    residuals = {
        "beta": (Group.STATIONARITY, _stationarity(problem, solution, expansion)),
        "intercept": (Group.STATIONARITY, relative(u.sum(), np.abs(u).sum())),
        "rows": (Group.PRIMAL, max(relative(f - solution.fitted, f_size), doubt)),
        **_loss_conditions(loss, u, f, f_size, "idle" in model.equations),
        "gap": (Group.GAP, _gap(problem, solution, expansion, values, terms)),
    }
    found = [
        Condition(group, model.equations[key][0], residual, model.equations[key][1])
        for key, (group, residual) in residuals.items()
    ]
    found += model.conditions(problem, solution)
    return Certificate(tuple(sorted(found, key=lambda c: list(Group).index(c.group))))


def certify_overlap(problem: Problem, a: Array) -> Certificate:
    """Judge weights `a` that claim to put one point in both classes' convex hulls.

    If 0 ≤ a ≤ w, Σay = 0 and Σay·h(x) = 0, then every hyperplane has a total slack of at least
    Σa(1 − y·f) = Σa.
    """
    assert isinstance(problem.model, Hinge)
    space, u = problem.space, a * problem.y
    if isinstance(space, Features):
        apart = relative(space.pull(u), 0 if problem.exact else ROUNDING * space.pull_size(u))
    elif space.kernel.name == "rbf":  # its features are independent at distinct points
        _, point = np.unique(space.points, axis=0, return_inverse=True)
        apart = relative(np.bincount(point, u.astype(float)), ROUNDING * largest(u))
    else:
        values, terms = _measure(problem, u)
        apart = relative(values, ROUNDING * terms)
    outside = a - np.minimum(np.maximum(a, 0), problem.w)
    return Certificate(
        (
            Condition(Group.WITNESS, "0 ≤ aᵢ ≤ wᵢ", relative(outside, ROUNDING * largest(a))),
            Condition(Group.WITNESS, "Σ aᵢyᵢ = 0", relative(u.sum(), ROUNDING * float(a.sum()))),
            Condition(Group.WITNESS, "Σ aᵢyᵢxᵢ = 0: a point in both hulls", apart),
            problem.model.overlap_shortfall(a.sum(), problem.w),
        )
    )


def _stationarity(problem: Problem, solution: Solution, expansion: Array) -> float:
    """That ridge·β = Σ uᵢh(xᵢ)."""
    space, ridge = problem.space, problem.model.penalty
    error = ridge * solution.coef - expansion
    if not error.any():
        return 0.0
    if problem.exact and not ridge:  # columns dropped as dependent may be so only up to rounding
        assert isinstance(space, Features)
        space = Features(space.H.astype(float), space.metric.astype(float), space.centre)
    terms = 0 if problem.exact and ridge else space.pull_size(_size(solution.u))
    slope = _size(ridge * solution.coef)
    size = np.minimum(slope.max(), slope + terms) + ROUNDING * terms if ridge else terms
    return max(relative(error, size), _along_weak_directions(problem, solution.u))


def _along_weak_directions(problem: Problem, u: Array) -> float:
    """The share of ‖u‖² that f could still take up.

    With no penalty, a tiny difference between two columns can matter as much as either of them.
    """
    space = problem.space
    if problem.exact or problem.model.penalty or not isinstance(space, Features):
        return 0.0
    if space.dependence is None:
        return 0.0
    along = u @ space.dependence.basis
    return relative(along @ along, u @ u)


def _gap(
    problem: Problem, solution: Solution, expansion: Array, values: Array, terms: Array
) -> float:
    space, ridge, loss = problem.space, problem.model.penalty, problem.loss(solution.level)
    norm2 = space.norm2(solution.coef, values)
    primal, dual = loss.total(solution.fitted), loss.dual_total(solution.u)
    if ridge:
        primal += ridge * norm2 / 2
    if ridge and (expansion / ridge == solution.coef).all():  # this saves a pass over K
        dual -= ridge * norm2 / 2
    elif ridge:
        pulled = expansion if isinstance(space, Features) else space.apply(expansion)
        dual -= space.norm2(expansion, pulled) / (2 * ridge)
    size = max(abs(primal), abs(dual))
    if not problem.exact:
        size += ROUNDING * np.abs(solution.u) @ (np.abs(loss.target) + terms)
    if not (problem.exact or problem.model.classifies):  # a perfect fit has an objective of zero
        size += (1e-10 * problem.unit) ** 2 * problem.w.sum()
    return relative(primal - dual, size)


def _loss_conditions(
    loss: Loss, u: Array, f: Array, f_size: Array, split: bool
) -> dict[str, tuple[Group, float]]:
    """That u is minus a slope of the loss at f. `split` lists the rows with u = 0 apart."""
    u_size = largest(u)
    if not isinstance(loss, Box):
        share, size = u * loss.target / loss.cap, u_size + loss.bend(f) * f_size
        return {
            "box": (Group.DUAL, relative(share - np.clip(share, 0, 1), 1)),
            "capped": (Group.COMPLEMENTARITY, relative(u - loss.pull(f), size)),
        }
    # A row with an excess must have u at the bound on that side: one of the two is zero.
    excess = loss.excess(f, u)
    bound = np.where(excess > 0, loss.upper, loss.lower)
    to_bound = _size(u - bound) / (u_size + 1e-300)
    if not loss.bounded:
        to_bound[~np.where(excess > 0, loss.has_upper, loss.has_lower)] = np.inf
    error = np.minimum(_size(excess) / (f_size + ROUNDING * _size(loss.target)), to_bound)
    found = {}
    if loss.has_lower.any() or loss.has_upper.any():
        found["box"] = (Group.DUAL, relative(u - loss.clip(u), u_size))
    if split:
        found["idle"] = (Group.COMPLEMENTARITY, relative(error * (bound == 0), 1))
        error = error * (bound != 0)
    return found | {"capped": (Group.COMPLEMENTARITY, relative(error, 1))}


def _measure(problem: Problem, coef: Array) -> tuple[Array, Array]:
    if problem.exact:
        return problem.space.apply(coef), np.zeros(len(problem.space))
    return problem.space.measure(coef)


def _size(values: Array) -> Array:
    return np.asarray(np.abs(values), dtype=float)
