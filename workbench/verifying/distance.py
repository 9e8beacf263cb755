"""How far an answer is from the set of the reference's optima, relative to its natural size.

Optimal primal and dual points pair off freely. So an α is optimal exactly if it meets the KKT
conditions with the reference's f, however many other α do, and likewise an f with its α.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq

from marginlab.data.dataset import Array
from marginlab.formulations.losses import Box, Loss
from marginlab.formulations.model import Verdict
from marginlab.solvers.fit import Fit
from marginlab.verifying.answers import NO_MARGIN, Answer
from marginlab.verifying.reference import Reference
from marginlab.verifying.trials import Trial

NO_ANSWER = (cp.INFEASIBLE, cp.UNBOUNDED, NO_MARGIN)


@dataclass(frozen=True, eq=False)
class Optimum:
    """The reference's answer to one problem, as a yardstick."""

    reference: Reference
    trial: Trial
    fit: Fit

    def distance(self, answer: Answer) -> float | None:
        """None if the solver failed. An answer of the wrong kind is at distance 1."""
        status = answer.status.removesuffix("_inaccurate")
        endless = self.reference.has_margin and self.fit.verdict == Verdict.NO_HYPERPLANE
        if status in NO_ANSWER:
            if not self.fit.has_solution or (endless and status == cp.UNBOUNDED):
                return 0.0
            return 1.0 if status == answer.status else None
        if answer.value is None:
            return None
        if not self.fit.has_solution:
            return min(self._margin(answer) / self.trial.radius, 1.0)
        error = self._distance(answer.times(self.scaling(answer)))
        if endless and answer.beta is None:  # a dual's value is then 0, all along a ray of α
            error = min(error, abs(answer.value))
        return error if answer.M is None else max(error, abs(answer.M * self.norm - 1))

    def _margin(self, answer: Answer) -> float:
        """The size of the margin that the answer found: zero is one way to say there is none."""
        if answer.M or answer.beta is None:
            return abs(answer.M or answer.value or 0.0)
        f, y = self.trial.X @ answer.beta, self.trial.y
        if answer.intercept is None:
            return float(abs(f[y > 0].min() - f[y < 0].max()))
        return float(abs((y * (f + answer.intercept)).min()))

    def scaling(self, answer: Answer) -> float:
        """The factor that takes the answer closest to the reference's conventions."""
        factors = self._scalings(answer) if self.fit.has_solution else [1.0]
        if len(factors) == 1:
            return factors[0]
        distances = np.array([self._distance(answer.times(each)) for each in factors])
        distances[0] /= 3  # another convention than the first must fit clearly better
        return factors[distances.argmin()]

    def completed(self, answer: Answer) -> Answer:
        """The answer in the scaling y·f ≥ 1, with the β and intercept that it implies."""
        answer = answer.times(1 / answer.M if answer.M else self.scaling(answer))
        if answer.beta is None and answer.u is not None and self.fit.model.penalty:
            answer = replace(answer, beta=answer.u @ self.trial.X / self.fit.model.penalty)
        if answer.beta is not None and answer.intercept is None:
            answer = replace(answer, intercept=self.best_intercept(answer.beta))
        return answer

    def _scalings(self, answer: Answer) -> list[float]:
        """The factors that may take the answer to the scaling y·f ≥ 1."""
        if answer.u is not None and not self.fit.model.classifies:
            # No convention fixes the sign of u, nor whether it belongs to cp.huber, or to |u| ≤ 1.
            return [sign * size for size in (1.0, 0.5, self.level) for sign in (1, -1)]
        if not (self.reference.has_margin and self.norm) or self.fit.form == "dual":
            return [1.0]
        if answer.u is not None:  # the multipliers of min ‖β‖, of max M, or the hulls' shares
            return [1.0, self.norm, self.norm**2, self.norm**2 / 2]
        if answer.M is not None:
            return [self.norm]
        unit = answer.beta is not None and abs(np.linalg.norm(answer.beta) - 1) < 0.01
        return [1.0, self.norm] if unit else [1.0]

    def _distance(self, answer: Answer) -> float:
        primal = 0.0 if answer.beta is None else self._primal(answer.beta, answer.intercept)
        return max(primal, 0.0 if answer.u is None else self._dual(answer.u))

    def _primal(self, beta: Array, intercept: float | None) -> float:
        X, fit = self.trial.X, self.fit
        if fit.model.penalty:  # β is then unique, and the intercept lies in an interval
            error = self.slope_error(beta)
            if intercept is None or fit.intercept_interval is None:
                return error
            level = intercept + X.mean(axis=0) @ (beta - self.beta)
            low, high = fit.intercept_interval
            return float(max(error, (low - level) / self.f_size, (level - high) / self.f_size))
        f = X @ beta + (self.best_intercept(beta) if intercept is None else intercept)
        loss = self.loss(self.level)
        if loss.smooth:
            return float(np.abs(loss.pull(f) - self.u).max() / self.u_size)
        return float((loss.total(f) - loss.total(self.f)) / self.f_size)

    def _dual(self, u: Array) -> float:
        model, centred = self.fit.model, self.trial.centred
        if model.penalty:
            slope = self.slope_error(u @ centred / model.penalty)
        else:
            slope = float(np.linalg.norm(u @ centred)) / (self.u_size * self.trial.radius)
        loss = self.loss(np.abs(u).max() if self.reference.has_margin else self.level)
        if loss.smooth:
            moved = u - self.u
        else:  # an optimal u cannot move within its box in the direction of its row's excess
            assert isinstance(loss, Box)
            terms = self.by_term(u)
            excess = loss.excess(np.tile(self.f, model.terms), terms)
            moved = terms - loss.clip(terms + excess * self.u_size / self.f_size)
        return float(max(slope, abs(u.sum()) / self.u_size, np.abs(moved).max() / self.u_size))

    def slope_error(self, beta: Array) -> float:
        """How far this β moves f from the reference's."""
        return float(np.linalg.norm(beta - self.beta)) * self.trial.radius / self.f_size

    def loss(self, level: float) -> Loss:
        return self.fit.model.loss(self.trial.y, np.ones(len(self.trial.y)), level)

    def by_term(self, u: Array) -> Array:
        """Each row's u, shared between the two sides of a tube if the loss has them."""
        return u if self.fit.model.terms == 1 else np.r_[np.maximum(u, 0), np.minimum(u, 0)]

    def best_intercept(self, beta: Array) -> float:
        """The middle of the intercepts with the least loss at this β."""
        loss, f = self.loss(self.level or 1.0), np.tile(self.trial.X @ beta, self.fit.model.terms)
        reach, nudge = np.abs(loss.target - f).max() + 50, 1e-9 * (self.level or 1.0)

        def end(side: float) -> float:
            return float(brentq(lambda b: loss.pull(f + b).sum() + side, -reach, reach, disp=False))

        return end(0) if loss.smooth else (end(-nudge) + end(nudge)) / 2

    @cached_property
    def level(self) -> float:
        return float(self.fit.answer.solution.level)

    @property
    def beta(self) -> Array:
        return np.asarray(self.fit.beta)

    @property
    def f(self) -> Array:
        return np.asarray(self.fit.fitted)

    @property
    def u(self) -> Array:
        return np.asarray(self.fit.pull)

    @cached_property
    def norm(self) -> float:
        return float(np.linalg.norm(self.beta))

    @cached_property
    def f_size(self) -> float:
        unit = self.fit.answer.problem.unit
        if not self.fit.has_solution:
            return unit
        return max(unit, self.norm * self.trial.radius) if self.fit.model.penalty else unit

    @cached_property
    def u_size(self) -> float:
        if not self.fit.has_solution:
            return 1.0
        least = 0.0 if self.fit.model.classifies else 1e-3 * self.f_size
        return max(float(np.abs(self.u).max()), least) or 1.0
