"""Whether a fit's floating-point numbers are an optimum that has been found by other means."""

import numpy as np

from marginlab.checks.certificate import certify, certify_overlap
from marginlab.data.dataset import Array
from marginlab.data.space import Features
from marginlab.formulations.losses import Box
from marginlab.formulations.margins import Budget
from marginlab.formulations.model import Verdict
from marginlab.solvers.fit import Fit
from marginlab.solvers.settling import Answer

CLOSE = 1e-7  # relative
ROUNDING = 1e-13  # of the terms of a sum


def is_sound(fit: Fit) -> bool:
    """Whether the fit passes its certificate now, whatever it says of itself."""
    answer, setting = fit.answer, fit.setting
    if not answer.certificate.conditions:
        return False
    problem = (setting.exact_problem if answer.problem.exact else setting.problem)(fit.model)
    if answer.overlap is not None:
        return certify_overlap(problem, answer.overlap).holds
    level = answer.solution.level
    at_level = problem.model.level_is_unknown or level == problem.model.level
    return bool(at_level) and certify(problem, answer.solution).holds


def disagreement(fit: Fit, truth: Answer, sound: bool) -> str | None:
    """What in the fit belongs to no optimum, if anything does."""
    if fit.verdict != truth.verdict:
        return f"verdict ({fit.verdict})"
    if fit.verdict == Verdict.NO_HYPERPLANE and (fit.witness or truth.overlap is not None):
        return None if sound else "witness"  # ν has many witnesses, and β = 0 is as good as any
    if truth.overlap is not None:
        same = fit.witness and _close(fit.witness.total, float(truth.overlap.sum()))
        return None if same and sound else "witness"
    if fit.fitted is None or fit.pull is None:
        return "solution"
    setting, model, exact = fit.setting, fit.model, truth.solution.rounded()
    # ν fixes only the direction of f, where every α is at a bound.
    scale = 1.0 if model.fixes_scale_of_f else float(fit.answer.solution.level) / exact.level
    f, noise = _evaluate(fit)
    if not (np.abs(setting.select(fit.fitted) - setting.offset - f) <= noise).all():
        return "coefficients and fitted values"
    if model.penalty:  # β is then unique
        shift = f - scale * exact.fitted[: len(f)]
        if not (shift - noise).max() <= (shift + noise).min():
            return "β"
        deviation = setting.standardisation[1] if setting.standardisation else 1
        if fit.beta is not None and not _close(fit.beta * deviation, scale * exact.coef):
            return "β"
    if not _is_complementary(truth, f, noise):
        return "intercept" if model.penalty else "coefficients"
    u = scale * truth.problem.per_row(exact.u)
    return None if sound or _close(setting.select(fit.pull), u) else "multipliers"


def _evaluate(fit: Fit) -> tuple[Array, Array]:
    """f from the coefficients that the fit reports, and how far off it may be at each row."""
    setting, problem = fit.setting, fit.setting.problem(fit.model)
    assert fit.intercept is not None
    if fit.beta is None:
        coef = fit.answer.solution.rounded().coef
        explicit = isinstance(problem.rows, Features)
        values, terms = problem.rows.measure(coef if explicit else problem.per_row(coef))
    else:
        X = setting.select(fit.data.X)
        values, terms = X @ fit.beta, np.abs(X) @ np.abs(fit.beta)
    f = values + fit.intercept - setting.offset
    return f, CLOSE * (problem.unit + np.abs(f)) + ROUNDING * (terms + abs(fit.intercept))


def _is_complementary(truth: Answer, f: Array, noise: Array) -> bool:
    """Every optimal f, however many there are, meets the KKT conditions with the one u."""
    problem, solution = truth.problem, truth.solution
    if isinstance(problem.model, Budget) and solution.level == 0:
        slack = problem.w.astype(float) @ np.maximum(1 - problem.y.astype(float) * f - noise, 0)
        return bool(slack <= float(problem.model.budget))
    box, u = problem.loss(solution.level), solution.u
    assert isinstance(box, Box)
    f, noise = (np.tile(values, problem.model.terms) for values in (f, noise))
    excess = box.target.astype(float) - f - box.curvature.astype(float) * u.astype(float)
    low_enough = (excess <= noise) | (box.has_upper & (u == box.upper))
    high_enough = (excess >= -noise) | (box.has_lower & (u == box.lower))
    return bool((low_enough & high_enough).all())


def _close(values: Array | float, exact: Array | float) -> bool:
    return bool(np.abs(values - exact).max() <= CLOSE * np.abs(exact).max())
