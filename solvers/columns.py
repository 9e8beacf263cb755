"""Where nothing penalises β, dependent columns are left out and get a coefficient of zero."""

from dataclasses import replace

from ..data.dataset import Array
from ..data.rational import leading_columns, product, zeros
from ..data.space import Features
from ..formulations.model import Problem, Solution


def independent_columns(problem: Problem) -> Array | None:
    """The columns that determine f, if that is not all of them."""
    space = problem.rows
    if problem.model.penalty or not isinstance(space, Features):
        return None
    if problem.exact:
        A = space.H - space.H[0]
        columns = leading_columns(A if len(A) < space.width else product(A.T, A))
        return None if len(columns) == space.width else columns
    found = space.dependence
    return None if found is None or len(found.columns) == space.width else found.columns


def narrowed(problem: Problem, columns: Array | None) -> Problem:
    """The problem on these columns alone."""
    if columns is None:
        return problem
    rows = problem.rows
    assert isinstance(rows, Features)
    H, metric = rows.H[:, columns], rows.metric[columns]
    return replace(problem, rows=replace(rows, H=H, metric=metric, centre=rows.centre[columns]))


def widened(problem: Problem, columns: Array | None, solution: Solution) -> Solution:
    """The narrowed problem's solution, as one of the whole problem."""
    if columns is None:
        return solution
    coef = zeros(problem.rows.width, solution.coef)
    coef[columns] = solution.coef
    return replace(solution, coef=coef)
