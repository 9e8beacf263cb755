"""Where a fit's rows lie on the page, whatever the number of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.linalg import svds

from ..data.dataset import Array
from ..solvers.fit import Fit
from .drawing import require_certified, shortened

Limits = tuple[tuple[float, float], tuple[float, float]]

SHAPE = 0.75  # a panel's height over its width
MOST_STRETCH = 12  # columns whose ranges differ by more would be a smear at equal scales
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class View:
    """Two coordinates for each row, and what f is at any place on the page."""

    points: Array
    names: tuple[str, str]
    f: Callable[[Array], Array] | None = None  # None if there is no boundary to draw
    step: Array | None = None  # the move, square to the boundary, that raises f by 1
    aspect: float | None = None  # the ratio of the axes' scales that keeps angles true
    note: str = ""
    in_rows: bool = False  # the height only tells the classes apart
    projected: bool = False  # the page holds less than the features do
    also_shown: Array | None = None  # places that the limits must include

    @property
    def limits(self) -> Limits:
        shown = self.points
        if self.also_shown is not None:
            shown = np.vstack([shown, self.also_shown])
        low, high = shown.min(axis=0), shown.max(axis=0)
        middle, half = (low + high) / 2, 0.56 * (high - low)
        if self.aspect:
            width = max(half[0], half[1] * self.aspect / SHAPE)
            half = np.array([width, width * SHAPE / self.aspect])
        half = np.where(half > 0, half, np.maximum(1e-3 * np.abs(middle), 1))
        (left, bottom), (right, top) = middle - half, middle + half
        return (left, right), (bottom, top)


def view_of(fit: Fit, straight: bool = False) -> View:
    """The most faithful view. With `straight`, even a kernel's boundary is a line in it."""
    kernel, count = fit.setting.kernel.name, len(fit.data.features)
    if not fit.model.classifies:
        return _regression(fit)
    if count > 2 or kernel == "precomputed" or (straight and kernel != "linear" and fit.margin):
        return _along_f(fit) if fit.margin else data_view(fit, count)
    view = data_view(fit, count)
    if not fit.margin:
        return view
    step = None
    if fit.beta is not None:
        normal = fit.beta * _units(fit) ** 2
        step = np.append(normal / (normal @ fit.beta), 0)[:2]
    return replace(view, f=lambda places: fit.decision_function(places[:, :count]), step=step)


def data_view(fit: Fit, count: int) -> View:
    """The classes in their first `count` features, with no regard to f."""
    if count <= 2:
        return _line(fit) if count == 1 else _plane(fit)
    X = fit.setting.X[:, :count]
    return View(
        _components(X - X.mean(axis=0), 2),
        ("first principal component", "second principal component"),
        note=f"A projection of {count:,} features on two principal components.",
        projected=True,
    )


def shared_limits(fits: Iterable[Fit]) -> Limits:
    """Limits that hold every one of these fits to the same data, for `boundary`."""
    fits = list(fits)
    require_certified(*fits)
    ends = np.array([view_of(fit).limits for fit in fits])
    (left, bottom), (right, top) = ends[:, :, 0].min(axis=0), ends[:, :, 1].max(axis=0)
    return (left, right), (bottom, top)


def _units(fit: Fit) -> Array:
    """The length, in each column, that the fit counts as 1."""
    standardisation = fit.setting.standardisation
    return standardisation[1] if standardisation else np.ones(len(fit.data.features))


def _line(fit: Fit) -> View:
    x = fit.data.X[:, 0]
    spread = (np.argsort(np.argsort(x, kind="stable")) * GOLDEN) % 1 - 0.5
    return View(
        np.column_stack([x, fit.setting.target + 1.2 * spread]),
        (fit.data.features[0], fit.data.target),
        note="One feature: the heights only spread the points out.",
        in_rows=True,
        also_shown=np.array([[x[0], -1.8], [x[0], 1.8]]),
    )


def _plane(fit: Fit) -> View:
    X, units = fit.data.X[:, :2], _units(fit)[:2]
    view = View(X, (fit.data.features[0], fit.data.features[1]))
    narrow, wide = np.sort(np.ptp(X, axis=0) / units)
    if wide > MOST_STRETCH * narrow > 0:
        return replace(view, note="The axes' scales differ, so angles are distorted.")
    note = "The scales are equal in standard deviations." if fit.setting.standardisation else ""
    return replace(view, aspect=units[0] / units[1], note=note)


def _along_f(fit: Fit) -> View:
    assert fit.fitted is not None
    X = fit.setting.X - fit.setting.X.mean(axis=0)
    if fit.beta is None:
        name = "leading principal component"
        note = f"A projection: f, with its kernel, against the {name} of {_columns(fit)}."
    else:
        normal = fit.beta * _units(fit)
        X = X - np.outer(X @ normal, normal / (normal @ normal))
        name = "leading direction orthogonal to β"
        note = f"A projection of {_columns(fit)}, along β and across it."
    return View(
        np.column_stack([fit.fitted, _components(X, 1)]),
        ("f(x)", name),
        f=lambda places: places[:, 0],
        step=np.array([1.0, 0.0]),
        note=note,
        projected=True,
        also_shown=np.array([[-1.0, 0.0], [1.0, 0.0]]),
    )


def _regression(fit: Fit) -> View:
    assert fit.fitted is not None
    data, y = fit.data, fit.setting.target
    if len(data.features) == 1:
        x, names = data.X[:, 0], (data.features[0], data.target)
        view = View(np.column_stack([x, y]), names, lambda at: fit.decision_function(at[:, :1]))
    else:
        names = f"fitted {shortened(data.target, 60)}", data.target
        note = f"With {_columns(fit)}, the response is drawn against its fitted value."
        points = np.column_stack([fit.fitted, y])
        view = View(points, names, lambda at: at[:, 0], note=note, projected=True)
    return replace(view, also_shown=np.column_stack([view.points[:, 0], fit.fitted]))


def _columns(fit: Fit) -> str:
    if fit.setting.kernel.name == "precomputed":
        return "the kernel matrix's rows"
    count = len(fit.data.features)
    kind = "standardised feature" if fit.setting.standardisation else "feature"
    return f"{count:,} {kind}{'s' * (count > 1)}"


def _components(X: Array, count: int) -> Array:
    """Centred rows along their directions of greatest spread, each with a definite sign."""
    if min(X.shape) > 500 and X.any():
        directions = svds(X, count, v0=np.cos(np.arange(min(X.shape))))[2][::-1]
    else:
        triangle = np.linalg.qr(X, mode="r")
        directions = np.linalg.svd(triangle, full_matrices=False)[2][:count]
    largest = directions[np.arange(count), np.abs(directions).argmax(axis=1)]
    return np.asarray(X @ directions.T * np.sign(largest))
