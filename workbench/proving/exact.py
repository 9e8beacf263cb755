"""Solve a problem in rationals, from a solution in floats."""

from marginlab.checks.certificate import Certificate
from marginlab.data.rational import rational
from marginlab.formulations.margins import Hinge
from marginlab.formulations.model import Problem, Solution, Verdict
from marginlab.solvers.columns import independent_columns, narrowed, widened
from marginlab.solvers.levels import find_level
from marginlab.solvers.settling import Answer, polished, settle_columns
from marginlab.solvers.system import Stalled


def solve_exactly(problem: Problem, guess: Solution) -> Answer:
    """Any verdict, from any guess."""
    return settle_columns(problem, independent_columns(problem), guess)


def polish_exactly(problem: Problem, start: Answer) -> Answer | None:
    """The usual case: an optimum near one in floats. This takes half the time of `solve_exactly`,
    because it leaves all judging to the checker."""
    model, guess = problem.model, start.solution.rounded()
    # A hard margin's C has to be moved clear of every α, which only the full search does.
    if start.verdict != Verdict.OPTIMAL or model.forbids_slack:
        return None
    columns = None if start.full_rank else independent_columns(problem)
    level, theta = rational(guess.level if model.level_is_unknown else model.level), 0
    try:
        segment = polished(narrowed(problem, columns), guess, level)
        if model.level_is_unknown:
            segment, root, _ = find_level(problem, segment, level)
            if root is None:
                return None
            level = theta = root
    except Stalled:
        return None
    solution = widened(problem, columns, segment.solution(theta, level))
    flat = isinstance(model, Hinge) and (solution.fitted == solution.fitted[0]).all()
    verdict = Verdict.NO_HYPERPLANE if flat else Verdict.OPTIMAL
    return Answer(problem, verdict, Certificate(()), solution, (), full_rank=columns is None)
