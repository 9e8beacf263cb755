"""What every figure returns, and how it reaches a file."""

import io
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from ..data.errors import InputError
from ..data.output import PathLike, atomic_output, check_output
from ..solvers.fit import Fit
from .style import GREY, number, styled

Panels = Axes | Sequence[Axes] | None

# Each format's metadata, less the date and the version that would change its bytes.
FORMATS: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
}
LETTERS_PER_INCH = 13


class NotCertified(InputError):
    """A fit failed its check, so nothing of it may be drawn."""


class _Layout(ConstrainedLayoutEngine):
    """Makes room for the labels before equal scales shrink a panel; after, some get clipped."""

    def execute(self, fig: Figure) -> None:
        aspects = {ax: ax.get_aspect() for ax in fig.axes if ax.name == "rectilinear"}
        for ax in aspects:
            ax.set_aspect("auto")
        super().execute(fig)
        for ax, aspect in aspects.items():
            ax.set_aspect(aspect)


class Drawing(dict[str, Any]):
    """A figure's artists by name, with its `figure` and its list of `axes`."""

    def __init__(
        self,
        ax: Panels,
        size: tuple[float, float] = (6.0, 5.4),
        grid: tuple[int, int] = (1, 1),
        **options: Any,
    ) -> None:
        self._owns_figure = ax is None
        self._entries: dict[str, Any] = {}
        self._notes: list[str] = []
        if ax is None:
            figure = Figure(size, layout=_Layout())  # no pyplot, so no window and no leak
            FigureCanvasAgg(figure)
            ax = figure.subplots(*grid, **options)
        self.axes: list[Axes] = list(np.ravel(np.array(ax, dtype=object)))
        count = grid[0] * grid[1]
        if len(self.axes) != count or not all(isinstance(each, Axes) for each in self.axes):
            raise InputError(f"This figure needs {count} matplotlib axes as ax, or else none.")
        self.figure: Figure = self.axes[0].figure.figure

    def add(self, name: str, artist: Any, label: str = "", key: Any = None) -> None:
        """Keep an artist. A label puts it in the legend, or `key` in its stead."""
        self[name] = artist
        if label:
            self._entries.setdefault(shortened(label, 60), key or artist)

    def note(self, text: str) -> None:
        """Something the reader must know, which is printed above the legend."""
        if text and text not in self._notes:
            self._notes.append(text)

    def finish(self) -> "Drawing":
        """Put the notes and the legend below the panels, in as many columns as fit."""
        ax = self.axes[-1]
        room = 0.96 * (self.figure if self._owns_figure else ax).bbox.width
        letters = int(1.15 * LETTERS_PER_INCH * room / self.figure.dpi)
        notes = textwrap.fill(" ".join(self._notes), letters)
        entries = list(self._entries.values()), list(self._entries)
        for rows in range(1, len(self._entries) + 2):
            columns = max(-(-len(self._entries) // rows), 1)
            options: dict[str, Any] = {"title": notes, "ncols": columns, "scatteryoffsets": [0.5]}
            if self._owns_figure:
                legend = self.figure.legend(*entries, loc="outside lower center", **options)
            else:
                options |= {"bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}
                legend = ax.legend(*entries, loc="upper center", **options)
            if columns == 1 or legend.get_window_extent().width <= room:
                break
            legend.remove()
        legend.get_title().set(color=GREY, multialignment="center")
        for handle in legend.legend_handles:
            if isinstance(handle, PathCollection):  # a crowd's dots are too faint for a key
                handle.set(sizes=np.maximum(handle.get_sizes(), 28), alpha=1, rasterized=False)
        self["legend"] = legend
        return self

    def __repr__(self) -> str:
        return f"Drawing({', '.join(self)})"

    def _repr_png_(self) -> bytes:
        return render(self, "png", dpi=100)


def label(ax: Axes, title: str = "", x: str | None = None, y: str | None = None) -> None:
    """Set a panel's texts, wrapped to its size."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    width, height = (max(int(LETTERS_PER_INCH * side / ax.figure.dpi), 20) for side in box.size)
    plain: dict[str, Any] = {"parse_math": False, "usetex": False}
    if title:
        ax.set_title("\n".join(textwrap.fill(line, width) for line in title.split("\n")), **plain)
    if x is not None:
        pad = 14 if tick_texts(ax.xaxis)[1] else 4  # to pass below a "+1.7e9"
        ax.set_xlabel(_two_lines(x, width), labelpad=pad, **plain)
    if y is not None:
        ax.set_ylabel(_two_lines(y, int(0.8 * height)), **plain)


def tick_texts(axis: Axis) -> tuple[list[str], str]:
    """The labels that an axis will have, and the offset or factor that they share."""
    formatter = axis.get_major_formatter()
    return formatter.format_ticks(list(axis.get_majorticklocs())), formatter.get_offset()


def _two_lines(text: str, width: int) -> str:
    return textwrap.fill(shortened(text, 2 * width - 8), width, max_lines=2, placeholder="…")


def shortened(text: object, most: int) -> str:
    """One line, cut in the middle: names that are alike tend to differ at an end."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[: most // 2]}…{line[1 - most // 2 :]}"


def parameters(fit: Fit) -> str:
    """The fit's own parameters, in the book's symbols."""
    symbols = {"delta": "δ", "epsilon": "ε", "nu": "ν", "ridge": "λ"}
    values = {k: v for k, v in fit.model.parameters.items() if v or k != "ridge"}
    if fit.delta:
        values["delta"] = fit.delta
    return ", ".join(f"{symbols.get(k, k)} = {number(float(v))}" for k, v in values.items())


def kernel_name(fit: Fit) -> str:
    kernel = fit.setting.kernel
    if kernel.name == "poly":
        return f"polynomial kernel of degree {kernel.degree}"
    if kernel.name == "rbf":
        return f"RBF kernel, γ = {number(kernel.gamma)}"
    return f"{kernel.name} kernel"


def require_certified(*fits: Fit) -> None:
    if not fits:
        raise InputError("There is no fit to draw. Give at least one.")
    for fit in fits:
        if not isinstance(fit, Fit):
            raise InputError(f"A figure draws fits from ml.solve, not a {type(fit).__name__}.")
        if not fit.certified:
            raise NotCertified(
                f"The {fit.form} fit is not certified, so it is not drawn. Its summary says why."
            )


def require(condition: object, figure: str, needs: str) -> None:
    if not condition:
        raise InputError(f"The {figure} figure needs {needs}.")


def check_figure_path(path: PathLike, inputs: Iterable[PathLike] = ()) -> str:
    """The path's format, if a figure can be written there. Call it before long work."""
    check_output(path, inputs, [f".{kind}" for kind in FORMATS])
    return Path(path).suffix.lower()[1:]


@styled
def render(
    figure: Drawing | Figure | Axes, kind: str, small: bool = False, dpi: int | None = None
) -> bytes:
    """The figure as the bytes of a PNG, SVG or PDF file. A `small` PNG has only 256 colours."""
    buffer = io.BytesIO()
    cast(Figure, figure.figure).savefig(buffer, format=kind, dpi=dpi, metadata=dict(FORMATS[kind]))
    if small and kind == "png":
        image, buffer = Image.open(buffer).convert("RGB"), io.BytesIO()
        image.quantize(method=Image.Quantize.MAXCOVERAGE).save(buffer, "png")
    return buffer.getvalue()


def save(
    figure: Drawing | Figure | Axes,
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    small: bool = False,
) -> None:
    """Write what `render` gives for the path's suffix: whole, and never over one of `inputs`."""
    content = render(figure, check_figure_path(path, inputs), small)
    with atomic_output(path) as temporary:
        temporary.write_bytes(content)
