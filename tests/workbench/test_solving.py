import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import ortho_group
from sklearn.preprocessing import StandardScaler

import marginlab as ml
from support import BUDGET, HARD, HUBER, PENALTY, blobs, line

X, Y = blobs(0, p=3)


@pytest.mark.parametrize("form", HARD + BUDGET + PENALTY + HUBER)
def test_invariances(form):
    X, y = line(1, p=3) if form in HUBER else blobs(1, p=3, apart=9 if form in HARD else 2)
    options = {"budget": 18} if form in BUDGET else {}
    fit = ml.solve(form, X, y, **options)
    rotation, order = ortho_group.rvs(3, random_state=0), np.random.default_rng(0).permutation(40)
    moved = ml.solve(form, X @ rotation + [100, -7, 3], y, **options)
    assert moved.beta == pytest.approx(fit.beta @ rotation, abs=1e-9)
    assert moved.fitted == pytest.approx(fit.fitted, abs=1e-9)
    assert ml.solve(form, X[order], y[order], **options).fitted == pytest.approx(
        fit.fitted[order], abs=1e-9
    )
    assert ml.solve(form, X, -y, **options).fitted == pytest.approx(-fit.fitted, abs=1e-9)


def test_the_fields_satisfy_the_textbooks_equations():
    fit = ml.solve("dual", X + 50, Y, C=0.5)
    assert fit.fitted == pytest.approx((X + 50) @ fit.beta + fit.intercept)
    assert fit.beta == pytest.approx((fit.alpha * Y) @ X)
    assert fit.margin == pytest.approx(1 / np.linalg.norm(fit.beta))
    assert fit.budget == pytest.approx((fit.alpha.sum() - fit.beta @ fit.beta) / 0.5)
    assert fit.nu == pytest.approx(fit.alpha.sum() / (0.5 * 40))
    assert fit.support.tolist() == np.flatnonzero(Y * fit.fitted <= 1).tolist()
    assert (fit.points["role"] == "misclassified").sum() == (fit.predict(X + 50) != Y).sum()


def test_a_fit_is_immutable_and_keeps_its_own_data():
    mine = X.copy()
    fit = ml.solve("penalised", mine, Y)
    mine[:] = 0
    assert fit.budget_range == ml.solve("penalised", X, Y).budget_range
    with pytest.raises(AttributeError):
        fit.beta = 0
    with pytest.raises(ValueError, match="read-only"):
        fit.alpha[0] = 1
    assert pickle.loads(pickle.dumps(fit)).to_dict() == fit.to_dict()


def test_what_does_not_apply_is_none():
    huber = json.loads(json.dumps(ml.solve("huber", *line(0), delta=1).to_dict(), allow_nan=False))
    assert [huber[key] for key in ("margin", "alpha", "support", "C", "budget", "witness")] == [
        None
    ] * 6
    assert ml.solve("dual", X, Y, kernel="rbf").beta is None
    refused = ml.solve("max-margin", X, Y)
    assert [refused.beta, refused.fitted, refused.objective, refused.alpha] == [None] * 4
    with pytest.raises(ml.InputError, match="not-separable"):
        refused.predict(X)


def test_frames_labels_and_sparse_input():
    frame = pd.DataFrame(X, columns=["<a>", "b", "c"]).assign(kind=np.where(Y > 0, "cat", "dog"))
    fit = ml.solve("Penalized", frame, "kind", positive="cat")
    assert fit.beta == pytest.approx(ml.solve("penalised", csr_array(X), Y).beta)
    assert set(fit.predict(frame[["c", "b", "<a>"]])[fit.fitted > 0]) == {"cat"}
    assert "<a>" not in fit._repr_html_()
    assert fit.predict(X[0]).shape == (1,)


def test_a_precomputed_kernel():
    fit, rbf = ml.solve("dual", X @ X.T, Y, kernel="precomputed"), ml.solve("dual", X, Y)
    assert fit.decision_function((X[:5] + 1) @ X.T) == pytest.approx(
        rbf.decision_function(X[:5] + 1)
    )
    assert ml.solve("min-norm", X @ X.T, Y, kernel="precomputed").verdict == "not-separable"


def test_standardising_reports_the_original_units():
    raw = X * [1, 100, 0.01] + 7
    fit = ml.solve("penalised", raw, Y, standardise=True)
    assert fit.fitted == pytest.approx(
        ml.solve("penalised", StandardScaler().fit_transform(raw), Y).fitted
    )
    assert fit.fitted == pytest.approx(raw @ fit.beta + fit.intercept)
    assert fit.fitted == pytest.approx(fit.decision_function(raw))


def test_class_weights_are_sample_weights():
    expected = ml.solve("penalised", X, Y, sample_weight=np.where(Y > 0, 3, 1)).beta
    assert ml.solve("penalised", X, Y, class_weight={1: 3}).beta == pytest.approx(expected)
    balanced = ml.solve("penalised", X, Y, class_weight="balanced").data.weight
    assert balanced[Y > 0].sum() == pytest.approx(20)


def test_hubers_default_does_not_depend_on_the_units():
    X, y = line(0)
    fit, large = ml.solve("huber", X, y), ml.solve("huber-dual", X, y * 1e6, scale="mad")
    assert large.beta == pytest.approx(fit.beta * 1e6)
    assert fit.delta == pytest.approx(
        1.345 * np.median(np.abs(y - fit.fitted)) / 0.6744897501960817
    )


@pytest.mark.parametrize("form", ["huber", "huber-joint-scale"])
def test_a_zero_scale_is_named(form):
    with pytest.raises(ml.InputError, match="scale of the residuals is zero"):
        ml.solve(form, np.arange(12), [0, 2, 4, 6, 8, 90, 12, 14, 16, 18, 20, 22])


@pytest.mark.parametrize(
    ("form", "data", "options", "cause"),
    [
        ("dual", (X * np.nan, Y), {}, "NaN"),
        ("dual", (X, Y * 0), {}, "only one class"),
        ("dual", (X, np.arange(40) % 3), {}, "3 classes.*--positive"),
        ("dual", (X, Y[1:]), {}, "40 rows but y has 39"),
        ("dual", (X, Y), {"C": -1}, "C must be positive"),
        ("dual", (X, Y), {"C": np.nan}, "C must be positive"),
        ("dual", (X, Y), {"budget": 1}, "no budget; it takes C"),
        ("dual", (X, Y), {"kernel": "sigmoid", "gamma": 1}, "indefinite"),
        ("dual", (X, Y), {"kernel": "precomputed"}, "square"),
        ("dual", (X, Y), {"kernel": lambda a, b: 1}, "callable kernel"),
        ("dual", (X, Y), {"gamma": 1}, "linear kernel has no gamma"),
        ("dual", (X, Y), {"kernal": "rbf"}, "Did you mean 'kernel'"),
        ("dual", (X, Y), {"solver": "abacus"}, "installed solver"),
        ("dual", (X, Y), {"sample_weight": Y > 0}, "one class has any"),
        ("dual", (X * 1e200, Y), {}, "Rescale"),
        ("duel", (X, Y), {}, "Did you mean 'dual'"),
        ("penalised", (X, Y), {"C": np.inf}, "hard margin"),
        ("min-norm", (X, Y), {"solver": "OSQP"}, "cones"),
        ("budget-min-norm", (X, Y), {}, "needs a budget"),
        ("budget-min-norm", (X, Y), {"budget": -1}, "zero or more"),
        ("nu", (X, Y), {"nu": 1}, "at most twice the share"),
        ("huber", (X, Y), {"delta": 0}, "delta must be positive"),
        ("huber", (X, Y), {"delta": 1, "kernel": "rbf"}, "ridge"),
        ("huber", (X, Y.astype(str)), {}, "numeric target"),
    ],
)
def test_bad_input_names_its_cause(form, data, options, cause):
    with pytest.raises(ml.InputError, match=cause):
        ml.solve(form, *data, **options)


def test_new_columns_go_by_name_or_not_at_all():
    X, y = blobs(0)
    frame = pd.DataFrame(X, columns=["h", "c"])
    fit = ml.solve("penalised", frame, y)
    assert fit.decision_function(frame[["c", "h"]]) == pytest.approx(fit.fitted)
    with pytest.raises(ml.InputError, match="lacks the fit's feature h"):
        fit.predict(frame[["c", "h"]].rename(columns={"h": "H"}))


def test_a_frames_saved_index_is_no_feature_and_its_weights_go_by_name():
    X, y = blobs(0)
    w = np.arange(len(y)) % 3
    frame = pd.DataFrame({"Unnamed: 0": np.arange(len(y)), "x": X[:, 0], "w": w, "y": y})
    fit = ml.solve("penalised", frame, "y", sample_weight="w")
    assert fit.beta == pytest.approx(ml.solve("penalised", X[:, :1], y, sample_weight=w).beta)
    assert "row labels" in repr(fit)


@pytest.mark.parametrize("shape", [(5, 1), (6, 30)])
def test_the_huber_forms_agree_on_a_perfect_fit(shape):
    X = np.random.default_rng(0).integers(0, 9, shape)
    comparison = ml.compare(X, 1 + 0.1 * X[:, 0], delta=1)
    assert len(comparison.independent) == 4


@pytest.mark.parametrize("seed", range(12))
def test_a_budget_or_nu_on_a_flat_can_be_proved(seed):
    X, y = np.random.default_rng(seed).integers(0, 5, (6, 2)), [1, -1] * 3
    assert ml.prove(ml.solve("budget-min-norm", X, y, budget=1 + seed % 3)).holds
    assert ml.prove(ml.solve("nu", X, y, nu=0.5)).holds
