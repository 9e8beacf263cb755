"""Named example data sets. The last column of each is its target.

The synthetic ones use RandomState because NumPy promises never to change its stream.
"""

import gzip
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.random import RandomState

from .cells import Column
from .dataset import Array, as_matrix
from .table import Table

MIXTURE_VARIANCE = 0.2


def separable() -> Table:
    """Two clouds with a clear gap, whose maximal margin rests on three points."""
    noise = RandomState(23).normal(scale=0.7, size=(2, 15, 2))
    return _two_classes(noise[0] + [-1.2, -0.9], noise[1] + [1.2, 0.9])


def overlapping() -> Table:
    """Two clouds that no line separates."""
    noise = RandomState(1).normal(size=(2, 30, 2))
    return _two_classes(noise[0] + [-0.9, -0.7], noise[1] + [0.9, 0.7])


def mixture() -> Table:
    """The recipe of ESL §2.3.3: each class is an equal mixture of ten Gaussians."""
    random = RandomState(0)
    centres = np.array([means[random.randint(10, size=100)] for means in _mixture_means()])
    return _two_classes(*random.normal(centres, np.sqrt(MIXTURE_VARIANCE)))


def mixture_densities(points: Array) -> tuple[Array, Array]:
    """The true densities of classes −1 and +1. They are equal on the Bayes boundary."""
    offsets = as_matrix(points)[:, None, None, :] - _mixture_means()
    bumps = np.exp(-(offsets**2).sum(axis=-1) / (2 * MIXTURE_VARIANCE))
    negative, positive = bumps.mean(axis=-1).T / (2 * np.pi * MIXTURE_VARIANCE)
    return negative, positive


def rings() -> Table:
    """One ring inside another: a kernel separates them, and a line cannot."""
    random = RandomState(0)
    angle = (np.arange(40) + random.uniform(size=(2, 40))) * 2 * np.pi / 40
    radius = random.normal([[2.2], [1.0]], 0.18, size=(2, 40))
    return _two_classes(*np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=-1))


def outliers() -> Table:
    """The line y = 1 + 2x with four gross errors in y, which Huber's loss resists."""
    x, y = _noisy_line()
    y[[2, 5]] += [14, 18]
    y[[33, 37]] -= [17, 15]
    return _points(x, y)


def leverage() -> Table:
    """The line y = 1 + 2x with five points far out in x, which defeat Huber's loss."""
    x, y = _noisy_line()
    far = RandomState(1).normal([28, 2], 0.8, size=(5, 2))
    return _points(np.append(x, far[:, 0]), np.append(y, far[:, 1]))


def stackloss() -> Table:
    """21 days of a plant that oxidises ammonia (Brownlee, 1965; public domain)."""
    columns = {
        "air flow": "80 80 75 62 62 62 62 62 58 58 58 58 58 58 50 50 50 50 50 56 70",
        "water temperature": "27 27 25 24 22 23 24 24 23 18 18 17 18 19 18 18 19 19 20 20 20",
        "acid concentration": "89 88 90 87 87 87 93 93 87 80 89 88 82 93 89 86 72 79 80 82 91",
        "stack loss": "42 37 37 28 18 18 19 20 15 14 14 13 11 12 8 7 8 8 9 15 15",
    }
    return _table(list(columns), zip(*map(str.split, columns.values()), strict=True))


def breast_cancer() -> Table:
    """Wisconsin diagnostic breast cancer (Wolberg, Street and Mangasarian)."""
    measures = ["radius", "texture", "perimeter", "area", "smoothness", "compactness"]
    measures += ["concavity", "concave points", "symmetry", "fractal dimension"]
    names = [kind.format(name) for kind in ("mean {}", "{} error", "worst {}") for name in measures]
    return _shipped_classes("breast_cancer.csv", [*names, "diagnosis"])


def iris() -> Table:
    """Three species of iris, measured in centimetres (Anderson; Fisher)."""
    names = ["sepal length", "sepal width", "petal length", "petal width", "species"]
    return _shipped_classes("iris.csv", names)


def wine() -> Table:
    """The chemistry of wines from three cultivars (Forina and others)."""
    names = ["alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"]
    names += ["flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"]
    names += ["od280/od315_of_diluted_wines", "proline", "cultivar"]
    return _shipped_classes("wine_data.csv", names)


def diabetes() -> Table:
    """Progression of diabetes after a year (Efron, Hastie, Johnstone and Tibshirani)."""
    names = ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6", "progression"]
    lines = zip(
        _shipped("diabetes_data_raw.csv.gz"), _shipped("diabetes_target.csv.gz"), strict=True
    )
    return _table(names, ([*line.split(), f"{float(target):g}"] for line, target in lines))


EXAMPLES: dict[str, Callable[[], Table]] = {
    "separable": separable,
    "overlapping": overlapping,
    "mixture": mixture,
    "rings": rings,
    "outliers": outliers,
    "leverage": leverage,
    "stackloss": stackloss,
    "breast-cancer": breast_cancer,
    "iris": iris,
    "wine": wine,
    "diabetes": diabetes,
}


def _mixture_means() -> Array:
    """Ten means for class −1, drawn around (1, 0), and ten for +1, around (0, 1)."""
    return RandomState(7).normal(np.eye(2)[:, None, :], size=(2, 10, 2))


def _noisy_line() -> tuple[Array, Array]:
    random = RandomState(0)
    x = np.sort(random.uniform(0, 10, size=40))
    return x, 1 + 2 * x + random.normal(size=40)


def _two_classes(negative: Array, positive: Array) -> Table:
    clouds = {"-1": negative, "1": positive}
    rows = [[f"{a:.2f}", f"{b:.2f}", label] for label, cloud in clouds.items() for a, b in cloud]
    return _table(["x1", "x2", "y"], rows)


def _points(x: Array, y: Array) -> Table:
    return _table(["x", "y"], ([f"{a:.2f}", f"{b:.2f}"] for a, b in zip(x, y, strict=True)))


def _shipped(name: str) -> list[str]:
    """The lines of a data file inside scikit-learn, which takes a second to import."""
    package = find_spec("sklearn")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("This example comes with scikit-learn; install it.")
    path = Path(package.origin).parent / "datasets" / "data" / name
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode().splitlines()


def _shipped_classes(name: str, names: Sequence[str]) -> Table:
    """The first line holds two sizes and the classes; each row ends with its class's number."""
    first, *rows = (line.split(",") for line in _shipped(name))
    return _table(names, ([*row[:-1], first[2 + int(row[-1])]] for row in rows))


def _table(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    columns = [Column.parse(cells, ".") for cells in zip(*rows, strict=True)]
    return Table(names, columns, np.arange(len(columns[0].numbers)) + 1, "row")
