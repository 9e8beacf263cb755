"""The rows of docs/conventions.md, in its order."""

import re
import subprocess
import sys

import cvxpy as cp
import numpy as np
import pytest
from sklearn.linear_model import (
    HuberRegressor,
    LogisticRegression,
    QuantileRegressor,
    Ridge,
    SGDClassifier,
)
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, NuSVC
from statsmodels.robust.norms import HuberT
from statsmodels.robust.robust_linear_model import RLM
from statsmodels.robust.scale import mad

import marginlab as ml
from support import blobs, line

X, y = blobs(0)
X = X * [1, 2] + 1  # so that neither the scale nor the intercept is trivial
Z, z = line(0)
n, p = X.shape
C = 0.7


def near(value, within=1e-4):
    """LIBSVM keeps its kernel in single precision, and HuberRegressor stops early."""
    return pytest.approx(value, abs=within)


def svm(**options):
    return ml.solve("penalised", X, y, **{"C": C} | options)


def svc(**options):
    return SVC(**{"C": C, "tol": 1e-9} | options).fit(X, y)


def libsvm(options, labels=y, points=X):
    """The model, and its decision values at the rows."""
    from libsvm.svmutil import svm_predict, svm_train

    model = svm_train(labels.tolist(), points.tolist(), f"-q -e 1e-9 {options}")
    return model, np.ravel(svm_predict([], points.tolist(), model, "-q")[2])


def huber(r, delta):
    return np.where(np.abs(r) <= delta, r**2 / 2, delta * (np.abs(r) - delta / 2))


def test_the_budget_falls_as_the_penalty_rises():
    fit = svm()
    assert fit.budget == pytest.approx(fit.slack.sum())
    assert ml.solve("budget-max-margin", X, y, budget=fit.budget).beta == pytest.approx(fit.beta)
    assert svm(C=C / 100).budget > fit.budget


@pytest.mark.parametrize(
    ("factor", "lambda_times_C"), [(1 / 2, 1), (1, 1 / 2)], ids=["ESL", "ISLR"]
)
def test_the_books_lambdas(factor, lambda_times_C):
    beta, intercept = cp.Variable(p), cp.Variable()
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ beta + intercept)))
    penalty = factor * lambda_times_C / C * cp.sum_squares(beta)
    cp.Problem(cp.Minimize(loss + penalty)).solve(solver="CLARABEL")
    assert ml.solve("hinge-loss", X, y, C=C).beta == near(beta.value)


def test_scikit_learns_C_and_nu():
    assert svm().fitted == near(svc(kernel="linear").decision_function(X))
    logistic = LogisticRegression(C=C, tol=1e-10).fit(X, y)
    assert ml.solve("logistic", X, y, C=C).beta == near(logistic.coef_[0])
    tube = SVR(kernel="linear", tol=1e-9).fit(Z, z)
    assert ml.solve("svr", Z, z).beta == near(tube.coef_[0])
    by_nu = NuSVC(kernel="linear", nu=svm().nu, tol=1e-9).fit(X, y)
    assert svm().fitted == near(by_nu.decision_function(X))
    assert svm().nu == pytest.approx(svm().alpha.sum() / (n * C))


def test_sgds_alpha_weighs_a_mean_loss():
    peer = SGDClassifier(alpha=1 / (n * 0.05), tol=None, max_iter=20_000, random_state=0).fit(X, y)
    assert svm(C=0.05).beta == near(peer.coef_[0], 2e-3)


def test_linear_svc_squares_the_hinge_and_penalises_the_intercept():
    fit = ml.solve("squared-hinge", X, y, C=C)
    usual, freed = (LinearSVC(C=C, tol=1e-12, intercept_scaling=s).fit(X, y) for s in (1, 1e3))
    assert fit.fitted == near(freed.decision_function(X))
    assert abs(usual.intercept_[0]) < abs(fit.intercept) - 0.01


def test_scikit_learns_alphas():
    assert ml.solve("least-squares", Z, z, ridge=5).beta == near(Ridge(alpha=5).fit(Z, z).coef_)
    peer = HuberRegressor(epsilon=1.6, alpha=5, tol=1e-10).fit(Z, z)
    assert ml.solve("huber-joint-scale", Z, z, delta=1.6, ridge=5).beta == near(peer.coef_)
    assert (HuberRegressor().epsilon, HuberRegressor().alpha) == (1.35, 1e-4)
    assert QuantileRegressor().alpha == 1
    assert ml.solve("lad", Z, z).beta == near(QuantileRegressor(alpha=0).fit(Z, z).coef_)


@pytest.mark.parametrize("weights", ["balanced", {1: 3}])
def test_class_weights_multiply_C(weights):
    peer = svc(kernel="linear", class_weight=weights)
    assert svm(class_weight=weights).fitted == near(peer.decision_function(X))


def test_scikit_learns_signs():
    labels = np.where(y > 0, "b", "a")
    fit, peer = ml.solve("dual", X, labels, C=C), SVC(C=C, kernel="linear", tol=1e-9).fit(X, labels)
    assert fit.data.classes[1] == peer.classes_[1] == "b"
    assert fit.alpha.min() >= 0
    assert (fit.alpha * y)[peer.support_] == near(peer.dual_coef_[0])
    assert fit.intercept == near(peer.intercept_[0])
    assert list(fit.support) == sorted(peer.support_)


def test_cvxpys_signs():
    fit, beta, intercept, slack = svm(), cp.Variable(p), cp.Variable(), cp.Variable(n, nonneg=True)
    margin = cp.multiply(y, X @ beta + intercept) >= 1 - slack
    cost = cp.sum_squares(beta) / 2 + C * cp.sum(slack)
    cp.Problem(cp.Minimize(cost), [margin]).solve(solver="CLARABEL")
    assert fit.alpha == near(margin.dual_value)
    alpha = cp.Variable(n)
    gain = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    for balance, sign in [(y @ alpha == 0, 1), (-y @ alpha == 0, -1)]:
        cp.Problem(cp.Maximize(gain), [alpha >= 0, alpha <= C, balance]).solve(solver="CLARABEL")
        assert sign * fit.intercept == near(balance.dual_value)


def test_the_half_in_huber():
    fit = ml.solve("huber", Z, z, delta=0.8)
    r = z - fit.fitted
    assert fit.objective == pytest.approx(huber(r, 0.8).sum())
    assert cp.huber(r, 0.8).value == pytest.approx(2 * huber(r, 0.8))
    assert HuberT(t=0.8).rho(r) == pytest.approx(huber(r, 0.8))
    beta, intercept = cp.Variable(p), cp.Variable()
    cost = cp.sum(cp.huber(z - Z @ beta - intercept, M=0.8)) + 5 * cp.sum_squares(beta)
    cp.Problem(cp.Minimize(cost)).solve(solver="CLARABEL")
    assert ml.solve("huber", Z, z, delta=0.8, ridge=5).beta == near(beta.value)


def test_huber_regressor_has_the_joint_scale_objective():
    peer = HuberRegressor(alpha=0, tol=1e-10).fit(Z, z)
    sigma, r = peer.scale_, z - peer.predict(Z)
    documented = np.sum(sigma + sigma * 2 * huber(r / sigma, 1.35))
    fit = ml.solve("huber-joint-scale", Z, z)
    assert fit.objective == pytest.approx(documented)
    assert fit.delta == near(1.35 * sigma)


def test_rlms_scale_is_the_mad_about_zero():
    fit = ml.solve("huber", Z, z)
    peer = RLM(z, np.c_[np.ones(n), Z]).fit(conv="coefs", tol=1e-12, maxiter=500)
    r = z - fit.fitted
    assert fit.beta == pytest.approx(peer.params[1:])
    assert fit.delta == pytest.approx(1.345 * peer.scale)
    assert fit.scale == pytest.approx(np.median(np.abs(r)) / 0.67449, rel=1e-6)
    assert fit.scale == pytest.approx(mad(r, center=0))
    assert fit.scale != pytest.approx(mad(r))
    assert len(RLM(z, Z).fit().params) == p


def test_standardising_divides_by_n():
    scaled = StandardScaler().fit_transform(X)
    peer = SVC(C=C, gamma=0.5, tol=1e-9).fit(scaled, y)
    fit = svm(kernel="rbf", gamma=0.5, standardise=True)
    assert fit.fitted == near(peer.decision_function(scaled))
    assert scaled == pytest.approx((X - X.mean(axis=0)) / X.std(axis=0, ddof=0))


def test_scikit_learns_kernel_defaults():
    assert svm().setting.kernel.name == "linear"
    assert svm(kernel="rbf").setting.kernel.gamma == pytest.approx(1 / (p * X.var()))
    pairs = [
        ({"kernel": "rbf"}, {}),
        ({"kernel": "rbf", "gamma": "auto"}, {"gamma": 1 / p}),
        ({"kernel": "poly", "gamma": "scale", "coef0": 0}, {"kernel": "poly"}),
        ({"kernel": "poly", "C": 1e-3}, {"kernel": "poly", "gamma": 1, "coef0": 1, "C": 1e-3}),
    ]
    for ours, theirs in pairs:
        assert svm(**ours).fitted == near(svc(**theirs).decision_function(X), 1e-3)


def test_only_we_refuse_an_indefinite_kernel():
    assert len(svc(kernel="sigmoid").support_)
    with pytest.raises(ml.InputError, match="indefinite"):
        svm(kernel="sigmoid")


@pytest.mark.ci
def test_libsvms_parameters():
    assert svm().fitted == near(libsvm(f"-t 0 -c {C}")[1])
    assert svm(class_weight={1: 3}).fitted == near(libsvm(f"-t 0 -c {C} -w1 3")[1])
    assert ml.solve("nu", X, y, nu=0.43).fitted == near(libsvm("-s 1 -t 0 -n 0.43")[1])
    tube = ml.solve("svr", Z, z, C=C, epsilon=0.3)
    assert tube.fitted == near(libsvm(f"-s 3 -t 0 -c {C} -p 0.3", z, Z)[1])


@pytest.mark.ci
@pytest.mark.parametrize(("first", "other", "positive"), [(1, 2, 1), (2, 1, 2), (-1, 1, 1)])
def test_libsvms_signs(first, other, positive):
    labels = np.where(y == y[0], first, other)
    fit, (model, f) = (
        ml.solve("dual", X, labels, C=C, positive=positive),
        libsvm(f"-t 0 -c {C}", labels),
    )
    rows = np.array(model.get_sv_indices()) - 1
    assert fit.fitted == near(f)
    assert -fit.intercept == near(model.rho[0])
    assert (fit.alpha * fit.data.signs)[rows] == near(np.ravel(model.get_sv_coef()))


@pytest.mark.ci
def test_libsvm_prints_minus_the_dual_value():
    code = f"from libsvm.svmutil import *; svm_train({y.tolist()}, {X.tolist()}, '-t 0 -e 1e-9')"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert -svm(C=1).objective == near(float(re.search(r"obj = (\S+),", printed)[1]))


@pytest.mark.ci
def test_libsvms_kernel_defaults():
    assert svm(C=1, kernel="rbf", gamma="auto").fitted == near(libsvm("")[1])
    cubic = svm(C=0.01, kernel="poly", gamma="auto", coef0=0)
    assert cubic.fitted == near(libsvm("-t 1 -c 0.01")[1], 1e-3)
