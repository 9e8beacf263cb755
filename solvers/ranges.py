"""The ranges of C and of the budget that belong to a classifier's fit."""

import numpy as np

from ..data.rational import round_up
from ..data.space import Gram
from ..formulations.margins import Budget, HardMargin, flat_slack
from ..formulations.setting import Setting
from .levels import same_hyperplane
from .route import solve_natively
from .settling import Answer, polished, settle_columns
from .system import Stalled

EXACT_RANGE = 5000  # cells; up to here the least budget is right to the last bit


@np.errstate(all="ignore")
def penalty_interval(answer: Answer) -> tuple[float, float] | None:
    """Every C that gives this hyperplane, or None if floating point cannot tell."""
    problem, solution = answer.problem, answer.solution
    try:
        optimum = polished(problem, solution.rounded(), solution.level)
        return same_hyperplane(problem, optimum, solution.level)
    except Stalled:
        return None


def budget_range(setting: Setting, answer: Answer) -> tuple[float, float] | None:
    """From the least total slack of any hyperplane, up to the slack at which β = 0."""
    y, w, space = setting.y, setting.select(setting.data.weight), setting.space
    most = float(flat_slack(y, w))
    if isinstance(space, Gram) and space.kernel.name == "rbf":
        # It can fit any labels, except where one point has both.
        _, point = np.unique(space.points, axis=0, return_inverse=True)
        positive, negative = (np.bincount(point, w * (side * y > 0)) for side in (1, -1))
        return float(2 * np.minimum(positive, negative).sum()), most
    if answer.overlap is None and not isinstance(answer.problem.model, HardMargin):
        answer = solve_natively(setting, Budget(0.0))
    if not answer.certificate.holds:
        return None
    if answer.overlap is None:
        return 0.0, most
    problem = answer.problem
    if problem.is_rational and not problem.exact and problem.cells <= EXACT_RANGE:
        exact = settle_columns(setting.exact_problem(Budget(0.0)), None, answer.solution)
        answer = answer if exact.overlap is None else exact
    assert answer.overlap is not None
    # Rounded up, so that the least budget itself is one that gives a hyperplane.
    least = answer.overlap.sum()
    return min(round_up(least) if answer.problem.exact else float(least) * (1 + 1e-13), most), most
