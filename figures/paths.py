"""A solution over the whole range of C or of δ."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..data.dataset import Array
from ..solvers.fit import Fit
from ..solvers.path import Path
from .drawing import Drawing, Panels, label, require, require_certified, shortened
from .plane import class_name
from .style import (
    CLASSES,
    COLOURS,
    DASHES,
    FAINT,
    GREEN,
    GREY,
    INK,
    ORANGE,
    counted,
    line_style,
    log_ticks,
    number,
    styled,
    thinned,
)
from .view import MOST_STRETCH

PENALTY = "penalty C"
SAME = 1e-9  # relative; budgets as close as this lie on one flat


@styled
def two_cs(path: Path, ax: Panels = None) -> Drawing:
    """The budget and the margin that each penalty gives."""
    C, fits = _sample_in_C(path, "two-cs")
    drawing = Drawing(ax, (6.8, 6.2), (2, 1), sharex=True, height_ratios=[1.3, 1])
    top, bottom = drawing.axes
    budget = np.array([fit.budget for fit in fits], dtype=float)
    margin = np.array([fit.margin for fit in fits], dtype=float)
    require(np.isfinite(margin).any(), "two-cs", "a hyperplane, but here β = 0 at every C")
    drawing.add("budget", top.plot(C, budget, color=INK)[0])
    drawing.add("margin", bottom.plot(C, margin, color=INK)[0])
    if ends := fits[len(fits) // 2].budget_range:
        band = top.axhspan(*ends, color=GREEN, alpha=0.1, linewidth=0)
        words = f"budgets that give a hyperplane: {number(ends[0])} to {number(ends[1])}"
        drawing.add("valid range", band, words)
    flats = _flats(budget)
    for name, panel, values in (("budget", top, budget), ("margin", bottom, margin)):
        segments = [np.column_stack([C[ends], values[ends]]) for ends in flats]
        lines = LineCollection(segments, colors=ORANGE, linewidths=5, zorder=1.5)
        words = "flats: many C, one budget" if flats else ""
        drawing.add(f"{name} flats", panel.add_collection(lines), words)
    bottom.set_yscale("log")
    log_ticks(bottom.yaxis)
    top.set_ylim(bottom=-0.03 * budget.max())
    _level_axes(drawing, path, C, PENALTY)
    label(top, "The two Cs: a higher penalty spends a smaller budget", y="budget B = Σξ")
    label(bottom, y="margin M = 1/‖β‖")
    return drawing.finish()


def _flats(budget: Array) -> list[list[int]]:
    """The first and last index of each run. The budget never rises, so it is flat between."""
    level = np.abs(np.diff(budget)) <= SAME * budget[1:]
    runs = (list(run) for flat, run in groupby(range(len(level)), level.__getitem__) if flat)
    return [[run[0], run[-1] + 1] for run in runs]


@styled
def path(path: Path, ax: Panels = None) -> Drawing:
    """Each α and each coefficient against C."""
    C, fits = _sample_in_C(path, "path")
    drawing = Drawing(ax, (6.8, 6.6), (2, 1), sharex=True, height_ratios=[1.3, 1])
    top, bottom = drawing.axes
    alpha = np.array([fit.alpha for fit in fits])
    top.set_yscale("log")
    least = alpha[0].max() / 2
    for name, (sign, colour, _) in CLASSES.items():
        rows = np.flatnonzero((path.setting.target == sign) & alpha.any(axis=0))
        shown = thinned(rows[np.argsort(alpha[:, rows].max(axis=0))], 60)
        if len(shown) < len(rows):
            drawing.note("Only a sample of the rows' α is drawn.")
        style: dict[str, Any] = {"color": colour, "lw": 1.1, "ls": DASHES[4] if sign > 0 else "-"}
        lines, words = top.plot(C, alpha[:, shown], **style), f"α, {class_name(fits[0], sign)}"
        drawing.add(f"{name} alpha", lines, words, Line2D([], [], **style))
    top.set_ylim(least, 2 * alpha.max())
    log_ticks(top.yaxis)
    label(top, "The path: each α follows C, until its point reaches the margin", y="multiplier α")
    if path.setting.kernel.name == "linear":
        _coefficients(drawing, bottom, C, fits, first=2)
    else:
        norm = [1 / fit.margin if fit.margin else 0 for fit in fits]
        drawing.add("norm", bottom.plot(C, norm, color=INK)[0])
        label(bottom, y="‖β‖ in feature space")
    _level_axes(drawing, path, C, PENALTY)
    return drawing.finish()


@styled
def huber_path(path: Path, lad: Fit, least_squares: Fit, ax: Panels = None) -> Drawing:
    """Huber's coefficients against δ, between the fits of its two limits."""
    in_delta = isinstance(path, Path) and not path.model.classifies
    require(in_delta, "huber-path", "a path in δ, from ml.path")
    require(not path.model.penalty, "huber-path", "a linear fit without a ridge")
    require_certified(lad, least_squares)
    limits = (lad.form, least_squares.form) == ("lad", "least-squares")
    require(limits, "huber-path", "the lad fit and then the least-squares fit")
    delta, fits = _sample(path, reach=(10, 4))
    drawing = Drawing(ax, (6.8, 6.2), (2, 1), sharex=True, height_ratios=[2, 1])
    top, bottom = drawing.axes
    units = _coefficients(drawing, top, delta, fits)
    intercept = np.array([fit.intercept for fit in fits])
    drawing.add("intercept", bottom.plot(delta, intercept, color=INK)[0])
    style: dict[str, Any] = {"color": "white", "edgecolors": INK, "zorder": 4}
    for fit, end, marker, words in (
        (lad, delta[0], "s", "least absolute deviations (δ → 0)"),
        (least_squares, delta[-1], "D", "least squares (δ → ∞)"),
    ):
        assert fit.beta is not None
        marks = top.scatter(
            np.full(len(fit.beta), end), fit.beta * units, 28, marker=marker, **style
        )
        drawing.add(fit.form, marks, words)
        bottom.scatter([end], np.array([fit.intercept]), 28, marker=marker, **style)
    if not lad.unique:
        drawing.note("Least absolute deviations has many solutions here; one is marked.")
    _level_axes(drawing, path, delta, f"threshold δ, in units of {path.setting.data.target}")
    for panel in drawing.axes:
        panel.set_xlim(delta[0] / 1.4, delta[-1] * 1.4)
    label(top, "From least absolute deviations to least squares")
    label(bottom, y="intercept")
    return drawing.finish()


def _sample_in_C(path: Path, figure: str) -> tuple[Array, list[Fit]]:
    require(isinstance(path, Path) and path.model.classifies, figure, "a path in C, from ml.path")
    return _sample(path)


def _sample(path: Path, reach: tuple[float, float] = (4, 6)) -> tuple[Array, list[Fit]]:
    """Certified fits at the breakpoints, and between, as a logarithmic axis bends the pieces."""
    bends = path.breakpoints if len(path.breakpoints) else np.array([path.model.level])
    low, high = max(bends[0] / reach[0], path.covers[0]), min(bends[-1] * reach[1], path.covers[1])
    levels = np.union1d(thinned(bends), np.geomspace(low, high, 250))
    fits = [path.at(level) for level in levels]
    require_certified(*fits)
    return levels, fits


def _level_axes(drawing: Drawing, path: Path, levels: Array, name: str) -> None:
    """The logarithmic axis that the panels share, with a tick on it for each breakpoint."""
    shown = thinned(path.breakpoints)
    for ax in drawing.axes:
        ax.set(xscale="log", xlim=(levels[0], levels[-1]))
        log_ticks(ax.xaxis)
        ax.tick_params(axis="x", which="minor", length=0)
        height = 1 if len(shown) <= 40 else 0.04
        style: dict[str, Any] = {"colors": "#D0D0D0" if height == 1 else GREY, "zorder": 0.5}
        ticks = ax.vlines(shown, 0, height, transform=ax.get_xaxis_transform(), lw=0.6, **style)
    key = Line2D([], [], color=GREY, marker="|", markersize=10, mew=0.6, linestyle="")
    drawing.add("breakpoints", ticks, f"breakpoints ({counted(shown, path.breakpoints)})", key)
    label(drawing.axes[-1], x=name)


def _coefficients(
    drawing: Drawing, ax: Axes, levels: Array, fits: Sequence[Fit], first: int = 0
) -> Array:
    """A line for each feature, and what its β was multiplied by. `first` skips colours."""
    data, beta = fits[0].data, np.array([fit.beta for fit in fits])
    spread = data.X.std(axis=0)
    alike = spread.max() <= MOST_STRETCH * spread[spread > 0].min(initial=np.inf)
    units = np.ones(len(spread)) if alike else spread
    sway = np.abs(beta).max(axis=0) * spread  # only those that move f most are named
    named = np.sort(np.argsort(-sway, kind="stable")[: len(COLOURS) - first])
    lines = ax.plot(levels, beta * units, color=FAINT, linewidth=0.7)
    for index, column in enumerate(named):
        lines[column].set(linewidth=1.7, zorder=3, **line_style(first + index))
        name = f"β, {shortened(data.features[column], 30)}"
        drawing.add(f"beta {column + 1}", lines[column], name)
    others = [line for column, line in enumerate(lines) if column not in named]
    if others:
        drawing.add("other betas", others, f"β, {len(others)} others", others[0])
    drawing["beta"] = lines
    label(ax, y="coefficient β" if alike else "β × feature's s.d.")
    return units
