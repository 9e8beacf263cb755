"""A panel that shows a fit among its points, layer by layer; and the general picture of a fit."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..data.dataset import Array
from ..data.tabulation import cell
from ..formulations.model import Verdict
from ..solvers.fit import Fit
from .drawing import Drawing, kernel_name, label, parameters, require_certified, shortened
from .style import (
    CLASSES,
    DASHES,
    GREEN,
    GREY,
    INK,
    RED,
    counted,
    dot_style,
    number,
    styled,
    thinned,
)
from .view import Limits, View, view_of

GRID = 200  # places along each axis at which a curved f is evaluated
TINTS = ["#F6FAFD", "#DDECF5", "#FBF0D6", "#FFFCF5"]  # by side, and deeper inside the margin
VERDICTS = {
    Verdict.NOT_SEPARABLE: "No hyperplane separates the classes",
    Verdict.BUDGET_TOO_SMALL: "No hyperplane keeps within the budget",
    Verdict.NO_HYPERPLANE: "The optimum is β = 0, so there is no hyperplane",
}


class Plane:
    """Each method draws one layer. Its artists go into the drawing, after `prefix`."""

    def __init__(
        self,
        drawing: Drawing,
        ax: Axes,
        fit: Fit,
        view: View | None = None,
        limits: Limits | None = None,
        prefix: str = "",
        scale: float = 1.0,  # of the markers' areas
    ) -> None:
        self.drawing, self.ax, self.fit, self.prefix = drawing, ax, fit, prefix
        self.view = view = view or view_of(fit)
        self.limits = limits or view.limits
        self.look = dot_style(len(fit.data.y), scale)
        ax.set(xlim=self.limits[0], ylim=self.limits[1])
        if view.aspect:
            ax.set_aspect(view.aspect, anchor="N")
        ax.spines[:].set_visible(True)
        ax.locator_params(nbins=6)
        if view.in_rows:
            names = [shortened(name, 14) for name in fit.data.classes]
            ax.set_yticks([-1, 1], names, parse_math=False, rotation=90, va="center")
        label(ax, x=view.names[0], y=view.names[1])
        drawing.note(view.note)
        if fit.setting.kept is not None:
            drawing.note("Rows of weight 0 are drawn, but play no part in the fit.")

    def add(self, name: str, artist: Any, words: str = "", key: Any = None) -> None:
        self.drawing.add(self.prefix + name, artist, words, key)

    def scatter(self, places: Array, **style: Any) -> Any:
        return self.ax.scatter(places[..., 0], places[..., 1], **style)

    def dots(self, rows: Any, **style: Any) -> Any:
        return self.scatter(self.view.points[rows], **self.look | style)

    def feet(self, rows: Array, level: Array | float) -> Array:
        """Where the perpendiculars from these rows meet f = level, in a straight view."""
        assert self.fit.fitted is not None
        assert self.view.step is not None
        moves = np.outer(level - self.fit.fitted[rows], self.view.step)
        return np.asarray(self.view.points[rows] + moves)

    def classifier(self, count: bool = True) -> None:
        """All the usual layers."""
        self.classes()
        self.level_sets()
        self.witness()
        self.support(count)

    def points(self) -> None:
        """A regression's rows."""
        self.add("points", self.dots(slice(None), color=GREY), "data")

    def classes(self, grey: bool = False) -> None:
        for name, (sign, colour, marker) in CLASSES.items():
            rows = self.fit.setting.target == sign
            dots = self.dots(rows, color="#8C8C8C" if grey else colour, marker=marker)
            self.add(name, dots, class_name(self.fit, sign))

    def outline(self, name: str, rows: Array, words: str, count: bool = True, **look: Any) -> None:
        """Mark these rows. The default mark, a ring, is kept for rows with α > 0."""
        shown, size = thinned(rows), 3 * self.look["s"] + 10
        style = {"facecolors": "none", "edgecolors": INK, "linewidths": size**0.5 / 12, "zorder": 4}
        marks = self.scatter(self.view.points[shown], s=size, **style | look)
        self.add(name, marks, f"{words} ({counted(shown, rows)})" if count else words)
        if len(shown) < len(rows) and not count:
            self.drawing.note(f"At most {len(shown)} points in a panel are marked.")

    def support(self, count: bool = True) -> None:
        if self.fit.support is not None and (self.fit.margin or not self.fit.model.classifies):
            self.outline("support", self.fit.support, "support vectors", count)

    def field(self, f: Any, size: int = GRID) -> tuple[Array, Array, Array]:
        """A function's values over the whole panel, as `contour` takes them."""
        across, up = np.meshgrid(*(np.linspace(*ends, size) for ends in self.limits))
        return across, up, f(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)

    def level_sets(self) -> None:
        """The boundary f = 0 and the margins f = ±1, which may be vertical or curved."""
        if self.view.f is None:
            return
        field = self.field(self.view.f, GRID if self.view.step is None else 2)
        far = 2 + np.abs(field[2]).max()
        slab = self.ax.contourf(*field, [-far, -1, 0, 1, far], colors=TINTS, zorder=0)
        self.add("slab", slab)
        self.contour("boundary", field, [0], "boundary, f = 0")
        self.contour("margins", field, [-1, 1], "margins, f = ±1", width=0.9, dashes=DASHES[1])

    def contour(
        self,
        name: str,
        field: tuple[Array, Array, Array],
        levels: list[int],
        words: str = "",
        colour: str = INK,
        width: float = 1.7,
        dashes: Any = "-",
        zorder: float = 2.5,
    ) -> Any:
        style: dict[str, Any] = {"colors": colour, "linewidths": width, "linestyles": [dashes]}
        lines = self.ax.contour(*field, levels, zorder=zorder, **style)
        self.add(name, lines, words, Line2D([], [], color=colour, lw=width, linestyle=dashes))
        return lines

    def witness(self) -> None:
        """The rows whose weighted means coincide, and that common point."""
        witness = self.fit.witness
        if witness is None:
            return
        rows, words = np.flatnonzero(witness.weights), "rows that show the overlap"
        self.outline("witness rows", rows, words, marker="s", edgecolors=GREY)
        if witness.point is None:
            self.drawing.note("The point common to both hulls lies in the kernel's feature space.")
            return
        place = np.average(self.view.points, axis=0, weights=witness.weights)
        style: dict[str, Any] = {"color": RED, "edgecolors": "white", "linewidths": 0.6}
        star = self.scatter(place, s=260, marker="*", zorder=6, **style)
        self.add("witness", star, "a point in both convex hulls")

    def curve(self, view: View | None = None) -> tuple[Array, Array]:
        """A regression's f across the panel."""
        x, f = np.linspace(*self.limits[0], 2 * GRID), (view or self.view).f
        assert f is not None
        return x, f(x[:, None])

    def regression(self, words: str = "fit") -> None:
        """The fitted function, in its band of ±δ or ±ε."""
        x, f = self.curve()
        self.add("fit", self.ax.plot(x, f, color=GREEN, linewidth=2, zorder=2.5)[0], words)
        half = self.fit.delta or self.fit.model.parameters.get("epsilon")
        if half:
            style: dict[str, Any] = {"facecolor": to_rgba(GREEN, 0.16), "linewidth": 0}
            band = self.ax.fill_between(x, f - half, f + half, zorder=1, **style)
            self.add("band", band, "within ±δ" if self.fit.delta else "within ±ε", Patch(**style))


def class_name(fit: Fit, sign: int) -> str:
    name, side = fit.data.classes[sign > 0], "+1" if sign > 0 else "−1"
    target = shortened(fit.data.target, 24)
    if fit.data.classes == (-1, 1):
        return f"{target} = {side}"
    if isinstance(name, str):
        return f"{shortened(name, 28)} ({side})"
    return f"{target} = {cell(name)} ({side})"


def prefixes(count: int) -> list[str]:
    """What sets apart the artists' names in each of so many like panels."""
    return [f"{index + 1}: " for index in range(count)] if count > 1 else [""]


def summary(fit: Fit) -> str:
    """The form, its parameters and its kernel; and the verdict, if that is the news."""
    kernel = kernel_name(fit) if fit.setting.kernel.name != "linear" else ""
    title = ", ".join(filter(None, [fit.form, parameters(fit), kernel]))
    if fit.verdict in VERDICTS and fit.model.classifies:
        return f"{title}\n{VERDICTS[fit.verdict]}"
    return f"{title}: margin M = {number(fit.margin)}" if fit.margin else title


@styled
def boundary(fit: Fit, ax: Axes | None = None, *, limits: Limits | None = None) -> Drawing:
    """Any one fit among its points. `limits=shared_limits(fits)` holds the frame still."""
    require_certified(fit)
    drawing = Drawing(ax)
    plane = Plane(drawing, drawing.axes[0], fit, limits=limits)
    if fit.model.classifies:
        plane.classifier()
    else:
        plane.points()
        plane.regression()
        plane.support()
    label(plane.ax, summary(fit))
    return drawing.finish()
