"""The cells of a sweep: which there are, what identifies each, and what solving one gives."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from marginlab.checks.certificate import Certificate
from marginlab.data.dataset import Dataset
from marginlab.data.errors import InputError, unknown
from marginlab.data.kernels import OPTIONS
from marginlab.data.parameters import RANGES, checked
from marginlab.data.tabulation import plain
from marginlab.formulations.conditions import Group
from marginlab.formulations.form import Form
from marginlab.options import KERNEL_OPTIONS, PARAMETERS, make_model, parameter_names
from marginlab.solvers.display import route_remark
from marginlab.solvers.fit import Fit
from marginlab.solving import solve
from marginlab.validation import cross_validate

AXES = (*PARAMETERS, *KERNEL_OPTIONS, "class_weight", "standardise", "screen")
WORDS = {("gamma", "scale"), ("gamma", "auto"), ("class_weight", "balanced")}
WORTH_REPEATING = 10.0  # seconds; loading a solver can take several of them

_warmed: set[tuple[Any, ...]] = set()


@dataclass(frozen=True)
class Outcome:
    """A cell's results. A checkpoint stores these fields, so changing them changes its format."""

    verdict: str
    certified: bool = False
    evidence: str | None = None
    objective: float | None = None
    margin: float | None = None
    support: int | None = None
    train_error: float | None = None
    cv_error: float | None = None
    kkt: float | None = None
    solver_kkt: float | None = None
    seconds: float | None = None
    route: str | None = None
    remark: str | None = None

    @classmethod
    def failure(cls, cause: str) -> "Outcome":
        return cls("failed", remark=cause)


@dataclass(frozen=True, eq=False)
class Cell:
    name: str  # the data set's
    data: Dataset
    form: str
    solver: str | None
    options: Mapping[str, Any]
    folds: int | None

    def key(self, data_digest: str) -> str:
        """A digest of everything that the outcome depends on."""
        options = {name: repr(value) for name, value in self.options.items()}
        parts = [data_digest, self.form, self.solver, options, self.folds]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def run(self) -> Outcome:
        try:
            return self._measure(self._timed_fit())
        except InputError as error:
            return Outcome.failure(str(error))
        except Exception as error:  # whatever stops one cell must not stop the rest
            return Outcome.failure(f"{type(error).__name__}: {error}")

    def _timed_fit(self) -> Fit:
        """The first solve of its kind loads and compiles code, so it is done again."""
        kind = (self.form, self.solver, self.data.X.shape, str(self.options.get("kernel")))
        fit = solve(self.form, self.data, solver=self.solver, **self.options)
        if kind not in _warmed and fit.seconds < WORTH_REPEATING:
            fit = solve(self.form, self.data, solver=self.solver, **self.options)
        _warmed.add(kind)
        return fit

    def _measure(self, fit: Fit) -> Outcome:
        remarks, cv_error = [route_remark(fit)], None
        if self.folds and fit.certified and fit.has_solution:
            cv_error = cross_validate(self.form, self.data, self.options, self.folds)
            if cv_error is None:
                remarks.append("A fold has no certified fit, so there is no cv_error.")
        own = fit.route.kkt if fit.route.status else fit.kkt
        outcome = Outcome(
            verdict=fit.verdict,
            certified=fit.certified,
            evidence=fit.route.evidence,
            objective=fit.objective,
            margin=fit.margin,
            support=None if fit.support is None else len(fit.support),
            train_error=_training_error(fit, self.data),
            cv_error=cv_error,
            kkt=_worst(fit.kkt),
            solver_kkt=_worst(own),
            seconds=fit.seconds,
            route=str(fit.route),
            remark=" ".join(filter(None, remarks)) or None,
        )
        return Outcome(**plain(asdict(outcome)))


def digest(data: Dataset) -> str:
    """The same for the same numbers and labels, whatever the file or the columns are called."""
    about = [data.X.shape, data.y.tolist(), plain(data.positive)]
    total = hashlib.sha256(json.dumps(about, default=str).encode())
    for array in (data.X, data.weight):
        total.update(np.ascontiguousarray(array, dtype="<f8").data)
    return total.hexdigest()


def make_axes(options: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Each option's values, checked, and in one spelling."""
    axes = {}
    for name, given in options.items():
        name = name.replace("standardize", "standardise")
        if name not in AXES:
            raise unknown("option", name, AXES)
        several = isinstance(given, Sequence | np.ndarray | Iterator | set)
        values = list(given) if several and not isinstance(given, str) else [given]
        if not values:
            raise InputError(f"{name} has no values. Give at least one, or leave it out.")
        if any(value is not None for value in values):
            axes[name] = [_canonical(name, value) for value in values]
    return {name: axes[name] for name in AXES if name in axes}


def combinations(form: Form, axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Every distinct combination of the options that this form and each kernel take."""
    found = {}
    for values in product(*axes.values()):
        given = {k: v for k, v in zip(axes, values, strict=True) if v is not None}
        parameters = {name: given[name] for name in parameter_names(form) if name in given}
        make_model(form, parameters)  # what no data could mend is refused before any work
        names = {*parameters, *OPTIONS.get(str(given.get("kernel")), ())}
        names |= {"kernel", "standardise", "screen"}
        if form.model.classifies:
            names.add("class_weight")
        options = {name: value for name, value in given.items() if name in names}
        found[repr(options)] = options
    return list(found.values())


def _canonical(name: str, value: Any) -> Any:
    if value is None or (name == "kernel" and callable(value)):
        return value
    if name == "class_weight" and isinstance(value, Mapping):
        return {plain(label): checked(name, weight) for label, weight in value.items()}
    if name in ("standardise", "screen"):
        return bool(value)
    word = str(value).strip().lower()
    if name == "kernel" and word not in OPTIONS:
        raise unknown("kernel", value, OPTIONS)
    if name == "C" and word in ("inf", "infinity"):
        return math.inf
    if name not in RANGES or (name, word) in WORDS:
        return word
    return int(checked(name, value)) if name == "degree" else checked(name, value)


def _training_error(fit: Fit, data: Dataset) -> float | None:
    if fit.fitted is None:
        return None
    f, target = fit.fitted, fit.setting.target
    errors = (f > 0) != (target > 0) if fit.model.classifies else np.abs(target - f)
    return float(np.average(errors, weights=data.weight))


def _worst(certificate: Certificate | None) -> float | None:
    return certificate.worst(*Group) if certificate else None
