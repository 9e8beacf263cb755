"""Lagrangian duality of a quadratic programme.

The Lagrangian is the objective less each inequality's room times its multiplier (plus, for a
maximum). An equality's multiplier has CVXPY's sign.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import sympy as sp

from ...data.errors import InputError
from . import algebra as al
from .algebra import FEATURE, Expr
from .printing import formula
from .program import Constraint, Program, arranged, fresh


@dataclass(frozen=True)
class Reduced:
    """A dual on its way to the fewest multipliers."""

    objective: Expr
    zeros: tuple[Expr, ...]  # each = 0
    signs: tuple[Expr, ...]  # each ≥ 0
    multipliers: tuple[Expr, ...]
    gone: dict[Expr, Expr]  # the eliminated multipliers, in terms of the remaining ones
    differences: dict[Expr, Expr]  # u = a − b

    def without(self, multiplier: Expr, value: Expr) -> "Reduced":
        def put(expr: Expr) -> Expr:
            return al.substitute(expr, multiplier, value)

        return replace(
            self,
            objective=put(self.objective),
            zeros=tuple(filter(None, map(put, self.zeros))),
            signs=tuple(map(put, self.signs)),
            multipliers=tuple(each for each in self.multipliers if each != multiplier),
            gone={key: put(each) for key, each in self.gone.items()} | {multiplier: value},
        )


@dataclass(frozen=True)
class Duality:
    primal: Program
    lagrangian: Expr
    gradients: dict[Expr, Expr]  # for each variable
    solved: dict[Expr, Expr]  # the squared variables, from their stationarity
    substituted: Expr  # L_D, in all the multipliers
    reduced: Reduced
    dual: Program

    def in_dual_terms(self, expr: Expr) -> Expr:
        return al.substitute_all(al.substitute_all(expr, self.solved), self.reduced.gone)

    def squares(self) -> Iterator[tuple[Expr, Expr, al.Indices]]:
        """The quadratic part of L_D as (weight, root, axis): it is the sum of weight · root²."""
        for variable in self.solved:
            curvature = sp.diff(self.gradients[variable], variable)
            root = al.normal(abs(curvature) * self.in_dual_terms(variable))
            yield -1 / (2 * curvature), root, al.indices(variable)

    def hyperplane(self) -> tuple[Expr, Expr, Expr] | None:
        """β, the intercept's term (or 0) and β as a sum over the rows, if there is such a sum."""
        unknowns = (*self.primal.variables, *self.primal.multipliers)
        for beta in (each for each in unknowns if al.indices(each) == (FEATURE,)):
            fit, expansion = self._row_sums(beta), self._expansion(beta)
            # The intercept stands in L_P as the coefficient of a feature that is always 1.
            ones = al.normal(fit.xreplace({s: 1 for s in fit.free_symbols if _has_x(s)}))
            if ones and expansion:
                scalars = [each for each in unknowns if not al.indices(each)]
                shares = {each: sp.cancel(self._row_sums(each) / ones) for each in scalars}
                intercept = sp.Add(*(s * share for s, share in shares.items() if share.is_number))
                return beta, intercept, expansion
        return None

    def _row_sums(self, unknown: Expr) -> Expr:
        slope = al.gradient(self.lagrangian, unknown)
        return sp.Add(*(term for term in al.terms(slope) if al.bound(term, rows=True)))

    def _expansion(self, beta: Expr) -> Expr | None:
        if beta in self.solved:
            value = self.in_dual_terms(beta)
        else:  # in a dual form, β is the multiplier of the equation that names Σ αᵢyᵢxᵢ
            named = {key: each for key, each in self.solved.items() if FEATURE in al.indices(key)}
            equation = al.substitute_all(al.gradient(self.lagrangian, beta), named)
            value = isolated(equation, beta)
        return value if value and all(map(_has_x, al.terms(value))) else None


def _has_x(expr: Expr) -> bool:
    return "x" in al.letters(expr)


def dualise(primal: Program) -> Duality:
    lagrangian = primal.objective
    for each in primal.constraints:
        sign = primal.sense if each.relation == "=" else -primal.sense
        lagrangian += sign * al.inner(each.multiplier, each.room)
    gradients = {variable: al.gradient(lagrangian, variable) for variable in primal.variables}
    solved, zeros, remainder = {}, [], lagrangian
    for variable, slope in gradients.items():
        if al.unknowns(slope) & {al.letter(each) for each in primal.variables}:
            solved[variable] = _stationary_point(primal, variable, slope)
        elif slope != 0:
            if not al.unknowns(slope):
                raise InputError(
                    f"The form is unbounded, so it has no dual: nothing holds {formula(variable)} "
                    "back. Add the missing constraint."
                )
            zeros.append(slope)
            remainder -= al.inner(variable, slope)
    objective = al.substitute_all(remainder, solved)
    signs = tuple(each.multiplier for each in primal.inequalities)
    reduced = Reduced(objective, tuple(zeros), signs, primal.multipliers, {}, {})
    while simpler := _eliminate(reduced) or _take_difference(reduced, primal):
        reduced = simpler
    dual = Program(-primal.sense, reduced.objective, _constraints(reduced), reduced.multipliers)
    return Duality(primal, lagrangian, gradients, solved, objective, reduced, dual)


def _stationary_point(primal: Program, variable: Expr, slope: Expr) -> Expr:
    value, curvature = isolated(slope, variable), primal.sense * sp.diff(slope, variable)
    others = {al.letter(each) for each in primal.variables}
    if value is None or not curvature.is_positive or al.unknowns(value) & others:
        raise InputError(
            f"derive cannot solve {formula(slope)} = 0 for {formula(variable)}. Square each "
            "variable once, with one positive coefficient."
        )
    return value


def isolated(equation: Expr, unknown: Expr) -> Expr | None:
    """The solution of `equation = 0`, if the unknown stands alone in one term of it."""
    found = [term for term in al.terms(equation) if al.letter(unknown) in al.unknowns(term)]
    if len(found) != 1 or al.free(equation) != al.indices(unknown):
        return None
    scale = found[0] / unknown
    return al.normal(unknown - equation / scale) if scale == al.coefficient(scale) else None


def _eliminate(dual: Reduced) -> Reduced | None:
    """Use up an equation on a multiplier that L_D lacks, or on one that takes another with it."""
    present = al.unknowns(dual.objective)
    latest_first = dual.multipliers[::-1]
    for multiplier in sorted(latest_first, key=lambda each: al.letter(each) in present):
        for equation in dual.zeros:
            value = isolated(equation, multiplier)
            if value is None or (value in dual.multipliers and value not in dual.signs):
                continue  # of two equal multipliers, the one with a sign stays
            simpler = dual.without(multiplier, value)
            fewer = len(present) - len(al.unknowns(simpler.objective))
            if al.letter(multiplier) not in present or fewer > 1 or value in dual.multipliers:
                return simpler
    return None


def _take_difference(dual: Reduced, primal: Program) -> Reduced | None:
    """Name the difference of two multipliers, if L_D depends on nothing else of them."""
    for a, b in combinations([each for each in dual.multipliers if each in dual.signs], 2):
        slope = al.gradient(dual.objective, a)
        if al.indices(a) == al.indices(b) and slope and slope == -al.gradient(dual.objective, b):
            taken = primal.letters | set(map(al.letter, dual.differences))
            u = al.entry(fresh("u", taken), *al.indices(a))
            named = replace(
                dual, multipliers=(*dual.multipliers, u), differences={**dual.differences, u: a - b}
            )
            return named.without(a, u + b)
    return None


def _constraints(dual: Reduced) -> tuple[Constraint, ...]:
    """The dual's constraints, less those that the multipliers' own signs imply."""
    signed = {al.letter(each) for each in dual.signs if each.is_Symbol}

    def is_implied(room: Expr) -> bool:
        known = {s: sp.Dummy(positive=True) for s in room.free_symbols if al.letter(s) in signed}
        return not room.is_Symbol and bool(room.xreplace(known).is_nonnegative)

    rooms = dict.fromkeys(room for room in dual.signs if not is_implied(room))
    return (*(arranged(room, "≥") for room in rooms), *(arranged(z, "=") for z in dual.zeros))
