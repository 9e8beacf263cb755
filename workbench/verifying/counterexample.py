"""A small problem on which a form fails: both answers, the broken condition, and how to see it."""

import html
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from marginlab.data.dataset import Array
from marginlab.data.tabulation import Table, plain
from marginlab.verifying.breaches import broken_condition, written
from marginlab.verifying.distance import Optimum
from marginlab.verifying.judging import Finding, Outcome
from marginlab.verifying.reference import exact_answer

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def prose(text: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent="  ")


@dataclass(frozen=True, eq=False, repr=False)
class Counterexample:
    """The form fails when it is called as `function(X, y, **params)`."""

    outcome: Outcome
    mistake: str | None
    name: str
    location: str | None

    @property
    def X(self) -> Array:
        return self.outcome.trial.X.copy()

    @property
    def y(self) -> Array:
        return self.outcome.trial.y.copy()

    @property
    def params(self) -> dict[str, float]:
        return dict(self.outcome.trial.params)

    @property
    def _optimum(self) -> Optimum:
        assert self.outcome.optimum is not None
        return self.outcome.optimum

    @property
    def _settings(self) -> str:
        return "".join(f", {key} = {value:g}" for key, value in self.params.items())

    @cached_property
    def yours(self) -> dict[str, Any]:
        """The solver's status, and the named variables. A dual's α gives β = Σαyx."""
        answer = self.outcome.answer
        if answer is None:
            return {}
        values = {"status": answer.status, "beta": answer.beta, "intercept": answer.intercept}
        if answer.u is not None:
            values |= self._multipliers(answer.u)
        if answer.u is not None and answer.beta is None and self._optimum.fit.model.classifies:
            values["beta"] = self._optimum.completed(answer).beta
        return {
            key: value for key, value in (values | {"M": answer.M}).items() if value is not None
        }

    @cached_property
    def reference(self) -> dict[str, Any]:
        """The right answer: in fractions if it is `exact`, or else in certified floats."""
        fit = self._optimum.fit
        values: dict[str, Any] = {"status": str(fit.verdict), "exact": False}
        if not fit.has_solution:
            return values
        exact = exact_answer(self.outcome.trial, fit)
        found = exact or {"beta": fit.beta, "intercept": fit.intercept_interval, "u": fit.pull}
        values |= {"exact": bool(exact), "beta": found["beta"], **self._multipliers(found["u"])}
        values["intercept"] = found["intercept"] or (fit.intercept, fit.intercept)
        if self._optimum.reference.has_margin and fit.margin:
            values["M"] = fit.margin
        return values

    def _multipliers(self, u: Array) -> dict[str, Any]:
        classifies = self._optimum.fit.model.classifies
        return {"alpha": u * self.y.astype(int)} if classifies else {"u": u}

    @cached_property
    def broken(self) -> str | None:
        """The optimality condition of the reference that the form's answer breaks."""
        answer = self.outcome.answer
        return broken_condition(self._optimum, answer) if answer else None

    @property
    def snippet(self) -> str:
        """Python that shows the failure."""
        name = self.name if self.name.isidentifier() else "form"
        reference = self._optimum.reference
        options = reference.options(self.outcome.trial)
        theirs = "".join(f", {key}={value!r}" for key, value in self.params.items())
        ours = "".join(f", {key}={value!r}" for key, value in options.items())
        loading = [f"# Run this where {name} is defined."]
        if self.location:
            loading = [
                "from marginlab.user_forms import load_form",
                f"{name} = load_form({self.location!r})",
            ]
        lines = [
            "import numpy as np",
            "import marginlab as ml",
            *loading,
            f"X = np.array({self.X.tolist()})",
            f"y = np.array({self.y.tolist()})",
            f"reference = ml.solve({reference.form.name!r}, X, y{ours.replace('inf', 'np.inf')})",
            "print(reference.verdict, reference.beta, reference.intercept_interval)",
            f"problem = {name}(X, y{theirs})",
            'problem.solve(solver="CLARABEL")',
            "print(problem.status, {v.name(): v.value for v in problem.variables()})",
        ]
        return "\n".join(lines)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the points with both answers."""
        from marginlab.figures.counterexample import Line, draw_lines, draw_rows

        optimum, answer, fit = self._optimum, self.outcome.answer, self._optimum.fit
        title = f"{self.name} against {fit.form}{self._settings}"
        if "u" in self.yours and "beta" not in self.yours:  # such a dual has no line to draw
            pulls = {"reference": optimum.u, "yours": self.yours["u"]}
            return draw_rows(pulls, "multiplier u", title, ax)
        lines: dict[str, Line | None] = {f"reference: {fit.verdict}": None}
        if fit.has_solution:
            lines = {"reference": (optimum.beta, fit.intercept or 0.0)}
        whole = optimum.completed(answer) if answer else None
        if whole and whole.beta is not None:
            lines["yours"] = whole.beta, whole.intercept or 0.0
        else:
            lines[f"yours: {self.yours.get('status', self.outcome.finding)}"] = None
        return draw_lines(self.X, self.y, lines, fit.model.classifies, title, ax)

    def to_dict(self) -> dict[str, Any]:
        names = ("X", "y", "params", "yours", "reference", "broken", "snippet")
        values = {name: getattr(self, name) for name in names}
        return dict(plain(values | {"remarks": self.outcome.remarks}))

    def _points(self) -> Table:
        columns = {f"x{index}": values for index, values in enumerate(self.X.T, start=1)}
        return Table(
            {"row": np.arange(len(self.y)), **columns, "y": self.y},
            f"Counterexample: {len(self.y)} points{self._settings}",
        )

    def _answers(self) -> Table:
        yours, reference = self.yours, dict(self.reference)
        if "intercept" in reference:
            low, high = map(written, reference["intercept"])
            reference["intercept"] = low if low == high else f"any in [{low}, {high}]"
        notes = []
        answer = self.outcome.answer
        assert answer is not None
        if answer.M and answer.beta is not None:
            yours = yours | {k: yours[k] / answer.M for k in ("beta", "intercept") if k in yours}
            notes.append("Your β and intercept are divided by M, so that both read y·f ≥ 1.")
        elif answer.value and not answer.M and (factor := self._optimum.scaling(answer)) != 1:
            notes.append(f"Yours comes closest when multiplied by {factor:.5g}, and is judged so.")
        if "M" in reference:
            reference["M"] = f"about {written(reference['M'])}"
        if not self._optimum.fit.unique and self._optimum.fit.has_solution:
            notes.append("The reference has more than one optimum; yours is none of them.")
        keys = [
            key
            for key in ("status", "beta", "intercept", "alpha", "u", "M")
            if key in yours or (key in reference and key in ("beta", "intercept"))
        ]
        heading = f"reference ({'exact' if reference['exact'] else 'certified'})"
        columns = {
            "": keys,
            "yours": [written(yours.get(key)) for key in keys],
            heading: [written(reference.get(key)) for key in keys],
        }
        return Table(columns, notes=tuple(notes))

    def __repr__(self) -> str:
        parts = [prose(remark) for remark in self.outcome.remarks]
        if self.mistake:
            parts.append(prose(f"Likely mistake: {self.mistake}."))
        parts.append(self._points().text())
        if self.outcome.finding == Finding.DIFFERS:
            parts.append(self._answers().text())
        if self.broken:
            parts.append(prose(f"Broken: {self.broken}"))
        return "\n\n".join([*parts, "To reproduce it:", self.snippet])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
