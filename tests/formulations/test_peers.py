"""The neighbouring forms against other libraries, and against their own limits."""

import numpy as np
import pytest
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    LogisticRegression,
    QuantileRegressor,
)
from sklearn.svm import SVR, NuSVC
from statsmodels.robust.robust_linear_model import RLM

import marginlab as ml
from support import HUBER, blobs, line

WEIGHTS = np.random.default_rng(0).uniform(0.5, 3, 40)
weighted = pytest.mark.parametrize("w", [None, WEIGHTS], ids=["plain", "weighted"])
kernels = pytest.mark.parametrize("kernel", [{"kernel": "linear"}, {"kernel": "rbf", "gamma": 0.5}])


def certified(*args, **options):
    fit = ml.solve(*args, **options)
    assert fit.certified
    return fit


def coefficients(fit):
    return np.r_[fit.intercept, fit.beta]


def theirs(model):
    return np.r_[model.intercept_, model.coef_.ravel()]


@kernels
@pytest.mark.parametrize("form", ["nu", "closest-points"])
def test_nusvc(form, kernel):
    X, y = blobs(0)
    peer = NuSVC(nu=0.43, tol=1e-9, **kernel).fit(X, y)
    fit = certified(form, X, y, nu=0.43, **kernel)
    assert fit.fitted == pytest.approx(peer.decision_function(X), abs=1e-4)
    assert list(fit.support) == sorted(peer.support_)


@kernels
@weighted
def test_svr(kernel, w):
    X, y = line(0)
    options = {"C": 2, "epsilon": 0.3, **kernel}
    peer = SVR(tol=1e-9, **options).fit(X, y, w)
    fit = certified("svr", X, y, sample_weight=w, **options)
    assert fit.fitted == pytest.approx(peer.predict(X), abs=1e-4)
    assert list(fit.support) == list(peer.support_)


@weighted
def test_logistic_regression(w):
    X, y = blobs(1)
    peer = LogisticRegression(C=3, solver="newton-cholesky", tol=1e-12).fit(X, y, w)
    fit = certified("logistic", X, y, C=3, sample_weight=w)
    assert coefficients(fit) == pytest.approx(theirs(peer), abs=1e-8)


@weighted
def test_quantile_regressor(w):
    X, y = line(1)
    peer = QuantileRegressor(quantile=0.5, alpha=0).fit(X, y, w)
    fit = certified("lad", X, y, sample_weight=w)
    assert coefficients(fit) == pytest.approx(theirs(peer), abs=1e-8)


@weighted
def test_huber_regressor(w):
    X, y = line(2)
    peer = HuberRegressor(alpha=0, tol=1e-10).fit(X, y, w)
    fit = certified("huber-joint-scale", X, y, sample_weight=w)
    assert coefficients(fit) == pytest.approx(theirs(peer), abs=1e-4)
    assert fit.scale == pytest.approx(peer.scale_, abs=1e-4)
    assert list(fit.points["outlier"]) == list(peer.outliers_)


@pytest.mark.parametrize("form", HUBER)
def test_rlm_on_stack_loss(form):
    data = ml.load("stackloss")
    peer = RLM(data.response, np.c_[np.ones(21), data.X]).fit(conv="coefs", tol=1e-12, maxiter=500)
    fit = certified(form, data, scale="mad")
    assert coefficients(fit) == pytest.approx([-41.0265, 0.8294, 0.9261, -0.1278], abs=5e-5)
    assert coefficients(fit) == pytest.approx(peer.params, abs=1e-8)
    assert fit.scale == pytest.approx(peer.scale)


@weighted
def test_linear_regression(w):
    X, y = line(3)
    fit = certified("least-squares", X, y, sample_weight=w)
    assert coefficients(fit) == pytest.approx(theirs(LinearRegression().fit(X, y, w)))


@pytest.mark.parametrize(
    ("form", "penalties", "within"),
    [
        ("hinge-loss", [1e-2, 1e6], 1e-9),
        ("squared-hinge", [1e-2, 1e2, 1e6], 1e-6),
        ("huberised-hinge", [1e-2, 1e2, 1e6], 1e-6),
        ("logistic", [1e2, 1e6, 1e24, 1e96], 1e-4),  # slowly, as ‖β‖ grows only as log C
    ],
)
def test_margin_losses_tend_to_the_maximal_margin(form, penalties, within):
    X, y = blobs(5, apart=6)
    widest = certified("max-margin", X, y)
    fits = [certified(form, X, y, C=C) for C in penalties]
    turns = [np.linalg.norm(f.beta * f.margin - widest.beta * widest.margin) for f in fits]
    assert turns == sorted(turns, reverse=True)
    assert turns[-1] < within
    assert turns[0] > 10 * within
