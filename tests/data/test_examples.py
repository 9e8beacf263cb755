import subprocess
import sys
from decimal import Decimal
from hashlib import sha256

import numpy as np
import pytest
from scipy.optimize import least_squares, linprog
from sklearn import datasets
from sklearn.svm import SVC

from marginlab.data.examples import EXAMPLES, mixture_densities
from marginlab.data.load import load


def is_separable(data):
    rows = data.signs[:, None] * np.column_stack([data.X, np.ones(len(data.y))])
    return linprog(np.zeros(3), -rows, -np.ones(len(rows)), bounds=(None, None)).success


def slope(data, loss):
    x = data.X[:, 0]
    return least_squares(lambda b: b[0] + b[1] * x - data.y, [0, 0], loss=loss).x[1]


@pytest.mark.parametrize("name", EXAMPLES)
def test_typed_text_is_the_data(name):
    data = load(name)
    assert (data.source, data.notes) == (name, ())
    assert [[float(Decimal(cell)) for cell in row[:-1]] for row in data.typed] == data.X.tolist()
    assert (data.typed[:, -1].astype(data.y.dtype) == data.y).all()


def test_synthetic_examples_never_change():
    names = ["separable", "overlapping", "mixture", "rings", "outliers", "leverage"]
    text = " ".join(cell for name in names for cell in load(name).typed.flat)
    assert sha256(text.encode()).hexdigest()[:16] == "7c807338333e4509"


@pytest.mark.parametrize("name", ["breast-cancer", "iris", "wine"])
def test_classes_match_scikit_learn(name):
    data, theirs = load(name), getattr(datasets, "load_" + name.replace("-", "_"))()
    assert np.array_equal(data.X, theirs.data)
    assert np.array_equal(data.y, theirs.target_names[theirs.target])
    assert list(data.features) == [n.removesuffix(" (cm)") for n in theirs.feature_names]


def test_diabetes_matches_scikit_learn():
    data, theirs = load("diabetes"), datasets.load_diabetes(scaled=False)
    assert np.array_equal(data.X, theirs.data)
    assert np.array_equal(data.y, theirs.target)
    assert list(data.features) == theirs.feature_names


def test_stackloss_matches_statsmodels():
    from statsmodels.datasets import stackloss

    data, theirs = load("stackloss"), stackloss.load_pandas()
    assert np.array_equal(data.X, theirs.exog)
    assert np.array_equal(data.y, theirs.endog)


def test_separable_rests_on_three_points():
    data = load("separable")
    margins = np.sort(
        data.y * SVC(kernel="linear", C=1e6).fit(data.X, data.y).decision_function(data.X)
    )
    assert margins[:3] == pytest.approx(1, abs=1e-2)
    assert margins[3] > 1.1


@pytest.mark.parametrize("name", ["separable", "overlapping", "mixture", "rings"])
def test_only_separable_is_separable(name):
    assert load(name).classes == (-1, 1)
    assert is_separable(load(name)) == (name == "separable")


def test_huber_resists_outliers_but_not_leverage():
    assert slope(load("outliers"), "linear") < 1.2
    assert slope(load("outliers"), "huber") == pytest.approx(2, abs=0.25)
    assert slope(load("leverage"), "huber") < 0


def test_mixture_densities_describe_the_sample():
    axis = np.arange(-6, 7, 0.1)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    negative, positive = mixture_densities(grid)
    assert [negative.sum() / 100, positive.sum() / 100] == pytest.approx([1, 1])
    data = load("mixture")
    errors = np.where(np.less(*mixture_densities(data.X)), 1, -1) != data.y
    assert errors.mean() == pytest.approx(np.minimum(negative, positive).sum() / 200, abs=0.05)


def test_columns_of_an_example_can_be_chosen():
    data = load("Iris", features="Petal length, petal width", positive="setosa")
    assert data.features == ("petal length", "petal width")
    assert data.classes == ("not setosa", "setosa")
    assert load("iris", target="petal width").notes == ("Left out as text: species.",)


def test_small_inputs_need_neither_pandas_nor_scikit_learn(tmp_path):
    (tmp_path / "small.csv").write_text("x,y\n1,2\n3,5\n")
    script = (
        "import sys; from marginlab.data.load import load;"
        "load('small.csv'); load('wine'); load('diabetes');"
        "assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
