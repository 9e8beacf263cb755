"""The support vector classifier, by each of the parameters that can set its softness."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ..data.dataset import Array
from ..data.errors import InputError
from ..data.rational import EPSILON, Number, round_up
from .conditions import Condition, Group, relative
from .losses import Box
from .model import Model, Problem, Solution, Verdict

STATIONARITY = ("β = Σ αᵢyᵢxᵢ", "Σ αᵢyᵢ = 0")


def total_slack(problem: Problem, solution: Solution) -> Number:
    """Σ wξ, where ξ = max(0, 1 − y·f)."""
    return problem.w @ np.maximum(1 - problem.y * solution.fitted, 0)


def flat_slack(y: Array, w: Array) -> Number:
    """The total slack at β = 0: twice the weight of the lighter class."""
    return 2 * min(w[y > 0].sum(), w[y < 0].sum())


@dataclass(frozen=True)
class Hinge(Model):
    """min ½‖β‖² + C·Σ wξ."""

    equations: ClassVar = {
        "beta": (STATIONARITY[0], "ESL 12.10"),
        "intercept": (STATIONARITY[1], "ESL 12.11"),
        "rows": ("yᵢf(xᵢ) ≥ 1 − ξᵢ", "ESL 12.16"),
        "box": ("αᵢ ≥ 0 and μᵢ = Cwᵢ − αᵢ ≥ 0", "ESL 12.12"),
        "idle": ("αᵢ[yᵢf(xᵢ) − (1 − ξᵢ)] = 0", "ESL 12.14"),
        "capped": ("μᵢξᵢ = 0", "ESL 12.15"),
        "gap": ("primal = dual", "ESL 12.8, 12.13"),
    }
    # The verdict when no level satisfies the model, because the classes overlap too much.
    if_overlapping: ClassVar[Verdict | None] = None

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.one_sided(y, y, level * w)

    @classmethod
    def matching(cls, problem: Problem, solution: Solution) -> Self:
        """The model of this kind that a solution of any other also solves."""
        raise NotImplementedError

    def overlap_shortfall(self, overlap: Number, w: Array) -> Condition:
        """Whether a lower bound on the total slack of every hyperplane proves `if_overlapping`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Penalised(Hinge):
    C: Number = 1.0

    @classmethod
    def matching(cls, problem: Problem, solution: Solution) -> Self:
        return cls(float(solution.level))


@dataclass(frozen=True)
class HardMargin(Hinge):
    """No slack at all. Its level is any C large enough for that."""

    equations: ClassVar = {
        "beta": (STATIONARITY[0], "ESL 4.50"),
        "intercept": (STATIONARITY[1], "ESL 4.51"),
        "rows": ("yᵢf(xᵢ) ≥ 1 − ξᵢ", "ESL 12.16"),
        "box": ("αᵢ ≥ 0", "ESL 4.52"),
        "capped": ("αᵢ[yᵢf(xᵢ) − 1] = 0", "ESL 4.53"),
        "gap": ("primal = dual", "ESL 4.48, 4.52"),
    }
    budget: ClassVar = 0
    level_is_unknown = True
    if_overlapping = Verdict.NOT_SEPARABLE

    def surplus(self, problem: Problem, solution: Solution) -> Number:
        return total_slack(problem, solution)

    def conditions(self, problem: Problem, solution: Solution) -> list[Condition]:
        slack = np.maximum(1 - problem.y * solution.fitted, 0)
        return [Condition(Group.PRIMAL, "ξᵢ = 0", relative(slack, 1), "ESL 12.4")]

    def overlap_shortfall(self, overlap: Number, w: Array) -> Condition:
        return Condition(Group.WITNESS, "Σ aᵢ > 0", 0.0 if overlap > 0 else np.inf)


@dataclass(frozen=True)
class Budget(Hinge):
    """The widest margin with Σ wξ ≤ budget. C is that constraint's multiplier."""

    budget: Number
    level_is_unknown = True
    if_overlapping = Verdict.BUDGET_TOO_SMALL

    def surplus(self, problem: Problem, solution: Solution) -> Number:
        return total_slack(problem, solution) - self.budget

    def conditions(self, problem: Problem, solution: Solution) -> list[Condition]:
        over, size = self.surplus(problem, solution), max(self.budget, problem.w.min())
        unspent = relative(min(over, 0), size) if solution.level != 0 else 0.0
        return [
            Condition(Group.PRIMAL, "Σ wᵢξᵢ ≤ B", relative(max(over, 0), size), "ESL 12.7"),
            Condition(Group.COMPLEMENTARITY, "C·(B − Σ wᵢξᵢ) = 0", unspent),
        ]

    @classmethod
    def matching(cls, problem: Problem, solution: Solution) -> Self:
        # Rounded up: at the end of the path, a budget one bit lower is too small.
        slack, flat = total_slack(problem, solution), flat_slack(problem.y, problem.w)
        if not (solution.coef != 0).any():
            return cls(round_up(flat) * (1 if problem.exact or flat % 1 == 0 else 1 + 16 * EPSILON))
        return cls(
            round_up(slack) if problem.exact else min(slack * (1 + 1e-13), (slack + flat) / 2)
        )

    def overlap_shortfall(self, overlap: Number, w: Array) -> Condition:
        statement = "Σ aᵢ > B, and every hyperplane has Σ wᵢξᵢ ≥ Σ aᵢ"
        return Condition(Group.WITNESS, statement, 0.0 if overlap > self.budget else np.inf)


@dataclass(frozen=True)
class Nu(Hinge):
    """ν = Σα / (C·Σw): at most this share of rows is inside the margin, and at least this
    share supports it (Schölkopf, Smola, Williamson and Bartlett, 2000)."""

    nu: Number = 0.5
    level_is_unknown = True
    fixes_scale_of_f = False  # where every α is at a bound, a range of C has the same ν
    if_overlapping = Verdict.NO_HYPERPLANE

    def validate(self, y: Array, w: Array) -> None:
        most = flat_slack(y, w) / w.sum()
        if self.nu > most:
            raise InputError(
                f"nu = {self.nu:g} is infeasible: it can be at most twice the share of the "
                f"smaller class, which is {most:.6g} here."
            )

    def surplus(self, problem: Problem, solution: Solution) -> Number:
        # Rounding may put ν·Σw a bit above the most that Σα/C can be.
        count = min(self.nu * problem.w.sum(), flat_slack(problem.y, problem.w))
        return problem.y @ solution.u - count * solution.level

    def conditions(self, problem: Problem, solution: Solution) -> list[Condition]:
        residual = relative(self.surplus(problem, solution), problem.y @ solution.u)
        return [
            Condition(
                Group.STATIONARITY, "Σ αᵢ = νC·Σ wᵢ", residual if solution.level > 0 else np.inf
            )
        ]

    @classmethod
    def matching(cls, problem: Problem, solution: Solution) -> Self:
        y, w = problem.y.astype(float), problem.w.astype(float)
        most = flat_slack(y, w)
        count = y @ solution.u.astype(float) / float(solution.level) if solution.level else most
        return cls(float(min(count, most) / w.sum()))

    def overlap_shortfall(self, overlap: Number, w: Array) -> Condition:
        short = relative(max(self.nu * w.sum() - overlap, 0), overlap)
        return Condition(Group.WITNESS, "Σ aᵢ ≥ ν·Σ wᵢ, so the reduced hulls meet", short)
