"""A change of units that leaves the optimum alone and gives a solver numbers near 1."""

import math
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..data.dataset import Array
from ..data.space import Factor, Features, Space
from ..formulations.form import Reading
from ..formulations.losses import Box
from ..formulations.model import Problem, Solution

_factors: WeakKeyDictionary[Space, Factor] = WeakKeyDictionary()  # the forms share them


@dataclass(frozen=True, eq=False)
class Conditioned:
    """A problem with features (h(x) − mean)·scale and response y·y_scale."""

    problem: Problem
    X: Array
    y: Array
    mean: Array
    scale: float | Array  # a matrix that whitens, where no penalty fixes the geometry
    y_scale: float

    @property
    def x_scale(self) -> float:
        return self.scale if isinstance(self.scale, float) else 1.0

    @property
    def arguments(self) -> dict[str, Any]:
        """What a form's functions take."""
        model = self.problem.model.in_units(self.x_scale, self.y_scale)
        return {"X": self.X, "y": self.y, "w": self.problem.w, **model.parameters}

    def gram(self, K: Array) -> Array:
        """A Gram matrix in these units."""
        shift = (self.X / self.x_scale + self.mean / 2) @ self.mean
        return np.asarray((K - (shift + shift[:, None])) * self.x_scale**2)

    def restore(self, reading: Reading) -> Solution:
        """The solution in the problem's own units."""
        problem, model = self.problem, self.problem.model
        beta = np.dot(self.scale, reading.beta) / self.y_scale
        coef = _factors[problem.rows][1](beta)
        if not isinstance(problem.rows, Features):
            coef = np.concatenate([coef, np.zeros(len(problem.space) - len(coef))])
        intercept = reading.intercept / self.y_scale - self.mean @ beta
        fitted = np.tile(self.X @ reading.beta + reading.intercept, model.terms) / self.y_scale
        u, level = self._multipliers(reading)
        return Solution(coef, intercept, u, fitted, level)

    def _multipliers(self, reading: Reading) -> tuple[Array, float]:
        """u and the level, in the problem's own units."""
        problem, model = self.problem, self.problem.model
        if model.fits_scale:
            return reading.u, (reading.level or 0) / self.y_scale
        if model.level_is_unknown:
            u = reading.u * self.x_scale**2
            if reading.level is None:  # a hard margin: any C above every α will do
                return u, 2 * np.abs(u / problem.w).max()
            return u, reading.level * self.x_scale**2
        # u is in the units of its bounds, if it has any, and of the response otherwise.
        if not (model.classifies or problem.box(model.level).bounded):
            return reading.u / self.y_scale, model.level
        factor = model.level / model.in_units(self.x_scale, self.y_scale).level
        return reading.u * factor, model.level


def condition(problem: Problem, known: Solution | None = None) -> Conditioned:
    """Units from the data alone or, for a second try, from the size of the known optimum."""
    if problem.rows not in _factors:
        _factors[problem.rows] = problem.rows.factor()
    H, y = _factors[problem.rows][0], problem.y
    # A column with many zeros, as in a triangular factor, is quicker to solve left as it is.
    mean = H.mean(axis=0) * (np.count_nonzero(H, axis=0) > 0.9 * len(H) - 2)
    X, y_scale = H - mean, _power_of_two(1 / problem.unit)
    if known is not None and not problem.model.classifies:
        y = _without_far_outliers(problem, known)
    scale: float | Array
    if not problem.model.penalty:
        mean = H.mean(axis=0)
        scale = _whitening(X := H - mean)
    elif known is not None and (norm2 := problem.norm2(known)) > 0:
        scale = _power_of_two(math.sqrt(norm2) * y_scale)
    else:
        scale = _power_of_two(1 / math.sqrt(np.vdot(X, X) / len(X) or 1))
    return Conditioned(problem, np.dot(X, scale), y * y_scale, mean, scale, y_scale)


def _whitening(X: Array) -> Array:
    """A matrix that takes X to uncorrelated columns of size 1, one for each unit of its rank."""
    units = np.ptp(X, axis=0)
    if not units.any():
        return np.zeros((X.shape[1], 1))
    units = np.divide(1, units, out=units, where=units > 0)
    _, sizes, directions = np.linalg.svd(X * units, full_matrices=False)
    kept = sizes > 1e-12 * sizes[0]
    return np.asarray(units[:, None] * directions[kept].T * math.sqrt(len(X)) / sizes[kept])


def _without_far_outliers(problem: Problem, known: Solution) -> Array:
    """A row on a straight piece of the loss can move along it without moving the optimum."""
    box, f = problem.loss(known.level), known.fitted[: len(problem.y)]
    if not (isinstance(box, Box) and box.bounded):
        return problem.y
    corner = np.abs(box.curvature * box.upper).max() + getattr(problem.model, "epsilon", 0)
    reach = 2 * corner + 10 * problem.unit
    return np.asarray(np.clip(problem.y, f - reach, f + reach))


def _power_of_two(value: float) -> float:
    """Scaling by one of these does not round."""
    return math.ldexp(1.0, round(math.log2(value)))
