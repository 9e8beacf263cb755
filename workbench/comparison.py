"""The result of `compare`: the fits, the verdict on their agreement, and the table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from marginlab.data.errors import listing
from marginlab.data.tabulation import Table, cell, plain
from marginlab.formulations.form import Form
from marginlab.formulations.margins import HardMargin, Hinge, Nu
from marginlab.formulations.model import Verdict
from marginlab.formulations.regression import Huber
from marginlab.solvers.display import parameters, route_remark, verdict_of
from marginlab.solvers.evidence import Evidence
from marginlab.solvers.fit import Fit

INDEPENDENT = (Evidence.AGREES, Evidence.EQUALLY_OPTIMAL)
FORMATS = {"distance": ".0e", "KKT": ".0e", "gap": ".0e", "ms": ".0f"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    fits: Mapping[str, Fit]  # by form; for a second solver, by "form (SOLVER)"
    leader: str = ""  # the form that took the parameter as it was given
    omitted: tuple[Form, ...] = ()  # asked for, but with no problem to solve
    different: Table | None = None  # models that are not equivalent, side by side

    @property
    def reference(self) -> Fit:
        """One fit of the problem that was asked for, certified if any is."""
        asked = list(self._asked.values()) or list(self.fits.values())
        return max(asked, key=lambda fit: (fit.certified, fit.form == self.leader))

    @property
    def equivalent(self) -> dict[str, Fit]:
        """The fits, less those of different models."""
        return {k: fit for k, fit in self.fits.items() if isinstance(fit.model, Hinge | Huber)}

    @property
    def _asked(self) -> dict[str, Fit]:
        """The equivalent fits, less the hard margins that are only listed beside them."""
        fits = self.equivalent
        return {k: fit for k, fit in fits.items() if not isinstance(fit.model, HardMargin)} or fits

    @property
    def independent(self) -> list[str]:
        """The forms whose own CVXPY problem reached the certified answer."""
        return [name for name, fit in self._asked.items() if fit.route.evidence in INDEPENDENT]

    @property
    def holds(self) -> bool:
        """Whether no form is wrong, and every answer to the problem asked is certified."""
        listed = self.equivalent.keys() - self._asked.keys()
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
        fits = self.equivalent
        rows = [self._row(name, fit) for name, fit in fits.items()]
        columns = {key: [row[key] for row in rows] for key in rows[0]} if rows else {"form": []}
        if not self.reference.model.classifies:
            columns.pop("margin", None)
        return Table(columns, self._title(), tuple(self._notes()), FORMATS)

    def _row(self, name: str, fit: Fit) -> dict[str, Any]:
        route, check = fit.route, fit.route.kkt or fit.kkt
        parameter = parameters(fit)
        if isinstance(fit.model, HardMargin):
            coincides = fit.C and fit.certified
            parameter = f"C ≥ {cell((fit.C_interval or [fit.C])[0])}" if coincides else "–"
        known = fit.certified or route.evidence == Evidence.WRONG
        return {
            "form": name,
            "parameter": parameter,
            "verdict": verdict_of(fit),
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
            scales = f"{fit.delta / fit.robust_scale:g} robust scales (MAD)"
            title += f"\ndelta = {cell(fit.delta)}: {scales} of {cell(fit.robust_scale)}"
        return title

    def _notes(self) -> list[str]:
        remarks: dict[str, list[str]] = {}
        for name, fit in self.equivalent.items():
            if remark := route_remark(fit):
                remarks.setdefault(remark, []).append(name)
        notes = [f"{listing(names)}: {remark}" for remark, names in remarks.items()]
        if hard := [form.name for form in self.omitted if form.model is HardMargin]:
            notes.append(f"{listing(hard)}: left out, as a kernel on so many rows is slow.")
        if soft := [form.name for form in self.omitted if form.model is not HardMargin]:
            notes.append(f"{listing(soft)}: left out, as no parameter corresponds.")
        if self.reference.certified:
            notes += _facts(self.reference, self.equivalent.values())
        return [*notes, self._conclusion()]

    def _conclusion(self) -> str:
        fit, count = self.reference, len({self.fits[name].form for name in self.independent})
        wrong = [name for name, each in self.fits.items() if each.route.evidence == Evidence.WRONG]
        if wrong:
            return f"The forms DISAGREE: check {listing(wrong)}."
        if not self.holds:
            return "NOT CERTIFIED: do not rely on this answer."
        found = "hyperplane" if fit.model.classifies else "fit"
        found = found if fit.verdict == Verdict.OPTIMAL else "verdict"
        certified = f"certified on all {len(fit.data.y):,} rows"
        if fit.kkt.largest:
            certified += f" to {fit.kkt.largest:.0e}"
        if self.agree:
            solves = f" in {len(self.independent)} solves" if len(self.independent) > count else ""
            who = f"{count} forms reach" if count > 1 else "one form reaches"
            return f"Agree: {who} the same {found} unaided{solves}; it is {certified}."
        unaided = f"{count} form{'s' * (count != 1)} reached it unaided"
        return f"The {found} is {certified}, but agreement is not shown: {unaided}."

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        summary = {"agree": self.agree, "holds": self.holds, "independent": self.independent}
        return dict(plain({**summary, "fits": self.fits, "different": self.different}))

    @property
    def tables(self) -> list[Table]:
        return [self.table] * bool(self.equivalent) + ([self.different] if self.different else [])

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables)

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables)


def _facts(fit: Fit, listed: Iterable[Fit]) -> Iterator[str]:
    """What the table's numbers do not say."""
    if fit.verdict == Verdict.NO_HYPERPLANE:
        yield "The optimum is β = 0."
    if fit.verdict != Verdict.OPTIMAL and fit.budget_range:
        low, high = fit.budget_range
        name, total = ("nu", fit.data.weight.sum()) if isinstance(fit.model, Nu) else ("budget", 1)
        some = f"A {name} gives a hyperplane from {cell(low / total)} up to {cell(high / total)}."
        yield some if low < high else f"No {name} gives a hyperplane."
    elif fit.C_interval and not isinstance(fit.model, HardMargin):
        low, high = fit.C_interval
        if high > low * (1 + 1e-9):
            yield f"Every C in {cell(fit.C_interval)} gives this hyperplane and this budget."
    if (ends := fit.intercept_interval) and ends[0] < ends[1]:
        yield f"Every intercept in {cell(ends)} is optimal; the fits take the middle."
    elif fit.unique is False:
        yield "The coefficients are not unique."
    hard = (each for each in listed if isinstance(each.model, HardMargin))
    if fit.budget and any(each.certified and each.margin for each in hard):
        yield "The hard margin is another hyperplane here; the soft forms reach it at the C shown."
