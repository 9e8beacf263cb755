"""The one linear system behind pivoting, Newton's method and the interior-point method.

For a set F of rows with curvatures μ it solves, for changes in coef, β₀ and u on F,

    ridge·coef − Σ_F uᵢh(xᵢ) = pull,     −Σ_F uᵢ = total,     f(xᵢ) + μᵢuᵢ = targetᵢ on F.

Right-hand sides are matrices, so that one factorisation serves several. It is exact on rationals.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from ..data.dataset import Array
from ..data.memory import require_memory
from ..data.rational import Number, is_exact, product, solve_exactly, zeros
from ..data.space import CHUNK_CELLS, Features, Space


class Stalled(Exception):
    """A method cannot go on in its arithmetic, or within its limit of work."""


class System:
    def __init__(self, space: Space, ridge: Number, rows: Array, curvature: Array) -> None:
        self.space, self.ridge, self.rows, self.curvature = space, ridge, rows, curvature[:, None]
        m, d = len(rows), space.width
        self.H = space.H[rows] if isinstance(space, Features) else None
        # Eliminate whichever unknowns are more: the coefficients, or the rows.
        self.by_rows = self.H is None or bool(ridge and d > 2 * m + 20)
        self.smooth = bool(m and curvature[0] > 0)
        if not m:
            raise Stalled
        if self.by_rows:
            require_memory(3 * m**2, f"A kernel matrix on {m:,} rows", "Use fewer rows.")
            matrix = zeros((m + 1, m + 1), curvature)
            matrix[:m, :m] = space.block(rows, rows) / ridge
            matrix[np.arange(m), np.arange(m)] += curvature
            matrix[:m, m] = matrix[m, :m] = 1
        else:
            assert isinstance(space, Features)
            assert self.H is not None
            if self.smooth:
                matrix = _weighted_moments(self.H, 1 / curvature)
            else:
                matrix = zeros((d + 1 + m, d + 1 + m), curvature)
                matrix[d + 1 :, :d], matrix[d + 1 :, d] = self.H, 1
                matrix[: d + 1, d + 1 :] = -matrix[d + 1 :, : d + 1].T
            matrix[np.arange(d), np.arange(d)] += ridge * space.metric
        self.invert = _inverse(matrix)

    def solve(self, pull: Array, total: Array, target: Array) -> tuple[Array, Array, Array]:
        """coef, β₀, and u on F."""
        if self.by_rows:
            unknown = self.invert(np.vstack([target - self.values(pull) / self.ridge, -total]))
            return (pull + self.pull(unknown[:-1])) / self.ridge, unknown[-1], unknown[:-1]
        assert isinstance(self.space, Features)
        d, metric = self.space.width, self.space.metric[:, None]
        if not self.smooth:
            unknown = self.invert(np.vstack([metric * pull, total, target]))
            return unknown[:d], unknown[d], unknown[d + 1 :]
        u = target / self.curvature
        unknown = self.invert(np.vstack([metric * (pull + self.pull(u)), total + u.sum(axis=0)]))
        coef, intercept = unknown[:d], unknown[d]
        return coef, intercept, u - (self.values(coef) + intercept) / self.curvature

    def values(self, coef: Array) -> Array:
        """h(x)·β on F."""
        return self.space.apply(coef)[self.rows] if self.H is None else product(self.H, coef)

    def pull(self, u: Array) -> Array:
        """The coef of Σ_F uᵢh(xᵢ)."""
        if self.H is not None:
            assert isinstance(self.space, Features)
            return np.asarray(product(self.H.T, u) / self.space.metric[:, None])
        spread = zeros((len(self.space), u.shape[1]), u)
        spread[self.rows] = u
        return spread


def _weighted_moments(H: Array, weight: Array) -> Array:
    """[H 1]ᵀ·diag(weight)·[H 1]."""
    if is_exact(H):
        A = np.column_stack([H, zeros(len(H), H) + 1])
        return product(A.T * weight, A)
    d, root = H.shape[1], np.sqrt(weight)
    step = max(CHUNK_CELLS // (d + 1), 512)
    moments, block = np.zeros((d + 1, d + 1)), np.empty((min(step, len(H)), d + 1))
    for start in range(0, len(H), step):
        part = root[start : start + step]
        A = block[: len(part)]
        np.multiply(H[start : start + step], part[:, None], out=A[:, :d])
        A[:, d] = part
        moments += A.T @ A
    return moments


def _inverse(matrix: Array) -> Callable[[Array], Array]:
    if is_exact(matrix):

        def exactly(right: Array) -> Array:
            try:
                return solve_exactly(matrix, right)
            except ZeroDivisionError:
                raise Stalled from None

        return exactly
    # Balancing rows and columns makes the factorisation indifferent to the columns' units.
    size = np.abs(matrix)
    scale = 1 / np.sqrt(size.max(axis=0) + 1e-300)
    scale /= np.sqrt((size * scale).max(axis=1) * scale + 1e-300)
    scale = scale[:, None]
    factors, pivots, singular = lapack.dgetrf((matrix * scale * scale.T).T, overwrite_a=True)
    if singular or not np.isfinite(factors.diagonal()).all():
        raise Stalled
    return lambda right: scale * lapack.dgetrs(factors, pivots, scale * right, trans=1)[0]
