"""The problems that a form is tried on: small and plain ones first, then awkward ones."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, cycle
from typing import Any

import numpy as np

from marginlab.data.dataset import Array
from marginlab.formulations.model import Model

PLAIN = 8  # the first few problems have no twist
TWISTS = (
    "shifted", "small units", "unbalanced", "tied", "outliers", "large units", "duplicated",
    "extreme parameter", "dependent", "shifted", "mixed units", "wide", "small units", "many rows",
    "sorted", "positive", "extreme parameter", "mislabelled", "large units",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Trial:
    """One problem: the arguments of a user's form."""

    X: Array
    y: Array
    params: dict[str, float]

    @cached_property
    def centred(self) -> Array:
        return np.asarray(self.X - self.X.mean(axis=0))

    @cached_property
    def radius(self) -> float:
        return float(np.linalg.norm(self.centred, axis=1).max()) or 1.0

    @property
    def is_plain(self) -> bool:
        """Whether every number is of a size that leaves a solver no excuse."""
        largest = max(np.abs(self.X).max(), np.abs(self.y).max(), *self.params.values())
        return bool(min([self.radius, *self.params.values()]) >= 0.05 and largest <= 30)


def rounded(values: Any, digits: int = 10) -> Array:
    """The nearest decimals with so many significant digits."""
    return np.asarray(np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values) + 0.0)


def trials(model: type[Model], names: Collection[str], seed: int) -> Iterator[Trial]:
    """Problems without end. The twists take turns, so that even a short search meets them all."""
    random, turns = np.random.default_rng(seed), cycle(TWISTS)
    for index in count():
        twists = {next(turns)} if index >= PLAIN else set()
        if twists and random.random() < 0.5:
            twists.add(random.choice(["unbalanced", "tied", "outliers", "duplicated"]))
        n = int(random.integers(4, 13 if twists else 7))
        p = int(random.choice([1, 2, 2, 3, 4])) if twists else 2
        if "many rows" in twists:
            n = int(random.choice([24, 24, 60, 120]))
        if "mislabelled" in twists:
            n, p = 60, 1 + p % 2
        if "wide" in twists:
            p = n + 2
        yield _trial(random, model, names, twists, n, p)


def probes(model: type[Model], names: Collection[str]) -> Iterator[Trial]:
    """Problems in general position, on which different mistakes give different answers."""
    random = np.random.default_rng(0)
    for index, level in enumerate((0.3, 0.07, 0.6, 2.5, 0.15, 1.7, 4.0, 0.4)):
        n = 9 + index
        X, y = random.normal(size=(n, 2)), np.where(np.arange(n) % (2 + index % 2), 1.0, -1.0)
        if model.classifies:
            X += np.outer(y, [1, -0.7]) * (1.6, 1.9, 0.6)[index % 3]
        else:
            y = X @ [2, -1] + 3 * (-1) ** index + 2 * random.standard_t(2, n)
        values = {"C": level, "budget": 1.7 * level, "epsilon": 0.3, "ridge": 0.7}
        values["delta"] = level + 1 if model.level_is_unknown else level
        yield Trial(X + random.normal(size=2) * 1.5, y, {name: values[name] for name in names})


def _trial(
    random: np.random.Generator,
    model: type[Model],
    names: Collection[str],
    twists: set[str],
    n: int,
    p: int,
) -> Trial:
    X = np.round(random.normal(size=(n, p)) * 2, int(bool(twists)))
    if "tied" in twists:
        X = random.integers(-2, 3, (n, p)).astype(float)
    if "duplicated" in twists:
        X[n // 2 :] = X[random.integers(0, n // 2, n - n // 2)]
    if model.classifies:
        # A hard margin has something to compare only where the classes are separable.
        y = _labels(random, X, twists, overlap=random.random() < (0.6 if names else 0.2))
    else:
        y = _response(random, X, twists)
    if "mislabelled" in twists and model.classifies:  # one row far on the wrong side
        y = np.where(X[:, 0] > np.median(X[:, 0]), 1.0, -1.0)
        X[0, 0] = -15 * y[0]
    if "dependent" in twists:
        X = np.column_stack([X, (-2 * X[:, 0], np.ones(n), np.zeros(n))[random.integers(3)]])
    if "shifted" in twists:
        X += random.choice([-1, 1], X.shape[1]) * random.choice([5, 20, 100, 500])
    if "positive" in twists:
        X -= X.min(axis=0)
    if "mixed units" in twists:
        X *= random.choice([0.1, 1, 10], X.shape[1])
    order = np.argsort(y * random.choice([-1, 1])) if "sorted" in twists else np.arange(n)
    sign = ("large units" in twists) - ("small units" in twists)
    unit = 10.0 ** (sign * random.integers(1, 4 if model.classifies else 3))
    y_unit = 1.0 if model.classifies or not sign else 10.0 ** random.integers(-3, 4)

    def spread(low: float, high: float, lowest: float, highest: float) -> float:
        if "extreme parameter" in twists:
            low, high = ((lowest, low), (high, highest))[random.integers(2)]
        return float(10 ** random.uniform(low, high))

    flat = 2 * min((y > 0).sum(), (y < 0).sum())  # the budget at which β = 0 will do
    shares = [random.uniform(0.02, 1.1), spread(-2, 0, -4, 1), 0]
    values = {
        "C": min(spread(-2, 1.5, -4, 5) * y_unit / unit**2, 2e6),
        "budget": flat * random.choice(shares, p=[0.7, 0.27, 0.03]),
        "delta": spread(-1, 0.7, -3, 3) * y_unit,
        "epsilon": spread(-1.5, 0.5, -3, 1) * y_unit,
        "ridge": spread(-1, 1, -3, 3) * unit**2,
    }
    if model.level_is_unknown:  # δ then counts robust scales
        values["delta"] = random.uniform(1.1, 3)
    params = {name: float(rounded(values[name], 2)) for name in names}
    return Trial(rounded(X[order] * unit), rounded(y[order] * y_unit), params)


def _labels(random: np.random.Generator, X: Array, twists: set[str], overlap: bool) -> Array:
    n = len(X)
    score = X @ random.normal(size=X.shape[1])
    score += overlap * (score.std() + 0.1) * random.normal(size=n)
    smaller = random.integers(1, n // 6 + 2) if "unbalanced" in twists else n // 2
    side = np.where(score >= np.sort(score)[-smaller], 1.0, -1.0)
    if side.min() > 0:
        side[score.argmin()] = -1
    if "outliers" in twists:
        X[score.argmin()] *= random.choice([-8, -3, 10] if overlap else [10])
    return np.asarray(side * random.choice([-1, 1]))


def _response(random: np.random.Generator, X: Array, twists: set[str]) -> Array:
    n, p = X.shape
    noise = random.exponential(3, n) if "unbalanced" in twists else random.standard_t(3, n) * 1.5
    y = X @ random.integers(-3, 4, p) + random.integers(-5, 6) + noise * random.choice([-1, 1])
    if "outliers" in twists:
        y[: n // 5 + 1] += random.choice([-1, 1]) * random.choice([10, 30, 300, 3000])
    if "shifted" in twists:
        y += random.choice([-2000, -50, 0, 50, 2000])
    return np.asarray(np.round(y, int(bool(twists) and "tied" not in twists)))
