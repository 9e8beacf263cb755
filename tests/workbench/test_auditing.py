import json
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from click.testing import CliRunner
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC

import marginlab as ml
from marginlab.checks.certificate import Certificate
from marginlab.cli import commands
from marginlab.formulations import find_form
from support import blobs, line

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = blobs(0, n=60)
X = X + np.array([3, -2])  # off centre, so that the treatment of the intercept matters
LABELS = np.where(Y > 0, "yes", "no")
XR, YR = line(0, n=60)
XR, YR = XR + np.array([2, 0]), YR + 3
WEIGHT = np.random.default_rng(0).integers(0, 4, 60) * np.where(Y > 0, 1.0, 0.5)
TIGHT = {"tol": 1e-10, "max_iter": 10**6}
LIBLINEAR = {**TIGHT, "random_state": 0}

MODELS = [
    SVC(C=3, kernel="linear", **TIGHT),
    SVC(class_weight="balanced", **TIGHT),
    SVC(kernel="poly", degree=2, gamma="auto", class_weight={"no": 3}, **TIGHT),
    SVC(kernel="poly", gamma=0.1, coef0=2, **TIGHT),
    NuSVC(nu=0.4, class_weight={"no": 3}, **TIGHT),
    SVR(C=2, epsilon=0.3, **TIGHT),
    SVR(kernel="linear", **TIGHT),
    LinearSVC(C=2, class_weight="balanced", **LIBLINEAR),
    LinearSVC(loss="hinge", intercept_scaling=3, class_weight={"no": 2}, **LIBLINEAR),
    LinearSVC(loss="hinge", fit_intercept=False, **LIBLINEAR),
    LinearSVR(epsilon=0.2, intercept_scaling=0.5, **LIBLINEAR),
    LogisticRegression(C=2, class_weight="balanced", **TIGHT),
    LogisticRegression(solver="liblinear", intercept_scaling=2, **LIBLINEAR),
    LogisticRegression(solver="liblinear", **LIBLINEAR),
    HuberRegressor(epsilon=1.5, alpha=2, **TIGHT),
    HuberRegressor(fit_intercept=False, **TIGHT),
]


def data_for(model):
    return (X, LABELS) if is_classifier(model) else (XR, YR)


def hinge_objective(beta, intercept, points=X, y=Y):
    return beta @ beta / 2 + np.maximum(1 - y * (points @ beta + intercept), 0).sum()


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weighted"])
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_converged_model_is_at_the_optimum_of_the_problem_that_we_name(model, weight):
    points, y = data_for(model)
    model = clone(model).fit(points, y, sample_weight=weight)
    result = ml.audit(model, points, y, sample_weight=weight)
    assert result.holds
    assert -1e-12 < result.suboptimality < 1e-5
    f = getattr(model, "decision_function", model.predict)(points)
    assert result.theirs.fitted == pytest.approx(f if weight is None else f[weight > 0], abs=1e-9)
    assert result.theirs.intercept == pytest.approx(np.ravel(model.intercept_)[0], abs=1e-9)
    assert result.form in repr(result)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_model_that_was_stopped_early_fails(model):
    data = data_for(model)
    result = ml.audit(clone(model).set_params(max_iter=2).fit(*data), *data)
    assert result.certified
    assert not result.holds
    assert result.suboptimality > 1e-4


def test_svc_on_raw_breast_cancer_stops_short():
    data = ml.load("breast-cancer")
    model = SVC(kernel="linear").fit(data.X, data.y)
    result = ml.audit(model, data)
    objective = hinge_objective(model.coef_[0], model.intercept_[0], data.X, data.signs)
    optimum = ml.solve("penalised", data, C=1).objective
    assert result.suboptimality == pytest.approx(objective / optimum - 1, rel=1e-4)
    assert result.suboptimality > 1e-3
    assert "complementarity" in {failure.group for failure in result.failures}
    assert "NOT OPTIMAL" in repr(result)


def test_linear_svc_has_its_own_optimum_and_is_also_measured_on_the_textbooks():
    model = LinearSVC(loss="hinge", intercept_scaling=0.5, **LIBLINEAR).fit(X, Y)
    beta, b = cp.Variable(2), cp.Variable()
    slack = cp.pos(1 - cp.multiply(Y, X @ beta + b))
    cost = (cp.sum_squares(beta) + (b / 0.5) ** 2) / 2 + cp.sum(slack)
    result = ml.audit(model, X, Y)
    assert result.optimum == pytest.approx(cp.Problem(cp.Minimize(cost)).solve("CLARABEL"))
    assert result.ours.intercept == pytest.approx(b.value, abs=1e-5)
    free = result.with_free_intercept
    assert free.objective == pytest.approx(hinge_objective(model.coef_[0], model.intercept_[0]))
    assert not free.holds
    assert "does not penalise" in repr(result)


def test_precomputed_callable_sparse_and_hard_margin_svc():
    K, dense = X @ X.T, ml.solve("penalised", X, Y).objective
    for kernel, points in [
        ("precomputed", K),
        (lambda A, B: A @ B.T, X),
        ("linear", sp.csr_matrix(X)),
    ]:
        result = ml.audit(SVC(kernel=kernel, **TIGHT).fit(points, Y), points, Y)
        assert result.holds
        assert result.optimum == pytest.approx(dense)
    apart = blobs(0, apart=8)
    assert ml.audit(SVC(C=np.inf, kernel="linear", **TIGHT).fit(*apart), *apart).holds


def test_a_pipeline_is_judged_on_its_transformed_features():
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": ["u", "v"] * 30, "label": LABELS})
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    model = make_pipeline(encode, SVC(**TIGHT)).fit(frame.drop(columns="label"), LABELS)
    assert ml.audit(model, frame, "label").holds
    with pytest.raises(ml.InputError, match="cannot transform"):
        ml.audit(model, X, LABELS)


@pytest.mark.parametrize("design", [XR, sm.add_constant(XR), np.c_[XR, np.full(60, 2.0)]])
def test_rlm_is_huber_at_t_times_its_scale(design):
    model = sm.RLM(YR, design, M=sm.robust.norms.HuberT(t=1.1))
    results = model.fit(tol=1e-12)
    for data in [(), (XR, YR), (design, YR)]:
        result = ml.audit(results, *data)
        assert result.holds
    assert result.objective == pytest.approx(results.scale**2 * model.M.rho(results.sresid).sum())
    assert not ml.audit(model.fit(maxiter=2)).holds


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("penalised", {"C": 2, "standardise": True, "class_weight": "balanced"}),
        ("dual", {"sample_weight": WEIGHT}),
        ("budget-min-norm", {"budget": 25}),
        *((form, {}) for form in ["hinge-loss", "squared-hinge", "huberised-hinge", "logistic"]),
        ("huber-dual", {"delta": 0.5, "ridge": 2}),
        *((form, {}) for form in ["huber", "huber-joint-scale", "svr", "lad", "least-squares"]),
    ],
)
def test_bare_coefficients(form, options):
    classifies = find_form(form).model.classifies
    data = (X + 100, Y) if classifies else (XR + 100, YR)
    fit = ml.solve(form, *data, **options)
    right = ml.audit((fit.beta, fit.intercept), *data, form=form, **options)
    assert right.holds
    assert right.objective == pytest.approx(fit.objective, rel=1e-9)
    assert right.ours.beta == pytest.approx(fit.beta)
    assert right.ours.intercept == pytest.approx(fit.intercept)
    assert not ml.audit((fit.beta, fit.intercept + 0.1), *data, form=form, **options).holds


def test_the_measures_on_a_problem_solved_by_hand():
    points, y = [[-1, 0], [1, 0]], [-1, 1]  # β = (1, 0) and β₀ = 0, at a cost of ½
    result = ml.audit(([1, 1], 0), points, y, C=5)
    measures = result.suboptimality, result.angle, result.distance, result.largest_difference
    assert measures == pytest.approx((1, 45, 1, 0))
    assert ml.audit(([1, 0], 2), points, y, C=5).disagreements == 1
    assert ml.audit(([1, 0], 0.25), points, y, C=0.1).ours.intercept == pytest.approx(0.25)
    infeasible = ml.audit(([0.5, 0], 0), points, y, form="min-norm")
    assert infeasible.suboptimality == pytest.approx(-0.5)
    assert "primal feasibility" in {failure.group for failure in infeasible.failures}


def test_an_optimum_of_zero():
    y = XR @ [0.1, 0.7] + 0.3
    assert ml.audit(([0.1, 0.7], 0.3), XR, y, delta=1).holds
    assert not ml.audit(([0.1, 0.7], 0.301), XR, y, delta=1).holds


def test_an_uncertified_optimum_decides_nothing():
    result = ml.audit(SVC(**TIGHT).fit(X, Y), X, Y)
    answer = replace(result.fit.answer, certificate=Certificate(result.kkt.conditions, 1e-30))
    doubtful = replace(result, fit=replace(result.fit, answer=answer))
    assert not doubtful.holds
    assert "UNDECIDED" in repr(doubtful)


def test_names_stay_text():
    frame = pd.DataFrame(X, columns=["<b>a", "b"])
    assert "<b>" not in ml.audit(([1, 1], 0), frame, Y)._repr_html_()


def fitted(model, points=X, y=Y):
    return model.fit(points, y)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ml.audit(SVC(), X, Y), "not fitted"),
        (lambda: ml.audit(make_pipeline(StandardScaler(), SVC()), X, Y), "not fitted"),
        (lambda: ml.audit(sm.RLM(YR, XR)), "not fitted"),
        (lambda: ml.audit(fitted(Ridge()), X, Y), "cannot read Ridge"),
        (lambda: ml.audit(fitted(SVC(), y=np.arange(60) % 3), X, np.arange(60) % 3), "multi-class"),
        (lambda: ml.audit(fitted(LinearSVC(penalty="l1")), X, Y), "L1"),
        (lambda: ml.audit(fitted(LinearSVC(multi_class="crammer_singer")), X, Y), "crammer"),
        (lambda: ml.audit(fitted(LogisticRegression(l1_ratio=1, solver="liblinear")), X, Y), "L1"),
        (lambda: ml.audit(fitted(LogisticRegression(C=np.inf)), X, Y), "no penalty"),
        (lambda: ml.audit(fitted(SVC(kernel="sigmoid")), X, Y), "indefinite"),
        (lambda: ml.audit(sm.RLM(YR, XR, M=sm.robust.norms.Hampel()).fit()), "Hampel"),
        (lambda: ml.audit(sm.RLM(YR, XR).fit(), XR, YR + 1), "other data"),
        (lambda: ml.audit(fitted(SVC()), X[::-1], Y[::-1]), "not these rows"),
        (lambda: ml.audit(fitted(SVC()), X, -Y), "not these rows"),
        (lambda: ml.audit(fitted(SVC()), X[1:], Y[1:]), "other rows"),
        (lambda: ml.audit(fitted(SVC()), X[:, :1], Y), "2 features"),
        (lambda: ml.audit(fitted(SVC()), X, LABELS), "classes"),
        (lambda: ml.audit(fitted(SVC()), X, Y, C=2), "leave out C"),
        (lambda: ml.audit(([1], 0), X, Y), "each of the 2 features"),
        (lambda: ml.audit((1, 2, 3), X, Y), "pair"),
        (lambda: ml.audit(([1, np.nan], 0), X, Y), "finite"),
        (lambda: ml.audit(([1, 1], 0), X, Y, kernel="rbf"), "linear"),
        (lambda: ml.audit(([1, 1], 0), X, Y, form="max-margin"), "min-norm"),
        (lambda: ml.audit(([1, 1], 0), X, Y, form="min-norm"), "not-separable"),
        (lambda: ml.audit(([1, 1], 0), X, Y, tolerance=0), "tolerance"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(ml.InputError, match=words):
        call()


def test_the_command():
    def run(beta, intercept, *more):
        words = ["audit", "overlapping", "--beta", beta, "--intercept", intercept, "--C", "2"]
        return CliRunner().invoke(commands, [*words, *more])

    fit = ml.solve("penalised", ml.load("overlapping"), C=2)
    right = run(",".join(map(str, fit.beta)), str(fit.intercept), "--json")
    assert right.exit_code == 0
    assert json.loads(right.stdout)["optimum"] == pytest.approx(fit.objective)
    wrong = run("-1,1", "-2", "--form", "penalised")
    assert wrong.exit_code == 1
    assert "target y" in wrong.stdout
    assert [run(beta, "0").exit_code for beta in ("1", "1,x", "1,inf")] == [2, 2, 2]
