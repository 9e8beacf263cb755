from dataclasses import replace

import numpy as np
import pytest

import marginlab as ml
from marginlab.checks.certificate import certify, certify_overlap
from marginlab.formulations import FORMS
from marginlab.formulations.margins import Budget, Penalised
from marginlab.solvers.optimal_set import intercept_shifts
from support import HARD, blobs, line, softness


def solved(name, **options):
    X, y = blobs(7, apart=9 if name in HARD else 2) if FORMS[name].model.classifies else line(7)
    fit = ml.solve(name, X, y, **options, **softness(name, budget=20, nu=0.6))
    return fit, fit.setting.problem(fit.model), fit.answer.solution.rounded()


def moved(problem, solution, **changes):
    """Another point, with fitted values that match its coefficients."""
    other = replace(solution, **changes)
    return replace(other, fitted=problem.space.apply(other.coef) + other.intercept)


def failing(certificate):
    return {str(condition.group) for condition in certificate.failures}


@pytest.mark.parametrize("name", FORMS)
def test_a_perturbed_solution_fails(name):
    fit, problem, best = solved(name)
    assert certify(problem, best).holds
    beyond = best.intercept + float(intercept_shifts(fit.answer)[1]) + 1e-6
    for other in (
        moved(problem, best, coef=best.coef * (1 + 1e-6)),
        moved(problem, best, intercept=beyond),
        replace(best, u=best.u + 1e-6 * np.abs(best.u).max() * (np.arange(len(best.u)) == 3)),
        replace(best, fitted=best.fitted + 1e-6),
        replace(best, coef=best.coef * np.nan),
    ):
        assert not certify(problem, other).holds


def test_each_group_names_its_own_fault():
    _, problem, best = solved("penalised")
    assert "stationarity" in failing(certify(problem, moved(problem, best, coef=best.coef * 1.01)))
    assert failing(certify(problem, replace(best, fitted=best.fitted * 1.01))) >= {
        "primal feasibility"
    }
    assert failing(certify(problem, moved(problem, best, intercept=best.intercept + 0.1))) == {
        "complementarity",
        "gap",
    }
    smaller = replace(problem, model=Penalised(0.9))
    assert "dual feasibility" in failing(certify(smaller, replace(best, level=0.9)))
    assert {f"ESL 12.{n}" for n in (10, 11, 12, 14, 15, 16)} < {
        c.source for c in certify(problem, best).conditions
    }


@pytest.mark.parametrize(
    ("scale", "shift", "C"),
    [(1e-8, 0, 1e16), (1e8, 0, 1e-16), (1, 1e9, 1), (1, 0, 1e-8), (1, 0, 1e10)],
)
def test_no_units_or_penalty_make_the_check_blind(scale, shift, C):
    X, y = blobs(7)
    fit = ml.solve("penalised", X * scale + shift, y, C=C)
    problem, best = fit.setting.problem(fit.model), fit.answer.solution.rounded()
    assert certify(problem, best).holds
    assert not certify(problem, moved(problem, best, coef=best.coef * (1 + 1e-6))).holds


def test_a_budget_must_be_met_and_spent():
    _, problem, best = solved("budget-min-norm")
    assert failing(certify(replace(problem, model=Budget(19.99)), best)) == {"primal feasibility"}
    assert failing(certify(replace(problem, model=Budget(20.01)), best)) == {"complementarity"}


def test_a_witness_is_checked():
    X, y = blobs(7)
    fit = ml.solve("budget-min-norm", X, y, budget=1)
    problem, a = fit.setting.problem(fit.model), fit.witness.weights
    assert certify_overlap(problem, a).holds
    for side in (y > 0, y < 0):
        assert np.average(X[side], axis=0, weights=a[side]) == pytest.approx(fit.witness.point)
    assert not certify_overlap(problem, a * 1.01).holds
    assert not certify_overlap(problem, np.roll(a, 1)).holds
    assert not certify_overlap(replace(problem, model=Budget(a.sum() + 0.01)), a).holds


def test_a_thin_gap_has_no_witness():
    fit = ml.solve(
        "min-norm", [[0, 0], [0, 1], [-1, 0], [1e-11, 0], [1e-11, 1], [1, 0]], [0, 0, 0, 1, 1, 1]
    )
    assert not certify_overlap(fit.setting.problem(fit.model), np.array([1.0, 0, 0, 1, 0, 0])).holds
