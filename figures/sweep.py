"""A sweep's accuracy against its time."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..data.tabulation import Table
from .drawing import Drawing, Panels, label, shortened
from .style import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY, log_ticks, number, styled

MARKERS = "os^Dv<>PX*phH8d"
FLOOR = 1e-16  # a logarithmic axis has no zero
MOST_DATA_SETS = 8
MEASURES = {"solver_kkt": "the solver's KKT residual", "cv_error": "cross-validated error"}

Row = dict[str, Any]


@styled
def accuracy_against_time(table: Table, ax: Panels = None) -> Drawing:
    """For each data set: how near each solver came to the optimum, and how well each fit predicts.

    Colours are solvers and shapes are forms. `table` is a sweep's.
    """
    names = list(table.columns)
    rows = [dict(zip(names, row, strict=True)) for row in zip(*table.columns.values(), strict=True)]
    options = names[names.index("solver") + 1 : names.index("verdict")]
    measures = [name for name in MEASURES if name in names]
    every = list(dict.fromkeys(table["data"]))
    shown = every[:MOST_DATA_SETS]
    size = (3 + 3.6 * len(measures), 1.4 + 2.9 * len(shown))
    drawing = Drawing(ax, size, (len(shown), len(measures)))
    colours = _assign(table["solver"], (BLUE, ORANGE, GREEN, PURPLE, INK, SKY, RED, GREY))
    markers = _assign(table["form"], MARKERS)

    panels = [(data, measure) for data in shown for measure in measures]
    for panel, (data, measure) in zip(drawing.axes, panels, strict=True):
        cells = [row for row in rows if row["data"] == data]
        drawn = [row for row in cells if row["certified"] and row[measure] is not None]
        for form, solver in dict.fromkeys((row["form"], row["solver"]) for row in drawn):
            group = [row for row in drawn if (row["form"], row["solver"]) == (form, solver)]
            floor = FLOOR if measure == "solver_kkt" else 0
            dots = panel.scatter(
                [row["seconds"] for row in group],
                [max(row[measure], floor) for row in group],
                color=colours[solver],
                marker=markers[form],
                alpha=0.85,
                edgecolors="white",
                linewidths=0.4,
            )
            drawing.add(f"{data}/{measure}/{form}/{solver}", dots)
        title = shortened(data, 40)
        if len(drawn) < len(cells):
            title += f": {len(drawn):,} of {len(cells):,} cells"
            drawing.note("A cell is left out if it is not certified, or has no such value.")
        if drawn and measure == "cv_error":
            title += f"\nleast: {_describe(min(drawn, key=lambda row: row['cv_error']), options)}"
        if measure == "solver_kkt" and any(row[measure] < FLOOR for row in drawn):
            drawing.note(f"Residuals below {number(FLOOR)} are drawn there.")
        _scale(panel, measure, bool(drawn))
        label(panel, title, "seconds, with the certificate", MEASURES[measure])

    for solver, colour in colours.items():
        drawing.add(solver, Patch(color=colour), solver)
    for form, marker in markers.items():
        drawing.add(form, Line2D([], [], color=GREY, marker=marker, linestyle=""), form)
    if len(shown) < len(every):
        drawing.note(f"These are the first {len(shown)} of {len(every):,} data sets.")
    return drawing.finish()


def _assign(values: list[str], styles: Any) -> dict[str, Any]:
    return {value: styles[i % len(styles)] for i, value in enumerate(dict.fromkeys(values))}


def _describe(row: Row, options: list[str]) -> str:
    given = {name: row[name] for name in options if row[name] is not None}
    values = (f"{k} = {number(v) if isinstance(v, float) else v}" for k, v in given.items())
    return ", ".join([row["form"], *values])


def _scale(panel: Axes, measure: str, has_points: bool) -> None:
    if not has_points:
        panel.set(xticks=[], yticks=[])
        return
    panel.set_xscale("log")
    log_ticks(panel.xaxis)
    if measure == "solver_kkt":
        panel.set_yscale("log")
        log_ticks(panel.yaxis)
