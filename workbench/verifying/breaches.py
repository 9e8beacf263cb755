"""Which of the reference's KKT conditions a wrong answer breaks, in words and numbers.

An answer is half of a KKT point. The other half is chosen as kindly as it can be, so that a
condition is blamed only if no choice would have met them all.
"""

from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from marginlab.data.dataset import Array
from marginlab.formulations.losses import Box
from marginlab.formulations.margins import Budget, HardMargin
from marginlab.verifying.answers import Answer, run
from marginlab.verifying.distance import Optimum

Breach = tuple[float, str]  # the relative size, and the sentence

NOTICEABLE = 2e-5


def written(value: Any) -> str:
    """A number or a vector, with fractions as they are and a solver's noise removed."""
    if isinstance(value, np.ndarray):
        if value.dtype == float:
            value = np.where(np.abs(value) > 1e-6 * np.abs(value).max(), value, 0)
        entries = ", ".join(map(written, value))
        return entries if len(value) == 1 else f"({entries})"
    if isinstance(value, float):
        return f"{round(value, 7) + 0.0:.5g}"
    return "–" if value is None else str(value)


def broken_condition(optimum: Optimum, answer: Answer) -> str:
    """The first condition that is clearly broken, or else the one that is broken most."""
    if answer.value is None:
        return f"solvability. Your problem is {answer.status}, but the reference has a solution."
    whole = optimum.completed(answer)
    breaches = []
    if whole.u is not None:
        breaches = list(_dual_breaches(optimum, whole, whole.u))
    elif whole.beta is not None:
        breaches = list(_primal_breaches(optimum, whole.beta, whole.intercept or 0.0))
    largest = max((size for size, _ in breaches), default=0.0)
    if largest > NOTICEABLE:
        return next(text for size, text in breaches if size >= max(largest / 100, NOTICEABLE))
    if answer.M is not None and optimum.fit.margin:
        return f"M = 1/‖β‖. Yours is {written(answer.M)}, not {written(optimum.fit.margin)}."
    return "none by much, yet the answer is not an optimum of the reference."


def _dual_breaches(optimum: Optimum, answer: Answer, u: Array) -> Iterator[Breach]:
    X, y, model = optimum.trial.X, optimum.trial.y, optimum.fit.model
    size = float(np.abs(u).max()) or 1.0
    symbol, shown = ("α", u * y) if model.classifies else ("u", u)
    level = size if isinstance(model, Budget) else optimum.level
    loss = optimum.loss(1e6 * size if isinstance(model, HardMargin) else level)
    terms = optimum.by_term(u)
    if isinstance(loss, Box):
        outside = np.abs(terms - loss.clip(terms))
        row = int(outside.argmax()) % len(y)
        found = f"Row {row} has {symbol} = {written(shown[row])}."
        yield outside.max() / size, _sentence(optimum, "dual feasibility", "box", found)
    yield _balance(optimum, u, f"Your {symbol} give")
    if answer.beta is None:
        found = f"Your u give Σ uᵢxᵢ = {written(u @ X)}."
        error = float(np.linalg.norm(u @ optimum.trial.centred)) / (size * optimum.trial.radius)
        yield error, _sentence(optimum, "stationarity in β", "beta", found)
        f = optimum.f  # with no penalty, u gives no β of its own
    else:
        f = X @ answer.beta + (answer.intercept or 0.0)
        yield from _feasibility(optimum, f)
    tiled = np.tile(f, model.terms)
    if isinstance(loss, Box):
        moved = terms - loss.clip(terms + loss.excess(tiled, terms) * size / optimum.f_size)
    else:
        moved = terms - loss.pull(tiled)
    row = int(np.abs(moved).argmax()) % len(y)
    if model.classifies:
        key = "idle" if y[row] * f[row] > 1 and "idle" in model.equations else "capped"
        margin = written(round(y[row] * f[row], 5))
        found = f"With the intercept of least loss, row {row} has y·f = {margin}"
    else:
        key, found = "capped", f"At the optimum, row {row} has r = {written(y[row] - f[row])}"
    found += f" but {symbol} = {written(shown[row])}."
    yield np.abs(moved).max() / size, _sentence(optimum, "complementarity", key, found)


def _primal_breaches(optimum: Optimum, beta: Array, intercept: float) -> Iterator[Breach]:
    X, model = optimum.trial.X, optimum.fit.model
    f = X @ beta + intercept
    yield from _feasibility(optimum, f)
    u = _kindest_multipliers(optimum, beta, f)
    if u is None:
        return
    symbol, total = ("α", "Σ αᵢyᵢxᵢ") if model.classifies else ("u", "Σ uᵢxᵢ")
    shown = written(u * optimum.trial.y if model.classifies else u)
    lead = f"The best multipliers that your fit allows, {symbol} = {shown}, give"
    yield _balance(optimum, u, lead)
    wanted = model.penalty * beta
    size = float(np.linalg.norm(wanted) + np.abs(u).max() * optimum.trial.radius) or 1.0
    found = f"{lead} {total} = {written(u @ X)}, not {written(wanted)}."
    error = float(np.linalg.norm(wanted - u @ X)) / size
    yield error, _sentence(optimum, "stationarity in β", "beta", found)


def _feasibility(optimum: Optimum, f: Array) -> Iterator[Breach]:
    model, margins = optimum.fit.model, optimum.trial.y * f
    if isinstance(model, HardMargin):
        row = int(margins.argmin())
        found = f"Row {row} has y·f = {written(margins[row])}."
        yield 1 - margins[row], f"primal feasibility, yᵢf(xᵢ) ≥ 1 (ESL 12.4). {found}"
    if isinstance(model, Budget):
        slack = float(np.maximum(1 - margins, 0).sum())
        found = f"Your hyperplane needs Σ ξᵢ = {written(slack)}, and B = {model.budget:g}."
        over = (slack - model.budget) / max(model.budget, 1)
        yield over, f"primal feasibility, Σ ξᵢ ≤ B (ESL 12.7). {found}"
        if np.ptp(f) > NOTICEABLE:
            yield -over, f"complementarity, Σ ξᵢ = B unless β = 0. {found}"


def _balance(optimum: Optimum, u: Array, lead: str) -> Breach:
    total = "Σ αᵢyᵢ" if optimum.fit.model.classifies else "Σ uᵢ"
    found = f"{lead} {total} = {written(u.sum())}."
    error = abs(u.sum()) / max(np.abs(u).max(), NOTICEABLE * optimum.u_size)
    return error, _sentence(optimum, "stationarity in β₀", "intercept", found)


def _kindest_multipliers(optimum: Optimum, beta: Array, f: Array) -> Array | None:
    """Of the u that complementarity allows at this f, one that is closest to stationarity."""
    model, trial = optimum.fit.model, optimum.trial
    loss = optimum.loss(1.0 if optimum.reference.has_margin else optimum.level)
    f = np.tile(f, model.terms)
    if loss.smooth:
        return loss.pull(f)
    near = NOTICEABLE * optimum.f_size
    terms = cp.Variable(len(f))
    level = cp.Variable(nonneg=True) if optimum.reference.has_margin else 1.0
    allowed = [terms >= level * loss.pull(f + near), terms <= level * loss.pull(f - near)]
    u = np.tile(np.eye(len(trial.y)), model.terms) @ terms
    # An imbalance costs more than it can gain, so there is none unless there must be.
    cost = cp.norm(model.penalty * beta - u @ trial.centred) + 100 * trial.radius * cp.abs(
        cp.sum(u)
    )
    run(cp.Problem(cp.Minimize(cost), allowed), "CLARABEL")
    return None if u.value is None else np.asarray(u.value)


def _sentence(optimum: Optimum, group: str, key: str, found: str) -> str:
    equations = optimum.fit.model.equations
    statement, source = equations.get(key) or equations["capped"]
    unweighted = statement.replace("wᵢ·", "").replace("wᵢ", "")
    citation = f" ({source})" if source else ""
    return f"{group}, {unweighted}{citation}. {found}"
