"""Find what can be proved of a problem, and write it down as the checker reads it."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from marginlab.checks.enclosure import level_of, lower_bound, model_objective, upper_bound
from marginlab.data.dataset import Array
from marginlab.data.rational import Number, product, rational, rationals, zeros
from marginlab.data.space import Features
from marginlab.formulations.losses import Box
from marginlab.formulations.margins import Budget, Hinge, Nu
from marginlab.formulations.model import Problem, Solution
from marginlab.proving.reading import Reading
from marginlab.solvers.optimal_set import intercept_shifts
from marginlab.solvers.settling import Answer, settle

Claims = dict[str, Any]

BOUND_DIGITS = 17


def optimum(reading: Reading, answer: Answer) -> Claims:
    """The exact optimum, with its intercept mid-way along its interval."""
    problem, solution, model = answer.problem, answer.solution, answer.problem.model
    low, high = intercept_shifts(answer)
    middle = (low + high) / 2
    beta, intercept = _hyperplane(reading, solution)
    norm2 = problem.norm2(solution) if beta is None else solution.coef @ solution.coef
    box, u = problem.loss(solution.level), solution.u
    assert isinstance(box, Box)
    # The dual objective, as a matrix product, which reduces no fraction until the end.
    gain, cost = product(np.stack([box.target, box.curvature * u]), u)
    value = gain - (cost + model.penalty * norm2) / 2
    claims = {
        "verdict": answer.verdict.value,
        "objective": str(model_objective(problem, value, solution.level)),
        "norm2": str(norm2),
        **({} if beta is None else {"beta": _texts(beta)}),
        "intercept": str(intercept + middle),
        "intercept_interval": [str(intercept + low), str(intercept + high)],
        **_multipliers(reading, problem.per_row(solution.u), solution.level),
    }
    if model.classifies or model.terms > 1:
        r = reading.target - (_fitted(reading, problem, solution) + middle)
        beyond = reading.target * r if model.classifies else np.abs(r) - model.parameters["epsilon"]
        claims["slack"] = _texts(np.maximum(beyond, 0))
    return claims


def overlap(reading: Reading, answer: Answer) -> Claims:
    """Weights that bound every hyperplane's total slack, and a hyperplane that has no more."""
    assert answer.overlap is not None
    a = _on_all_rows(reading, answer.overlap)
    witness: Claims = {"weights": _texts(a), "total": str(a.sum())}
    if reading.fit.setting.kernel.is_polynomial:
        beta, intercept = _hyperplane(reading, answer.solution)
        if beta is not None:
            witness["point"] = _texts(product(reading.X.T, a) / a.sum())
        coefficients = _on_all_rows(reading, answer.solution.u) if beta is None else beta
        witness |= {"coefficients": _texts(coefficients), "intercept": str(intercept)}
    return {"verdict": answer.verdict.value, "witness": witness}


def conflicts(reading: Reading, problem: Problem) -> Array | None:
    """An RBF problem's witness of overlap, if it has one: points that occur with both labels."""
    model, y, w = problem.model, problem.y, problem.w
    if not (isinstance(model, Hinge) and model.if_overlapping):
        return None
    keys = list(map(tuple, reading.fit.setting.select(reading.points)))
    weight: dict[Any, Number] = {}
    for key, label, share in zip(keys, y, w, strict=True):
        weight[key, label] = weight.get((key, label), 0) + share
    a = w * [
        min(weight.get((key, -label), 0) / weight[key, label], 1)
        for key, label in zip(keys, y, strict=True)
    ]
    return np.asarray(a) if model.overlap_shortfall(a.sum(), w).residual == 0 else None


def enclosure(reading: Reading, problem: Problem, near: Solution) -> Claims | None:
    """Bounds on an RBF problem's optimal value, from points close to this solution in floats."""
    setting, level = reading.fit.setting, level_of(problem, near)
    points, gamma = setting.select(reading.points), reading.exact["gamma"]
    upper = upper_bound(problem, points, gamma, level, _primal_points(reading, near))
    if upper is None:
        return None
    lower = lower_bound(problem, points, gamma, near)
    return {
        "verdict": "enclosed",
        "enclosure": [_rounded(lower.value, ROUND_FLOOR), _rounded(upper.value, ROUND_CEILING)],
        "witness": {
            **_multipliers(reading, lower.weights, level),
            "coefficients": _texts(_on_all_rows(reading, upper.weights)),
            "intercept": str(upper.intercept + rational(setting.offset)),
        },
    }


def _primal_points(reading: Reading, near: Solution) -> Iterator[Solution]:
    """Rounding can overspend a budget, so next come the optima of slightly smaller ones."""
    yield near
    setting, model = reading.fit.setting, reading.fit.model
    if isinstance(model, Budget):
        for margin in (1e-12, 1e-10, 1e-8):
            budget = max(model.budget - margin * max(model.budget, setting.data.weight.max()), 0)
            yield settle(setting.problem(Budget(budget)), near).solution


def _multipliers(reading: Reading, u: Array, level: Number) -> Claims:
    u, model = _on_all_rows(reading, u), reading.fit.model
    claims: Claims = {"alpha": _texts(u * reading.target)} if model.classifies else {"u": _texts(u)}
    return claims | ({"C": str(level)} if isinstance(model, Budget | Nu) else {})


def _hyperplane(reading: Reading, solution: Solution) -> tuple[Array | None, Number]:
    """β and β₀ in the data's own origin and units."""
    setting = reading.fit.setting
    intercept = solution.intercept + rational(setting.offset)
    if setting.kernel.name != "linear":
        return None, intercept
    intercept -= rationals(setting.centre) @ solution.coef
    if reading.moments is None:
        return solution.coef, intercept
    beta = solution.coef / reading.moments[1]
    return beta, intercept - reading.moments[0] @ beta


def _fitted(reading: Reading, problem: Problem, solution: Solution) -> Array:
    """f at every row, even those without weight."""
    setting, offset = reading.fit.setting, rational(reading.fit.setting.offset)
    if setting.kept is None:
        return np.asarray(solution.fitted[: len(problem.y)] + offset)
    data = replace(setting.data, weight=np.ones(len(setting.target)))
    space, coef = reading.problem(replace(setting, data=data)).rows, solution.coef
    if not isinstance(space, Features):
        coef = _on_all_rows(reading, problem.per_row(coef))
    return np.asarray(space.apply(coef) + solution.intercept + offset)


def _on_all_rows(reading: Reading, values: Array) -> Array:
    full, kept = zeros(len(reading.target), values), reading.fit.setting.kept
    full[slice(None) if kept is None else kept] = values
    return full


def _texts(values: Array) -> list[str]:
    return list(map(str, values))


def _rounded(value: Number, rounding: str) -> str:
    return str(Context(BOUND_DIGITS, rounding).divide(int(value.p), int(value.q)))
