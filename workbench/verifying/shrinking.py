"""Make a failing problem as small and as round as it can be while it still fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from marginlab.data.dataset import Array
from marginlab.verifying.judging import CLEAR, Outcome
from marginlab.verifying.trials import Trial, rounded

FEW = 6
MOST_TRIES = 150


def shrink(
    failure: Outcome, judge: Callable[[Trial], Outcome], in_time: Callable[[], bool]
) -> Outcome:
    """Take every simplification that keeps the failure, and keeps it as easy to understand."""
    assert failure.optimum is not None
    classifies, tried = failure.optimum.fit.model.classifies, set[str]()
    while True:
        for trial in _simpler(failure.trial, classifies):
            key = repr((trial.X.tolist(), trial.y.tolist(), trial.params))
            if key in tried:
                continue
            if len(tried) == MOST_TRIES or not in_time():
                return failure
            tried.add(key)
            outcome = judge(trial)
            if _is_as_good(outcome, failure):
                failure = outcome
                break
        else:
            return failure


def _is_as_good(new: Outcome, old: Outcome) -> bool:
    if new.finding != old.finding:
        return False
    if len(old.trial.y) > max(len(new.trial.y), FEW):  # few points matter more than any merit
        return True
    if new.distance < min(0.9 * old.distance, CLEAR):
        return False
    return all(now >= before for now, before in zip(new.merits, old.merits, strict=True))


def _simpler(trial: Trial, classifies: bool) -> Iterator[Trial]:
    """Fewer rows, then fewer columns, then rounder numbers."""
    X, y, (n, p) = trial.X, trial.y, trial.X.shape
    for rows in _subsets(n, least=2 if classifies else 3):
        yield replace(trial, X=X[rows], y=y[rows])
    for columns in _subsets(p, least=1):
        yield replace(trial, X=X[:, columns])
    for name, value in trial.params.items():
        for number in (1.0, 2.0, 0.5, *_rounder_values(value)):
            if _length(number) < _length(value):
                yield replace(trial, params=trial.params | {name: number})
    if n > FEW:  # a budget or a penalty that suits fewer rows
        for rows in _subsets(n, least=2):
            for factor in (0.5, 2) if trial.params else ():
                params = {k: float(rounded(v * factor, 2)) for k, v in trial.params.items()}
                yield Trial(X[rows], y[rows], params)
    unit = 10.0 ** np.round(np.log10(trial.radius / 3))
    params = {k: float(rounded(v * unit**2)) if k == "C" else v for k, v in trial.params.items()}
    rescaled = Trial(rounded(X / unit), y, params)
    if _whole_length(rescaled) < _whole_length(trial):
        yield rescaled
    yield from (replace(trial, X=each) for each in _rounder(X))
    if not classifies:
        yield from (replace(trial, y=each) for each in _rounder(y))


def _subsets(n: int, least: int) -> Iterator[Array]:
    """The indices without one block: halves first, single entries last."""
    size = n // 2
    while size:
        if n - size >= least:
            yield from (np.delete(np.arange(n), slice(at, at + size)) for at in range(0, n, size))
        size //= 2


def _rounder(values: Array) -> Iterator[Array]:
    """Shorter numbers: all at once, and then one by one."""
    moved = rounded(np.round(values - np.sort(values, axis=0)[len(values) // 2], 10))
    ranks = np.unique(values, return_inverse=True)[1].reshape(values.shape).astype(float)
    for each in (ranks, np.round(values) + 0.0, moved, rounded(values, 1), rounded(values, 2)):
        if _length(each) < _length(values):
            yield each
    for index, value in np.ndenumerate(values):
        for number in (0.0, *np.sign(value) * np.array([1, 2]), *_rounder_values(value)):
            if _length(number) < _length(value) - 0.25:
                changed = values.copy()
                changed[index] = number
                yield changed


def _rounder_values(value: float) -> list[float]:
    if not value:
        return []
    power = 10.0 ** np.round(np.log10(abs(value)))
    near = (np.floor(value), np.ceil(value), np.sign(value) * power, rounded(value, 1))
    return [float(rounded(each)) for each in near]


def _whole_length(trial: Trial) -> float:
    return _length(trial.X) + sum(map(_length, trial.params.values()))


def _length(values: Array | float) -> float:
    """How much there is to read: two for each character, and a little for a large digit."""
    text = "".join(np.format_float_positional(abs(v), trim="-") for v in np.ravel(values))
    return 2 * len(text) + sum(int(digit) for digit in text if digit != ".") / 10
