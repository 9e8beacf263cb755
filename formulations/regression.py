"""Huber regression's model, and the pieces that its forms share."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..data.dataset import Array
from ..data.rational import Number
from .conditions import Condition, stationary_hyperplane
from .losses import Box
from .model import Model

STATIONARITY = ("λβ = Σ uᵢxᵢ", "Σ uᵢ = 0")
RESIDUAL = "rᵢ = yᵢ − xᵢᵀβ − β₀ is the residual, and the ridge penalty λ is 0 unless it is given."


def equations(bound: str, slope: str, source: str = "") -> dict[str, tuple[str, str]]:
    """The labels of a regression's conditions, given its box and its loss's slope."""
    return {
        "beta": (STATIONARITY[0], source),
        "intercept": (STATIONARITY[1], source),
        "rows": ("rᵢ = yᵢ − f(xᵢ)", ""),
        "box": (bound, ""),
        "capped": (slope, source),
        "gap": ("primal = dual", ""),
    }


@dataclass(frozen=True)
class Huber(Model):
    """min Σ w·L(r) + ½·ridge·‖β‖², with L(r) = r²/2 up to |r| = δ and linear beyond."""

    delta: Number
    ridge: Number = 0.0
    classifies = False
    equations: ClassVar = equations("|uᵢ| ≤ δwᵢ", "uᵢ = wᵢ·clip(rᵢ, −δ, δ)", "Huber 1964")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.two_sided(y, level * w, 1 / w)


def huber_loss(r: Array, delta: float) -> Array:
    return np.where(np.abs(r) <= delta, r**2 / 2, delta * (np.abs(r) - delta / 2))


def normal_equations(X: Array, u: Array, ridge: float, beta: Array) -> list[Condition]:
    return stationary_hyperplane(X, u, ridge * beta, STATIONARITY)


def dual_value(y: Array, w: Array, u: Array, ridge: float, beta: Array) -> Number:
    """The dual objective of Huber regression and of least squares."""
    return y @ u - u @ (u / w) / 2 - ridge * beta @ beta / 2
