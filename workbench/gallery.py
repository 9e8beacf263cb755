"""Each figure's recipe: the example that it shows by default, and what to solve for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marginlab import figures
from marginlab.comparing import compare
from marginlab.data.dataset import Dataset
from marginlab.data.errors import InputError, listing, unknown
from marginlab.data.examples import mixture_densities
from marginlab.data.load import load
from marginlab.figures import Drawing
from marginlab.figures.drawing import require, require_certified
from marginlab.formulations import find_form
from marginlab.options import KERNEL_OPTIONS, SOFTNESS, default_forms
from marginlab.paths import path
from marginlab.solvers.fit import Fit
from marginlab.solving import solve

BUDGET_SHARES = (0.01, 0.08, 0.3)  # of the way through the range of budgets


@dataclass(frozen=True)
class Recipe:
    draw: Callable[..., Drawing]  # from the data sets and the options
    examples: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # that suit those examples
    classifies: bool | None = True  # None if the data and the options decide


def _classifier(data: Dataset, **options: Any) -> Fit:
    """By the form that takes the parameter given."""
    if "budget" in options:
        return solve("budget-min-norm", data, **options)
    return solve("nu" if "nu" in options else "dual", data, **options)


def _boundary(data: Dataset, **options: Any) -> Drawing:
    if _classifies(data, options):
        return figures.boundary(_classifier(data, **options))
    return figures.boundary(solve(default_forms(data, options)[0], data, **options))


def _max_margin(data: Dataset, **options: Any) -> Drawing:
    return figures.max_margin(solve("max-margin", data, **options))


def _soft_margin(data: Dataset, **options: Any) -> Drawing:
    return figures.soft_margin(_classifier(data, **options))


def _equivalence(data: Dataset, **options: Any) -> Drawing:
    result = compare(data, forms="all", **options)
    # A hard margin that is only listed beside the problem asked may be left undecided.
    fits = {name: fit for name, fit in result.fits.items() if fit.certified or not result.holds}
    return figures.equivalence(fits)


def _budgets(data: Dataset, **options: Any) -> Drawing:
    if given := options.keys() & SOFTNESS:
        raise InputError(f"The budgets figure chooses its own values; leave out {listing(given)}.")
    pilot = solve("penalised", data, **options)
    require_certified(pilot)
    low, high = pilot.budget_range or (0, 0)
    require(low < high, "budgets", "a budget that gives a hyperplane, and this data has none")
    budgets = [low + share * (high - low) for share in BUDGET_SHARES]
    by_budget = [solve("budget-max-margin", data, budget=budget, **options) for budget in budgets]
    require_certified(*by_budget)
    by_penalty = [solve("penalised", data, C=fit.C, **options) for fit in by_budget]
    return figures.budgets(by_budget, by_penalty)


def _two_cs(data: Dataset, **options: Any) -> Drawing:
    return figures.two_cs(path(data, form="penalised", **options))


def _path(data: Dataset, **options: Any) -> Drawing:
    return figures.path(path(data, form="penalised", **options))


def _kernels(data: Dataset, **options: Any) -> Drawing:
    if "kernel" in options:
        raise InputError("The kernels figure draws linear, poly and rbf; leave out kernel.")
    shared = {name: value for name, value in options.items() if name not in KERNEL_OPTIONS}
    own = {"linear": (), "poly": ("degree", "coef0"), "rbf": ("gamma",)}
    fits = [
        _classifier(data, kernel=kernel, **shared, **{name: options.get(name) for name in names})
        for kernel, names in own.items()
    ]
    mixture = load("mixture")
    known = np.array_equal(data.X, mixture.X) and np.array_equal(data.signs, mixture.signs)
    return figures.kernels(fits, densities=mixture_densities if known else None)


def _kernel_trick(data: Dataset, **options: Any) -> Drawing:
    if given := options.keys() & {*KERNEL_OPTIONS, "standardise"}:
        raise InputError(f"The kernel-trick figure has its own h(x); leave out {listing(given)}.")
    return figures.kernel_trick(_classifier(figures.lift(data), **options))


def _hulls(*data: Dataset, **options: Any) -> Drawing:
    return figures.hulls([solve("min-norm", each, **options) for each in data])


def _slackness(data: Dataset, **options: Any) -> Drawing:
    return figures.slackness(_classifier(data, **options))


def _huber_loss(delta: float = 1.0, **others: Any) -> Drawing:
    require(not others, "huber-loss", f"only delta; leave out {listing(others)}")
    return figures.huber_loss(delta)


def _huber_fit(*data: Dataset, **options: Any) -> Drawing:
    shared = {name: value for name, value in options.items() if name not in ("delta", "scale")}
    return figures.huber_fit(
        [solve("huber", each, **options) for each in data],
        [solve("least-squares", each, **shared) for each in data],
    )


def _huber_path(data: Dataset, **options: Any) -> Drawing:
    whole = path(data, form="huber", **options)
    lad, least_squares = (solve(form, data, **options) for form in ("lad", "least-squares"))
    return figures.huber_path(whole, lad, least_squares)


def _losses(**options: Any) -> Drawing:
    require(not options, "losses", f"no options; leave out {listing(options)}")
    return figures.losses()


RECIPES = {
    "boundary": Recipe(_boundary, ("overlapping",), classifies=None),
    "max-margin": Recipe(_max_margin, ("separable",)),
    "soft-margin": Recipe(_soft_margin, ("overlapping",), {"C": 0.3}),
    "equivalence": Recipe(_equivalence, ("separable",), {"C": 10}, classifies=None),
    "budgets": Recipe(_budgets, ("overlapping",)),
    "two-cs": Recipe(_two_cs, ("overlapping",)),
    "path": Recipe(_path, ("separable",)),
    "kernels": Recipe(_kernels, ("mixture",), {"degree": 4, "gamma": 1}),
    "kernel-trick": Recipe(_kernel_trick, ("rings",), {"C": 10}),
    "hulls": Recipe(_hulls, ("separable", "overlapping")),
    "slackness": Recipe(_slackness, ("overlapping",)),
    "huber-loss": Recipe(_huber_loss),
    "huber-fit": Recipe(_huber_fit, ("outliers", "leverage"), classifies=False),
    "huber-path": Recipe(_huber_path, ("stackloss",), classifies=False),
    "losses": Recipe(_losses),
}


def find_recipe(name: str) -> Recipe:
    key = name.strip().lower().replace("_", "-")
    if key not in RECIPES:
        raise unknown("figure", name, RECIPES)
    return RECIPES[key]


def draw(name: str, data: Dataset | None = None, **options: Any) -> tuple[Drawing, str]:
    """Solve and draw a figure, by default on its example. The text says what data it used."""
    recipe = find_recipe(name)
    options = {key: value for key, value in options.items() if value is not None}
    if data is None:
        sets = [load(example) for example in recipe.examples]
        replaced = SOFTNESS if options.keys() & SOFTNESS else set()
        options = {k: v for k, v in recipe.options.items() if k not in replaced} | options
    else:
        require(recipe.examples, name, "no data; leave it out")
        sets = [data]
    drawing, task = recipe.draw(*sets, **options), recipe.classifies
    used = [each.describe(_classifies(each, options) if task is None else task) for each in sets]
    return drawing, "\n".join(used)


def _classifies(data: Dataset, options: Mapping[str, Any]) -> bool:
    return find_form(default_forms(data, options)[0]).model.classifies
