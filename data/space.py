"""The rows as points h(x) of a feature space: explicit features, or only their inner products.

A function in the space is f(x) = h(x)·β. It is held as `coef`: β itself where the features are
explicit, and otherwise the c of β = Σ cᵢh(xᵢ).
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.linalg import lapack, qr, solve_triangular

from .dataset import Array
from .dependence import Dependence, find_dependence
from .errors import InputError
from .kernels import Kernel, require_positive_semidefinite
from .memory import require_memory
from .rational import EPSILON, Number, is_exact, product, zeros
from .tiles import WIDE_CHUNK, Tiles, largest_entry, over_rows

MOST_MONOMIALS = 1000
LARGEST_STORED_GRAM = 2500  # rows; a larger matrix is computed in tiles as it is needed
LARGEST_VALUE = 1e100  # beyond this, products of features overflow

Factor = tuple[Array, Callable[[Array], Array]]  # features for CVXPY, and the map from β to coef


@dataclass(frozen=True, eq=False)
class Features:
    """Explicit features H, with ‖β‖² = Σ metricⱼ·coefⱼ².

    A polynomial kernel's multinomial weights are in the metric, so that H stays rational.
    """

    H: Array
    metric: Array
    centre: Array
    monomials: tuple[tuple[int, ...], ...] | None = None

    def __len__(self) -> int:
        return len(self.H)

    @property
    def width(self) -> int:
        return int(self.H.shape[1])

    @cached_property
    def dependence(self) -> Dependence | None:
        return find_dependence(self.H, self.centre)

    @cached_property
    def spreads(self) -> Array:
        """Each feature's variance, estimated from a sample of the rows."""
        return np.asarray(self.H[:: len(self) // 256 + 1].var(axis=0) / self.metric)

    def apply(self, coef: Array) -> Array:
        """h(x)·β at every row."""
        if is_exact(self.H) or self.H.size <= WIDE_CHUNK:
            return product(self.H, coef)
        return np.concatenate(
            over_rows(lambda rows: np.dot(self.H[rows], coef), self.H.shape, WIDE_CHUNK)
        )

    def measure(self, coef: Array) -> tuple[Array, Array]:
        """`apply`, and the size of the terms in each sum, which bounds its rounding."""

        def both(rows: slice) -> Array:
            return np.array(
                [np.dot(self.H[rows], coef), np.dot(np.abs(self.H[rows]), np.abs(coef))]
            )

        values, sizes = np.concatenate(over_rows(both, self.H.shape), axis=1)
        return values, sizes

    def pull(self, u: Array) -> Array:
        """The coef of Σ uᵢh(xᵢ)."""
        if is_exact(self.H) or self.H.size <= WIDE_CHUNK:
            return np.asarray((product(self.H.T, u).T / self.metric).T)
        parts = over_rows(lambda rows: np.dot(u[rows].T, self.H[rows]), self.H.shape, WIDE_CHUNK)
        return np.asarray((sum(parts) / self.metric).T)

    def pull_size(self, u: Array) -> Array:
        """The size of the terms in `pull`."""
        parts = over_rows(
            lambda rows: np.dot(np.abs(u[rows]).T, np.abs(self.H[rows])), self.H.shape
        )
        return np.asarray((sum(parts) / self.metric).T)

    def norm2(self, coef: Array, values: Array) -> Number:
        """‖β‖², given `values` = apply(coef)."""
        return (self.metric * coef) @ coef

    def block(self, rows: Array, columns: Array) -> Array:
        """These entries of the Gram matrix."""
        return product(self.H[rows] / self.metric, self.H[columns].T)

    def take(self, rows: Array) -> "Features":
        return replace(self, H=self.H[rows])

    def average(self, shares: Any) -> "Features":
        """The points shares @ h(X), for a sparse matrix of shares."""
        return replace(self, H=shares @ self.H)

    def factor(self) -> Factor:
        """Features with the plain Euclidean norm, and no more columns than rows."""
        root = np.sqrt(self.metric)
        if self.width <= len(self):
            return self.H / root, lambda beta: beta / root
        rotation, triangle = qr((self.H / root).T, mode="economic")
        return triangle.T, lambda beta: rotation @ beta / root

    def at(self, X: Array, coef: Array) -> Array:
        """h(x)·β at new points."""
        return np.asarray(_expand(X - self.centre, self.monomials) @ coef)


@dataclass(frozen=True, eq=False)
class Gram:
    """Points known through a kernel. Its methods mean what those of `Features` mean."""

    kernel: Kernel
    points: Array  # for a precomputed kernel, each point's column in the user's matrix
    centre: Array
    K: Array | None

    def __len__(self) -> int:
        return len(self.points if self.K is None else self.K)

    @property
    def width(self) -> int:
        return len(self)

    def apply(self, coef: Array) -> Array:
        if self.K is None:
            return self._tiles.product(coef)
        used = np.flatnonzero((coef != 0).reshape(len(coef), -1).any(axis=1))
        if 4 * len(used) > len(self) and not is_exact(self.K):
            return product(self.K, coef)
        return product(self.K[used].T, coef[used])

    def measure(self, coef: Array) -> tuple[Array, Array]:
        key = coef.shape, coef.tobytes()  # a pass over K is dear, so the last one is kept
        if key not in self._last:
            self._last.clear()
            self._last[key] = self._measure(coef)
        return self._last[key]

    @cached_property
    def _last(self) -> dict[Any, tuple[Array, Array]]:
        return {}

    def _measure(self, coef: Array) -> tuple[Array, Array]:
        if self.kernel.name == "rbf":  # no entry is negative, so one pass gives both
            both = np.stack([coef, np.abs(coef)], axis=-1).reshape(len(coef), -1)
            both = self._tiles.symmetric_product(both) if self.K is None else self.apply(both)
            return both[:, 0::2].reshape(coef.shape), both[:, 1::2].reshape(coef.shape)
        lengths = np.sqrt(np.abs(self.diagonal()))  # |K(x, x′)| ≤ ‖h(x)‖·‖h(x′)‖
        return self.apply(coef), np.multiply.outer(lengths, lengths @ np.abs(coef))

    def diagonal(self) -> Array:
        if self.K is not None:
            return np.diagonal(self.K)
        if self.kernel.name == "rbf":
            return np.ones(len(self))
        parts = np.array_split(self.points, len(self) // 64 + 1)
        return np.concatenate([np.diagonal(self.kernel(part, part)) for part in parts])

    def pull(self, u: Array) -> Array:
        return u

    def pull_size(self, u: Array) -> Array:
        return np.asarray(np.abs(u))

    def norm2(self, coef: Array, values: Array) -> Number:
        return max(coef @ values, 0 * coef[0])

    def block(self, rows: Array, columns: Array) -> Array:
        if self.K is None:
            return self._tiles.take(rows, columns).matrix()
        return np.asarray(self.K[np.ix_(rows, columns)])

    def take(self, rows: Array) -> "Gram":
        stored = self.K is not None or len(rows) <= LARGEST_STORED_GRAM
        return replace(self, points=self.points[rows], K=self.block(rows, rows) if stored else None)

    def average(self, shares: Any) -> "Gram":
        single = np.diff(shares.indptr) == 1
        rows = shares.indices[shares.indptr[:-1][single]]
        K = np.empty((len(single), len(single)))
        K[np.ix_(single, single)] = self.block(rows, rows)
        K[:, ~single] = shares @ self.apply(shares[np.flatnonzero(~single)].toarray().T)
        K[~single] = K[:, ~single].T
        return replace(self, points=np.arange(len(K)), K=(K + K.T) / 2)

    def matrix(self) -> Array:
        """All of K."""
        return self.kernel(self.points, self.points) if self.K is None else self.K

    def factor(self) -> Factor:
        """A factor of K = h(X)h(X)ᵀ with as many columns as K's rank, by pivoted Cholesky."""
        K = self.matrix()
        packed, order, rank, _ = lapack.dpstrf(K, lower=True, tol=100 * EPSILON * K.max())
        lower, order = np.tril(packed[:, : max(rank, 1)]) * (rank > 0), order - 1

        def to_coef(beta: Array) -> Array:
            coef = np.zeros(len(K))
            coef[order[:rank]] = solve_triangular(lower[:rank, :rank].T, beta[:rank])
            return coef

        return lower[np.argsort(order)], to_coef

    def at(self, X: Array, coef: Array) -> Array:
        if self.kernel.name == "precomputed":
            return np.asarray(X[:, self.points] @ coef)
        return self.kernel.between(X - self.centre, self.points).product(coef)

    def apply_on(self, rows: Array | slice, coef: Array) -> Array:
        """`apply`, at these rows alone."""
        if self.K is None:
            return self._tiles.take(rows, slice(None)).product(coef)
        return np.asarray(self.apply(coef)[rows])

    @cached_property
    def _tiles(self) -> Tiles:
        return self.kernel.between(self.points, self.points)


Space = Features | Gram


def choose_centre(X: Array, kernel: Kernel) -> Array:
    """A point to measure from, so that an offset such as a timestamp's costs no digits.

    Only kernels whose fit a shift leaves unchanged are centred. Each coordinate is a value
    from the data, and is used only if subtracting it loses nothing from any row.
    """
    if kernel.name not in ("linear", "rbf"):
        return np.zeros(X.shape[1])
    sample = np.sort(X[:: len(X) // 256 + 1], axis=0)
    low, middle, high = (sample[len(sample) * quarter // 4] for quarter in (1, 2, 3))
    centre = np.where(np.abs(middle) > high - low, middle, 0.0)
    for j in np.flatnonzero(centre):
        column = X[:, j].copy()
        if (np.abs(column - centre[j] + centre[j] - column) > 1e-13 * np.abs(column)).any():
            centre[j] = 0
    return centre


def embed(X: Array, kernel: Kernel, centre: Array, rows: Array | None = None) -> Space:
    """The space of X's rows, or of some of them, in X's own arithmetic."""
    if kernel.name == "precomputed":
        if X.shape[0] != X.shape[1]:
            raise InputError(f"A precomputed kernel must be square, but X has shape {X.shape}.")
        rows = np.arange(len(X)) if rows is None else rows
        return _valid(Gram(kernel, rows, centre, X[np.ix_(rows, rows)]))
    X = X if rows is None else X[rows]
    points, p = X - centre if (centre != 0).any() else X, X.shape[1]
    if kernel.name == "linear":
        return _valid(Features(points, zeros(p, X) + 1, centre))
    with np.errstate(over="ignore", invalid="ignore"):
        if kernel.is_polynomial and math.comb(p + kernel.degree, p) <= MOST_MONOMIALS:
            monomials, metric = _monomials(kernel, p)
            require_memory(2 * len(X) * len(metric), "The feature map", "Use a lower degree.")
            return _valid(Features(_expand(points, monomials), metric, centre, monomials))
        if len(X) > LARGEST_STORED_GRAM and (kernel.is_polynomial or kernel.name == "rbf"):
            return _valid(Gram(kernel, points, centre, None))
        job = f"Checking that the {kernel} is positive semidefinite on {len(X):,} rows"
        require_memory(4 * len(X) ** 2, job, "The rbf and poly kernels need no such check.")
        return _valid(Gram(kernel, points, centre, kernel(points, points)))


def _valid(space: Space) -> Space:
    values = space.H if isinstance(space, Features) else space.diagonal()
    if is_exact(values):
        return space
    largest = largest_entry(values)
    if not largest < LARGEST_VALUE or 0 < largest < 1 / LARGEST_VALUE:
        raise InputError(
            f"The features reach {largest:.3g}; the limits are 1e-100 and 1e100. Rescale them."
        )
    if isinstance(space, Gram) and not (space.kernel.is_polynomial or space.kernel.name == "rbf"):
        require_positive_semidefinite(space.matrix(), space.kernel)
    return space


def _monomials(kernel: Kernel, p: int) -> tuple[tuple[tuple[int, ...], ...], Array]:
    """Expand (γ·x·x′ + c)ᵈ. The constant term is left out: the intercept plays its part."""
    monomials, metric = [], []
    for order in range(1 if kernel.coef0 > 0 else kernel.degree, kernel.degree + 1):
        factor = kernel.gamma**order * kernel.coef0 ** (kernel.degree - order)
        for columns in combinations_with_replacement(range(p), order):
            repeats = math.prod(map(math.factorial, Counter(columns).values()))
            monomials.append(columns)
            metric.append(repeats / (math.perm(kernel.degree, order) * factor))
    return tuple(monomials), np.array(metric)


def _expand(X: Array, monomials: tuple[tuple[int, ...], ...] | None) -> Array:
    if monomials is None:
        return X
    return np.column_stack([X[:, columns].prod(axis=1) for columns in monomials])
