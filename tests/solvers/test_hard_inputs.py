"""Inputs on which solvers go wrong, against answers worked by hand or checked in fractions."""

import math

import numpy as np
import pytest

import marginlab as ml
from marginlab.solvers import settling
from marginlab.solvers.interior_point import interior_point
from marginlab.solvers.system import Stalled
from support import BUDGET, HARD, HUBER, PENALTY, assert_is_optimum, awkward, blobs, forms_for, line

FOUR = np.array([[-4.0], [-1], [1], [4]]), [-1, -1, 1, 1]
ALTERNATING = [0, 1, 2, 3], [-1, 1, -1, 1]
XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]


@pytest.mark.parametrize("first", range(0, 300, 30))
def test_awkward_problems_get_their_exact_answers(first):
    for seed in range(first, first + 30):
        X, y, options = awkward(seed)
        forms = forms_for(options)
        assert_is_optimum(ml.solve(forms[seed % len(forms)], X, y, **options))


@pytest.mark.parametrize("first", range(1000, 1040, 10))
def test_no_form_is_called_wrong_on_awkward_problems(first):
    for seed in range(first, first + 10):
        X, y, options = awkward(seed)
        hard = {"C": math.inf} if forms_for(options) == HARD else {}
        assert ml.compare(X, y, forms="all", **options, **hard).holds, seed


@pytest.mark.parametrize("form", HARD)
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_two_points_give_their_bisector(form, unit):
    fit = ml.solve(form, np.array([[1, 1], [7, 9]]) * unit, ["a", "b"])
    assert fit.beta * unit == pytest.approx([0.12, 0.16], rel=1e-12)
    assert (fit.intercept, fit.margin) == pytest.approx((-1.28, 5 * unit), rel=1e-12)
    assert fit.alpha * unit**2 == pytest.approx([0.02, 0.02], rel=1e-12)


@pytest.mark.parametrize("form", HARD)
def test_a_thin_gap_is_a_gap(form):
    X = [[0, 0], [0, 1], [-1, 0], [2**-45, 0], [2**-45, 1], [1, 0]]
    fit = ml.solve(form, X, [0, 0, 0, 1, 1, 1])
    assert (fit.certified, fit.margin) == (True, 2**-46)


@pytest.mark.parametrize("form", HARD)
def test_raw_breast_cancer_is_separable(form):
    fit = ml.solve(form, ml.load("breast-cancer"))
    assert fit.certified
    assert fit.margin == pytest.approx(4.13714e-5, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("wine", {"C": 1e6}),
        ("wine", {"C": 1, "kernel": "poly", "degree": 2}),
        ("iris", {"budget": 90}),
        ("diabetes", {"delta": 1e-6}),
    ],
)
def test_raw_real_data(name, options):
    data = ml.load(name)
    y = data.y if "delta" in options else data.y == data.labels[1]
    fits = [ml.solve(form, data.X, y, **options) for form in forms_for(options)]
    for fit in fits:
        assert fit.certified
        assert fit.fitted == pytest.approx(fits[0].fitted, rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("form", PENALTY)
@pytest.mark.parametrize(
    ("C", "beta"), [(1e-8, 1e-7), (0.01, 0.1), (0.1, 0.25), (0.25, 0.5), (1e10, 1)]
)
def test_any_penalty(form, C, beta):
    fit = ml.solve(form, FOUR[0] + 1.7e9, FOUR[1], C=C)
    assert fit.certified
    assert fit.beta == pytest.approx([beta], rel=1e-12)
    assert fit.intercept == pytest.approx(-1.7e9 * beta, rel=1e-12)


@pytest.mark.parametrize("form", BUDGET)
@pytest.mark.parametrize(
    ("budget", "verdict"),
    [
        (0, "budget-too-small"), (8 / 3, "budget-too-small"),  # this float is just below 8/3
        (math.nextafter(8 / 3, 3), "optimal"), (math.nextafter(4, 0), "optimal"),
        (4, "no-hyperplane"), (9, "no-hyperplane"),
    ],
)  # fmt: skip
def test_the_ends_of_the_budgets_range(form, budget, verdict):
    fit = ml.solve(form, *ALTERNATING, budget=budget)
    assert (fit.verdict, fit.certified) == (verdict, True)
    assert fit.budget_range == (math.nextafter(8 / 3, 3), 4)
    assert (fit.margin is None) == (verdict != "optimal")
    assert (fit.witness is None) == (verdict != "budget-too-small")


@pytest.mark.parametrize("form", BUDGET)
def test_a_budget_can_match_an_interval_of_penalties(form):
    assert ml.solve(form, *FOUR, budget=1.5).C_interval == pytest.approx((1 / 40, 1 / 8))
    assert ml.solve(form, *FOUR, budget=0).C_interval == pytest.approx((1 / 2, math.inf))
    assert ml.solve(form, *FOUR, budget=1).C_interval == pytest.approx((1 / 4, 1 / 4))


@pytest.mark.parametrize("seed", range(12))
def test_a_fits_budget_leads_back_to_its_penalty(seed):
    X, y = blobs(seed)
    fit = ml.solve("penalised", X, y, C=10.0 ** (seed % 6 - 2))
    back = ml.solve(BUDGET[seed % 2], X, y, budget=fit.budget)
    assert back.beta == pytest.approx(fit.beta, rel=1e-8)
    assert back.C_interval[0] * (1 - 1e-8) <= fit.C <= back.C_interval[1] * (1 + 1e-8)


@pytest.mark.parametrize("form", PENALTY)
def test_the_intercept_can_be_an_interval(form):
    fit = ml.solve(form, *FOUR, C=0.01)
    assert fit.intercept_interval == pytest.approx((-0.6, 0.6))
    assert (fit.intercept, fit.unique) == (0, False)


def test_xor():
    for form in HARD:
        fit = ml.solve(form, *XOR)
        assert (fit.verdict, fit.certified, fit.beta) == ("not-separable", True, None)
        assert fit.witness.point.tolist() == [0.5, 0.5]
    for form in PENALTY:
        fit = ml.solve(form, *XOR, C=1)
        assert (fit.verdict, fit.certified, fit.margin) == ("no-hyperplane", True, None)
        assert fit.beta.tolist() == [0, 0]
    assert ml.solve("min-norm", *XOR, kernel="poly", degree=2).predict(XOR[0]).tolist() == XOR[1]


def test_rbf_is_not_separable_only_where_a_point_has_both_labels():
    X, y = [[0], [1], [2], [2]], [0, 1, 0, 1]
    assert ml.solve("min-norm", X[:3], y[:3], kernel="rbf").verdict == "optimal"
    fit = ml.solve("min-norm", X, y, kernel="rbf")
    assert (fit.verdict, fit.certified, fit.budget_range) == ("not-separable", True, (2, 4))


@pytest.mark.parametrize("form", HUBER)
def test_hubers_extremes(form):
    X, y = line(3, n=21)
    y[0] = 50
    base, far = ml.solve(form, X, y, delta=1), ml.solve(form, X, [1e12, *y[1:]], delta=1)
    assert far.beta == pytest.approx(base.beta, rel=1e-12)
    for delta, limit in ((1e-10, "lad"), (1e10, "least-squares")):
        assert ml.solve(form, X, y, delta=delta).beta == pytest.approx(
            ml.solve(limit, X, y).beta, abs=1e-8
        )
    deficient = ml.solve(form, np.column_stack([X, X.sum(axis=1), np.ones(21)]), y, delta=1)
    assert (base.unique, deficient.unique, deficient.certified) == (True, False, True)
    assert deficient.fitted == pytest.approx(base.fitted, rel=1e-10)


def test_huber_is_unique_unless_some_direction_is_free():
    assert ml.solve("huber", [0, 0, 1, 1], [0, 10, 2, 12], delta=1).unique is False
    # Every residual is exactly ±δ: no row is strictly inside, yet nothing can move.
    assert ml.solve("huber", [0, 0, 1, 1], [0, 2, 2, 4], delta=1).unique is True


def test_a_failed_solver_is_rescued_and_not_counted():
    comparison = ml.compare(*line(0), delta=1e-12)
    rescued = [name for name, fit in comparison.fits.items() if fit.route.evidence == "rescued"]
    assert rescued
    assert comparison.holds
    assert not set(rescued) & set(comparison.independent)
    assert "rescued" in repr(comparison)


def test_where_nothing_certifies_it_says_so(monkeypatch):
    def stall(*arguments):
        raise Stalled

    monkeypatch.setattr(settling, "polish", stall)
    monkeypatch.setattr(settling, "native", lambda problem: interior_point(problem, 2.0))
    monkeypatch.setattr("marginlab.solvers.own.OPTIONS", {"CLARABEL": {"max_iter": 3}})
    comparison = ml.compare(*blobs(0), C=1, forms=PENALTY, solver="CLARABEL")
    assert comparison.agree is False
    assert "NOT CERTIFIED" in repr(comparison)
    assert "NOT CERTIFIED" in repr(comparison.fits["dual"])


@pytest.mark.parametrize("seed", [31, 57, 65, 69, 93])
def test_an_rbf_fit_is_never_certified_for_its_rounded_matrix_alone(seed):
    X, y, _ = awkward(seed)
    fit = ml.solve("max-margin", X, y > y.mean(), kernel="rbf")
    assert ("NOT CERTIFIED" in repr(fit)) != fit.certified
    assert not fit.certified or ml.prove(fit).holds


def test_a_constant_column_leaves_the_median():
    assert ml.solve("lad", [[1]] * 4, [1, 2, 4, 9]).objective == 10


@pytest.mark.parametrize("n", [40, 4000])
def test_a_tiny_difference_between_two_timestamps_is_not_lost(n):
    random = np.random.default_rng(0)
    start, duration = np.round(1.7e15 + 3e13 * random.random(n)), random.integers(0, 20, n)
    X, y = np.column_stack([start, start + duration]), duration + random.normal(size=n) / 10
    fit = ml.solve("huber", X, y, delta=1)
    assert fit.certified
    assert fit.beta == pytest.approx([-1, 1], abs=0.01)


@pytest.mark.parametrize("weight", [0, 1])
def test_a_far_majority_costs_the_other_rows_no_digits(weight):
    X, y = blobs(0, 20)
    near, far = (
        ml.solve(
            "dual",
            np.vstack([X, np.full((80, 2), place)]),
            np.append(y, np.ones(80)),
            sample_weight=[1] * 20 + [weight] * 80,
            kernel="rbf",
            gamma=0.5,
        )
        for place in (1e3, 1e18)
    )
    assert far.objective == pytest.approx(near.objective, rel=1e-11)


def test_an_rbf_fit_at_a_tiny_penalty_scales_with_it():
    data = ml.load("iris", positive="versicolor")
    small, tiny = (ml.solve("dual", data, C=C, kernel="rbf") for C in (1e-4, 1e-8))
    assert tiny.certified
    assert tiny.margin == pytest.approx(1e4 * small.margin, rel=1e-8)


def test_mixed_units_change_neither_the_overlap_nor_the_least_budget():
    X, y = blobs(1, 1000, 5)
    plain, mixed = (ml.solve("min-norm", X * units, y) for units in (1, [1e-4, 1, 1e4, 1e6, 1]))
    assert (mixed.verdict, mixed.certified) == ("not-separable", True)
    assert mixed.budget_range == pytest.approx(plain.budget_range, rel=1e-11)
