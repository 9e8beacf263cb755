"""Equivalent forms, solved raw by CVXPY with none of our solvers, give the same hyperplane."""

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import SVC

import marginlab as ml
from marginlab.checks.certificate import Certificate
from marginlab.formulations import FORMS
from marginlab.formulations.form import call
from support import HARD, HUBER, blobs, line, softness

TIGHT = {"solver": "CLARABEL", "tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-10}
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


def raw(name, X, y, w=None, **parameters):
    """The form's own solution, which must satisfy the form's own KKT conditions."""
    form, made = FORMS[name], ml.formulation(name, X, y, sample_weight=w, **parameters)
    assert made.problem.status is None
    made.problem.solve(**TIGHT)
    values = {"X": X, "y": y, "w": np.ones(len(y)) if w is None else w, "ridge": 0.0, "beta": 0.0}
    values |= parameters | {key: variable.value for key, variable in made.variables.items()}
    values |= {form.multipliers[key]: c.dual_value for key, c in made.constraints.items()}
    assert Certificate(tuple(call(form.conditions, values)), 1e-4).failures == ()
    return call(form.read, values)


def weights(seed, n):
    return np.random.default_rng(seed).integers(1, 4, n).astype(float) if seed % 2 else np.ones(n)


@pytest.mark.parametrize("seed", range(6))
def test_the_hard_margin_forms_match(seed):
    X, y = blobs(seed, p=2 + seed, apart=9)
    readings = [raw(name, X, y) for name in [*HARD, "closest-points"]] + [
        raw("dual", X, y, C=np.inf)
    ]
    readings.append(raw("penalised", X, y, C=2 * np.abs(readings[0].u).max()))
    for reading in readings[1:]:
        assert reading.beta == pytest.approx(readings[0].beta, abs=1e-5)
        assert reading.intercept == pytest.approx(readings[0].intercept, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_the_soft_margin_forms_match(seed):
    X, y = blobs(seed, p=2 + seed % 4)
    w, C = weights(seed, len(y)), 10.0 ** (seed % 3 - 2)
    first = raw("penalised", X, y, w, C=C)
    alpha = first.u * y
    budget, nu = (alpha.sum() - first.beta @ first.beta) / C, alpha.sum() / (C * w.sum())
    for name, parameter in [
        ("dual", {"C": C}), ("hinge-loss", {"C": C}),
        ("budget-max-margin", {"budget": budget}), ("budget-min-norm", {"budget": budget}),
    ]:  # fmt: skip
        reading = raw(name, X, y, w, **parameter)
        assert reading.beta == pytest.approx(first.beta, abs=1e-5), name
        slack = w @ np.maximum(1 - y * (X @ reading.beta + reading.intercept), 0)
        assert slack == pytest.approx(budget, rel=1e-5), name  # so its intercept is optimal too
    for name in ("nu", "closest-points"):
        reading = raw(name, X, y, w, nu=min(nu, 2 * min(w[y > 0].sum(), w[y < 0].sum()) / w.sum()))
        assert reading.beta / reading.level == pytest.approx(first.beta / C, rel=1e-4, abs=1e-5), (
            name
        )


@pytest.mark.parametrize("seed", range(6))
def test_the_huber_forms_match_each_other_and_scipy(seed):
    X, y = line(seed, p=1 + seed % 3)
    w, delta, ridge = weights(seed, len(y)), 0.4 + seed / 4, 3.0 * (seed > 3)

    def objective(z):
        r = np.abs(y - X @ z[:-1] - z[-1])
        return (
            w @ np.where(r < delta, r**2 / 2, delta * (r - delta / 2)) + ridge * z[:-1] @ z[:-1] / 2
        )

    best = minimize(objective, np.zeros(X.shape[1] + 1), method="BFGS", jac="3-point", tol=1e-10).x
    for name in HUBER:
        reading = raw(name, X, y, w, delta=delta, ridge=ridge)
        assert [*reading.beta, reading.intercept] == pytest.approx(best, abs=1e-5), name


@pytest.mark.parametrize(
    "kernel",
    [
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 3, "gamma": 0.5, "coef0": 2},
        {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 0},
        {"kernel": "rbf", "gamma": 0.7},
        {"kernel": "rbf"},
        {"kernel": lambda A, B: np.exp(-np.abs(A[:, None] - B).sum(axis=2))},
    ],
)
def test_the_kernel_trick_agrees_with_the_feature_map_and_with_libsvm(kernel):
    X, y = blobs(1, n=50)
    new = blobs(2, n=10)[0]
    comparison = ml.compare(X, y, C=2, **kernel)
    assert {"penalised", "dual", "budget-max-margin", "budget-min-norm"} == set(
        comparison.independent
    )
    peer = SVC(C=2, tol=1e-9, **kernel).fit(X, y)
    for name in comparison.independent:
        fit = comparison.fits[name]
        assert fit.route.distance < 1e-5
        assert fit.decision_function(new) == pytest.approx(peer.decision_function(new), abs=1e-4)
        assert fit.decision_function(X) == pytest.approx(fit.fitted, abs=1e-10)


@pytest.mark.parametrize("kernel", [{"kernel": "poly", "degree": 2}, {"kernel": "rbf"}])
def test_the_unsolved_kernel_problems_have_no_gap(kernel):
    X, y = blobs(3)
    primal, dual = (
        ml.formulation(name, X, y, C=1, **kernel).problem.solve(**TIGHT)
        for name in ("penalised", "dual")
    )
    assert primal == pytest.approx(dual, rel=1e-8)
    assert primal == pytest.approx(ml.solve("dual", X, y, C=1, **kernel).objective, rel=1e-8)


@pytest.mark.parametrize("name", FORMS)
def test_a_fits_objective_is_its_own_problems_value(name):
    X, y = blobs(4, apart=9 if name in HARD else 2) if FORMS[name].model.classifies else line(4)
    options = {"sample_weight": weights(1, len(y)) / 2} | softness(name, budget=14, nu=0.4)
    fit = ml.solve(name, X, y, **options)
    assert (fit.verdict, fit.certified) == ("optimal", True)
    assert fit.route.evidence in ("agrees", "equally-optimal")
    assert fit.objective == pytest.approx(
        ml.formulation(name, X, y, **options).problem.solve(**TIGHT), rel=1e-7
    )


@pytest.mark.parametrize("name", FORMS)
def test_a_weight_is_a_repeated_row(name):
    X, y = (
        blobs(5, apart=9 if name in HARD else 2) if FORMS[name].model.classifies else line(5, n=41)
    )
    w = np.random.default_rng(0).integers(0, 3, len(y))
    options = (
        {"budget": 20}
        if "budget" in name
        else {"nu": 0.55}
        if name in ("nu", "closest-points")
        else {}
    )
    weighted = ml.solve(name, X, y, sample_weight=w, **options)
    repeated = ml.solve(name, X.repeat(w, axis=0), y.repeat(w), **options)
    assert weighted.route.evidence in ("agrees", "equally-optimal")
    assert weighted.objective == pytest.approx(repeated.objective, rel=1e-9)
    assert weighted.beta == pytest.approx(repeated.beta, abs=1e-9)
    assert weighted.fitted == pytest.approx(repeated.decision_function(X), abs=1e-9)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_states_itself_and_names_its_parts(name):
    form = FORMS[name]
    assert form.latex.isascii()
    assert form.statement.objective in form.text
    assert ("not convex" in form.text) == name.endswith("max-margin")
    X, y = blobs(0)
    made = ml.formulation(name, X, y, **{"budget": 20} if "budget" in name else {})
    assert set(made.constraints) <= set(form.multipliers)
    assert not any(key.startswith("var") for key in made.variables)
