"""The evidence for a fit: that the forms agree, and that its KKT conditions hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..checks.certificate import OWN_TOLERANCE
from ..formulations.margins import HardMargin, Hinge
from ..solvers.evidence import Evidence
from ..solvers.fit import Fit
from .drawing import Drawing, Panels, label, parameters, require, require_certified
from .plane import Plane, class_name, prefixes
from .style import (
    CLASSES,
    COLOURS,
    DASHES,
    FAINT,
    GREY,
    INK,
    dot_style,
    log_ticks,
    number,
    styled,
)
from .view import shared_limits, view_of

MARKERS = "sDPX*pdhH"  # none is a class's
FLOOR = 1e-18  # where a logarithmic axis of errors begins


@styled
def equivalence(fits: Mapping[str, Fit], ax: Panels = None) -> Drawing:
    """Every form's fit, overlaid; and how far its solver's raw answer was from that fit."""
    require(isinstance(fits, Mapping), "equivalence", "fits by name, as in ml.compare(...).fits")
    require_certified(*fits.values())
    soft = [fit for fit in fits.values() if not isinstance(fit.model, HardMargin)]
    reference = (soft or list(fits.values()))[0]
    drawing = Drawing(ax, (10.4, 5.0), (1, 2), width_ratios=[1.45, 1])
    plane = Plane(drawing, drawing.axes[0], reference)
    if reference.model.classifies:
        plane.classes(grey=True)
        plane.witness()
    else:
        plane.points()
    looks = {
        name: {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
        for index, name in enumerate(fits)
    }
    solved = {name: fit for name, fit in fits.items() if _has_line(fit)}
    same = [name for name, fit in solved.items() if _same_function(fit, reference)]
    drawn = same if plane.view.projected else list(solved)
    for index, name in enumerate(drawn):
        _overlay(plane, name, fits[name], index, len(drawn), looks[name])
    drawing.note("The lines are the certified fits; the distances are from before any polish.")
    if len(drawn) < len(solved):
        drawing.note("Forms with another solution cannot be drawn in this projection.")
    found = "boundary" if reference.model.classifies else "fit"
    title = f"{len(same)} forms, one {found}" if len(same) > 1 else f"Each form's {found}"
    if len(same) < len(solved):
        title += f"; {len(solved) - len(same)} with another"
    label(plane.ax, title if solved else f"The verdict: {reference.verdict.replace('-', ' ')}")
    rows = [(_row_name(name, fit), _distance(fit), looks[name]) for name, fit in fits.items()]
    drawing["deviations"] = _errors(drawing, drawing.axes[1], rows, OWN_TOLERANCE)
    label(drawing.axes[1], "Each form's raw solution", "relative distance from the certified f")
    return drawing.finish()


def _has_line(fit: Fit) -> bool:
    return bool(fit.margin) or not fit.model.classifies


def _same_function(fit: Fit, other: Fit) -> bool:
    if fit.fitted is None or other.fitted is None:
        return False
    return bool(np.abs(fit.fitted - other.fitted).max() <= OWN_TOLERANCE * np.ptp(other.fitted))


def _overlay(plane: Plane, name: str, fit: Fit, index: int, count: int, look: Any) -> None:
    """The lines coincide, so each takes its turn in the dashes and has its own marker."""
    columns, dashes = len(fit.data.features), (-4 * index, (4, 4 * (count - 1)))

    def f(places: Any) -> Any:
        if plane.view.projected:
            return places[:, 0]
        return fit.decision_function(places[:, :columns])

    if fit.model.classifies:
        lines = plane.contour(name, plane.field(f, 120), [0], "", look["color"], 2.4, dashes)
        places = lines.get_paths()[0].vertices
    else:
        x = np.linspace(*plane.limits[0], 200)
        places = np.column_stack([x, f(x[:, None])])
        plane.add(name, plane.ax.plot(*places.T, color=look["color"], lw=2.4, ls=dashes)[0])
    if len(places):
        place = places[len(places) * (index + 1) // (count + 1)]
        plane.scatter(place, s=80, edgecolors=INK, linewidths=0.6, zorder=5, **look)


def _row_name(name: str, fit: Fit) -> str:
    rescued = " (rescued)" if fit.route.evidence == Evidence.RESCUED else ""
    return "\n".join(filter(None, [name + rescued, parameters(fit)]))


def _distance(fit: Fit) -> float | str:
    if fit.route.distance is not None:
        return fit.route.distance
    return "no answer of its own" if _has_line(fit) else fit.verdict.replace("-", " ")


def _errors(
    drawing: Drawing, ax: Axes, rows: Sequence[tuple[str, float | str, Any]], tolerance: float
) -> list[Any]:
    """One named row for each error, on a logarithmic scale. What has no place there is written."""
    largest = max([tolerance, *(value for _, value, _ in rows if not isinstance(value, str))])
    ax.set(xscale="log", xlim=(FLOOR, 100 * largest), ylim=(len(rows) - 0.4, -0.6))
    ax.set_yticks(range(len(rows)), [name for name, _, _ in rows], size=8.5)
    ax.tick_params(axis="y", length=0)
    log_ticks(ax.xaxis)
    marks: list[Any] = []
    for row, (_, value, look) in enumerate(rows):
        if isinstance(value, str) or value < 3 * FLOOR:
            words = value if isinstance(value, str) else number(value, 1)
            marks.append(ax.text(2 * FLOOR, row, words, va="center", size=8.5, color=GREY))
        else:
            ax.plot([FLOOR, value], [row, row], color=FAINT, linewidth=0.8, zorder=1)
            marks.append(ax.scatter(value, row, 60, edgecolors=INK, linewidths=0.6, **look))
    line = ax.axvline(tolerance, color=INK, linewidth=0.9, linestyle=DASHES[2])
    drawing.add("tolerance", line, f"tolerance, {number(tolerance)}")
    return marks


@styled
def slackness(fit: Fit, ax: Panels = None) -> Drawing:
    """α against y·f, on the only curve that the KKT conditions allow; and their residuals."""
    require_certified(fit)
    require(isinstance(fit.model, Hinge), "slackness", "a hinge-loss fit, such as penalised")
    require(fit.C and fit.has_solution, "slackness", f"multipliers, but this fit is {fit.verdict}")
    assert fit.alpha is not None
    assert fit.C is not None
    drawing = Drawing(ax, (10.4, 4.4), (1, 2), width_ratios=[1.45, 1])
    left, right = drawing.axes
    select, hard = fit.setting.select, isinstance(fit.model, HardMargin)
    y, weight = select(fit.setting.target), select(fit.data.weight)
    m, alpha = select(fit.setting.target * fit.fitted), select(fit.alpha) / weight
    for name, (sign, colour, marker) in CLASSES.items():
        look = dot_style(len(y))
        look["s"] = 36  # they lie on a line, so size costs nothing
        dots = left.scatter(m[y == sign], alpha[y == sign], color=colour, marker=marker, **look)
        drawing.add(name, dots, class_name(fit, sign))
    pad = 0.05 * (max(m.max(), 2) - min(m.min(), 0))
    low, high = min(m.min(), 0) - pad, max(m.max(), 2) + pad
    corners = [(1, 1.15 * fit.C)] if hard else [(low, fit.C), (1, fit.C)]
    steps = np.array([*corners, (1, 0), (high, 0)])
    curve = left.plot(*steps.T, color=GREY, linewidth=1.1, zorder=1)[0]
    drawing.add("allowed", curve, "what the KKT conditions allow")
    left.set(xlim=(low, high), ylim=(-0.08 * alpha.max(), 1.15 * alpha.max()))
    title = "Beyond the margin α = 0" + ("" if hard else f"; inside it α = C = {number(fit.C)}")
    label(left, title, "y·f(x)", "α" if (weight == 1).all() else "α for each unit of weight")
    rows = [(c.statement, c.residual, {"color": GREY, "marker": "D"}) for c in fit.kkt.conditions]
    drawing["residuals"] = _errors(drawing, right, rows, fit.kkt.tolerance)
    label(right, "The KKT conditions", "relative residual")
    return drawing.finish()


@styled
def budgets(by_budget: Sequence[Fit], by_penalty: Sequence[Fit], ax: Panels = None) -> Drawing:
    """Fits at several budgets, each above the fit at its matching penalty."""
    fits, count = [*by_budget, *by_penalty], len(by_budget)
    require_certified(*fits)
    require(len(by_penalty) == count, "budgets", "one penalised fit for each budget")
    hinges = all(isinstance(fit.model, Hinge) and fit.margin for fit in fits)
    require(hinges, "budgets", "hinge-loss fits that have a hyperplane")
    drawing = Drawing(ax, (0.8 + 3.2 * count, 6.6), (2, count))
    # In a projection each fit has its own f across the page, so no frame suits them all.
    limits = None if view_of(fits[0]).projected else shared_limits(fits)
    for index, (fit, prefix) in enumerate(zip(fits, prefixes(len(fits)), strict=True)):
        panel = drawing.axes[index]
        Plane(drawing, panel, fit, limits=limits, prefix=prefix, scale=0.6).classifier(count=False)
        assert fit.support is not None
        given = f"Budget B = {number(fit.budget or 0)}"
        if index >= count:
            given = f"Penalty C = {number(fit.C or 0)}"
        support = f"{len(fit.support):,} with α > 0"
        label(panel, f"{given}\nM = {number(fit.margin or 0)}; {support}")
        if ax is None and limits:
            panel.label_outer()
    return drawing.finish()
