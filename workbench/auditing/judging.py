"""Measure a claim on its own problem, beside that problem's certified optimum."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from marginlab.auditing.claims import Claim, mirrored
from marginlab.auditing.result import Audit, Side
from marginlab.checks.certificate import Certificate, certify
from marginlab.data.dataset import Array
from marginlab.data.errors import InputError
from marginlab.data.rational import EPSILON
from marginlab.data.space import LARGEST_VALUE
from marginlab.formulations.conditions import Condition, Group, relative
from marginlab.formulations.form import call
from marginlab.formulations.model import Problem, Solution
from marginlab.solvers.fit import Fit
from marginlab.solvers.optimal_set import intercept_shifts
from marginlab.solving import solve

NOISE = 1e-8  # of f: after an exact fit the residuals are rounding, and no scale for themselves


def judge(claim: Claim, tolerance: float) -> Audit:
    numbers = np.append(np.asarray(claim.u if claim.beta is None else claim.beta), claim.intercept)
    if not np.abs(numbers).max() < LARGEST_VALUE:
        raise InputError("The coefficients must be finite, and smaller than 1e100.")
    stated = claim if claim.constant is None else mirrored(claim)
    try:
        fit = solve(stated.form, stated.data, solver="native", **stated.options)
    except InputError as error:
        raise InputError(f"The audit cannot solve the {claim.form} problem. {error}") from None
    if fit.objective is None:
        raise InputError(
            f"There is no optimum to compare with: the {fit.form} problem is {fit.verdict} on "
            "this data. Choose another form, or other parameters."
        )
    problem, best = fit.setting.problem(fit.model), fit.answer.solution.rounded()
    solution = _solution(stated, fit, problem, best)
    theirs = _side(claim, fit, problem, solution, _objective(fit, problem, solution))
    ours = _side(claim, fit, problem, _nearest(fit, best, solution), fit.objective)

    # An optimum of zero is known only to the rounding of the objective at f = 0.
    flat = replace(best, coef=0 * best.coef, intercept=0.0, fitted=0 * best.fitted)
    size = ours.objective + EPSILON * _objective(fit, problem, flat)
    excess = relative(theirs.objective - ours.objective, size)
    conditions = _conditions(claim, problem, solution)
    kkt = Certificate((*conditions, Condition(Group.GAP, "objective = optimum", excess)), tolerance)
    free = judge(replace(claim, constant=None), tolerance) if claim.constant else None
    return Audit(claim, fit, theirs, ours, *_apart(problem, theirs, ours), kkt, free)


def _solution(claim: Claim, fit: Fit, problem: Problem, best: Solution) -> Solution:
    """The claim as a primal and dual point of the canonical problem."""
    setting, model, u = fit.setting, problem.model, None
    intercept = claim.intercept - setting.offset
    if claim.u is not None:
        u = setting.select(claim.u)
        if model.terms == 2:  # the top of the tube, then its bottom
            u = np.append(np.maximum(u, 0), np.minimum(u, 0))
        coef = problem.space.pull(u)
    else:
        mean, deviation = setting.standardisation or (0.0, 1.0)
        coef = np.asarray(claim.beta) * deviation
        intercept += float(np.sum(np.asarray(claim.beta) * mean))
    if setting.kernel.name == "linear":
        intercept += float(setting.centre @ coef)
    f, level = problem.space.apply(coef) + intercept, best.level
    if model.level_is_unknown and not model.classifies:
        level = claim.scale or model.best_level(problem.y - f, problem.w) or level
    if u is None:
        # A smooth loss determines the multipliers. Otherwise the optimum's serve, because an
        # optimal dual point meets the conditions with every optimal primal one.
        loss = problem.loss(level)
        u = loss.pull(f) if loss.smooth else best.u
    return Solution(coef, intercept, u, f, level)


def _nearest(fit: Fit, best: Solution, solution: Solution) -> Solution:
    """The optimum, with the intercept from its interval that is nearest to the claim's."""
    low, high = intercept_shifts(fit.answer) if fit.intercept_interval else (0, 0)
    shift = float(np.clip(solution.intercept - best.intercept, float(low), float(high)))
    return replace(best, intercept=best.intercept + shift, fitted=best.fitted + shift)


def _objective(fit: Fit, problem: Problem, solution: Solution) -> float:
    values = {"value": problem.objective(solution), "norm": math.sqrt(problem.norm2(solution))}
    values |= {"level": solution.level, "w": problem.w, **fit.model.parameters}
    return float(call(fit.definition.objective, values))


def _side(claim: Claim, fit: Fit, problem: Problem, solution: Solution, objective: float) -> Side:
    """A solution in the user's terms: without centring, standardising or mirroring."""
    setting, coef, rows = fit.setting, solution.coef, np.count_nonzero(claim.data.weight)
    beta, intercept = None, solution.intercept + setting.offset
    if setting.kernel.name == "linear":
        mean, deviation = setting.standardisation or (0.0, 1.0)
        beta = coef / deviation
        intercept -= float(setting.centre @ coef + np.sum(beta * mean))
        if claim.constant is not None:
            p = len(claim.data.features)
            beta, intercept = beta[:p], claim.constant * float(beta[-1]) + 0.0
    scale = solution.level if fit.scale is not None and fit.model.level_is_unknown else None
    return Side(objective, beta, intercept, scale, solution.fitted[:rows] + setting.offset, coef)


def _conditions(claim: Claim, problem: Problem, solution: Solution) -> list[Condition]:
    """The KKT conditions, apart from those that hold by the way the point was put together."""
    model, loss = problem.model, problem.loss(solution.level)
    if loss.smooth:
        found = [*_stationarity(problem, solution), *model.conditions(problem, solution)]
    else:
        found = list(certify(problem, solution).conditions)
    implied = ["rows", "gap"]
    if claim.u is not None:
        implied.append("beta")
    elif not loss.smooth:  # the multipliers are the optimum's
        implied += ["box", "intercept"] if model.penalty else ["box", "intercept", "beta"]
    if claim.constant is not None:
        implied.append("intercept")
    statements = {model.equations[key][0] for key in implied}
    return [condition for condition in found if condition.statement not in statements]


def _stationarity(problem: Problem, solution: Solution) -> Iterator[Condition]:
    """A smooth objective's gradient, against the size of its terms.

    The certificate measures it against λβ, which under a small λ would condemn a good answer.
    """
    space, u, f = problem.space, solution.u, solution.fitted
    noise = NOISE * problem.loss(solution.level).bend(f) * (problem.unit + np.abs(f))
    size, slope = np.abs(u) + noise, problem.model.penalty * solution.coef
    residuals = {
        "beta": relative(slope - space.pull(u), np.abs(slope) + space.pull_size(size)),
        "intercept": relative(u.sum(), size.sum()),
    }
    for key, residual in residuals.items():
        statement, source = problem.model.equations[key]
        yield Condition(Group.STATIONARITY, statement, residual, source)


def _apart(problem: Problem, theirs: Side, ours: Side) -> tuple[float | None, float | None]:
    """‖β − β*‖/‖β*‖, and the angle between them in degrees. A kernel's β is in its own space."""

    def length(vector: Array) -> float:
        if ours.beta is not None:
            return float(np.linalg.norm(vector))
        return math.sqrt(problem.space.norm2(vector, problem.space.apply(vector)))

    a, b = (side.coef if side.beta is None else side.beta for side in (theirs, ours))
    size_a, size_b = length(a), length(b)
    distance = length(a - b) / size_b if size_b else None
    if not (size_a and size_b and problem.model.classifies):
        return distance, None
    a, b = a / size_a, b / size_b
    return distance, math.degrees(2 * math.atan2(length(a - b), length(a + b)))
