"""Screening and the native solvers give what CVXPY gives on all the rows."""

from dataclasses import replace

import numpy as np
import psutil
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import marginlab as ml
from marginlab.data import memory, space, tiles
from marginlab.formulations import FORMS
from marginlab.solvers import ranges
from marginlab.solvers.interior_point import interior_point
from marginlab.solvers.native import refined
from marginlab.solvers.screening import screen
from support import HARD, blobs, line, softness


@pytest.mark.parametrize("name", FORMS)
def test_the_native_solver_matches_the_whole_cvxpy_problem(name):
    X, y = (
        blobs(0, 1500, 8, 9 if name in HARD else 2)
        if FORMS[name].model.classifies
        else line(0, 1500, 8)
    )
    options = {
        **softness(name, budget=700, nu=0.5),
        "sample_weight": np.random.default_rng(0).uniform(0.5, 1.5, 1500),
    }
    native, whole = ml.solve(name, X, y, **options), ml.solve(name, X, y, screen=False, **options)
    assert (native.route.solver, native.certified) == ("native", True)
    assert (whole.route.rows, whole.route.evidence) == (1500, "agrees")
    assert native.beta == pytest.approx(whole.beta, rel=1e-8)


@pytest.mark.parametrize("apart", [2, 9])
@pytest.mark.parametrize("kernel", [{}, {"kernel": "poly", "degree": 2}])
def test_compare_screens_every_form(apart, kernel):
    comparison = ml.compare(*blobs(1, 3000, 4, apart), C=0.01, forms="all", **kernel)
    assert comparison.agree
    for fit in comparison.fits.values():
        assert fit.route.rows < 300
        assert fit.route.evidence in ("agrees", "equally-optimal")


def test_kernel_compare_is_screened():
    comparison = ml.compare(
        *blobs(1, 600, 2), C=1, kernel="rbf", forms=["dual", "budget-max-margin"]
    )
    assert comparison.agree
    assert comparison.fits["dual"].route.rows < 300


def test_screening_adds_the_rows_that_a_poor_pilot_missed():
    best = ml.solve("penalised", *blobs(2, 2000, 5), C=1)
    problem, sizes = best.answer.problem, []

    def solve(small, _):
        sizes.append(len(small.y))
        return refined(small, interior_point(small, 1.0))

    pilot = replace(interior_point(problem, 1e-4), level=1.0)
    assert screen(problem, pilot, 25, solve, 1e-10).coef == pytest.approx(best.beta, rel=1e-9)
    assert len(sizes) > 1
    assert sizes[-1] < 2000


@pytest.mark.parametrize("kind", ["ties", "flat", "units", "large C", "small C", "wide"])
def test_large_and_awkward(kind):
    X, y = blobs(3, *((63, 2300) if kind == "wide" else (12_000, 6)))
    C = {"large C": 1e8, "small C": 1e-9}.get(kind, 1)
    if kind == "ties":
        X = np.round(X / 2)
    if kind == "flat":
        y = np.where(np.arange(len(y)) % 20, -1, 1)
    if kind == "units":
        X = np.cumsum(X, axis=1) * 10.0 ** np.arange(-2, 4) + 1e6
    fit = ml.solve("penalised", X, y, C=C)
    assert fit.certified
    assert fit.verdict == ("no-hyperplane" if kind == "flat" else "optimal")


@pytest.mark.parametrize(
    ("form", "options"), [("dual", {"C": 10}), ("svr", {}), ("huber", {"delta": 1, "ridge": 1})]
)
def test_a_kernel_matrix_need_not_be_stored(monkeypatch, form, options):
    X, y = (blobs if form == "dual" else line)(4, 2200, 3)
    stored = ml.solve(form, X, y, kernel="rbf", **options)
    monkeypatch.setattr(space, "LARGEST_STORED_GRAM", 100)
    tiled = ml.solve(form, X, y, kernel="rbf", **options)
    assert tiled.setting.space.K is None
    assert (stored.certified, tiled.certified) == (True, True)
    assert tiled.decision_function(X[:50]) == pytest.approx(stored.fitted[:50], abs=1e-7)


@pytest.mark.parametrize("form", ["min-norm", "budget-min-norm", "nu"])
def test_a_tall_problem_finds_its_own_penalty(form):
    X, y = blobs(5, 30_000, 10)
    fit = ml.solve(form, X, y, **softness(form, budget=12_000, nu=0.5))
    assert fit.certified
    if form == "min-norm":
        a = fit.witness.weights
        assert np.abs((a * y) @ X).max() < 1e-9 * a.sum()
    else:
        assert fit.beta == pytest.approx(ml.solve("penalised", X, y, C=fit.C).beta, rel=1e-8)


def test_repeated_rows_give_the_fit_of_their_counts():
    X, y = blobs(6, 20_000, 4)
    X = (X > 0).astype(float)
    rows, counts = np.unique(np.column_stack([X, y]), axis=0, return_counts=True)
    fit = ml.solve("penalised", X, y, C=1e6)
    counted = ml.solve("penalised", rows[:, :-1], rows[:, -1], C=1e6, sample_weight=counts)
    assert fit.certified
    assert fit.beta == pytest.approx(counted.beta, abs=1e-9)
    assert fit.C_interval == pytest.approx(counted.C_interval)


@pytest.mark.parametrize("seed", range(8))
def test_linear_programmes_and_pivoting_find_the_same_interval_of_c(seed, monkeypatch):
    X, y = blobs(seed, 150, 2)
    fit = ml.solve("penalised", np.round(X), y, C=10.0 ** (seed - 3))
    monkeypatch.setattr(ranges, "FEW_TIES", 0)
    by_programmes = ranges.penalty_interval(fit.answer)
    monkeypatch.setattr(ranges, "FEW_TIES", 10**9)
    assert by_programmes == pytest.approx(ranges.penalty_interval(fit.answer), rel=1e-9)


@pytest.mark.parametrize(("p", "C"), [(6, 1), (2, 100)], ids=["from a sample", "low rank"])
def test_a_large_rbf_fit_meets_the_conditions_under_scikit_learns_kernel(p, C, monkeypatch):
    handle, _ = tiles._blas()
    monkeypatch.setattr(tiles, "_blas", lambda: (handle, 3))  # share the work among threads
    X, y = blobs(7, 4200, p)
    fit = ml.solve("dual", X, y, C=C, kernel="rbf", gamma=0.2)
    u = (fit.alpha * y)[fit.support]
    margins = y * (rbf_kernel(X, X[fit.support], gamma=0.2) @ u + fit.intercept)
    assert fit.certified
    assert margins[fit.alpha < C].min() > 1 - 1e-8
    assert margins[fit.alpha > 0].max() < 1 + 1e-8
    assert abs(u.sum()) < 1e-9 * C


def test_an_rbf_margin_too_thin_for_floats_is_not_certified():
    X, y = blobs(8, 450, 1)
    fit = ml.solve("min-norm", X, y, kernel="rbf")
    assert (fit.certified, fit.verdict, fit.beta, fit.margin) == (False, "unsolved", None, None)
    X[0] = X[-1]  # now one point has both labels
    fit = ml.solve("min-norm", X, y, kernel="rbf")
    assert (fit.certified, fit.verdict) == (True, "not-separable")
    assert np.flatnonzero(fit.witness.weights).tolist() == [0, 449]


def test_a_job_too_large_for_memory_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: type("Memory", (), {"available": memory.ALWAYS_FITS})
    )
    with pytest.raises(ml.InputError, match=r"about [\d.,]+ GB.*native"):
        ml.solve("dual", *blobs(0, 20_000, 2), kernel="rbf", screen=False)


def test_repeated_rows_with_dependent_columns():
    random = np.random.default_rng(0)
    group = random.integers(0, 4, 3000)
    X, y = np.eye(4)[group], group + random.integers(-2, 3, 3000)  # every level has a dummy
    fit = ml.solve("least-squares", X, y)
    assert fit.certified
    assert fit.predict(np.eye(4)) == pytest.approx([y[group == k].mean() for k in range(4)])
