"""What an audit found, for a program, a terminal and a notebook."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from marginlab.auditing.claims import Claim
from marginlab.checks.certificate import Certificate
from marginlab.data.dataset import Array
from marginlab.data.tabulation import Table, cell, plain
from marginlab.formulations.conditions import Condition, Group
from marginlab.solvers.display import parameters
from marginlab.solvers.fit import Fit

FIELDS = (
    "form", "holds", "certified", "objective", "optimum", "suboptimality", "distance", "angle",
    "largest_difference", "disagreements", "theirs", "ours", "kkt", "with_free_intercept", "notes",
)  # fmt: skip
MOST_COEFFICIENTS = 8  # printed


@dataclass(frozen=True, eq=False)
class Side:
    """One of the two answers that an audit compares."""

    objective: float
    beta: Array | None  # None under a kernel
    intercept: float
    scale: float | None
    fitted: Array  # f at the rows that have weight
    coef: Array  # as in `data.space`

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("objective", "beta", "intercept", "scale")}


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """Someone else's answer, `theirs`, beside the optimum of the same problem, `ours`."""

    claim: Claim
    fit: Fit  # the solve behind `ours`; on mirrored data if the intercept is not free
    theirs: Side
    ours: Side
    distance: float | None  # ‖β − β*‖/‖β*‖
    angle: float | None  # between the hyperplanes, in degrees
    kkt: Certificate
    with_free_intercept: "Audit | None"  # on the textbook's problem, if the model penalises β₀

    @property
    def form(self) -> str:
        return self.fit.form

    @property
    def certified(self) -> bool:
        """Whether the optimum that the model is measured against passed its own check."""
        return self.fit.certified

    @property
    def holds(self) -> bool:
        return self.certified and self.kkt.holds

    @property
    def failures(self) -> tuple[Condition, ...]:
        return self.kkt.failures

    @property
    def objective(self) -> float:
        return self.theirs.objective

    @property
    def optimum(self) -> float:
        return self.ours.objective

    @property
    def suboptimality(self) -> float:
        """objective / optimum − 1."""
        if self.optimum == 0:
            return math.inf if self.objective else 0.0
        return self.objective / self.optimum - 1

    @property
    def largest_difference(self) -> float:
        """The largest |f − f*| over the rows."""
        return float(np.abs(self.theirs.fitted - self.ours.fitted).max())

    @property
    def disagreements(self) -> int | None:
        """How many rows the two answers put in different classes."""
        differ = (self.theirs.fitted > 0) != (self.ours.fitted > 0)
        return int(differ.sum()) if self.fit.model.classifies else None

    @property
    def notes(self) -> tuple[str, ...]:
        notes, claim = list(self.claim.notes), self.claim
        if not self.certified:
            notes.append("The optimum is NOT CERTIFIED, so no distance from it can be trusted.")
        if (free := self.with_free_intercept) is not None:
            notes.append(
                f"The textbook does not penalise β₀. On its problem this model's suboptimality is "
                f"{free.suboptimality:.3g}{'' if free.certified else ' (NOT CERTIFIED)'}."
            )
        if self.fit.model.classifies and self.fit.model.level_is_unknown and self.suboptimality < 0:
            notes.append("Only a point that breaks a constraint can lie below the optimum.")
        if claim.u is None and not self.fit.answer.problem.loss(1).smooth:
            notes.append("No multipliers came with β, so the conditions use the optimum's.")
        if not self.fit.model.penalty and self.fit.unique is False:
            notes.append("The optimum is not unique, so a distance from ours is no fault.")
        return tuple(notes)

    def __bool__(self) -> bool:
        return self.holds

    def to_dict(self) -> dict[str, Any]:
        kernel = self.fit.setting.kernel
        about = {
            "model": self.claim.author,
            "parameters": self.fit.model.parameters,
            "kernel": {**kernel.options, "kernel": kernel.name},
            "intercept_scaling": self.claim.constant,
            "data": self.claim.data.to_dict(self.fit.model.classifies),
        }
        return dict(plain(about | {name: getattr(self, name) for name in FIELDS}))

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())

    def _problem(self) -> str:
        claim, setting = self.claim, self.fit.setting
        terms = [self.form, parameters(self.fit)]
        if setting.kernel.name != "linear":
            terms.append(str(setting.kernel))
        if setting.standardisation:
            terms.append("on standardised features")
        if claim.constant:
            terms.append(f"with ½(β₀/{claim.constant:g})² added to the objective")
        if claim.constant == 0:
            terms.append("with β₀ = 0")
        lines = [
            claim.data.describe(setting.classifies),
            f"Problem: {', '.join(filter(None, terms))}",
            self.fit.definition.statement.text,
        ]
        return "\n".join(lines)

    def _verdict(self) -> str:
        failed = {condition.group for condition in self.failures}
        if not self.certified:
            verdict = "UNDECIDED"
        elif failed & {Group.GAP, Group.PRIMAL}:
            verdict = "NOT OPTIMAL"
        elif failed:
            verdict = "the objective is close to the optimum, but not every condition holds"
        else:
            verdict = "optimal"
        return f"{self.claim.author}, at tolerance {self.kkt.tolerance:g}: {verdict}."

    def _tables(self) -> list[Table]:
        theirs, ours = self.theirs, self.ours
        rows = [
            (k, getattr(theirs, k), getattr(ours, k)) for k in ("objective", "intercept", "scale")
        ]
        if theirs.beta is not None and ours.beta is not None:
            names = [f"β {name}" for name in self.claim.data.features]
            betas = list(zip(names, theirs.beta, ours.beta, strict=True))
            rows += betas if len(betas) <= MOST_COEFFICIENTS else []
        best = "certified optimum" if self.certified else "best found"
        values = zip(*(row for row in rows if row[1] is not None), strict=True)
        sides = dict(zip(("", "audited", best), values, strict=True))

        measures = {
            "objective / optimum − 1": self.suboptimality,
            "‖β − β*‖ / ‖β*‖": self.distance,
            "angle in degrees": self.angle,
            "largest |f − f*|": self.largest_difference,
            "rows classed differently": self.disagreements,
        }
        measured = {name: cell(v, ".3g") for name, v in measures.items() if v is not None}

        checks = dict(self.kkt.table.columns)
        checks = {"": checks.pop("check"), **checks}
        return [
            Table(sides, self._problem(), formats=dict.fromkeys(sides, ".9g")),
            Table({"": list(measured), "value": list(measured.values())}, header=False),
            Table(checks, self._verdict(), self.notes, {"residual": ".1e"}),
        ]
