"""What a form's own answer shows: agreement, a solver that failed, or a form that is wrong."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

import numpy as np

from ..checks.certificate import OWN_TOLERANCE
from ..data.dataset import as_dataset
from ..data.kernels import make_kernel
from ..formulations.form import Form
from ..formulations.margins import HardMargin, Hinge, Penalised
from ..formulations.model import Model, Verdict
from ..formulations.setting import Setting
from .optimal_set import intercept_shifts, is_unique
from .own import OwnAnswer, solve_whole, takes_gram
from .settling import Answer, settle


class Evidence(StrEnum):
    AGREES = "agrees"  # the form's own CVXPY problem gave the certified optimum
    EQUALLY_OPTIMAL = "equally-optimal"  # it gave another optimum: there is more than one
    RESCUED = "rescued"  # its solver failed; the answer came by another route
    WRONG = "wrong"  # its CVXPY problem is not the problem that it states
    NONE = "none"  # its CVXPY problem was not solved, or nothing is certified to compare it with


def weigh(
    own: OwnAnswer, answer: Answer, tolerance: float = OWN_TOLERANCE
) -> tuple[Evidence | None, float | None]:
    """The evidence, or None if the two answers differ, and the distance between them."""
    if own.solution is None or answer.overlap is not None:
        same = own.verdict == answer.verdict != Verdict.OPTIMAL
        return (Evidence.AGREES if same else None), None
    problem, best, raw = answer.problem, answer.solution.rounded(), own.solution
    # Compare fitted values, which mean the same in every feature space: first their variation,
    # which is β's doing, and then their mean, which is the intercept's.
    stretch = 1.0 if problem.model.fixes_scale_of_f else best.level / raw.level
    ours, theirs = best.fitted - best.fitted.mean(), raw.fitted - raw.fitted.mean()
    size = np.abs(ours).max() if answer.verdict == Verdict.OPTIMAL else 0.0
    size = max(size, 0 if problem.model.classifies else problem.unit) or problem.unit
    distance = float(np.abs(stretch * theirs - ours).max() / size)
    shift, height = raw.fitted.mean() - best.fitted.mean(), max(size, problem.unit)
    low, high = map(float, intercept_shifts(answer))
    rescaled = abs(stretch - 1) > OWN_TOLERANCE
    if not rescaled:
        distance = max(distance, (low - shift) / height, (shift - high) / height)
    assert own.kkt
    sound = replace(own.kkt, tolerance=tolerance).holds or is_perfect(answer)
    if sound and distance <= tolerance:
        moved = rescaled or abs(shift - (low + high) / 2) > 10 * OWN_TOLERANCE * height
        return (Evidence.EQUALLY_OPTIMAL if moved else Evidence.AGREES), distance
    if sound and not problem.model.penalty and not is_unique(answer):
        box = problem.rounded_box(best.level)
        worse = box.total(raw.fitted) - box.total(best.fitted)
        if worse <= 1e-3 * OWN_TOLERANCE * size * np.abs(best.u).sum():
            return Evidence.EQUALLY_OPTIMAL, distance
    return None, distance


def is_perfect(answer: Answer) -> bool:
    """Whether a regression has no residual to speak of, nor so any scale for its own conditions."""
    problem, best = answer.problem, answer.solution.rounded()
    if problem.model.classifies:
        return False
    residuals = problem.y.astype(float) - best.fitted[: len(problem.y)]
    return bool(not best.u.any() or np.abs(residuals).max() <= 1e-7 * problem.unit)


def is_wrong(form: Form, model: Model) -> bool:
    """Whether the form also fails on small, well-scaled problems, where no solver has an excuse."""
    for setting, probe in _probes(form, model):
        problem = setting.problem(probe)
        own, answer = solve_whole(form, problem, "CLARABEL"), settle(problem, None)
        if weigh(own, answer, 10 * OWN_TOLERANCE)[0] is None:
            return True
    return False


def _probes(form: Form, model: Model) -> Iterator[tuple[Setting, Model]]:
    """Weighted, unbalanced and shifted problems, with wide and with narrow margins."""
    hard = isinstance(model, HardMargin)
    for seed, (p, apart) in enumerate([(3, 0.7), (2, 1.0), (3, 1.3), (9, 0.4)]):
        random, n = np.random.default_rng(seed), 8 * max(p, 3)
        y = np.where(np.arange(n) % 3 == 0, 1.0, -1.0) * (-1) ** seed
        shift = apart + 1 if hard else apart / 2
        X = random.normal(size=(n, p)) + shift * np.outer(y, np.resize([1, -1, 0.5], p))
        if not model.classifies:
            y = X @ np.resize([2, -1, 1], p) + 3 + random.standard_t(2, n)
        data = as_dataset(X, y, random.integers(1, 4 + p // 2, n))
        poly = seed == 2 and takes_gram(form)
        kernel = make_kernel(data, "poly", degree=2) if poly else make_kernel(data)
        setting = Setting(data, kernel, model.classifies)
        values = {"C": (0.1, 0.4, 1.6, 20)[seed], "delta": 1.2 + seed / 4, "epsilon": 0.3}
        if getattr(model, "ridge", 0):
            values["ridge"] = 0.5 + seed
        if isinstance(model, Hinge) and model.level_is_unknown and not hard:
            reference = settle(setting.problem(Penalised(0.01 * 2**seed)), None)
            yield setting, model.matching(reference.problem, reference.solution)
        else:
            taken = {name: value for name, value in values.items() if name in model.parameters}
            yield setting, replace(model, **taken)
