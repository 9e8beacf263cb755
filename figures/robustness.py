"""The losses, and what Huber's does to a regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from ..data.dataset import Array
from ..data.parameters import checked
from ..formulations import regression
from ..formulations.forms import huberised_hinge, logistic, squared_hinge
from ..solvers.fit import Fit
from .drawing import Drawing, Panels, label, require, require_certified, shortened
from .plane import Plane, prefixes
from .style import (
    BLUE,
    CROWD,
    DASHES,
    FAINT,
    GREEN,
    INK,
    PURPLE,
    RED,
    number,
    styled,
    thinned,
)
from .view import view_of

WEIGHTS = LinearSegmentedColormap.from_list("weights", ["white", "#333333"])
HIGH_LEVERAGE = 3  # times the mean hat value


@styled
def huber_loss(delta: float = 1.0, ax: Panels = None) -> Drawing:
    """Huber's loss against the quadratic, and their slopes: the influence of one residual."""
    delta = checked("delta", delta)
    drawing = Drawing(ax, (9.0, 4.0), (1, 2))
    r = delta * np.linspace(-4, 4, 401)
    panels = {
        "loss": ("The loss", "L(r)", regression.huber_loss(r, delta), r**2 / 2),
        "influence": ("The influence of a residual", "ψ(r) = L′(r)", np.clip(r, -delta, delta), r),
    }
    for panel, (name, (title, y, huber, square)) in zip(drawing.axes, panels.items(), strict=True):
        line = panel.plot(r, huber, color=GREEN, linewidth=2.6)[0]
        drawing.add(f"huber {name}", line, f"Huber, δ = {number(delta)}")
        line = panel.plot(r, square, color=BLUE, linestyle=DASHES[1])[0]
        drawing.add(f"quadratic {name}", line, "quadratic, r²/2")
        band = panel.axvspan(-delta, delta, color=GREEN, alpha=0.1, linewidth=0)
        drawing.add(f"{name} band", band, "|r| ≤ δ, where they agree")
        panel.axhline(0, color=FAINT, linewidth=0.7, zorder=0)
        panel.set_xlim(r[0], r[-1])
        label(panel, title, "residual r = y − f(x)", y)
    return drawing.finish()


@styled
def losses(ax: Axes | None = None) -> Drawing:
    """The classifiers' losses, as their forms define them."""
    drawing = Drawing(ax, (6.8, 5.0))
    panel, m = drawing.axes[0], np.linspace(-3, 3, 601)
    steps = panel.plot([-3, 0, 0, 3], [1, 1, 0, 0], color=INK, linewidth=1.1, zorder=3)[0]
    drawing.add("0-1", steps, "0-1")
    for name, values, colour, dashes in (
        ("hinge", np.maximum(1 - m, 0), RED, DASHES[0]),
        ("squared hinge", squared_hinge.LOSS.value(m), BLUE, DASHES[1]),
        ("huberised hinge", huberised_hinge.LOSS.value(m), GREEN, DASHES[2]),
        ("logistic", logistic.LOSS.value(m), PURPLE, DASHES[3]),
    ):
        drawing.add(name, panel.plot(m, values, color=colour, ls=dashes, linewidth=2)[0], name)
    panel.set(xlim=(-3, 3), ylim=(-0.2, 9))
    label(panel, "Losses for classification", "y·f(x), which is negative for an error", "loss")
    return drawing.finish()


@styled
def huber_fit(
    huber: Fit | Sequence[Fit], least_squares: Fit | Sequence[Fit], ax: Panels = None
) -> Drawing:
    """Huber's fit against least squares, with each point's weight. A panel for each pair."""
    robust, plain = ([*f] if isinstance(f, Sequence) else [f] for f in (huber, least_squares))
    require_certified(*robust, *plain)
    count = len(robust)
    paired = count == len(plain) and all(fit.form == "least-squares" for fit in plain)
    require(paired and all(fit.delta for fit in robust), "huber-fit", "huber and least-squares")
    drawing = Drawing(ax, (2.4 + 4.2 * count, 5.0), (1, count))
    for fit, other, panel, prefix in zip(robust, plain, drawing.axes, prefixes(count), strict=True):
        plane = Plane(drawing, panel, fit, prefix=prefix)
        plane.regression("Huber")
        _least_squares(plane, other)
        weight = fit.points["weight"]
        look: dict[str, Any] = {"c": weight, "cmap": WEIGHTS, "vmin": 0, "vmax": 1}
        width = 0.1 if len(weight) > CROWD else 0.6
        dots = plane.dots(slice(None), edgecolors=INK, linewidths=width, **look)
        plane.add("points", dots)
        _leverage(plane)
        title = f"{shortened(fit.data.source, 28)}: δ = {number(fit.delta or 0)}"
        if fit.beta is not None and other.beta is not None and len(fit.beta) == 1:
            title += (
                f"\nslope {number(fit.beta[0])}, against {number(other.beta[0])} by least squares"
            )
        label(panel, title)
    bar = drawing.figure.colorbar(dots, cax=panel.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label("Huber's weight, min(1, δ/|r|)")
    drawing["weights"] = bar
    return drawing.finish()


def _least_squares(plane: Plane, fit: Fit) -> None:
    if plane.view.projected:  # its values are no function of Huber's
        assert fit.fitted is not None
        rows = thinned(np.arange(len(fit.fitted)))
        places = np.column_stack([plane.view.points[rows, 0], fit.fitted[rows]])
        marks = plane.scatter(places, s=22, marker="x", color=BLUE, linewidths=1, zorder=2.8)
        plane.add("least squares", marks, "least squares' fitted values")
    else:
        line = plane.ax.plot(
            *plane.curve(view_of(fit)), color=BLUE, linestyle=DASHES[1], zorder=2.6
        )
        plane.add("least squares", line[0], "least squares")


def _leverage(plane: Plane) -> None:
    """Box the rows that lie far out in x. Huber's loss does nothing to limit their pull."""
    hat = _hat_values(plane.fit.data.X)
    rows = np.flatnonzero(hat > HIGH_LEVERAGE * hat.mean())
    if len(rows) and plane.fit.beta is not None and len(hat) <= CROWD:
        style = {"facecolors": "none", "edgecolors": RED, "linewidths": 1, "zorder": 2.9}
        boxes = plane.scatter(plane.view.points[rows], s=110, marker="s", **style)
        plane.add("leverage", boxes, f"high leverage (hat value > {HIGH_LEVERAGE} × mean)")


def _hat_values(X: Array) -> Array:
    centred = X - X.mean(axis=0)
    spread = centred.std(axis=0)
    U, values, _ = np.linalg.svd(centred / np.where(spread > 0, spread, 1), full_matrices=False)
    return np.asarray(1 / len(X) + (U[:, values > 1e-10 * values[0]] ** 2).sum(axis=1))
