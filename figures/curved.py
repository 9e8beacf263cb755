"""Curved boundaries, and the flat ones behind them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from ..data.dataset import Array, Dataset
from ..solvers.fit import Fit
from .drawing import (
    Drawing,
    Panels,
    kernel_name,
    label,
    parameters,
    require,
    require_certified,
    shortened,
)
from .plane import Plane, prefixes
from .style import CLASSES, DASHES, GREY, INK, dot_style, styled
from .view import data_view

Densities = Callable[[Array], tuple[Array, Array]]

BAYES = "#A23B8C"


@styled
def kernels(
    fits: Sequence[Fit], ax: Panels = None, *, densities: Densities | None = None
) -> Drawing:
    """A panel for each classifier, with its errors.

    `densities` gives the true densities of two equally likely classes, −1 and +1, at points of
    the plane. With them come the Bayes boundary, its error, and each fit's test error.
    """
    require_certified(*fits)
    require(all(fit.model.classifies for fit in fits), "kernels", "classifiers")
    drawing = Drawing(ax, (1.2 + 3.4 * max(len(fits), 1.5), 4.4), (1, len(fits)))
    for fit, panel, prefix in zip(fits, drawing.axes, prefixes(len(fits)), strict=True):
        require(fit.has_solution, "kernels", f"a fitted function, but one fit is {fit.verdict}")
        plane = Plane(drawing, panel, fit, prefix=prefix)
        plane.classifier(count=False)
        assert fit.fitted is not None
        wrong = np.average((fit.fitted > 0) != (fit.setting.target > 0), weights=fit.data.weight)
        errors = f"training error {wrong:.3f}"
        if densities:
            require(len(fit.data.features) == 2, "kernels", "two features for a Bayes boundary")
            test, least = _true_errors(fit, densities)
            errors += f", test error {test:.3f}"
            odds = plane.field(lambda places: _log_odds(*densities(places)))
            words = f"Bayes boundary (error {least:.3f})"
            plane.contour("bayes", odds, [0], words, BAYES, 1.5, DASHES[2])
        name = kernel_name(fit).replace(" kernel of", ",").replace(" kernel", "")
        title = ", ".join(filter(None, [name[0].upper() + name[1:], parameters(fit)]))
        label(panel, f"{title}\n{errors if fit.margin else 'β = 0, so there is no boundary'}")
        if ax is None and not plane.view.projected:
            panel.label_outer()
    return drawing.finish()


def _log_odds(negative: Array, positive: Array) -> Array:
    return np.asarray(np.log(positive + 1e-300) - np.log(negative + 1e-300))


def _true_errors(fit: Fit, densities: Densities) -> tuple[float, float]:
    """The fit's chance of error and the least possible, by summing over a fine grid."""
    low, high = fit.data.X.min(axis=0), fit.data.X.max(axis=0)
    sides = np.linspace(low - (high - low) / 3, high + (high - low) / 3, 300).T
    places = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
    negative, positive = densities(places)
    missed = np.where(fit.decision_function(places) > 0, negative, positive)
    total = (negative + positive).sum()
    return missed.sum() / total, np.minimum(negative, positive).sum() / total


def lift(data: Dataset) -> Dataset:
    """The data under h(x) = (x, ‖x‖²), where a hyperplane is a sphere in x."""
    return replace(data, X=_h(data.X), features=(*data.features, "‖x‖²"), typed=None)


def _h(X: Array) -> Array:
    return np.column_stack([X, (X**2).sum(axis=1)])


@styled
def kernel_trick(fit: Fit, ax: Panels = None) -> Drawing:
    """A linear fit to `lift(data)`, seen in x and in h(x). Two features need 3-D second axes."""
    require_certified(fit)
    X, count = fit.data.X, len(fit.data.features) - 1
    lifted = count and fit.model.classifies and np.allclose(X, _h(X[:, :-1]))
    require(lifted and fit.beta is not None, "kernel-trick", "a linear classifier on lift(data)")
    drawing = Drawing(ax, (10.4, 5.0), (1, 2))
    view = data_view(fit, count)
    if count <= 2 and fit.margin:
        view = replace(view, f=lambda places: fit.decision_function(_h(places[:, :count])))
    Plane(drawing, drawing.axes[0], fit, view).classifier()
    label(drawing.axes[0], "In x, the boundary is curved" if view.f else "The classes in x")
    if count == 2:
        _in_space(drawing, fit, own=ax is None)
    else:
        Plane(drawing, drawing.axes[1], fit, prefix="lifted ").classifier()
    found = "it is flat" if fit.margin else "the optimum is β = 0"
    label(drawing.axes[1], f"In h(x) = (x, ‖x‖²), {found}")
    drawing.note("The kernel is K(x, x′) = h(x)·h(x′) = x·x′ + ‖x‖²‖x′‖².")
    return drawing.finish()


def _in_space(drawing: Drawing, fit: Fit, own: bool) -> None:
    if own:
        drawing.axes[1].remove()
        cell = drawing.axes[0].get_gridspec()[0, 1]  # type: ignore[index]
        drawing.axes[1] = drawing.figure.add_subplot(cell, projection="3d")
    ax: Any = drawing.axes[1]
    require(ax.name == "3d", "kernel-trick", "its second axes to have projection='3d'")
    assert fit.beta is not None and fit.fitted is not None  # noqa: PT018
    X, y = fit.data.X, fit.setting.target
    pad = 0.05 * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    box = np.column_stack([X.min(axis=0) - pad, X.max(axis=0) + pad])
    ax.computed_zorder = False  # the plane hides what is under it, and nothing else
    above = fit.fitted * fit.beta[2] > 0
    for name, (sign, colour, marker) in CLASSES.items():
        look = dot_style(len(y)) | {"color": colour, "marker": marker, "depthshade": False}
        drawing[f"lifted {name}"] = [
            ax.scatter(*X[(y == sign) & (above == side)].T, **look | {"zorder": 2 + 2 * side})
            for side in (False, True)
        ]
    corners = _section(fit, box) if fit.margin else []
    if len(corners):
        style: dict[str, Any] = {"facecolor": to_rgba(GREY, 0.25), "edgecolor": INK, "lw": 0.8}
        sheet = Poly3DCollection([corners], zorder=3, **style)
        ax.add_collection3d(sheet)
        drawing.add("plane", sheet, "the plane f = 0", Patch(**style))
    ax.set(xlim=box[0], ylim=box[1], zlim=box[2])
    ax.view_init(elev=11, azim=-58)
    ax.set_box_aspect((1, 1, 0.9), zoom=1.0)
    ax.locator_params(nbins=4)
    for axis, name in zip((ax.xaxis, ax.yaxis, ax.zaxis), fit.data.features, strict=True):
        axis.set_label_text(shortened(name, 24), parse_math=False)
        axis.set_pane_color("white")
    ax.grid(False)


def _section(fit: Fit, box: Array) -> Array:
    """The polygon in which the plane f = 0 cuts a box: a corner on each edge that it crosses."""
    corners = np.array(list(product(*box)))
    f = fit.decision_function(corners)
    cuts = np.array([
        corners[i] + (corners[j] - corners[i]) * f[i] / (f[i] - f[j])
        for i, j in combinations(range(8), 2)
        if (corners[i] != corners[j]).sum() == 1 and (f[i] > 0) != (f[j] > 0)
    ])  # fmt: skip
    if not len(cuts):
        return cuts
    flat = np.linalg.svd((cuts - cuts.mean(axis=0)) / np.ptp(box, axis=1))[0]
    return np.asarray(cuts[np.argsort(np.arctan2(flat[:, 1], flat[:, 0]))])
