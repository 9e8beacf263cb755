"""Follow the optimum while the problem's targets and bounds move linearly with a number θ.

Between changes of state the solution is linear in θ. That one fact gives the polish (move from a
problem that the guess solves to the true one), the path in C or δ, and the search for a budget.
The same code runs on floats, where it ignores what is within rounding noise, and on rationals.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.dataset import Array
from ..data.rational import Number, rationals, zeros
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution
from .basis import FREE, HELD, LOWER, UPPER, Basis, Point
from .progress import report
from .system import Stalled

ACCURACY = 1e-10  # the estimated error, relative, up to which a floating-point answer stands
LOST = 1e-5  # with this much noise in f, floating point no longer knows the states
MOST_SECONDS = 60.0  # for one polish or one search; the path sets its own limit


@dataclass(frozen=True, eq=False)
class Line:
    """Targets, bounds and held values. Column 0 is the value at θ = 0; column 1 the slope."""

    box: Box
    target: Array
    lower: Array
    upper: Array
    held: Array

    def solve(self, basis: Basis) -> "Segment":
        states = basis.states[:, None]
        given = np.where(
            states == LOWER, self.lower, np.where(states == UPPER, self.upper, self.held)
        )
        point, free = basis.solve(self.target, given), basis.free
        # Each row has room to fall, then room to rise: in u if it is free, or else in its excess.
        rooms = np.stack([-point.excess, point.excess])
        rooms[0, free], rooms[1, free] = (
            point.u[free] - self.lower[free],
            self.upper[free] - point.u[free],
        )
        noise = point.f_noise.copy()
        noise[free] = point.u_noise[free]
        if not basis.problem.exact:
            rooms[np.abs(rooms) <= noise] = 0
        binding = np.stack(
            [
                (basis.states != UPPER) & self.box.has_lower,
                (basis.states != LOWER) & self.box.has_upper,
            ]
        )
        return Segment(self, basis, point, rooms, binding)


@dataclass(frozen=True, eq=False)
class Segment:
    """A basis's solution along a line. It is optimal from θ = start to θ = end."""

    line: Line
    basis: Basis
    point: Point
    rooms: Array  # (2, rows, columns)
    binding: Array  # (2, rows): which rooms must not be negative
    start: Number = 0
    end: Number | None = None  # None: for ever

    def solution(self, theta: Number, level: Number) -> Solution:
        """The solution at θ, with rows that are on a bound or on the margin exactly there."""
        point, box, free = self.point, self.line.box, self.basis.free
        coef, u, fitted = (_at(a, theta) for a in (point.coef, point.u, point.fitted))
        if not self.basis.problem.exact:
            for bound, exists in (
                (self.line.lower, box.has_lower),
                (self.line.upper, box.has_upper),
            ):
                value = _at(bound, theta)
                u = np.where(exists & (np.abs(u - value) <= _at(point.u_noise, theta)), value, u)
            if (np.abs(u) <= _at(point.u_noise, theta)).all():
                u = np.zeros_like(u)
            if not self.basis.system.explicit:
                coef = u / self.basis.system.ridge
            elif (np.abs(coef) <= _at(point.coef_noise, theta)).all():
                coef = np.zeros_like(coef)
            if not box.smooth:
                target = _at(self.line.target, theta)
                fitted = np.where(
                    np.abs(fitted - target) <= _at(point.f_noise, theta), target, fitted
                )
                fitted[free] = target[free]
        return Solution(coef, _at(point.intercept[None], theta)[0], u, fitted, level)

    @property
    def is_decisive(self) -> bool:
        """Whether rounding can neither have changed a row's state at θ = 0 nor cost digits."""
        point, unit = self.point, self.basis.problem.unit
        if self.basis.problem.exact:
            return True
        size = unit + np.abs(point.fitted[:, 0]) + 1e-4 * np.abs(self.line.target[:, 0])
        coef_noise = point.coef_noise[:, 0].max(initial=0) if self.basis.system.explicit else 0
        return bool(
            (self.rooms[..., 0][self.binding] > 0).all()
            and (point.f_noise[:, 0] <= ACCURACY * size).all()
            and coef_noise <= ACCURACY * np.abs(point.coef[:, 0]).max(initial=0)
        )

    def is_lost(self, theta: Number) -> bool:
        """Whether rounding has swamped f at θ."""
        if self.basis.problem.exact:
            return False
        size = self.basis.problem.unit + np.abs(_at(self.line.target, theta))
        return bool((_at(self.point.f_noise, theta) > LOST * size).any())


def polish(problem: Problem, level: Number, states: Array, held: Array) -> Segment:
    """The optimum at this level, at θ = 0 of the result, from any regular guess at the states."""
    box = problem.box(level)
    line = Line(box, *(a[:, None] for a in (box.target, box.lower, box.upper, held)))
    segment = line.solve(Basis(problem, box.curvature, states))
    if (segment.rooms[..., 0][segment.binding] < 0).any():
        for later in follow(_relaxed(segment), segment.basis, 1, -1):
            segment = later
    return segment


def along_level(
    segment: Segment, level: Number, direction: int, seconds: float = MOST_SECONDS
) -> Iterator[Segment]:
    """The path with θ = C or δ, up or down from the polished optimum at this level."""
    box, zero = segment.line.box, zeros(len(segment.basis.states), segment.point.u)
    slopes = (
        np.column_stack([zero, a / level]) for a in (box.lower, box.upper, segment.line.held[:, 0])
    )
    line = Line(box, np.column_stack([box.target, zero]), *slopes)
    return follow(line, segment.basis, level, direction, seconds)


def follow(
    line: Line, basis: Basis, theta: Number, direction: int, seconds: float = MOST_SECONDS
) -> Iterator[Segment]:
    """Every segment from θ up to infinity, or down to zero. The basis must be optimal at θ."""
    deadline, seen = time.monotonic() + seconds, set[bytes]()
    while time.monotonic() < deadline:
        segment = line.solve(basis)
        value, slope = segment.rooms[..., 0].T, segment.rooms[..., 1].T
        closing = segment.binding.T & (slope < 0 if direction > 0 else (slope > 0) & (value < 0))
        if segment.is_lost(theta):
            break
        if not closing.any():
            yield replace(segment, start=theta, end=None if direction > 0 else 0 * theta)
            return
        # Of the rooms that close first, take the lowest row's: this rule gets through ties.
        when = np.maximum(-direction * value[closing] / slope[closing], direction * theta)
        first = int(np.argmin(when))
        row, rises = divmod(int(np.flatnonzero(closing)[first]), 2)
        end = direction * when[first]
        yield replace(segment, start=theta, end=end)
        if end != theta:
            seen.clear()
        if basis.states.tobytes() in seen:
            break
        seen.add(basis.states.tobytes())
        theta = end
        pivot = _leave if basis.states[row] == FREE else _enter
        basis = basis.changed(pivot(segment, theta, row, rises))
        report("pivots")
    raise Stalled


def _enter(segment: Segment, theta: Number, row: int, rises: int) -> dict[int, int]:
    """Free a row whose excess has reached zero."""
    basis, line, push = segment.basis, segment.line, -1 if rises else 1
    if line.box.smooth:
        return {row: FREE}
    nudge = _unit_vector(segment, row, push)
    response = basis.solve(0 * nudge, nudge)
    if -push * response.excess[row, 0] > response.f_noise[row, 0]:
        return {row: FREE}
    # It depends on the free rows, so its u can move without moving f, until some u meets a bound.
    rows = np.flatnonzero(np.abs(response.u[:, 0]) > response.u_noise[:, 0])
    rate = response.u[rows, 0]
    bound = np.where(rate > 0, _at(line.upper[rows], theta), _at(line.lower[rows], theta))
    stop = int(np.argmin(np.maximum((bound - _at(segment.point.u[rows], theta)) / rate, 0)))
    return {row: FREE} | {int(rows[stop]): UPPER if rate[stop] > 0 else LOWER}


def _leave(segment: Segment, theta: Number, row: int, rises: int) -> dict[int, int]:
    """Fix a free row whose u has reached a bound."""
    basis, side = segment.basis, UPPER if rises else LOWER
    if basis.system.ridge and len(basis.free) > 1:
        return {row: side}
    nudge = _unit_vector(segment, row, -side)
    response = basis.solve(nudge, 0 * nudge)
    noise = response.u_noise[row, 0]
    if basis.system.smooth and not basis.problem.exact:
        noise += 1e-9 / basis.curvature[row]
    if abs(response.u[row, 0]) > noise:
        return {row: side}
    # It alone held f in place, so f can move without moving any u, until some excess is zero.
    rate = response.excess[:, 0]
    toward_zero = (basis.states == HELD) | (basis.states * rate < 0)
    rows = np.flatnonzero(toward_zero & (np.abs(rate) > response.f_noise[:, 0]))
    if not len(rows):
        raise Stalled
    stop = int(np.argmin(np.maximum(-_at(segment.point.excess[rows], theta) / rate[rows], 0)))
    return {row: side, int(rows[stop]): FREE}


def _relaxed(segment: Segment) -> Line:
    """A line to the true problem at θ = 0 from one at θ = 1 that this basis solves.

    Each room is opened by a different amount, so that no two close together on the way.
    """
    line, states, point = segment.line, segment.basis.states, segment.point
    free, problem = states == FREE, segment.basis.problem
    least = 1e-9 * np.where(free, np.abs(point.u).astype(float).max(), problem.unit)
    spread = np.random.default_rng(0).uniform(1.5, 2.5, segment.binding.shape)
    opening = (np.maximum(-segment.rooms[..., 0].astype(float), 0) + least) * spread
    if not np.isfinite(opening).all():
        raise Stalled
    zero = zeros(len(states), point.u)
    fall, rise = rationals(opening) if problem.exact else opening
    shift = np.select(
        [states == LOWER, states == UPPER, states == HELD], [-fall, rise, -point.excess[:, 0]], zero
    )
    slopes = shift, np.where(free, -fall, zero), np.where(free, rise, zero), zero
    values = line.target, line.lower, line.upper, line.held
    return Line(line.box, *(np.column_stack(pair) for pair in zip(values, slopes, strict=True)))


def _unit_vector(segment: Segment, row: int, value: int) -> Array:
    vector = zeros((len(segment.basis.states), 1), segment.point.u)
    vector[row] += value
    return vector


def _at(columns: Array, theta: Number) -> Array:
    return np.asarray(columns[:, 0] + theta * columns[:, 1] if theta else columns[:, 0])
