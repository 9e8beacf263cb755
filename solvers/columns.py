"""Where nothing penalises β, dependent columns are left out and get a coefficient of zero."""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack, qr

from ..data.dataset import Array
from ..data.rational import leading_columns, product, zeros
from ..data.space import Features
from ..formulations.model import Problem, Solution

DEPENDENT_BELOW = 1e-12  # a column this close to the others' span adds only rounding


def independent_columns(problem: Problem) -> Array | None:
    """The columns that determine f, if that is not all of them."""
    space = problem.rows
    if problem.model.penalty or not isinstance(space, Features):
        return None
    if problem.exact:
        A = space.H - space.H[0]
        columns = leading_columns(A if len(A) < space.width else product(A.T, A))
        return None if len(columns) == space.width else columns
    sample = _standardised(space.H[:: len(space) // (4 * space.width + 100) + 1])
    if len(sample) > space.width and lapack.dpstrf(sample.T @ sample, tol=1e-9)[2] == space.width:
        return None
    triangle, order = qr(_standardised(space.H), mode="r", pivoting=True, overwrite_a=True)
    rank = int((np.abs(triangle.diagonal()) > DEPENDENT_BELOW).sum())
    return None if rank == space.width else np.sort(order[:rank])


def narrowed(problem: Problem, columns: Array | None) -> Problem:
    """The problem on these columns alone."""
    if columns is None:
        return problem
    rows = problem.rows
    assert isinstance(rows, Features)
    return replace(problem, rows=replace(rows, H=rows.H[:, columns], metric=rows.metric[columns]))


def widened(problem: Problem, columns: Array | None, solution: Solution) -> Solution:
    """The narrowed problem's solution, as one of the whole problem."""
    if columns is None:
        return solution
    coef = zeros(problem.rows.width, solution.coef)
    coef[columns] = solution.coef
    return replace(solution, coef=coef)


def _standardised(H: Array) -> Array:
    A = H - H[0]
    A /= np.abs(A).max(axis=0) + 1e-300
    return np.asarray(A / (np.linalg.norm(A, axis=0) + 1e-300))
