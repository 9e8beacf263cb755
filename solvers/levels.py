"""Find the C at which a budget, a ν or a hard margin is met, by walking along the path."""

import math
from collections.abc import Iterator

import numpy as np

from ..data.rational import EPSILON, Number
from ..formulations.margins import total_slack
from ..formulations.model import Problem, Solution
from .pivoting import Segment, along_level
from .system import Stalled

SAME_BUDGET = 1e-12  # relative; a budget is a rounded number, so closer ones are the same


def find_level(
    problem: Problem, optimum: Segment, level: Number
) -> tuple[Segment, Number | None, bool]:
    """Walk from the optimum at `level` to where the model's surplus is zero.

    Gives the segment, the level on it (None if the path ends first), and whether that level is
    well determined in this arithmetic.
    """
    hard = problem.model.forbids_slack

    def surplus(solution: Solution) -> Number:
        value = problem.model.surplus(problem, solution)
        return 0 if not (problem.exact or hard) and abs(value) <= noise(solution) else value

    def noise(solution: Solution) -> float:
        size = problem.w.sum() if problem.model.fixes_scale_of_f else np.abs(solution.u).sum()
        return float(16 * EPSILON * size)

    before = surplus(optimum.solution(0, level))
    direction = 1 if before >= 0 else -1
    for segment in along_level(optimum, level, direction):
        start, end = segment.start, 2 * segment.start if segment.end is None else segment.end
        if before == 0:
            return segment, start, problem.exact or hard
        solution = segment.solution(end, end)
        after = surplus(solution)
        moves = problem.exact or abs(after - before) > noise(solution)
        falls_for_ever = segment.end is None and moves and after < before and not hard
        if direction * after <= 0 or falls_for_ever:
            root = start + (end - start) * before / (before - after)
            if not root > 0:
                break
            if hard or problem.exact:
                return segment, root, True
            error = noise(solution) * abs((end - start) / (after - before))
            return segment, root, error <= 1e-9 * root
        if segment.end is None:
            return segment, None, problem.exact or after > 1e3 * noise(solution)
        before = after
    raise Stalled


def same_hyperplane(problem: Problem, optimum: Segment, level: Number) -> tuple[float, float]:
    """The least and greatest C that have this optimum: those with the same slack and ‖β‖."""
    here = optimum.solution(0, level)
    slack, norm2 = total_slack(problem, here), problem.norm2(here)

    def reach(segments: Iterator[Segment]) -> float:
        last = level
        for segment in segments:
            if segment.end is None:
                return math.inf
            there = segment.solution(segment.end, segment.end)
            if abs(float(total_slack(problem, there) - slack)) > SAME_BUDGET * float(slack):
                break
            if abs(float(problem.norm2(there) - norm2)) > SAME_BUDGET**0.5 * float(norm2):
                break
            last = segment.end
        return float(last)

    return reach(along_level(optimum, level, -1)), reach(along_level(optimum, level, 1))
