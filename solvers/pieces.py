"""Trace the whole path in C or δ, as a list of linear pieces."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ..data.dataset import Array
from ..data.space import Features
from ..formulations.model import Problem, Solution
from .basis import FREE, HELD, LOWER
from .pivoting import Segment, along_level
from .settling import EXACT_FOR_DOUBT, polished, settle
from .system import Stalled

ALWAYS_EXACT = 120  # cells; a worked exercise gets its breakpoints from rationals
SHORTEST = 1e-11  # relative; a shorter piece is a tie, blurred by rounding


@dataclass(frozen=True, eq=False)
class Piece:
    """From `low` to `high` the solution is column 0 + level × column 1."""

    low: float
    high: float
    states: Array
    u_inside: Array  # of the rows that are not at a bound; a smooth loss has no need of it
    coef: Array | None  # None where it follows from u
    intercept: Array

    def solution(self, problem: Problem, level: float) -> Solution:
        box, at = problem.box(level), np.array([1, level])
        u = np.where(self.states == LOWER, box.lower, box.upper)
        inside = (self.states == FREE) | (self.states == HELD)
        if len(self.u_inside):
            u[inside] = self.u_inside @ at
            for bound in (box.lower, box.upper):
                u = np.where(np.abs(u - bound) <= 1e-13 * np.abs(u).max(), bound, u)
        coef = u / problem.model.penalty if self.coef is None else self.coef @ at
        fitted = problem.space.apply(coef) + self.intercept @ at
        if not len(self.u_inside):
            u[inside] = box.pull(fitted)[inside]
        elif not box.smooth:
            fitted = np.where(inside | (np.abs(fitted - box.target) < 1e-13), box.target, fitted)
        return Solution(coef, self.intercept @ at, u, fitted, level)


def trace(problem: Problem, exact: Callable[[], Problem]) -> tuple[list[Piece], list[int]]:
    """The pieces in order, and those at whose low end the solution bends.

    They cover every level, unless floating point gave out on a problem too large for rationals.
    """
    start, cells = settle(problem, None).solution, len(problem.y) * problem.space.width
    can_be_exact = problem.is_rational and cells <= EXACT_FOR_DOUBT
    if not (can_be_exact and cells <= ALWAYS_EXACT):
        pieces, bends = _trace(problem, start)
        if not can_be_exact or (pieces and pieces[0].low == 0 and pieces[-1].high == math.inf):
            return pieces, bends
    return _trace(exact(), start)


@np.errstate(all="ignore")
def _trace(problem: Problem, start: Solution) -> tuple[list[Piece], list[int]]:
    halves: list[list[tuple[Piece, bool]]] = [[], []]
    with suppress(Stalled):
        level = problem.model.level
        optimum = polished(problem, start, level)
        previous = None
        for half, direction in zip(halves, (-1, 1), strict=True):
            first = previous
            with suppress(Stalled):
                for segment in _lasting(along_level(optimum, level, direction, math.inf)):
                    bent = previous is not None and _bends(previous, segment)
                    half.append((_piece(segment), bent))
                    first, previous = first or segment, segment
            previous = first
    down, up = halves
    # Going down, a bend is noticed at a piece's high end: the low end of the piece above.
    bends = [len(down) - index for index, (_, bent) in enumerate(down) if bent][::-1]
    bends += [len(down) + index for index, (_, bent) in enumerate(up) if bent]
    return [piece for piece, _ in down[::-1] + up], bends


def _lasting(segments: Iterator[Segment]) -> Iterator[Segment]:
    for segment in segments:
        shortest = 0 if segment.basis.problem.exact else SHORTEST * segment.start
        if segment.end is None or abs(segment.end - segment.start) > shortest:
            middle = 2 * segment.start if segment.end is None else (segment.start + segment.end) / 2
            if (segment.rooms[..., 0] + middle * segment.rooms[..., 1] < 0)[segment.binding].any():
                raise Stalled
            yield segment


def _piece(segment: Segment) -> Piece:
    point, states = segment.point, segment.basis.states
    end = math.inf if segment.end is None else float(segment.end)
    low, high = sorted([float(segment.start), end])
    explicit = isinstance(segment.basis.problem.space, Features)
    is_noise = np.abs(point.coef).max(axis=0, initial=0) <= point.coef_noise.max(axis=0, initial=0)
    coef = np.where(is_noise, 0, point.coef).astype(float) if explicit else None
    inside = ((states == FREE) | (states == HELD)) & (not (explicit and segment.line.box.smooth))
    u, intercept = point.u[inside].astype(float), point.intercept.astype(float)
    return Piece(low, high, states, u, coef, intercept)


def _bends(before: Segment, after: Segment) -> bool:
    """Whether the unique part of the solution changes slope: u for a smooth loss, or else β."""
    a, b = before.point, after.point
    if before.line.box.smooth:
        return bool((np.abs(a.u[:, 1] - b.u[:, 1]) > a.u_noise[:, 1] + b.u_noise[:, 1]).any())
    change = a.fitted[:, 1] - b.fitted[:, 1]
    return bool(change.max() - change.min() > 2 * (a.f_noise[:, 1] + b.f_noise[:, 1]).max())
