"""Mehrotra's interior-point method on the dual of any loss with a bounded box."""

import numpy as np

from ..data.dataset import Array
from ..formulations.model import Problem, Solution
from .progress import report
from .system import Stalled, System

MOST_ITERATIONS = 100
GAP = 1e-9  # small enough to tell each row's state, which is all that the polish needs


def interior_point(problem: Problem, level: float) -> Solution:
    """An approximate optimum. It never raises: the polish copes with a poor one."""
    box, space, ridge = problem.box(level), problem.space, problem.model.penalty
    n, rows, side = len(space), np.arange(len(space)), np.array([[1.0], [-1.0]])
    u, coef, intercept, f = (box.lower + box.upper) / 2, np.zeros(space.width), 0.0, np.zeros(n)
    # Row 0 belongs to the lower bounds and row 1 to the upper ones.
    room = np.stack([u - box.lower, box.upper - u])
    price = np.maximum(-side * box.excess(f, u), 0) + problem.unit
    infeasible = 1.0  # every step shrinks the equations' residuals by the same known factor
    for _ in range(MOST_ITERATIONS):
        gap, ratio = np.vdot(room, price), price / room
        if (
            gap
            <= GAP * problem.unit * min(np.abs(u).sum(), (4 * space.width + 4) * np.abs(u).max())
            and infeasible < GAP
        ):
            break
        try:
            system = System(space, ridge, rows, box.curvature + ratio[0] + ratio[1])
        except Stalled:
            break
        pull, total = (system.pull(u[:, None]) - ridge * coef[:, None]), u.sum(keepdims=True)
        excess, aim = box.excess(f, u), np.zeros((2, n))
        for corrector in (False, True):
            d_coef, d_intercept, d_u = system.solve(
                pull, total, (excess + aim[0] - aim[1])[:, None]
            )
            d_room = side * d_u[:, 0]
            d_price = aim - price - ratio * d_room
            step = _longest_step(room, d_room, price, d_price)
            if not corrector:
                shrink = np.vdot(room + step * d_room, price + step * d_price) / gap
                aim = (shrink**3 * gap / (2 * n) - d_room * d_price) / room
        if not (step > 1e-8 and np.isfinite(d_coef).all()):
            break
        step *= 0.995
        room, price = room + step * d_room, price + step * d_price
        u = np.where(room[0] < room[1], box.lower + room[0], box.upper - room[1])
        coef, intercept = coef + step * d_coef[:, 0], intercept + step * d_intercept[0]
        f = space.apply(coef) + intercept
        infeasible *= 1 - step
        report("iterations")
    return Solution(coef, intercept, u, f, level)


def _longest_step(room: Array, d_room: Array, price: Array, d_price: Array) -> float:
    return float(1 / max(1.0, -(d_room / room).min(), -(d_price / price).min()))
