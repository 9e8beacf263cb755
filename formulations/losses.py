"""Losses, in the shape that the checks and the solvers share."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..data.dataset import Array
from ..data.rational import Number, is_exact, zeros


@dataclass(frozen=True, eq=False)
class Box:
    """loss(r) = max over lower ≤ u ≤ upper of u·r − curvature·u²/2, at r = target − f.

    The hinge (u = αy), Huber, absolute, squared and huberised losses all have this shape. An
    unbounded side is marked in a mask, as rationals have no infinity; its bound is then zero.
    """

    target: Array
    lower: Array
    upper: Array
    curvature: Array  # all zero, or all positive
    has_lower: Array
    has_upper: Array

    @classmethod
    def one_sided(
        cls, target: Array, side: Array, cap: Array | None, curvature: Number = 0
    ) -> "Box":
        """0 ≤ side·u ≤ cap."""
        zero, up = zeros(len(target), target), side > 0
        far, capped = (zero, False) if cap is None else (cap, True)
        lower, upper = np.where(up, zero, -far), np.where(up, far, zero)
        return cls(target, lower, upper, zero + curvature, up | capped, ~up | capped)

    @classmethod
    def two_sided(cls, target: Array, cap: Array | None, curvature: Number = 0) -> "Box":
        """|u| ≤ cap."""
        zero, capped = zeros(len(target), target), np.full(len(target), cap is not None)
        far = zero if cap is None else cap
        return cls(target, -far, far, zero + curvature, capped, capped)

    @cached_property
    def smooth(self) -> bool:
        return bool(self.curvature[0] > 0)

    @cached_property
    def bounded(self) -> bool:
        return bool(self.has_lower.all() and self.has_upper.all())

    def clip(self, u: Array) -> Array:
        if not is_exact(u):
            return np.asarray(np.minimum(np.maximum(u, self._ends[0]), self._ends[1]))
        u = np.where(self.has_lower & (u < self.lower), self.lower, u)
        return np.where(self.has_upper & (u > self.upper), self.upper, u)

    def snap(self, u: Array) -> Array:
        """u, with whatever is within rounding of a bound put on it."""
        for bound in (self.lower, self.upper):
            u = np.where(np.abs(u - bound) <= 1e-13 * np.abs(bound), bound, u)
        return u

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        if self.bounded:
            return self.lower, self.upper
        lower = np.where(self.has_lower, self.lower, -np.inf)
        return lower, np.where(self.has_upper, self.upper, np.inf)

    def pull(self, f: Array) -> Array:
        """The maximising u, which is minus the loss's slope in f."""
        r = self.target - f
        if self.smooth:
            return self.clip(r / self.curvature)
        return np.where(r > 0, self.upper, self.lower)

    def bend(self, f: Array) -> Array:
        """A smooth loss's second derivative in f."""
        u = (self.target - f) / self.curvature
        return np.asarray((self.clip(u) == u) / self.curvature)

    def excess(self, f: Array, u: Array) -> Array:
        """What is left of r: at an optimum, positive only at u = upper, negative only at lower."""
        return np.asarray(self.target - f - self.curvature * u if self.smooth else self.target - f)

    def total(self, f: Array) -> Number:
        """The sum of the losses."""
        u = self.pull(f)
        return u @ (self.target - f - self.curvature * u / 2)

    def dual_total(self, u: Array) -> Number:
        return u @ (self.target - self.curvature * u / 2)


@dataclass(frozen=True, eq=False)
class Logistic:
    """loss = cap·log(1 + exp(−y·f)), the one loss here that is not a Box. Its methods match."""

    target: Array
    cap: Array
    smooth = True

    def pull(self, f: Array) -> Array:
        return np.asarray(self.cap * self.target / (1 + np.exp(np.minimum(self.target * f, 700))))

    def bend(self, f: Array) -> Array:
        decay = np.exp(-np.abs(f))
        return np.asarray(self.cap * decay / (1 + decay) ** 2)

    def total(self, f: Array) -> Number:
        return self.cap @ (np.maximum(-self.target * f, 0) + np.log1p(np.exp(-np.abs(f))))

    def dual_total(self, u: Array) -> Number:
        share = np.clip(u * self.target / self.cap, 1e-300, 1 - 1e-16)
        return -self.cap @ (share * np.log(share) + (1 - share) * np.log1p(-share))


Loss = Box | Logistic


def on_rows(loss: Loss, rows: Array) -> Loss:
    """The loss of these rows alone."""
    return replace(loss, **{field.name: getattr(loss, field.name)[rows] for field in fields(loss)})
