"""Rows that repeat, as on a coarse grid, are one row with their total weight."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..data.space import Features
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution

SAMPLE = 1000  # rows that are looked at to tell whether merging is worth a sort


def without_repeats(
    problem: Problem,
    solve: Callable[[Problem], Solution],
    polish: Callable[[Problem, Solution], Solution],
) -> Solution:
    """`solve` on the distinct rows, with each one's u shared among its copies by weight.

    A merged problem is also polished, while its ties are few.
    """
    space, n = problem.rows, len(problem.y)
    if not isinstance(space, Features) or n < SAMPLE // 2:
        return solve(problem)
    mixture, stride = np.random.default_rng(0).normal(size=space.width), n // SAMPLE + 1
    keys = (space.H[::stride] * mixture).sum(axis=1) + problem.y[::stride]
    if len(np.unique(keys)) > 0.95 * len(keys):
        return solve(problem)
    rows = np.add(np.column_stack([space.H, problem.y]), 0.0, order="C")  # −0 becomes 0
    as_bytes = rows.view(f"V{rows[0].nbytes}")[:, 0]
    _, first, copy_of = np.unique(as_bytes, return_index=True, return_inverse=True)
    w = np.bincount(copy_of, problem.w)
    distinct = Problem(space.take(first), problem.y[first], w, problem.model)
    merged = polish(distinct, solve(distinct))
    u = (merged.u.reshape(-1, len(w))[:, copy_of] * (problem.w / w[copy_of])).ravel()
    loss = problem.loss(merged.level)
    u = loss.snap(u) if isinstance(loss, Box) else u
    return replace(merged, u=u, fitted=merged.fitted.reshape(-1, len(w))[:, copy_of].ravel())
