"""The cells of a sweep: what identifies each, and what solving it gives."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from marginlab.checks.certificate import Certificate
from marginlab.data.dataset import Dataset
from marginlab.data.errors import InputError
from marginlab.data.tabulation import plain
from marginlab.formulations.conditions import Group
from marginlab.solvers.display import route_remark
from marginlab.solvers.fit import Fit
from marginlab.solving import solve
from marginlab.validation import cross_validate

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


def run_cells(cells: Mapping[str, Cell], jobs: int | None) -> Iterator[tuple[str, Outcome]]:
    """Each cell's key and outcome, as soon as it has one."""
    pending, alone = dict(cells), False
    while pending:
        batch = list(pending.items())[: 1 if alone else None]
        parallel = Parallel(jobs, batch_size=1, return_as="generator_unordered")
        try:
            for key, outcome in parallel(delayed(_solve)(*each) for each in batch):
                del pending[key]
                yield key, outcome
            alone = False
        except BrokenExecutor:
            # A dead worker takes every running cell with it. The one to blame also dies alone.
            if alone:
                key = batch[0][0]
                del pending[key]
                yield key, Outcome.failure("Its process died, perhaps for lack of memory.")
            alone = not alone


def _solve(key: str, cell: Cell) -> tuple[str, Outcome]:
    return key, cell.run()


def _training_error(fit: Fit, data: Dataset) -> float | None:
    if fit.fitted is None:
        return None
    f, target = fit.fitted, fit.setting.target
    errors = (f > 0) != (target > 0) if fit.model.classifies else np.abs(target - f)
    return float(np.average(errors, weights=data.weight))


def _worst(certificate: Certificate | None) -> float | None:
    return certificate.worst(*Group) if certificate else None
