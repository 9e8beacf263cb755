"""One offline HTML file that shows a comparison whole."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment
from latex2mathml.converter import convert

from marginlab import figures
from marginlab.comparison import Comparison
from marginlab.data.errors import InputError
from marginlab.data.output import PathLike, atomic_output, check_output
from marginlab.data.tabulation import cell
from marginlab.formulations import FORMS
from marginlab.formulations.margins import Hinge, Penalised
from marginlab.formulations.notation import to_latex
from marginlab.formulations.regression import Huber
from marginlab.solvers import progress
from marginlab.solvers.fit import Fit
from marginlab.solvers.native import typical_level
from marginlab.solving import fit_form

SUFFIXES = (".html", ".htm")
FRAMES = 20  # positions of the slider, besides the fit's own
MOST_POINTS = 1000  # rows of the per-point table


@dataclass(frozen=True)
class Frame:
    """One position of the slider."""

    readings: dict[str, str]
    picture: str
    is_own: bool


def report(comparison: Comparison, path: PathLike) -> None:
    """Write the result of `compare` as one HTML file that works offline."""
    if not isinstance(comparison, Comparison):
        raise InputError(f"report takes the result of compare, not a {type(comparison).__name__}.")
    check_output(path, suffixes=SUFFIXES)
    with progress.working("Making the report"):
        page = report_html(comparison)
    with atomic_output(path) as file:
        file.write_text(page, encoding="utf-8")


def report_html(comparison: Comparison) -> str:
    """The statements, the tables, the figures and a slider over C or δ."""
    fit = comparison.reference
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["math"] = lambda formula: convert(to_latex(formula))
    template = files("marginlab").joinpath("report.html").read_text(encoding="utf-8")
    own = {name: each.route.kkt for name, each in comparison.fits.items() if each.route.kkt}
    return environment.from_string(template).render(
        source=fit.data.source,
        holds=comparison.holds,
        tables=[table.html() for table in comparison.tables],
        summary=fit.table.html(),
        frames=_frames(fit),
        figures=dict(_figures(comparison)),
        forms={each.form: each.definition for each in comparison.fits.values()}.values(),
        certificate=fit.kkt.table.html(),
        own_conditions={name: kkt.table.html() for name, kkt in own.items()},
        points=fit.points.html(MOST_POINTS) if fit.has_solution or fit.witness else "",
    )


def _figures(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Captions and pictures. Nothing is drawn from a fit that is not certified."""
    fit = comparison.reference
    if not comparison.holds:
        return
    yield "The fit among its points.", _picture(figures.boundary(fit))
    if fit.verdict != "optimal":
        return
    if len(comparison.independent) > 1:
        certified = {name: each for name, each in comparison.equivalent.items() if each.certified}
        drawing = figures.equivalence(certified)
        yield "Every form's fit, and how far its raw solution was from it.", _picture(drawing)
    if isinstance(fit.model, Hinge):
        yield "Each point's role and slack.", _picture(figures.soft_margin(fit))
        yield "Complementary slackness and the KKT residuals.", _picture(figures.slackness(fit))
    elif fit.delta:
        yield "Huber's loss at this δ.", _picture(figures.huber_loss(fit.delta))


def _frames(own: Fit) -> list[Frame]:
    """Certified fits over a range of C or δ, the comparison's own among them."""
    if not (own.certified and isinstance(own.model, Hinge | Huber)):
        return []
    level = own.C or own.delta
    form, fits = FORMS["penalised" if own.model.classifies else "huber"], {}
    for value in _levels(own, level):
        model = Penalised(value) if own.model.classifies else Huber(value, own.model.penalty)
        fit = fit_form(form, own.setting, model, model.parameters, "native")
        if fit.certified:
            fits[value] = fit
    # With more features than the page has axes, each fit has a view of its own.
    flat = len(own.data.features) <= (2 if own.model.classifies else 1)
    limits = figures.shared_limits(fits.values()) if flat and fits else None
    return [
        Frame(_readings(fit), _picture(figures.boundary(fit, limits=limits)), value == level)
        for value, fit in fits.items()
    ]


def _levels(own: Fit, level: float | None) -> list[float]:
    """Round numbers, from where nearly every row pulls alike to where the fit stops changing."""
    problem = own.setting.problem(own.model)
    if own.model.classifies:
        low, high = typical_level(problem) * np.array([3 / len(problem.y), 300])
    else:
        sizes = np.abs(own.setting.target - own.fitted)
        low, high = np.array([np.median(sizes) / 10, 1.5 * sizes.max()]) + 1e-6 * problem.unit
    if level:
        low, high = min(low, level / 10), max(high, level * 10 if own.model.classifies else level)
    grid = {float(f"{value:.2g}") for value in np.geomspace(low, high, FRAMES)}
    return sorted(grid | {level} if level else grid)


def _readings(fit: Fit) -> dict[str, str]:
    values: dict[str, Any]
    if fit.support is not None:
        values = {"C": fit.C, "budget": fit.budget, "margin": fit.margin}
        values["support vectors"] = len(fit.support)
    else:
        outliers = int(fit.points["outlier"].sum())
        values = {"δ": fit.delta, "objective": fit.objective, "outliers": outliers}
    return {name: cell(value, ".5g") for name, value in values.items()}


def _picture(drawing: figures.Drawing) -> str:
    progress.report("figures")
    content = figures.render(drawing, "png", small=True)
    return "data:image/png;base64," + b64encode(content).decode()
