"""The geometry of the margin: the widest slab, the slacks, and the dual's two hulls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull, KDTree

from ..data.dataset import Array
from ..formulations.margins import HardMargin
from ..solvers.display import ROLES, roles
from ..solvers.fit import Fit
from .drawing import Drawing, Panels, label, parameters, require, require_certified
from .plane import Plane, boundary, class_name, prefixes
from .style import CLASSES, CROWD, GREY, INK, RED, dot_style, number, styled, thinned
from .view import view_of

# Each rival line's share of the greatest tilt that still separates, and its place in the gap.
RIVALS = ((-0.85, 0.5), (-0.4, 0.15), (0.45, 0.8), (0.9, 0.5))


@styled
def max_margin(fit: Fit, ax: Axes | None = None) -> Drawing:
    """The widest slab between the classes, with other separating lines behind it."""
    require_certified(fit)
    require(isinstance(fit.model, HardMargin), "max-margin", "a hard margin, such as min-norm's")
    if fit.margin is None or fit.support is None:
        return boundary(fit, ax)
    drawing = Drawing(ax)
    plane = Plane(drawing, drawing.axes[0], fit, view_of(fit, straight=True))
    plane.classifier()
    rows = thinned(fit.support)
    ends = np.stack([plane.view.points[rows], plane.feet(rows, 0)], axis=1)
    lines = LineCollection(list(ends), colors=RED, linewidths=1.6, zorder=2.6)
    plane.add("perpendiculars", plane.ax.add_collection(lines), "perpendiculars, of length M")
    _rivals(plane)
    _measure(plane)
    label(plane.ax, f"The maximal margin: M = 1/‖β‖ = {number(fit.margin)}")
    return drawing.finish()


def _rivals(plane: Plane) -> None:
    """Tilt and shift the boundary, as far as leaves every row on its own side."""
    fit, f, step = plane.fit, plane.view.f, plane.view.step
    assert f is not None
    assert step is not None
    points, y = fit.setting.select(plane.view.points), fit.setting.select(fit.setting.target)
    span, centre = np.ptp(plane.limits, axis=1), points.mean(axis=0)
    across, up = step / span
    sideways = np.array([-up, across]) / span / (across**2 + up**2) * (not plane.view.in_rows)
    height, along = f(points), (points - centre) @ sideways

    def gap(tilt: float) -> tuple[float, float]:
        values = height + tilt * along
        return values[y < 0].max(), values[y > 0].min()

    for index, (share, place) in enumerate(RIVALS):
        tilts = np.sign(share) * np.geomspace(1.5, 1e-9, 200)
        tilt = abs(share) * next((t for t in tilts if np.less(*gap(t))), 0)
        low, high = gap(tilt)
        x1, x2, values = plane.field(f, 2)
        values += tilt * ((np.dstack([x1, x2]) - centre) @ sideways) - low - place * (high - low)
        words = "other separating lines"
        plane.contour(f"rival {index + 1}", (x1, x2, values), [0], words, "#A6A6A6", 0.8, zorder=1)


def _measure(plane: Plane) -> None:
    """Mark M on each side of the boundary, at the place that is clearest of points."""
    step, span = plane.view.step, np.ptp(plane.limits, axis=1)
    assert step is not None
    ends = plane.drawing["boundary"].get_paths()[0].vertices
    if np.hypot(*step / span) < 0.04:
        return  # no room for a letter
    places = np.linspace(ends[0], ends[-1], 60)
    reach = np.abs(places - np.mean(plane.limits, axis=1)) + np.abs(step)
    places = places[(reach < 0.45 * span).all(axis=1)]
    if not len(places):
        return
    tree = KDTree(plane.view.points / span)
    room = np.min([tree.query((places + k * step) / span)[0] for k in (-1, 0, 1)], axis=0)
    place = places[room.argmax()]
    aside = np.array([-step[1], step[0]]) / span[::-1]
    aside *= 9 / np.hypot(*aside) * (1 if aside[1] > 0 else -1)
    arrow = {"arrowstyle": "<|-|>", "color": INK, "shrinkA": 0, "shrinkB": 0, "linewidth": 0.9}
    text: dict[str, Any] = {"ha": "center", "va": "center", "style": "italic", "size": 11}
    for name, (sign, _, _) in CLASSES.items():
        plane.add(f"{name} M", plane.ax.annotate("", place + sign * step, place, arrowprops=arrow))
        plane.ax.annotate("M", place + sign * step / 2, aside, textcoords="offset points", **text)


@styled
def soft_margin(fit: Fit, ax: Axes | None = None) -> Drawing:
    """Each point's role, and its slack as an arrow from its own margin."""
    require_certified(fit)
    require(fit.model.classifies, "soft-margin", "a classifier, such as penalised")
    if fit.margin is None:
        return boundary(fit, ax)
    drawing = Drawing(ax, (6.4, 6.0))
    plane = Plane(drawing, drawing.axes[0], fit, view_of(fit, straight=True))
    role, y = roles(fit), fit.setting.target
    for name, (sign, colour, marker) in CLASSES.items():
        dots = []
        for index in range(len(ROLES)):
            look = _role_style(index, colour, len(y))
            dots.append(plane.dots((role == index) & (y == sign), marker=marker, **look))
        key = Line2D([], [], color=colour, marker=marker, linestyle="")
        plane.add(name, dots, class_name(fit, sign), key)
    plane.level_sets()
    for index, name in enumerate(ROLES):
        rows = np.flatnonzero(role == index)
        key = plane.dots([], marker="s", **_role_style(index, "#999999", 1))
        arrows = _slack_arrows(plane, rows, (GREY, RED)[index - 2]) if index > 1 else None
        plane.add(name, arrows or key, f"{name} ({len(rows):,})", key)
    drawing.note("Each arrow runs from a point's own margin to the point: its length is Mξ.")
    slack = fit.data.weight @ np.maximum(1 - y * fit.fitted, 0)
    title = f"The soft margin: M = {number(fit.margin)}, total slack Σξ = {number(slack)}"
    label(plane.ax, f"{title} at {parameters(fit)}" if parameters(fit) else title)
    return drawing.finish()


def _role_style(role: int, colour: str, count: int) -> dict[str, Any]:
    """Hollow beyond the margin, outlined in black on it, plain inside, and in red if wrong."""
    size = dot_style(count)["s"]
    face = "white" if role == 0 else colour
    edge = (colour, INK, colour, RED)[role]
    width = (0.13, 0.2, 0, 0.22)[role] * size**0.5
    return {"facecolors": face, "edgecolors": edge, "linewidths": width, "s": size * 1.2}


def _slack_arrows(plane: Plane, rows: Array, colour: str) -> Any:
    shown = thinned(rows, 30 if len(plane.fit.data.y) > CROWD else 60)
    if len(shown) < len(rows):
        plane.drawing.note("Only a sample of the slacks is drawn.")
    tails = plane.feet(shown, plane.fit.setting.target[shown])
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": 0.9, "mutation_scale": 8}
    style |= {"shrinkA": 0, "shrinkB": dot_style(len(plane.fit.data.y))["s"] ** 0.5 / 2}
    arrows = [
        plane.ax.annotate("", head, tail, arrowprops=style, zorder=2.8)
        for head, tail in zip(plane.view.points[shown], tails, strict=True)
    ]
    for arrow in arrows:  # a tail may lie outside the frame
        assert arrow.arrow_patch is not None
        arrow.arrow_patch.set_clip_path(plane.ax.patch)
        arrow.set_in_layout(False)
    return arrows


@styled
def hulls(fits: Fit | Sequence[Fit], ax: Panels = None) -> Drawing:
    """Both convex hulls and their closest points, or a point that they share. A panel a fit."""
    fits = list(fits) if isinstance(fits, Sequence) else [fits]
    require_certified(*fits)
    drawing = Drawing(ax, (1.6 + 4.4 * len(fits), 5.4 if len(fits) == 1 else 5.0), (1, len(fits)))
    for fit, panel, prefix in zip(fits, drawing.axes, prefixes(len(fits)), strict=True):
        require(isinstance(fit.model, HardMargin), "hulls", "a hard margin, such as min-norm's")
        require(fit.setting.kernel.name == "linear", "hulls", "the linear kernel")
        plane = Plane(drawing, panel, fit, prefix=prefix)
        plane.classes()
        for name, (sign, colour, _) in CLASSES.items():
            corners = _hull(plane, (fit.setting.target == sign) & (fit.data.weight > 0))
            hull = Polygon(corners, facecolor=to_rgba(colour, 0.14), edgecolor=colour, zorder=1)
            plane.add(f"{name} hull", panel.add_patch(hull))
        if fit.margin:
            _closest_points(plane)
            label(panel, f"The hulls are 2M = {number(2 * fit.margin)} apart")
        else:
            plane.witness()
            label(panel, "The hulls meet, so no hyperplane separates")
    return drawing.finish()


def _hull(plane: Plane, rows: Array) -> Array:
    points = plane.view.points[rows]
    if plane.view.in_rows:  # an interval, drawn as a band
        low, high = points[:, 0].min(), points[:, 0].max()
        return np.array([[low, -1.8], [high, -1.8], [high, 1.8], [low, 1.8]])
    if len(points) < 4:
        return points
    on_page = (points - np.mean(plane.limits, axis=1)) / np.ptp(plane.limits, axis=1)
    return np.asarray(points[ConvexHull(on_page, qhull_options="QJ").vertices])  # QJ: flat ones too


def _closest_points(plane: Plane) -> None:
    """Each class's mean, weighted by α."""
    fit, y = plane.fit, plane.fit.setting.target
    ends = np.array([np.average(plane.view.points, 0, fit.alpha * (y == s)) for s in (-1, 1)])
    if plane.view.in_rows:
        ends[:, 1] = 0
    plane.contour("boundary", plane.field(plane.view.f, 2), [0], "boundary, f = 0")
    plane.support(count=False)
    style: dict[str, Any] = {"marker": "D", "markersize": 5, "color": RED, "zorder": 5}
    line = plane.ax.plot(*ends.T, **style)[0]
    plane.add("closest points", line, "closest points, Σαx/Σα in each class")
