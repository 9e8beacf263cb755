"""The result of `compare`: the fits, the verdict on their agreement, and the table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from marginlab.data.errors import listing
from marginlab.data.tabulation import Table, cell, plain
from marginlab.formulations.margins import HardMargin, Hinge
from marginlab.formulations.model import Verdict
from marginlab.formulations.regression import Huber
from marginlab.solvers.display import parameters, route_remark
from marginlab.solvers.evidence import Evidence
from marginlab.solvers.fit import Fit

INDEPENDENT = (Evidence.AGREES, Evidence.EQUALLY_OPTIMAL)
FORMATS = {"distance": ".0e", "KKT": ".0e", "gap": ".0e", "ms": ".0f"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    fits: Mapping[str, Fit]  # by form; for a second solver, by "form (SOLVER)"
    different: Table | None = None  # models that are not equivalent, side by side

    @property
    def reference(self) -> Fit:
        """One fit of the problem that was asked for, certified if any is."""
        asked = list(self._asked.values()) or list(self.fits.values())
        return next((fit for fit in asked if fit.certified), asked[0])

    @property
    def _equivalent(self) -> dict[str, Fit]:
        return {k: fit for k, fit in self.fits.items() if isinstance(fit.model, Hinge | Huber)}

    @property
    def _asked(self) -> dict[str, Fit]:
        """The equivalent fits, less the hard margins that are only listed beside them."""
        fits = self._equivalent
        return {k: fit for k, fit in fits.items() if not isinstance(fit.model, HardMargin)} or fits

    @property
    def independent(self) -> list[str]:
        """The forms whose own CVXPY problem reached the certified answer."""
        return [name for name, fit in self._asked.items() if fit.route.evidence in INDEPENDENT]

    @property
    def holds(self) -> bool:
        """Whether no form is wrong, and every answer to the problem asked is certified."""
        listed = self._equivalent.keys() - self._asked.keys()
        return all(
            fit.route.evidence != Evidence.WRONG if name in listed else fit.certified
            for name, fit in self.fits.items()
        )

    @property
    def agree(self) -> bool | None:
        """None if nothing failed, but fewer than two forms give independent evidence."""
        return self.holds and (len(self.independent) > 1 or None)

    @property
    def points(self) -> Table:
        return self.reference.points

    @property
    def table(self) -> Table:
        fits = self._equivalent
        rows = [self._row(name, fit) for name, fit in fits.items()]
        columns = {key: [row[key] for row in rows] for key in rows[0]} if rows else {"form": []}
        if not self.reference.model.classifies:
            columns.pop("margin", None)
        return Table(columns, self._title(), tuple(self._notes()), FORMATS)

    def _row(self, name: str, fit: Fit) -> dict[str, Any]:
        route, check = fit.route, fit.route.kkt or fit.kkt
        flags = {Evidence.WRONG: "WRONG", Evidence.RESCUED: "rescued"}
        flag = flags.get(route.evidence, "" if fit.certified else "not certified")
        parameter = parameters(fit)
        if isinstance(fit.model, HardMargin):
            parameter = (
                f"C ≥ {cell((fit.C_interval or [fit.C])[0])}" if fit.C and fit.certified else "–"
            )
        verdict = (
            "undecided"
            if isinstance(fit.model, HardMargin) and flag == "not certified"
            else fit.verdict.replace("-", " ")
        )
        known = fit.certified or route.evidence == Evidence.WRONG
        return {
            "form": name,
            "parameter": parameter,
            "verdict": verdict + (f" ({flag})" if flag and verdict != "undecided" else ""),
            "objective": fit.objective if known else None,
            "margin": fit.margin if known else None,
            "distance": route.distance,
            "KKT": check.residual,
            "gap": check.gap,
            "rows": route.rows,
            "ms": 1e3 * fit.seconds,
        }

    def _title(self) -> str:
        fit = self.reference
        kernel = fit.setting.kernel
        title = fit.setting.describe() + (f"\n{kernel}" if kernel.name != "linear" else "")
        if fit.robust_scale and fit.delta:
            title += f"\ndelta = {cell(fit.delta)}: {fit.delta / fit.robust_scale:g} robust scales (MAD) of {cell(fit.robust_scale)}"
        return title

    def _notes(self) -> list[str]:
        fit, notes = self.reference, []
        remarks: dict[str, list[str]] = {}
        for name, each in self.fits.items():
            if remark := route_remark(each):
                remarks.setdefault(remark, []).append(name)
        notes += [f"{listing(names)}: {remark}" for remark, names in remarks.items()]
        if fit.certified:
            notes += _facts(
                fit,
                [each for each in self._equivalent.values() if isinstance(each.model, HardMargin)],
            )
        return [*notes, self._conclusion()]

    def _conclusion(self) -> str:
        fit, count = self.reference, len(self.independent)
        if not self.holds:
            wrong = [
                name for name, each in self.fits.items() if each.route.evidence == Evidence.WRONG
            ]
            return (
                f"The forms DISAGREE: check {listing(wrong)}."
                if wrong
                else "NOT CERTIFIED: do not rely on this answer."
            )
        found = "hyperplane" if fit.model.classifies else "fit"
        found = found if fit.verdict == Verdict.OPTIMAL else "verdict"
        residual = max(c.residual for c in fit.kkt.conditions)
        certified = (
            f"certified on all {len(fit.data.y):,} rows to {residual:.0e}"
            if residual
            else "certified in exact arithmetic"
            if fit.answer.problem.exact
            else "certified"
        )
        if self.agree:
            return f"Agree: {count} forms reach the same {found} on their own; it is {certified}."
        return f"The {found} is {certified}, but agreement is not shown: {count} form{'s' * (count != 1)} reached it unaided."

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        summary = {"agree": self.agree, "holds": self.holds, "independent": self.independent}
        return dict(plain({**summary, "fits": self.fits, "different": self.different}))

    @property
    def tables(self) -> list[Table]:
        return [self.table] * bool(self._equivalent) + ([self.different] if self.different else [])

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables)

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables)


def _facts(fit: Fit, hard: list[Fit]) -> list[str]:
    """What the table's numbers do not say."""
    facts = []
    if fit.verdict != Verdict.OPTIMAL and fit.budget_range:
        low, high = fit.budget_range
        meaning = (
            f"A budget gives a hyperplane from {cell(low)} up to {cell(high)}."
            if low < high
            else "No budget gives a hyperplane."
        )
        facts.append(
            ("The optimum is β = 0. " if fit.verdict == Verdict.NO_HYPERPLANE else "") + meaning
        )
    elif (
        (ends := fit.C_interval)
        and ends[1] > ends[0] * (1 + 1e-9)
        and not isinstance(fit.model, HardMargin)
    ):
        facts.append(f"Every C in {cell(ends)} gives this hyperplane and this budget.")
    if (ends := fit.intercept_interval) and ends[0] < ends[1]:
        facts.append(f"Every intercept in {cell(ends)} is optimal; the fits take the middle.")
    elif fit.unique is False:
        facts.append("The coefficients are not unique.")
    if hard and hard[0].certified and hard[0].margin and fit.budget:
        facts.append(
            "The hard margin is another hyperplane here; the soft forms reach it at the C shown."
        )
    return facts
