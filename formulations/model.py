"""What equivalent forms have in common: one canonical problem, and its solution.

Every model is  min ½·ridge·‖β‖² + Σ loss(f(xᵢ)),  whose KKT conditions are
ridge·β = Σ uᵢh(xᵢ),  Σuᵢ = 0,  and uᵢ is minus a slope of the loss at f(xᵢ).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ..data.dataset import Array
from ..data.rational import Number, is_exact
from ..data.space import Features, Space
from .conditions import Condition
from .losses import Box, Loss


class Verdict(StrEnum):
    OPTIMAL = "optimal"
    NOT_SEPARABLE = "not-separable"
    BUDGET_TOO_SMALL = "budget-too-small"
    NO_HYPERPLANE = "no-hyperplane"
    UNSOLVED = "unsolved"  # no solver gave any answer; never certified


@dataclass(frozen=True, eq=False)
class Solution:
    """A primal and dual point in the canonical scaling, measured from the problem's centre."""

    coef: Array
    intercept: Number
    u: Array  # αy for a classifier, the clipped and weighted residual for Huber
    fitted: Array  # f as the solver has it: a row on the margin is exactly on it
    level: Number  # the C or δ in force

    @classmethod
    def zero(cls, space: Space, level: float) -> "Solution":
        return cls(np.zeros(space.width), 0.0, np.zeros(len(space)), np.zeros(len(space)), level)

    def rounded(self) -> "Solution":
        coef, u, fitted = (np.asarray(a, dtype=float) for a in (self.coef, self.u, self.fitted))
        return Solution(coef, float(self.intercept), u, fitted, float(self.level))


@dataclass(frozen=True)
class Model:
    """A problem's parameters, which are this class's fields, and the loss that they define."""

    classifies: ClassVar[bool] = True
    terms: ClassVar[int] = 1  # loss terms for each row
    # A model without a fixed level finds it from an equation; see `surplus`.
    level_is_unknown: ClassVar[bool] = False
    level_scales_box: ClassVar[bool] = True  # the solution is then piecewise linear in the level
    fixes_scale_of_f: ClassVar[bool] = True
    # The statement and source of each condition that `checks.certificate` measures.
    equations: ClassVar[Mapping[str, tuple[str, str]]]

    @property
    def level(self) -> Number:
        """The C or δ that scales the loss."""
        return getattr(self, "C", getattr(self, "delta", 1))

    @property
    def penalty(self) -> Number:
        """The weight of ½‖β‖²."""
        return getattr(self, "ridge", 1)

    @property
    def forbids_slack(self) -> bool:
        return getattr(self, "budget", None) == 0

    @property
    def fits_scale(self) -> bool:
        """Whether the level is a scale σ of the residuals, fitted along with β."""
        return self.level_is_unknown and not self.level_scales_box

    @property
    def parameters(self) -> dict[str, Number]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def loss(self, y: Array, w: Array, level: Number) -> Loss:
        raise NotImplementedError

    def validate(self, y: Array, w: Array) -> None:
        """Raise an InputError if the parameters are out of range for this data."""

    def surplus(self, problem: "Problem", solution: Solution) -> Number:
        """Positive where the level is too low for this model, negative where it is too high."""
        raise NotImplementedError

    def best_level(self, r: Array, w: Array) -> float:
        """For a level that is a scale to be fitted: its best value at these residuals."""
        raise NotImplementedError

    def conditions(self, problem: "Problem", solution: Solution) -> list[Condition]:
        """The KKT conditions beyond those that every model has."""
        return []

    def converted(self, convert: Callable[[float], Number]) -> Self:
        return replace(self, **{name: convert(value) for name, value in self.parameters.items()})

    def in_units(self, x_scale: float, y_scale: float) -> Self:
        """The model that has the same solution once X and y are multiplied by these."""
        factors = {
            "C": y_scale / x_scale**2,
            "ridge": x_scale**2,
            "delta": y_scale,
            "epsilon": y_scale,
        }
        return replace(self, **{k: v * factors.get(k, 1) for k, v in self.parameters.items()})


@dataclass(frozen=True, eq=False)
class Problem:
    """A model on data: y is ±1 or a centred response, and every weight is positive."""

    rows: Space
    y: Array
    w: Array
    model: Model

    @property
    def exact(self) -> bool:
        return is_exact(self.y)

    @property
    def is_rational(self) -> bool:
        """Whether rationals can state this very problem: its kernel is a polynomial."""
        return isinstance(self.rows, Features) or self.rows.kernel.is_polynomial

    @property
    def cells(self) -> int:
        """The size of the feature or kernel matrix."""
        return len(self.space) * self.space.width

    @cached_property
    def unit(self) -> float:
        """The natural size of f: 1 for a classifier, or else the response's typical deviation."""
        if self.model.classifies:
            return 1.0
        sizes = np.abs(self.y[:: len(self.y) // 2048 + 1].astype(float))
        return float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0

    @cached_property
    def space(self) -> Space:
        """One point for each term of the loss."""
        if self.model.terms == 1:
            return self.rows
        return self.rows.take(np.tile(np.arange(len(self.y)), self.model.terms))

    def loss(self, level: Number) -> Loss:
        known = self._losses
        if level not in known:
            known.clear()  # a search over levels must not keep them all
            known[level] = self.model.loss(self.y, self.w, level)
        return known[level]

    def box(self, level: Number) -> Box:
        """The loss, for methods that need it to be piecewise quadratic."""
        loss = self.loss(level)
        assert isinstance(loss, Box)
        return loss

    def rounded_box(self, level: float) -> Box:
        """The same in floats, whatever the problem's arithmetic."""
        if not self.exact:
            return self.box(level)
        y, w = self.y.astype(float), self.w.astype(float)
        return Problem(self.rows, y, w, self.model.converted(float)).box(level)

    @cached_property
    def _losses(self) -> dict[Number, Loss]:
        return {}

    def per_row(self, u: Array) -> Array:
        """The sum of each row's terms."""
        return np.asarray(u.reshape(self.model.terms, -1).sum(axis=0))

    def norm2(self, solution: Solution) -> Number:
        return self.space.norm2(solution.coef, solution.fitted - solution.intercept)

    def objective(self, solution: Solution) -> Number:
        total = self.loss(solution.level).total(solution.fitted)
        return total + self.model.penalty * self.norm2(solution) / 2
