"""A few points, with two answers that should have been the same."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..data.dataset import Array
from .drawing import Drawing
from .style import BLUE, RED, styled

Line = tuple[Array, float]  # β and the intercept

# The reference's look, then the user's.
STYLES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linestyle": "-"},
    {"color": RED, "linestyle": "--"},
)


@styled
def draw_lines(
    X: Array,
    y: Array,
    lines: Mapping[str, Line | None],
    classifies: bool,
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """Each answer as f against x, as a boundary in the plane, or failing those as f at each row."""
    if X.shape[1] > 1 + classifies:
        fitted = {label: line and X @ line[0] + line[1] for label, line in lines.items()}
        return draw_rows(fitted, "f(x)", title, ax)
    ax = Drawing(ax).axes[0]
    if X.shape[1] == 1:
        places = np.column_stack([X, y])
        _draw_functions(ax, X, lines, classifies)
    else:
        places = X
        _draw_boundaries(ax, X, lines)
    if classifies:  # the disc fits inside the square, so that a tie shows both
        ax.plot(*places[y < 0].T, "s", color="black", mfc="white", ms=10, label="y = −1")
        ax.plot(*places[y > 0].T, "o", color="black", label="y = +1")
    else:
        ax.plot(*places.T, "o", color="black", label="y")
    for place in np.unique(places, axis=0):
        numbers = ", ".join(map(str, np.flatnonzero((places == place).all(axis=1))))
        ax.annotate(numbers, place, xytext=(7, 7), textcoords="offset points")
    return _finish(ax, title)


@styled
def draw_rows(
    values: Mapping[str, Array | None], quantity: str, title: str, ax: Axes | None = None
) -> Axes:
    """Each answer's value at each row."""
    ax = Drawing(ax).axes[0]
    for (label, each), style, marker in zip(values.items(), STYLES, "ox", strict=True):
        shown = np.empty(0) if each is None else each
        ax.plot(shown, marker, color=style["color"], fillstyle="none", ms=9, mew=2, label=label)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="row", ylabel=quantity)
    return _finish(ax, title)


def _draw_functions(ax: Axes, X: Array, lines: Mapping[str, Line | None], classifies: bool) -> None:
    ends = _ends(X)[:, 0]
    for (label, line), style in zip(lines.items(), STYLES, strict=True):
        f = line[0] * ends + line[1] if line else np.full(2, np.nan)
        ax.plot(ends, f, label=label, **style)
    for level in (-1, 0, 1) if classifies else ():
        ax.axhline(level, color="0.8", linewidth=0.8, zorder=0)
    ax.set(xlabel="x1", ylabel="y and f(x)")


def _draw_boundaries(ax: Axes, X: Array, lines: Mapping[str, Line | None]) -> None:
    ends = _ends(X)
    for (label, line), style in zip(lines.items(), STYLES, strict=True):
        if line is None or np.abs(line[0]).max() * np.ptp(ends) < 1e-6:
            ax.plot([], [], label=f"{label}: β = 0" if line else label, **style)
            continue
        beta, intercept = line
        for level, width, name in ((0, 2.0, f"{label}, with margins"), (-1, 0.7, ""), (1, 0.7, "")):
            start = beta * (level - intercept) / (beta @ beta)
            along = start + np.array([-beta[1], beta[0]])
            ax.axline(tuple(start), tuple(along), linewidth=width, label=name, **style)
    ax.set(xlim=ends[:, 0], ylim=ends[:, 1], xlabel="x1", ylabel="x2", aspect="equal")


def _ends(X: Array) -> Array:
    """The corners of a square around the points."""
    middle, reach = (X.min(axis=0) + X.max(axis=0)) / 2, 0.75 * np.ptp(X, axis=0).max() or 1.0
    return np.array([middle - reach, middle + reach])


def _finish(ax: Axes, title: str) -> Axes:
    ax.set_title(title, parse_math=False)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=2, frameon=False)
    return ax
