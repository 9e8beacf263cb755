"""Columns that others determine, or nearly do. They matter where nothing penalises β."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, qr

from .dataset import Array
from .rational import EPSILON
from .tiles import largest_entry

# A column is dependent if it is within rounding of the others' span: relative to its spread,
# between the error of the factorisation and the most that an offset can excuse.
LEAST_ROUNDING, MOST_ROUNDING = 2e-14, 1e-12


@dataclass(frozen=True, eq=False)
class Dependence:
    columns: Array  # those that determine f
    basis: Array  # orthonormal, of their centred span
    to_coef: Array  # from coefficients of the basis to those of all the columns


def find_dependence(H: Array, centre: Array) -> Dependence | None:
    """None if the columns are clearly independent. H is measured from the centre."""
    width = H.shape[1]
    rows = H[:: len(H) // (4 * width + 100) + 1]
    sample, typical = _standardised(rows)[0], largest_entry(H) <= 1e3 * largest_entry(rows)
    if typical and len(sample) > width and lapack.dpstrf(sample.T @ sample, tol=1e-9)[2] == width:
        return None
    A, spread = _standardised(H)
    raw = H + centre
    whole = ((raw % 1 == 0) & (np.abs(raw) < 2**53)).all(axis=0)  # these were never rounded
    rounding = EPSILON * np.linalg.norm(raw, axis=0) / np.where(spread > 0, spread, np.inf)
    limit = np.clip(8 * rounding[~whole].max(initial=0), LEAST_ROUNDING, MOST_ROUNDING)
    basis, triangle, order = qr(A, mode="economic", pivoting=True, overwrite_a=True)
    rank = min(int((np.abs(triangle.diagonal()) > limit).sum()), len(H) - 1)
    columns, to_coef = order[:rank], np.zeros((width, rank))
    to_coef[columns] = np.linalg.inv(triangle[:rank, :rank]) / spread[columns, None]
    return Dependence(np.sort(columns), basis[:, :rank], to_coef)


def _standardised(H: Array) -> tuple[Array, Array]:
    """Centred columns of length 1, and their lengths before."""
    A = H - H[0]  # exactly zero where a column is constant
    A -= A.mean(axis=0)
    lengths = np.linalg.norm(A, axis=0)
    return A / np.where(lengths > 0, lengths, 1), lengths
