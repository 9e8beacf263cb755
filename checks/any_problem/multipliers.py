"""Find the multipliers that CVXPY does not report: subgradients, attributes and domains.

We minimise the Lagrangian over a small box about the point, with its smooth parts linearised
and its kinks kept whole. The dual values of that problem are the subgradients and multipliers,
of all those available nearby, that come closest to cancelling the gradient.
"""

from typing import Any

import cvxpy as cp
import numpy as np
import scipy.sparse as sp
from cvxpy.atoms.elementwise.elementwise import Elementwise

from .expansion import NEAR, Vector, flat
from .lagrangian import Lagrangian, Part

ACCURACY = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}


def all_multipliers(lagrangian: Lagrangian, size: Vector) -> Vector:
    """One multiplier for each row. Those that could not be found are NaN."""
    rows, multipliers = lagrangian.rows, lagrangian.reported.copy()
    hidden = [part for part in lagrangian.parts if not part.stated]
    if not hidden:
        return multipliers

    radius = NEAR * size
    free = np.ones(radius.size, dtype=bool)
    for kink in lagrangian.expand.kinks:  # inner kinks come first
        moves = abs(kink.arguments.slope) @ radius
        elementwise = isinstance(kink.atom, Elementwise)
        radius[kink.columns] = _by_entry(moves, kink).sum(axis=0) if elementwise else moves.max()
        free[kink.columns] = False
    gradient = lagrangian.gradient + multipliers @ rows.slope
    for kink in lagrangian.expand.kinks:  # a multiplier of the wrong sign must not break convexity
        clip = np.maximum if kink.atom.is_atom_convex() else np.minimum
        gradient[kink.columns] = clip(gradient[kink.columns], 0)
    cost = gradient * radius
    unit = np.abs(cost).max() or 1.0

    step = cp.Variable(radius.size)
    constraints = [step[free] <= 1, step[free] >= -1]
    links = []
    for part in hidden:
        slope = rows.slope[part.rows] @ sp.diags_array(radius)
        moves = abs(slope).sum(axis=1)
        scale = _row_units(part, moves, radius)
        change = cp.Variable(moves.size)
        link = sp.diags_array(1 / scale) @ slope @ step == change
        constraints += [link, _local(part, rows.value[part.rows] / scale, change, step)]
        links.append((part, link, scale))

    if np.isfinite(cost).all() and np.isfinite(rows.value).all():
        _try_solving(cp.Problem(cp.Minimize(cost / unit @ step), constraints))
    for part, link, scale in links:
        found = np.nan if link.dual_value is None else link.dual_value
        multipliers[part.rows] = found * unit / scale
    return multipliers


def _try_solving(problem: cp.Problem) -> None:
    for options in (ACCURACY, {}):
        try:
            problem.solve(solver=cp.CLARABEL, warm_start=False, **options)
        except cp.SolverError:
            continue
        if problem.status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
            return
    for constraint in problem.constraints:  # drop any certificate of infeasibility
        constraint.dual_variables[0].value = None


def _by_entry(values: Any, kink: Any) -> Any:
    """An elementwise kink's rows, with one line for each argument."""
    return values.reshape((len(kink.atom.args), kink.atom.size), order="C")


def _row_units(part: Part, moves: Vector, radius: Vector) -> Vector:
    """Units in which no row of the part can move by more than 1."""
    if part.kind == "kink":
        own = radius[part.source.columns]
        moves = np.resize(own, moves.size)
    elif part.kind == "cone":
        moves = np.full(moves.size, moves.max())
    return np.where(moves > 0, moves, 1.0)


def _local(part: Part, value: Vector, change: cp.Variable, step: cp.Variable) -> Any:
    """The part as a constraint on the change. What lies out of reach is clipped, for accuracy."""
    if part.kind == "equality":
        return change == 0
    if part.kind == "inequality":
        return change <= np.clip(-value, 0, 2)
    if part.kind == "cone":  # attributes and domains bring only semidefinite cones
        shape = part.source.args[0].shape
        matrix = -value.reshape(shape, order="F")
        shortfall = (cp.Constant(matrix) >> 0).violation() * np.eye(shape[-1])
        return matrix + shortfall - change.reshape(shape, order="F") >> 0

    atom = part.source.atom
    if isinstance(atom, Elementwise):
        value = _by_entry(value, part.source)
        if not isinstance(atom, cp.abs):
            value = value - part.source.atom.numeric(list(value))
        value = np.clip(value, -3, 3)
        changes = _by_entry(change, part.source)
        before, after = list(value), [line + changes[i] for i, line in enumerate(value)]
    else:
        shape, fixed = atom.args[0].shape, [arg.value for arg in atom.args[1:]]
        before = [value.reshape(shape, order="F"), *fixed]
        after = [before[0] + change.reshape(shape, order="F"), *fixed]
    rise = atom.copy(after).flatten(order="F") - flat(atom.numeric(before))
    own = step[part.source.columns]
    return rise <= own if atom.is_atom_convex() else rise >= own
