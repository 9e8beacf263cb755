"""Sequential minimal optimisation, compiled: it takes thousands of steps of a microsecond each."""

import numpy as np
from numba import njit

from ..data.dataset import Array


@njit(
    cache=True,
    fastmath={"reassoc", "contract", "arcp", "nsz", "nnan"},
    error_model="numpy",
    nogil=True,
)
def smo(
    K: Array, gain: Array, u: Array, lower: Array, upper: Array, tolerance: float, steps: int
) -> float:
    """Move weight between pairs of rows, in place. Returns the violation that is left.

    The pair is chosen by its second-order gain (Fan, Chen and Lin, 2005).
    """
    n, far = len(u), 1e300
    diagonal, score = np.diag(K).astype(np.float64), np.empty(n)
    # Adding these to the gains hides the rows that cannot rise, or fall, without a branch.
    no_rise, no_fall = np.where(u < upper, 0.0, -far), np.where(u > lower, 0.0, far)
    violation = far
    for _ in range(steps):
        for k in range(n):
            score[k] = gain[k] + no_rise[k]
        i = _argmax(score)
        top = score[i]
        for k in range(n):
            score[k] = top - gain[k] - no_fall[k]
        violation = score[_argmax(score)]
        if violation <= tolerance:
            break
        row, floor = K[i], 1e-12 * diagonal[i] + 1e-100
        for k in range(n):
            apart = max(score[k], 0.0)
            score[k] = apart * apart / max(diagonal[i] + diagonal[k] - 2 * row[k], floor)
        j = _argmax(score)
        step = (top - gain[j]) / max(diagonal[i] + diagonal[j] - 2 * row[j], floor)
        up, down = upper[i] - u[i], u[j] - lower[j]
        step = min(step, up, down)
        u[i] = upper[i] if step == up else u[i] + step
        u[j] = lower[j] if step == down else u[j] - step
        for k in (i, j):
            no_rise[k], no_fall[k] = (
                0.0 if u[k] < upper[k] else -far,
                0.0 if u[k] > lower[k] else far,
            )
        other = K[j]
        for k in range(n):
            gain[k] -= step * (row[k] - other[k])
    return violation


@njit(cache=True, inline="always")
def _argmax(values: Array) -> int:
    """Floats order as their bits do, once the negative ones are flipped; integers vectorise."""
    bits, best, where = values.view(np.int64), -(2**63), 0
    for k in range(len(bits)):
        best = max(best, bits[k] ^ ((bits[k] >> 63) & (2**63 - 1)))
    best ^= (best >> 63) & (2**63 - 1)
    for k in range(len(bits)):
        where = max(where, k if bits[k] == best else 0)
    return where
