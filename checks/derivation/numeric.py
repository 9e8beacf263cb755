"""The derived dual as a CVXPY problem, generated from its formulas."""

from typing import Any

import cvxpy as cp
import numpy as np

from . import algebra as al
from .algebra import Expr, Indices
from .duality import Duality
from .probes import Sample
from .program import plain_name


def dual_problem(duality: Duality, sample: Sample) -> cp.Problem:
    dual = duality.dual
    shapes = {al.letter(each): sample.shape(al.indices(each)) for each in dual.variables}
    variables = {key: cp.Variable(shape, name=plain_name(key)) for key, shape in shapes.items()}

    def affine(expr: Expr, axis: Indices) -> Any:
        result: Any = cp.Constant(np.zeros(sample.shape(axis)))
        for term in al.terms(expr):
            unknown = al.unknown_part(term)
            if unknown == 1:
                result += sample.evaluate(term, axis)
                continue
            variable, over = variables[al.letter(unknown)], al.indices(unknown)
            if over in ((), axis):
                result += cp.multiply(sample.evaluate(term / unknown, axis), variable)
            else:
                result += sample.evaluate(term / unknown, axis + over) @ variable
        return result

    # CVXPY needs L_D's double sums as squares; what remains of it is affine.
    remainder, squares = dual.objective, []
    for weight, root, axis in duality.squares():
        remainder -= al.total(weight * al.times(root, root), *axis)
        squares.append(float(sample.evaluate(weight, ())) * cp.sum_squares(affine(root, axis)))
    objective = sum(squares, affine(remainder, ()))
    constraints = []
    for each in dual.constraints:
        room = affine(each.room, al.free(each.room))
        constraints.append((room == 0 if each.relation == "=" else room >= 0).set_label(each.text))
    return cp.Problem((cp.Minimize if dual.sense == 1 else cp.Maximize)(objective), constraints)
