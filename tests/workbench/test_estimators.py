import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning, NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

import marginlab as ml
from marginlab import estimators
from marginlab.estimators import MarginClassifier, RobustRegressor
from marginlab.formulations import FORMS
from marginlab.options import DATA_OPTIONS, KERNEL_OPTIONS, PARAMETERS
from support import blobs, line, plant

XOR = np.array([[0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        MarginClassifier(),
        MarginClassifier("logistic"),
        MarginClassifier("dual", kernel="rbf"),
        RobustRegressor(),
        RobustRegressor("svr"),
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    assert len(check_estimator(estimator)) > 50


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_fit_of_solve(name):
    classifies = FORMS[name].model.classifies
    X, y = blobs(0, apart=8) if classifies else line(0)
    options = {"budget": 2} if "budget" in name else {}
    model = (MarginClassifier if classifies else RobustRegressor)(name, **options).fit(X, y)
    model, fit = pickle.loads(pickle.dumps(model)), ml.solve(name, X, y, **options)
    assert model.fit_.certified
    assert model.fit_.form == name
    assert model.predict(X) == pytest.approx(fit.predict(X))
    assert X @ model.coef_.ravel() + model.intercept_ == pytest.approx(fit.fitted)


def test_every_option_of_solve_is_a_parameter():
    offered = {*MarginClassifier().get_params(), *RobustRegressor().get_params()}
    missing = {*PARAMETERS, *KERNEL_OPTIONS, *DATA_OPTIONS} - offered
    assert missing == {"sample_weight", "positive"}


def test_a_search_in_a_pipeline_scores_as_svc_does():
    X, y = blobs(1, 60)

    def search(model):
        pipeline = make_pipeline(StandardScaler(), model)
        grid = {f"{pipeline.steps[1][0]}__C": [0.05, 1, 20]}
        return GridSearchCV(pipeline, grid, cv=3, error_score="raise").fit(X, y)

    ours, theirs = search(MarginClassifier(kernel="rbf")), search(SVC(tol=1e-8))
    assert ours.best_estimator_[-1].fit_.certified
    scores = theirs.cv_results_["mean_test_score"]
    assert ours.cv_results_["mean_test_score"] == pytest.approx(scores)


def test_a_search_over_regressions():
    grid = [{"delta": [0.5, 2]}, {"form": ["lad", "svr"]}]
    search = GridSearchCV(RobustRegressor(), grid, cv=3, error_score="raise").fit(*line(0))
    assert len(set(search.cv_results_["mean_test_score"])) == 4


@pytest.mark.parametrize("wrapper", [OneVsRestClassifier, OneVsOneClassifier])
def test_several_classes_go_through_the_wrappers(wrapper):
    X, y = load_iris(return_X_y=True)
    with pytest.raises(ml.InputError, match=wrapper.__name__):
        MarginClassifier().fit(X, y)
    model = wrapper(MarginClassifier()).fit(X, y)
    assert all(each.fit_.certified for each in model.estimators_)
    assert (model.predict(X) == wrapper(SVC(kernel="linear", tol=1e-8)).fit(X, y).predict(X)).all()


def test_a_precomputed_kernel_is_split_both_ways():
    X, y = blobs(2)
    pairs = [
        (MarginClassifier(kernel="precomputed"), rbf_kernel(X, gamma=0.5)),
        (MarginClassifier(kernel="rbf", gamma=0.5), X),
    ]
    first, second = (cross_val_predict(*pair, y, method="decision_function") for pair in pairs)
    assert first == pytest.approx(second)


def test_names_labels_and_class_weights_reach_the_fit():
    X, y = blobs(3)
    frame, labels = pd.DataFrame(X, columns=["dose", "mass"]), np.where(y > 0, "well", "ill")
    model = MarginClassifier(class_weight={"ill": 3}).fit(frame, labels)
    assert model.fit_.data.features == ("dose", "mass")
    assert model.fit_.data.classes == tuple(model.classes_) == ("ill", "well")
    weighted = ml.solve("penalised", X, y, sample_weight=2 - y)
    assert model.decision_function(frame) == pytest.approx(weighted.fitted)
    assert list(model.support_) == list(weighted.support)


def test_only_what_applies_is_an_attribute():
    X, y = blobs(4)
    model = MarginClassifier(kernel="rbf").fit(X, y)
    assert not hasattr(model, "coef_")
    assert not hasattr(model, "predict_proba")
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X, y).predict_proba(X)
    assert MarginClassifier("logistic").fit(X, y).predict_proba(X) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (MarginClassifier("huber"), "belongs to RobustRegressor"),
        (RobustRegressor("dual"), "belongs to MarginClassifier"),
        (MarginClassifier("nu", C=1), "has no C"),
        (MarginClassifier("min-norm"), "not-separable.*soft margin"),
        (MarginClassifier("budget-min-norm", budget=1), "budget-too-small.*Raise"),
        (MarginClassifier("nu"), "no-hyperplane"),
    ],
)
def test_refusals(model, cause):
    with pytest.raises(ml.InputError, match=cause):
        model.fit(*XOR)


def test_a_failed_fit_leaves_no_stale_one():
    model = MarginClassifier("min-norm").fit(*blobs(0, apart=8))
    with pytest.raises(ml.InputError):
        model.fit(*XOR)
    with pytest.raises(NotFittedError):
        model.predict(XOR[0])


@pytest.mark.filterwarnings("ignore:One or more")
def test_a_search_goes_past_a_form_with_no_answer():
    search = GridSearchCV(MarginClassifier(), {"form": ["min-norm", "dual"]}, cv=2)
    with pytest.warns(FitFailedWarning, match="not-separable"):
        search.fit(*blobs(0, apart=1))
    assert search.best_params_ == {"form": "dual"}


def test_no_hyperplane_warns():
    with pytest.warns(UserWarning, match="no hyperplane"):
        assert not MarginClassifier().fit(*XOR).coef_.any()


def test_a_fit_that_is_not_certified_warns(monkeypatch):
    plant(monkeypatch, "penalised", "C *", "2 * C *")
    with pytest.warns(ConvergenceWarning, match="not certified"):
        assert not MarginClassifier().fit(*blobs(0)).fit_.certified


@pytest.mark.parametrize("form", ["huber", "huber-joint-scale"])
def test_a_zero_scale_gives_lad_and_says_so(form):
    X = np.arange(20.0)[:, None]
    y = 2 * X[:, 0] + 50 * (X[:, 0] == 7)
    with pytest.warns(UserWarning, match="lad fit"):
        model = RobustRegressor(form).fit(X, y)
    assert model.fit_.form == "lad"
    assert model.coef_ == pytest.approx([2])


def test_dependent_columns_get_the_shortest_coefficients():
    X, y = line(0)
    X = np.column_stack([X, X @ [1, 2]])
    model = RobustRegressor("least-squares").fit(X, y)
    assert model.coef_ == pytest.approx(LinearRegression().fit(X, y).coef_)
    assert model.fit_.certified
    assert model.fit_.unique is False
    scaled, plain = RobustRegressor().fit(X, y).fit_, ml.solve("huber", X, y)
    assert scaled.fitted == pytest.approx(plain.fitted)
    assert np.linalg.norm(scaled.beta) < np.linalg.norm(plain.beta)
    assert [c.statement for c in scaled.kkt.conditions] == [
        c.statement for c in plain.kkt.conditions
    ]


def test_shorter_coefficients_are_kept_only_if_they_are_certified():
    X, y = line(0)
    fit = ml.solve("least-squares", X * [1e12, 1e-12], y)
    fit = replace(fit, answer=replace(fit.answer, full_rank=False))
    assert estimators._least_norm(fit) is fit
