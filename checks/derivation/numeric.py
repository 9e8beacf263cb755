"""The derived dual as a CVXPY problem, generated from its formulas."""

from collections.abc import Mapping
from typing import Any

import cvxpy as cp
import numpy as np

from . import algebra as al
from .algebra import Expr, Indices
from .duality import Duality
from .probes import Values, evaluate
from .program import plain_name


def dual_problem(duality: Duality, values: Values) -> cp.Problem:
    dual = duality.dual
    variables = {
        al.letter(each): cp.Variable(
            _shape(al.indices(each), values), name=plain_name(al.letter(each))
        )
        for each in dual.variables
    }
    # CVXPY needs L_D's double sums as squares; what remains of it is affine.
    remainder, objective = dual.objective, cp.Constant(0)
    for weight, root, axis in duality.squares():
        remainder -= al.total(al.times(weight, al.times(root, root)), *axis)
        scale = np.sqrt(dual.sense * evaluate(weight, axis, values))
        scaled = cp.multiply(scale, _affine(root, axis, variables, values))
        objective += dual.sense * cp.sum_squares(scaled)
    objective += _affine(remainder, (), variables, values)
    constraints = []
    for each in dual.constraints:
        room = _affine(each.room, al.free(each.room), variables, values)
        constraints.append((room == 0 if each.relation == "=" else room >= 0).set_label(each.text))
    return cp.Problem((cp.Minimize if dual.sense == 1 else cp.Maximize)(objective), constraints)


def _shape(axis: Indices, values: Values) -> tuple[int, ...]:
    return tuple(int(values["n" if al.is_row(index) else "p"]) for index in axis)


def _affine(expr: Expr, axis: Indices, variables: Mapping[str, cp.Variable], values: Values) -> Any:
    result = cp.Constant(np.zeros(_shape(axis, values)))
    for term in al.terms(expr):
        unknown = al.unknown_part(term)
        if unknown == 1:
            result += evaluate(term, axis, values)
            continue
        variable, over = variables[al.letter(unknown)], al.indices(unknown)
        if over in ((), axis):
            result += cp.multiply(evaluate(term / unknown, axis, values), variable)
        else:
            result += evaluate(term / unknown, axis + over, values) @ variable
    return result
