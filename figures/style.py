"""The one look of every figure. Nothing here touches matplotlib's global settings."""

from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ..data.dataset import Array

# Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY = "#CC79A7", "#56B4E9"
INK, GREY, FAINT, WASH = "#1A1A1A", "#666666", "#BDBDBD", "#ECECEC"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)
DASHES: tuple[Any, ...] = ("-", (0, (5, 2)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)), (0, (2.5, 1.5)))
CLASSES = {"negative": (-1, BLUE, "o"), "positive": (1, ORANGE, "^")}  # sign, colour, marker

CROWD = 2000  # more points than this are rasterised, even in SVG and PDF
MOST_MARKS = 300  # rings or arrows; more would hide the data

SETTINGS: dict[str, Any] = {
    "font.size": 10,
    "text.parse_math": False,  # a column's name is text, whatever it holds
    "text.color": INK,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "lines.linewidth": 1.7,
    "legend.fontsize": 9,
    "legend.title_fontsize": 8.5,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "savefig.dpi": 150,
    "svg.hashsalt": "marginlab",  # or else its ids are random
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}

styled = matplotlib.style.context(["default", SETTINGS])  # decorates whatever draws

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float, digits: int = 3) -> str:
    """A number as a book would print it."""
    if np.isinf(value):
        return "∞"
    rounded = float(f"{value:.{digits}g}") + 0.0
    if not rounded or 1e-3 <= abs(rounded) < 1e6:
        return f"{rounded:,.10g}".replace("-", "−")
    mantissa, exponent = f"{rounded:.{digits - 1}e}".split("e")
    power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{number(float(mantissa), digits)}×{power}"


def log_ticks(axis: Axis) -> None:
    """Label a logarithmic axis in plain text, as matplotlib's own labels need mathtext."""
    low, high = sorted(axis.get_view_interval())
    steps = (1, 2, 5) if high < 100 * low else (1,)
    axis.set_major_locator(LogLocator(subs=range(1, 10) if high < 5 * low else steps, numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))
    axis.set_minor_formatter(NullFormatter())


def line_style(index: int) -> dict[str, Any]:
    """Colour and dashes both change, so that a series of lines survives grey print."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def dot_style(count: int) -> dict[str, Any]:
    """Markers shrink and fade as they grow in number."""
    size = float(np.clip(380 / np.sqrt(count), 2, 36))
    if count > CROWD:
        return {"s": size, "linewidths": 0, "alpha": 0.4, "rasterized": True, "zorder": 2}
    return {"s": size, "linewidths": 0.4, "edgecolors": "white", "zorder": 3}


def thinned(rows: Array, most: int = MOST_MARKS) -> Array:
    """At most so many of the rows, evenly spaced."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def counted(shown: Array, rows: Array) -> str:
    """How many rows there are, and how many are marked if that is fewer."""
    return f"{len(rows):,}" + (f"; {len(shown):,} marked" if len(shown) < len(rows) else "")
