"""What is known beforehand about a hard margin or a budget under an RBF kernel.

It can fit any labels, except where one point has both; but the margin may be vanishingly thin.
"""

import numpy as np

from ..data.dataset import Array
from ..data.rational import EPSILON
from ..data.space import Gram
from ..formulations.model import Problem, Solution

THINNEST = 5e-11  # M²; below it, f is a difference of terms too large for any certificate


def coincident_overlap(problem: Problem) -> Array | None:
    """Weights that balance the classes at each point. Their total is the least slack."""
    space, y, w = problem.rows, problem.y, problem.w
    if problem.exact or not (isinstance(space, Gram) and space.kernel.name == "rbf"):
        return None
    _, point = np.unique(space.points, axis=0, return_inverse=True)
    positive, negative = (np.bincount(point, w * (side * y > 0))[point] for side in (1, -1))
    return np.asarray(w * (np.minimum(positive, negative) / np.where(y > 0, positive, negative)))


def is_too_thin(problem: Problem, guess: Solution) -> bool:
    """Whether the guess's multipliers show that a hard margin is beyond double precision.

    Any balanced α gives a point in each class's hull, and M is at most half their distance.
    """
    if not (problem.model.forbids_slack and problem.is_rounded and not problem.exact):
        return False
    shares = guess.u / (np.abs(guess.u).sum() or 1)
    return bool(shares.any() and shares @ problem.space.apply(shares) + EPSILON < THINNEST)
