"""A kernel of low numerical rank makes pairwise steps crawl, but has few explicit features."""

import numpy as np
from scipy.linalg import lapack, solve_triangular

from ..data.space import Features, Gram

SAMPLE = 1200  # rows, of a matrix that is not stored
MOST_CELLS = 30_000_000  # of the features: 240 MB
NEGLIGIBLE = 1e-13  # of the largest entry


def explicit_features(space: Gram) -> Features | None:
    """Features whose inner products are nearly K (Nyström's method), if a few of them will do."""
    n, stored = len(space), space.K is not None
    rows = np.arange(n) if stored else np.random.default_rng(0).choice(n, SAMPLE, replace=False)
    K = space.block(rows, rows)
    size = K.diagonal().max()
    packed, order, rank, _ = lapack.dpstrf(K, lower=True, tol=NEGLIGIBLE * size)
    if not 0 < rank <= min(0.4 * len(rows), MOST_CELLS / n):
        return None
    columns = space.block(np.arange(n), rows[order[:rank] - 1])
    H = solve_triangular(packed[:rank, :rank], columns.T, lower=True, overwrite_b=True).T
    return Features(H, np.ones(rank), space.centre)
