"""Judge a CVXPY problem by the KKT conditions at its current primal and dual values."""

import warnings
from collections.abc import Iterator
from numbers import Real
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.elementwise.elementwise import Elementwise

from ...data.errors import InputError, listing
from ...formulations.conditions import Group
from .expansion import NEAR, Vector, flat
from .lagrangian import Lagrangian, Part
from .multipliers import all_multipliers
from .report import Condition, KKTReport
from .scales import forces, sizes

TOLERANCE = 1e-4

Residual = tuple[float, float]  # relative, absolute


def kkt(problem: cp.Problem, tolerance: float = TOLERANCE) -> KKTReport:
    """Check the KKT conditions of a solved convex problem, which is left as it was.

    The variables' values and the constraints' dual values are judged as they stand, whatever
    the solver said of them. `tolerance` bounds each residual relative to the problem's scale.
    """
    tolerance = checked_tolerance(tolerance)
    # Undefined values come out as failed conditions, so warnings about them add nothing.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        _refuse_unfit(problem)
        judge = _Judge(Lagrangian(problem))
        found = sorted(judge.residuals(), key=lambda row: list(Group).index(row[0]))
    conditions = tuple(
        Condition(group, name, relative, absolute, holds=bool(relative <= tolerance))
        for group, name, (relative, absolute) in found
    )
    objective = float(judge.lagrangian.objective.value[0])
    return KKTReport(conditions, objective, judge.lagrangian.maximise, tolerance)


def checked_tolerance(tolerance: object) -> float:
    if not isinstance(tolerance, Real) or not 0 < float(tolerance) < 1:
        raise InputError(f"tolerance must lie between 0 and 1, such as 1e-4, not {tolerance!r}.")
    return float(tolerance)


class _Judge:
    def __init__(self, lagrangian: Lagrangian) -> None:
        self.lagrangian = lagrangian
        self.value = lagrangian.rows.value
        self.size = sizes(lagrangian)
        self.multipliers = all_multipliers(lagrangian, self.size.columns)
        self.force = forces(lagrangian, self.size, self.multipliers)
        self.gradient = lagrangian.gradient + self.multipliers @ lagrangian.rows.slope

    def residuals(self) -> Iterator[tuple[Group, str, Residual]]:
        blocks, variables = self.lagrangian.expand.blocks, self.lagrangian.problem.variables()
        stationarity = {
            id(v): _worst(self.gradient[blocks[id(v)]], self.force.columns[blocks[id(v)]])
            for v in variables
            if v.size
        }
        implied: dict[str, Residual] = {}
        gap = self.lagrangian.objective.value * 0
        for part in self.lagrangian.parts:
            if part.rows.start == part.rows.stop:
                continue
            products, scale = self._products(part)
            gap += products.sum()
            if part.stated:
                yield Group.PRIMAL, part.name, self._primal(part)
                if part.kind != "equality":
                    yield Group.DUAL, part.name, self._dual(part)
                    yield Group.COMPLEMENTARITY, part.name, _worst(products, scale)
                continue
            if part.kind != "kink":
                implied[part.name] = max(implied.get(part.name, (0, 0)), self._primal(part))
            if part.kind != "equality":
                # A multiplier of ours counts as a subgradient only if it is complementary.
                unmet = _worst(products, scale)
                for v in (part.source.atom if part.kind == "kink" else part.source).variables():
                    stationarity[id(v)] = max(stationarity[id(v)], unmet)
        yield from ((Group.PRIMAL, name, found) for name, found in implied.items())
        yield from (
            (Group.STATIONARITY, v.name(), stationarity[id(v)]) for v in variables if v.size
        )
        # The objective's size, unless a constant inflates it or its terms cancel.
        terms = self.force.columns @ self.size.columns
        size = np.clip(abs(self.lagrangian.objective.value), NEAR * terms, terms)
        yield Group.GAP, "objective", _worst(gap, size)

    def _primal(self, part: Part) -> Residual:
        value, scale = self.value[part.rows], self.size.rows[part.rows]
        if part.kind == "cone":
            return _outside(part, -value, scale.max(), dual=False)
        return _worst(value if part.kind == "equality" else np.maximum(value, 0), scale)

    def _dual(self, part: Part) -> Residual:
        value, scale = self.multipliers[part.rows], self.force.rows[part.rows]
        if part.kind == "cone":
            finite = scale[np.isfinite(scale)]
            typical = max(np.abs(value).max(), finite.min() if finite.size else 0)
            return _outside(part, value, typical, dual=True)
        return _worst(np.minimum(value, 0), scale)

    def _products(self, part: Part) -> tuple[Vector, Vector]:
        """The part's shares of the gap f − L, and their scales."""
        multiplier, size = self.multipliers[part.rows], self.size.rows[part.rows]
        products = -multiplier * self.value[part.rows]
        scale = np.nan_to_num(self.force.rows[part.rows] * size)
        if part.kind in ("equality", "inequality"):
            return products, scale
        if part.kind == "kink":
            # For homogeneous h, a subgradient w at z has w·z = h(z); a nearby one falls short.
            columns = part.source.columns
            height = self.gradient[columns] * self.lagrangian.expand.point[columns]
            if isinstance(part.source.atom, Elementwise):
                lines = (-1, height.size)
                return height + products.reshape(lines).sum(0), scale.reshape(lines).max(0)
            products = np.append(products, height)
        # A curved set hides a small turn in the second order, so its product is held tighter.
        whole = NEAR * max(np.abs(multiplier) @ size, scale.max())
        return products.sum(keepdims=True), np.array([whole])


def _worst(residual: Vector, scale: Any) -> Residual:
    """The entry that is largest against its scale. An undefined one is infinitely bad."""
    absolute = np.where(np.isnan(residual), np.inf, np.abs(residual))
    relative = np.nan_to_num(
        np.where(absolute == 0, 0, absolute / scale), nan=np.inf, posinf=np.inf
    )
    worst = relative.argmax()
    return float(relative[worst]), float(absolute[worst])


def _outside(part: Part, entries: Vector, scale: float, dual: bool) -> Residual:
    """CVXPY's measure of how far entries lie outside a cone or its dual, taken at unit scale."""
    if not np.isfinite(entries).all():
        return np.inf, np.inf
    if not entries.any():
        return 0.0, 0.0
    args = part.source.args
    pieces = np.split(entries / scale, np.cumsum([arg.size for arg in args])[:-1])
    values = [piece.reshape(arg.shape, order="F") for piece, arg in zip(pieces, args, strict=True)]
    cone = part.source.copy([cp.Constant(value) for value in values])
    for variable, value in zip(cone.dual_variables, values, strict=True):
        variable.value = value
    distance = float(cone.dual_violation() if dual else cone.violation())
    return distance, distance * float(scale)


def _refuse_unfit(problem: cp.Problem) -> None:
    if not isinstance(problem, cp.Problem):
        raise InputError(f"kkt takes a solved cvxpy.Problem, not {type(problem).__name__}.")
    variables, parameters = problem.variables(), problem.parameters()
    if not any(variable.size for variable in variables):
        raise InputError("The problem has no variables, so there is nothing to judge.")
    finite_sets = any(isinstance(limit, cp.FiniteSet) for limit in problem.constraints)
    if problem.is_mixed_integer() or finite_sets:
        raise InputError(
            "The problem has integer or boolean choices, for which there are no KKT conditions. "
            "Judge its continuous relaxation instead."
        )
    if not problem.is_dcp():
        culprit = next(p for p in [problem.objective, *problem.constraints] if not p.is_dcp())
        raise InputError(
            f"The problem is not convex by CVXPY's rules (DCP): see {str(culprit)[:200]}. "
            "The KKT conditions show optimality only for a convex problem; rewrite it as one."
        )
    if any(leaf.is_complex() for leaf in [*variables, *parameters, *problem.constants()]):
        raise InputError("The problem is complex. Write it in real and imaginary parts.")
    if unset := [parameter.name() for parameter in parameters if parameter.value is None]:
        raise InputError(f"Parameters have no value: {listing(unset)}. Set them, then solve.")
    if unset := [variable.name() for variable in variables if variable.value is None]:
        if problem.status in cp.settings.INF_OR_UNB:
            raise InputError(
                f"The solver called the problem {problem.status} and left no point to judge. "
                "Check the constraints, or rescale the data and solve again."
            )
        raise InputError(
            f"The problem is unsolved: no value for {listing(unset)}. Call problem.solve() first."
        )
    if unset := [v.name() for v in variables if not np.isfinite(flat(v.value)).all()]:
        raise InputError(f"Values are not finite in {listing(unset)}. Solve the problem again.")
    for place, constraint in enumerate(problem.constraints):
        if constraint.size and any(dual.value is None for dual in constraint.dual_variables):
            raise InputError(
                f"Constraint {constraint.label or place} ({type(constraint).__name__}) has no dual "
                "value. Solve this problem with a solver that reports them, such as Clarabel."
            )
