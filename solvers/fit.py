"""The result of solving one form."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..checks.certificate import Certificate
from ..data.dataset import Array, Dataset
from ..data.errors import InputError
from ..data.rational import rational, rationals
from ..data.tabulation import Table, plain
from ..formulations.form import Form, call
from ..formulations.losses import Box
from ..formulations.margins import Budget, HardMargin, Hinge, Nu
from ..formulations.model import Model, Solution, Verdict
from ..formulations.setting import Setting
from . import display
from .evidence import Evidence
from .optimal_set import intercept_shifts, is_unique
from .ranges import budget_range, penalty_interval
from .route import Route
from .settling import Answer

Interval = tuple[float, float]

FIELDS = (
    "form", "verdict", "certified", "objective", "beta", "intercept", "intercept_interval",
    "margin", "unique", "C", "C_interval", "budget", "budget_range", "nu", "nu_range", "delta",
    "scale", "fitted", "alpha", "slack", "support", "witness", "kkt", "route", "seconds",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Witness:
    """Why no hyperplane will do: weights on the rows that give both classes the same mean."""

    weights: Array
    total: float  # no hyperplane has less total slack than this
    point: Array | None  # that mean, which lies in both convex hulls; None under a kernel

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """An immutable answer. What does not apply to it is None.

    Whatever takes further solving, such as `C_interval`, is computed when first asked for.
    """

    definition: Form
    setting: Setting
    model: Model
    answer: Answer
    route: Route
    seconds: float
    given: Mapping[str, Any]  # the parameters as the user gave them
    robust_scale: float | None = None

    @property
    def form(self) -> str:
        return self.definition.name

    @property
    def data(self) -> Dataset:
        return self.setting.data

    @property
    def verdict(self) -> Verdict:
        return self.answer.verdict

    @property
    def kkt(self) -> Certificate:
        return self.answer.certificate

    @property
    def certified(self) -> bool:
        return self.kkt.holds and self.route.evidence != Evidence.WRONG

    @property
    def has_solution(self) -> bool:
        """Whether there is a fitted function, even a constant one."""
        return self.answer.overlap is None and bool(self.kkt.conditions)

    @cached_property
    def _central(self) -> Solution:
        """The solution with its intercept mid-way, in the arithmetic that found it."""
        solution, (low, high) = self.answer.solution, intercept_shifts(self.answer)
        middle = (low + high) / 2
        return replace(
            solution, intercept=solution.intercept + middle, fitted=solution.fitted + middle
        )

    @cached_property
    def _rounded(self) -> Solution:
        return self._central.rounded()

    @cached_property
    def beta(self) -> Array | None:
        if not self.has_solution or self.setting.kernel.name != "linear":
            return None
        deviation = self.setting.standardisation[1] if self.setting.standardisation else 1
        return _frozen(self._rounded.coef / deviation)

    @cached_property
    def intercept(self) -> float | None:
        return self._intercept_at(self._central.intercept) if self.has_solution else None

    @cached_property
    def intercept_interval(self) -> Interval | None:
        if not self.has_solution or not (self.model.penalty or self.unique):
            return None
        found, (low, high) = self.answer.solution.intercept, intercept_shifts(self.answer)
        return self._intercept_at(found + low), self._intercept_at(found + high)

    def _intercept_at(self, at_centre: Any) -> float:
        """In the data's own coordinates. An offset in X can cancel, so exact stays exact."""
        setting, exact = self.setting, self.answer.problem.exact
        value = at_centre + (rational(setting.offset) if exact else setting.offset)
        if self.beta is None:
            return float(value)
        centre = rationals(setting.centre) if exact else setting.centre
        value = float(value - centre @ self.answer.solution.coef)
        if setting.standardisation:
            value -= setting.standardisation[0] @ self.beta
        return float(value)

    @cached_property
    def _norm(self) -> float:
        flat = self.verdict == Verdict.NO_HYPERPLANE
        return 0.0 if flat else math.sqrt(self.answer.problem.norm2(self.answer.solution))

    @property
    def margin(self) -> float | None:
        has_margin = self.has_solution and self.model.classifies and self._norm > 0
        return 1 / self._norm if has_margin else None

    @cached_property
    def objective(self) -> float | None:
        if not self.has_solution:
            return None
        problem, solution = self.answer.problem, self._rounded
        values = {
            "value": float(problem.objective(self.answer.solution)),
            "norm": self._norm,
            "level": solution.level,
            "u": solution.u,
            "w": problem.w.astype(float),
        }
        value = float(call(self.definition.objective, values | self.model.parameters))
        return value if math.isfinite(value) else None

    @cached_property
    def unique(self) -> bool | None:
        return is_unique(self.answer) if self.has_solution and self.certified else None

    @cached_property
    def fitted(self) -> Array | None:
        if not self.has_solution:
            return None
        values = self._rounded.fitted[: len(self.setting.y)] + self.setting.offset
        if self.setting.kept is None:
            return _frozen(values)
        everywhere = self.decision_function(self.data.X)
        everywhere[self.setting.kept] = values
        return _frozen(everywhere)

    @cached_property
    def pull(self) -> Array | None:
        """Each row's multiplier u, with λβ = Σ u·h(x): αy, or a weighted and clipped residual."""
        if not self.has_solution:
            return None
        return self._on_all_rows(self.answer.problem.per_row(self._rounded.u))

    @cached_property
    def alpha(self) -> Array | None:
        if self.pull is None or not (self.model.classifies or self.model.terms > 1):
            return None
        if self.model.classifies:
            return _frozen(self.pull * self.setting.target + 0.0)  # adding zero turns −0 into 0
        return _frozen(np.abs(self.pull))

    @cached_property
    def slack(self) -> Array | None:
        if self.fitted is None or self.support is None:
            return None
        if self.model.classifies:
            return _frozen(np.maximum(1 - self.setting.target * self.fitted, 0))
        beyond = np.abs(self.setting.target - self.fitted) - self.model.parameters["epsilon"]
        return _frozen(np.maximum(beyond, 0))

    @cached_property
    def support(self) -> Array | None:
        sparse = isinstance(self.answer.problem.loss(self.answer.solution.level), Box)
        return _frozen(np.flatnonzero(self.alpha)) if self.alpha is not None and sparse else None

    @property
    def _is_hinge(self) -> bool:
        return isinstance(self.model, Hinge) and self.has_solution

    @cached_property
    def C(self) -> float | None:
        if not (self._is_hinge and self.model.level_is_unknown):
            return self.model.parameters.get("C")
        if isinstance(self.model, HardMargin):  # the least C that leaves these α alone
            return float(np.abs(self._rounded.u / self.answer.problem.w.astype(float)).max())
        return self._rounded.level or None

    @cached_property
    def C_interval(self) -> Interval | None:
        applies = self._is_hinge and self.C and self.certified
        return penalty_interval(self.answer) if applies else None

    @cached_property
    def budget(self) -> float | None:
        if isinstance(self.model, Budget) or not self._is_hinge:
            return self.model.parameters.get("budget")
        return float(Budget.matching(self.answer.problem, self.answer.solution).budget)

    @cached_property
    def budget_range(self) -> Interval | None:
        applies = isinstance(self.model, Hinge) and self.certified
        return budget_range(self.setting, self.answer) if applies else None

    @cached_property
    def nu(self) -> float | None:
        if isinstance(self.model, Nu) or not (self._is_hinge and self.C):
            return self.model.parameters.get("nu")
        return float(Nu.matching(self.answer.problem, replace(self._rounded, level=self.C)).nu)

    @property
    def nu_range(self) -> Interval | None:
        ends, total = self.budget_range, float(self.data.weight.sum())
        return ends and (ends[0] / total, ends[1] / total)

    @property
    def scale(self) -> float | None:
        """The residuals' σ, where the fit estimated one."""
        return self._rounded.level if self.model.fits_scale else self.robust_scale

    @property
    def delta(self) -> float | None:
        """Huber's threshold, in the response's units."""
        delta = self.model.parameters.get("delta")
        return delta and delta * (self._rounded.level if self.model.level_is_unknown else 1)

    @cached_property
    def witness(self) -> Witness | None:
        if self.answer.overlap is None or not self.kkt.conditions:
            return None
        weights = self._on_all_rows(self.answer.overlap.astype(float))
        linear = self.setting.kernel.name == "linear"
        point = _frozen(weights @ self.data.X / weights.sum()) if linear and weights.any() else None
        return Witness(weights, float(self.answer.overlap.sum()), point)

    def decision_function(self, X: Any) -> Array:
        """f at new points."""
        if not self.has_solution:
            raise InputError(f"This fit has no function to predict with: it is {self.verdict}.")
        points, setting, solution = self.data.matching_points(X), self.setting, self._rounded
        coef = solution.coef
        if len(coef) != setting.space.width:
            coef = self.answer.problem.per_row(coef)
        values = setting.space.at(setting.inputs(points), coef)
        return np.asarray(values + solution.intercept + setting.offset)

    def predict(self, X: Any) -> Array:
        """The user's own class labels, or the fitted response."""
        f = self.decision_function(X)
        if not self.model.classifies:
            return f
        negative, positive = self.data.classes
        kind = None if type(negative) is type(positive) else object
        return np.asarray(np.array([negative, positive], dtype=kind)[(f > 0).astype(int)])

    def _on_all_rows(self, values: Array) -> Array:
        if self.setting.kept is None:
            return _frozen(values)
        full = np.zeros(len(self.data.y))
        full[self.setting.kept] = values
        return _frozen(full)

    @property
    def points(self) -> Table:
        """One row for each point: its α, slack and role, or its residual and weight."""
        return display.points(self)

    @property
    def table(self) -> Table:
        """The summary that the fit prints."""
        return display.summary(self)

    def to_dict(self) -> dict[str, Any]:
        """Plain values, as `--json` prints them. An infinite end of an interval is None."""
        kernel = self.setting.kernel
        about = {
            "kernel": {**kernel.options, "kernel": kernel.name},
            "parameters": self.model.parameters,
        }
        about["data"] = self.data.to_dict(self.model.classifies)
        about["data"]["standardised"] = self.setting.standardisation is not None
        return dict(plain({name: getattr(self, name) for name in FIELDS} | about))

    def __repr__(self) -> str:
        return self.table.text()

    def _repr_html_(self) -> str:
        return self.table.html()


def _frozen(values: Array) -> Array:
    view = values.view()
    view.flags.writeable = False
    return view
