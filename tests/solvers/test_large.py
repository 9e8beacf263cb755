"""Screening and the native solvers give what CVXPY gives on all the rows."""

from dataclasses import replace

import numpy as np
import psutil
import pytest

import marginlab as ml
from marginlab.data import memory, space
from marginlab.formulations import FORMS
from marginlab.solvers.interior_point import interior_point
from marginlab.solvers.native import refined
from marginlab.solvers.screening import screen
from support import HARD, blobs, line


def options_for(name):
    return (
        {"budget": 700}
        if "budget" in name
        else {"nu": 0.5}
        if name in ("nu", "closest-points")
        else {}
    )


@pytest.mark.parametrize("name", FORMS)
def test_the_native_solver_matches_the_whole_cvxpy_problem(name):
    X, y = (
        blobs(0, 1500, 8, 9 if name in HARD else 2)
        if FORMS[name].model.classifies
        else line(0, 1500, 8)
    )
    options = {
        **options_for(name),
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


def test_a_job_too_large_for_memory_is_refused_with_the_estimate(monkeypatch):
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: type("Memory", (), {"available": memory.ALWAYS_FITS})
    )
    with pytest.raises(ml.InputError, match=r"about [\d.,]+ GB.*native"):
        ml.solve("dual", *blobs(0, 20_000, 2), kernel="rbf", screen=False)
