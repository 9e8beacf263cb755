"""The ranges of C and of the budget that belong to a classifier's fit."""

import math
from weakref import WeakKeyDictionary

import numpy as np

from ..data.dataset import Array
from ..data.rational import EPSILON, round_up
from ..data.space import Features
from ..formulations.margins import Budget, HardMargin, flat_slack
from ..formulations.model import Problem, Solution
from ..formulations.setting import Setting
from .basis import FEW_TIES
from .coincidence import coincident_overlap
from .levels import same_hyperplane
from .route import solve_natively
from .settling import Answer, polished, settle_columns
from .system import Stalled

EXACT_RANGE = 5000  # cells; up to here the least budget is right to the last bit

# A range belongs to the data, so the fits of a comparison share it.
_budget_ranges: WeakKeyDictionary[Setting, tuple[float, float] | None] = WeakKeyDictionary()


@np.errstate(all="ignore")
def penalty_interval(answer: Answer) -> tuple[float, float] | None:
    """Every C that gives this hyperplane, or None if floating point cannot tell."""
    problem, solution = answer.problem, answer.solution
    tied = np.flatnonzero(solution.fitted == problem.y)
    if isinstance(problem.rows, Features) and len(tied) > problem.rows.width + FEW_TIES:
        ends = _by_linear_programmes(problem, solution.rounded(), tied)
        if ends:
            return ends
    try:
        optimum = polished(problem, solution.rounded(), solution.level)
        return same_hyperplane(problem, optimum, solution.level)
    except Stalled:
        return None


def _by_linear_programmes(
    problem: Problem, solution: Solution, tied: Array
) -> tuple[float, float] | None:
    """Pivoting would visit the rows on the margin one by one, which is slow if they are many.

    With a = α/C, the hyperplane is also optimal at C/t if a change in these rows' a alone moves
    Σ a·y·h(x) from β/C to t·β/C.
    """
    from scipy.optimize import linprog

    space, C = problem.rows, solution.level
    assert isinstance(space, Features)
    y, w, H = (values[tied].astype(float) for values in (problem.y, problem.w, space.H))
    units = np.maximum(np.abs(H).max(axis=0), 1e-300)
    slope = np.append(space.metric.astype(float) * solution.coef / C / units, 0)
    if not slope.any():
        return 0.0, math.inf
    size, a = np.abs(slope).max(), y * solution.u[tied] / C  # the last unknown is t·size
    equations = np.column_stack([np.vstack([(H / units).T * y, y]), -slope / size])
    bounds, ends = np.column_stack([np.append(-a, 0), np.append(w - a, np.inf)]), []
    for direction in (-1, 1):
        cost = np.append(np.zeros(len(tied)), direction)
        best = linprog(cost, A_eq=equations, b_eq=-slope, bounds=bounds)
        if not best.success:
            return None
        ends.append(C * size / best.x[-1] if best.x[-1] > EPSILON * w.sum() else math.inf)
    return float(min(ends[0], C)), float(max(ends[1], C))


def budget_range(setting: Setting, answer: Answer) -> tuple[float, float] | None:
    """From the least total slack of any hyperplane, up to the slack at which β = 0."""
    if setting not in _budget_ranges:
        _budget_ranges[setting] = _budget_range(setting, answer)
    return _budget_ranges[setting]


def _budget_range(setting: Setting, answer: Answer) -> tuple[float, float] | None:
    problem = setting.problem(Budget(0.0))
    most = float(flat_slack(problem.y, problem.w))
    if (overlap := coincident_overlap(problem)) is not None:
        return float(overlap.sum()), most
    if answer.overlap is None and not isinstance(answer.problem.model, HardMargin):
        answer = solve_natively(setting, Budget(0.0))
    if not answer.certificate.holds:
        return None
    if answer.overlap is None:
        return 0.0, most
    if problem.is_rational and not answer.problem.exact and problem.cells <= EXACT_RANGE:
        exact = settle_columns(setting.exact_problem(Budget(0.0)), None, answer.solution)
        answer = answer if exact.overlap is None else exact
    assert answer.overlap is not None
    # Rounded up, so that the least budget itself is one that gives a hyperplane.
    least = answer.overlap.sum()
    return min(round_up(least) if answer.problem.exact else float(least) * (1 + 1e-13), most), most
