"""A fit as tables: its summary, and its points."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.dataset import Array
from ..data.errors import InputError, listing
from ..data.tabulation import Table, cell
from ..formulations.margins import HardMargin
from .evidence import Evidence

if TYPE_CHECKING:
    from .fit import Fit

ROLES = ("beyond the margin", "on the margin", "inside the margin", "misclassified")
ON_MARGIN = 1e-9


def roles(fit: Fit) -> Array:
    """Each point's index in ROLES."""
    m = fit.setting.target * fit.fitted
    return np.select([m > 1 + ON_MARGIN, m >= 1 - ON_MARGIN, m >= 0], [0, 1, 2], 3)


def points(fit: Fit) -> Table:
    data, target = fit.data, fit.setting.target
    columns: dict[str, Any] = {"row": np.arange(len(data.y)), "y": data.y}
    if fit.witness:
        return Table(columns | {"weight in the common point": fit.witness.weights})
    if fit.fitted is None:
        raise InputError(f"This fit has no points to list: it is {fit.verdict}.")
    if fit.model.classifies:
        columns |= {"alpha": fit.alpha, "slack": fit.slack, "y·f": target * fit.fitted}
        columns["role"] = np.array(ROLES)[roles(fit)]
    else:
        r = target - fit.fitted
        columns |= {"fitted": fit.fitted, "residual": r, "alpha": fit.alpha, "slack": fit.slack}
        if fit.delta:
            columns["weight"] = fit.delta / np.maximum(np.abs(r), fit.delta)
            columns["outlier"] = np.abs(r) > fit.delta * (1 + ON_MARGIN)
    return Table({name: values for name, values in columns.items() if values is not None})


def parameters(fit: Fit) -> str:
    return ", ".join(
        f"{k} = {cell(v)}" for k, v in fit.model.parameters.items() if v or k != "ridge"
    )


def verdict_of(fit: Fit) -> str:
    """The verdict in words, with whatever qualifies it."""
    words = fit.verdict.replace("-", " ")
    if fit.route.evidence == Evidence.WRONG:
        return f"{words} (WRONG)"
    if not fit.certified:
        return "undecided" if isinstance(fit.model, HardMargin) else f"{words} (not certified)"
    return f"{words} (rescued)" if fit.route.evidence == Evidence.RESCUED else words


def route_remark(fit: Fit) -> str:
    """What a reader must know before counting this fit as its form's own."""
    route = fit.route
    if route.evidence == Evidence.WRONG:
        broken = [c.statement for c in route.kkt.failures] if route.kkt else []
        why = f"breaks {listing(broken, 3)}" if broken else "is not the optimum"
        return f"its CVXPY problem is not the one that it states: its answer {why}."
    if route.evidence == Evidence.RESCUED:
        off = f", {route.distance:.0e} from the optimum" if route.distance else ""
        return (
            f"{route.solver} said {route.status!r} but failed the check{off}. The answer was "
            f"rescued ({route}), and is no evidence for this form."
        )
    if route.evidence == Evidence.EQUALLY_OPTIMAL:
        return "its own answer is different but equally optimal: the optimum is not unique."
    if not fit.certified:
        if fit.model.forbids_slack:
            return "NOT CERTIFIED: any margin is too thin for double precision to establish."
        missed = listing((f"{c.statement} by {c.residual:.0e}" for c in fit.kkt.failures), 3)
        return "NOT CERTIFIED: no route reached the optimum." + (missed and f" It misses {missed}.")
    if route.evidence == Evidence.NONE and route.status:
        return f"{route.solver} {route.status}, so this is no evidence for the form."
    return ""


def summary(fit: Fit) -> Table:
    def with_range(value: float | None, ends: tuple[float, float] | None, words: str) -> Any:
        wide = value is not None and ends and ends[1] - ends[0] > 1e-9 * abs(ends[0])
        return f"{cell(value)}  ({words} {cell(ends)})" if wide else value

    small = len(fit.data.y) <= 2000  # on larger data, printing must not start new solves
    lines: dict[str, Any] = {
        "verdict": f"{fit.verdict}, {'certified' if fit.certified else 'NOT CERTIFIED'}",
        "objective": fit.objective,
        "intercept": with_range(fit.intercept, fit.intercept_interval, "optimal in"),
    }
    if fit.beta is not None:
        shown = [f"{name} {cell(b)}" for name, b in zip(fit.data.features, fit.beta, strict=True)]
        lines["β"] = listing(shown, 40)
    common = fit.witness.point if fit.witness else None
    lines |= {
        "unique": "no: other coefficients are equally optimal" if fit.unique is False else None,
        "margin": fit.margin,
        "support vectors": None if fit.support is None else len(fit.support),
        "C": with_range(fit.C, fit.C_interval if small else None, "same fit in"),
        "budget": with_range(fit.budget, fit.budget_range if small else None, "a hyperplane in"),
        "δ": fit.delta,
        "scale": fit.scale,
        "in both hulls": None if common is None else listing(map(cell, common)),
        "least slack": fit.witness and fit.witness.total,
        "KKT residual": None if fit.kkt.residual is None else f"{fit.kkt.residual:.0e}",
        "gap": None if fit.kkt.gap is None else f"{fit.kkt.gap:.0e}",
        "route": str(fit.route),
    }
    lines = {name: value for name, value in lines.items() if value is not None}
    kernel = str(fit.setting.kernel) if fit.setting.kernel.name != "linear" else ""
    title = ", ".join(filter(None, [fit.form, parameters(fit), kernel]))
    remark = route_remark(fit)
    return Table(
        {"field": list(lines), "value": [cell(value) for value in lines.values()]},
        title=f"{fit.setting.describe()}\n{title}",
        notes=(f"{fit.form}: {remark}",) if remark else (),
        header=False,
    )
