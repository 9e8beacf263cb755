"""Least absolute deviations, or median regression: Huber's limit as δ shrinks."""

from dataclasses import dataclass
from typing import ClassVar

import cvxpy as cp
import numpy as np

from ...data.dataset import Array
from ...data.rational import Number
from ..conditions import Condition, Group, equality, gap, largest, relative
from ..form import Form, Reading
from ..losses import Box
from ..model import Model
from ..notation import Statement
from ..regression import equations, normal_equations


@dataclass(frozen=True)
class AbsoluteLoss(Model):
    classifies = False
    penalty = 0
    equations: ClassVar = equations("|uᵢ| ≤ wᵢ", "uᵢrᵢ = wᵢ|rᵢ|")

    def loss(self, y: Array, w: Array, level: Number) -> Box:
        return Box.two_sided(y, level * w)


def build(X: Array, y: Array, w: Array) -> cp.Problem:
    beta = cp.Variable(X.shape[1], name="beta")
    intercept = cp.Variable(name="intercept")
    r = cp.Variable(len(y), name="r")  # named, so that its multiplier gives the slope of |r|
    constraints = [(y - X @ beta - intercept - r == 0).set_label("residual")]
    return cp.Problem(cp.Minimize(w @ cp.abs(r)), constraints)


def conditions(
    X: Array, y: Array, w: Array, beta: Array, intercept: float, r: Array, u: Array
) -> list[Condition]:
    loss = w @ np.abs(r)
    return [
        *normal_equations(X, u, 0, beta),
        equality("rᵢ = yᵢ − f(xᵢ)", y - X @ beta - intercept - r, largest(y)),
        Condition(Group.DUAL, "|uᵢ| ≤ wᵢ", relative(u - np.clip(u, -w, w), w)),
        Condition(Group.COMPLEMENTARITY, "uᵢrᵢ = wᵢ|rᵢ|", relative(loss - u @ r, loss)),
        gap(loss, y @ u),
    ]


def read(beta: Array, intercept: float, u: Array) -> Reading:
    return Reading(beta, intercept, u)


FORM = Form(
    name="lad",
    title="least absolute deviations",
    source="ESL section 10.6",
    model=AbsoluteLoss,
    statement=Statement("minimise", "Σᵢ wᵢ|rᵢ|", where=("rᵢ = yᵢ − xᵢᵀβ − β₀",)),
    note="A linear programme, whose solution need not be unique.",
    build=build,
    multipliers={"residual": "u"},
    conditions=conditions,
    read=read,
    core=False,
)
