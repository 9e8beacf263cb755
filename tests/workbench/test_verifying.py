import json
import runpy
from fractions import Fraction
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
import student_forms
from click.testing import CliRunner
from student_forms import RIGHT, WRONG, hinge, least, line, most, multipliers

import marginlab as ml
from marginlab.cli import commands

EXAMPLES = Path(__file__).parents[2] / "examples"
MY_FORMS = EXAMPLES / "my_forms.py"


def name(value):
    return getattr(value, "__name__", "")


def run(*words):
    return CliRunner().invoke(commands, ["verify", *map(str, words)], catch_exceptions=False)


def really_differs(function, against, found):
    """Solve the counterexample afresh, with none of the search's own comparisons."""
    X, y, params = found.X, found.y, found.params
    fit = ml.solve(against, X, y, **(params or {"C": np.inf} if against == "dual" else params))
    problem = function(X, y, **params)
    problem.solve(solver="CLARABEL")
    values = {variable.name(): variable.value for variable in problem.variables()}
    if fit.verdict == "not-separable":
        return problem.status == "optimal"
    if "u" in values:
        return not np.allclose(values["u"], fit.pull, atol=1e-3)
    if "M" in values and not np.isclose(values["M"], fit.margin, rtol=1e-2):
        return True
    beta = values["beta"] if "beta" in values else (values["alpha"] * y) @ X
    return not np.allclose(beta / values.get("M", 1), fit.beta, rtol=1e-2, atol=1e-4)


@pytest.mark.parametrize(("function", "against", "mistake"), WRONG, ids=name)
def test_a_mistake_is_found_shrunk_and_named(function, against, mistake):
    result = ml.verify(function, against=against)
    found = result.counterexample
    assert result.verdict == "differs"
    assert not result.holds
    assert len(found.y) <= 6
    assert really_differs(function, against, found)
    assert found.reference["exact"] or found.reference["status"] == "not-separable"
    assert "none by much" not in found.broken
    if mistake:  # the others show only with large or small numbers
        assert mistake in result.mistake
        assert set(np.append(found.X, found.y)) <= set(range(-10, 11))


@pytest.mark.parametrize(("function", "against"), RIGHT, ids=name)
def test_a_right_form_passes(function, against):
    result = ml.verify(function, against=against, problems=46, seconds=60)  # every twist twice
    assert result
    assert result.counterexample is None
    assert result.problems >= 40
    assert f"no counterexample in {result.problems} problems" in repr(result)


@pytest.fixture(scope="module")
def unbalanced():
    return ml.verify(student_forms.no_balance, "dual")


def test_the_exact_answer_meets_the_kkt_conditions_in_fractions(unbalanced):
    found, read = unbalanced.counterexample, np.frompyfunc(lambda v: Fraction(str(v)), 1, 1)
    X, y, C = read(found.X), read(found.y), read(found.params["C"])
    beta, alpha = found.reference["beta"], found.reference["alpha"]
    assert all(isinstance(value, Fraction) for value in [*beta, *alpha])
    assert alpha @ y == 0
    assert ((alpha * y) @ X == beta).all()
    for intercept in found.reference["intercept"]:
        margins = y * (X @ beta + intercept)
        assert ((alpha == 0) | (margins <= 1)).all()
        assert ((alpha == C) | (margins >= 1)).all()


def test_the_snippet_shows_both_answers(unbalanced):
    found, scope = unbalanced.counterexample, {}
    exec(found.snippet, scope)
    alpha = scope["problem"].var_dict["alpha"].value
    assert alpha == pytest.approx(found.yours["alpha"], abs=1e-4)
    assert abs(alpha @ scope["y"]) > 0.1
    assert scope["reference"].beta == pytest.approx([float(b) for b in found.reference["beta"]])


def test_the_snippet_of_a_local_hard_dual():
    def local(X, y):
        return student_forms.hard_dual_without_half(X, y)

    scope = {"local": local}
    exec(ml.verify(local, "dual").counterexample.snippet, scope)
    assert 2 * scope["problem"].var_dict["alpha"].value == pytest.approx(scope["reference"].alpha)


def test_a_failing_assertion_prints_the_report(unbalanced, capsys):
    with pytest.raises(AssertionError):
        assert unbalanced
    assert "Broken: stationarity in β₀" in capsys.readouterr().out
    assert "Σαy = 0 is missing" in unbalanced._repr_html_()


@pytest.mark.parametrize(
    ("function", "against", "condition"),
    [
        (student_forms.no_sign, "dual", "dual feasibility"),
        (student_forms.dual_without_half, "dual", "complementarity"),
        (student_forms.hard_dual_without_half, "dual", "primal feasibility"),
        (student_forms.primal_without_half, "penalised", "stationarity in β,"),
    ],
    ids=name,
)
def test_the_broken_condition(function, against, condition):
    assert ml.verify(function, against).counterexample.broken.startswith(condition)


def unit_length(X, y):
    (beta, _, f), M = line(X), cp.Variable(name="M")
    return most(M, cp.multiply(y, f) >= M, cp.norm(beta) == 1)


def as_printed(X, y, budget):
    (beta, _, f), M, slack = line(X), cp.Variable(name="M"), cp.Variable(len(y), name="xi")
    limits = [slack >= 0, cp.sum(slack) <= budget, cp.norm(beta) <= 1]
    return most(M, cp.multiply(y, f) >= M * (1 - slack), *limits)


def reciprocal(X, y):
    beta, _, f = line(X)
    return most(1 / cp.norm(beta), cp.multiply(y, f) >= 1)


def minimised_dual(X, y, C):
    alpha, square = multipliers(X, y)
    return least(cp.sum(alpha) - square / 2, alpha >= 0, alpha <= C, y @ alpha == 0)


@pytest.mark.parametrize(
    ("function", "against", "expression", "advice"),
    [
        (unit_length, "max-margin", "norm(beta, 2) == 1", "Relax"),
        (as_printed, "budget-max-margin", "M * (1.0 - xi)", "let η = Mξ"),
        (reciprocal, "max-margin", "1.0 / norm(beta, 2)", "minimise ‖β‖"),
        (minimised_dual, "dual", "minimize Sum(alpha)", "each term's sign"),
    ],
    ids=name,
)
def test_a_form_that_is_not_convex(function, against, expression, advice):
    result = ml.verify(function, against)
    report = " ".join(repr(result).split())
    assert result.verdict == "not-convex"
    assert expression in report
    assert advice in report


def test_solver_failures_are_kept_apart():
    def unsolvable(X, y, C):
        beta, _, f = line(X)
        return least(cp.sum_squares(beta) + cp.Parameter(nonneg=True) * cp.sum(hinge(y, f)))

    def fragile(X, y, C):
        if len(y) == 5:
            np.linalg.cholesky(-np.eye(2))
        return student_forms.lambda_and_mean(X, y, C)

    never = ml.verify(unsolvable, "penalised", problems=5)
    assert (never.holds, never.verdict, never.counterexample) == (False, "inconclusive", None)
    sometimes = ml.verify(fragile, "penalised", problems=20)
    assert sometimes.holds
    assert sometimes.problems < 20
    assert "Not counted" in repr(sometimes)


def test_an_error_on_some_problems_is_a_failure():
    def planar(X, y):
        beta, intercept = cp.Variable(2, name="beta"), cp.Variable(name="intercept")
        return least(cp.norm(beta), cp.multiply(y, X @ beta + intercept) >= 1)

    result = ml.verify(planar, "min-norm")
    assert result.verdict == "raises"
    assert result.counterexample.X.shape[1] != 2


def test_the_seed_decides_the_problems():
    first, again, other = (
        ml.verify(unit_length, "max-margin", seed=seed).counterexample.X for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_search_cut_short_says_so():
    assert "Time ran out" in repr(ml.verify(student_forms.columns, "penalised", seconds=1e-9))


@pytest.mark.parametrize(
    ("function", "against", "options", "words"),
    [
        (student_forms.columns, "duall", {}, "Did you mean 'dual'"),
        (student_forms.columns, "huber", {}, "has the parameter delta"),
        (student_forms.columns, "min-norm", {}, "takes C, which"),
        (student_forms.columns, "dual", {"problems": 0}, "problems must"),
        (student_forms.columns, "dual", {"seed": -1}, "seed must"),
        (student_forms.columns, "dual", {"seconds": np.nan}, "seconds must"),
        (lambda X, y, C: 3, "dual", {}, "returned int"),
        (lambda X, y, C: 1 / 0, "dual", {}, "ZeroDivisionError"),
        (lambda X, y, C: least(cp.norm(cp.Variable(2))), "dual", {}, "Name them"),
        (lambda X, y, nu: None, "nu", {}, "not nu"),
        (3, "dual", {}, "must be a function"),
    ],
)
def test_bad_input(function, against, options, words):
    with pytest.raises(ml.InputError, match=words):
        ml.verify(function, against, **{"problems": 3} | options)


def test_the_command(tmp_path):
    picture = tmp_path / "found.png"
    passed = run(f"{MY_FORMS}:my_primal", "--against=dual", "--problems=9", "--plot", picture)
    assert passed.exit_code == 0
    assert not picture.exists()
    failed = run(f"{MY_FORMS}:my_dual", "--against=dual", "--json", "--plot", picture)
    assert failed.exit_code == 1
    assert json.loads(failed.stdout)["mistake"] == "Σαy = 0 is missing"
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert run(f"{MY_FORMS}:absent", "--against=dual").exit_code == 2
    assert run(f"{MY_FORMS}:my_dual", "--against=dual", "--plot", MY_FORMS).exit_code == 2


@pytest.mark.parametrize(
    ("function", "against", "quantity"),
    [
        (student_forms.box_for_ball, "max-margin", "x2"),
        (student_forms.huber_dual_without_balance, "huber-dual", "multiplier u"),
        (unit_length, "max-margin", "x2"),
    ],
    ids=name,
)
def test_the_picture_shows_both_answers(function, against, quantity):
    ax = ml.verify(function, against).counterexample.plot()
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert ax.get_ylabel() == quantity
    assert labels[0].startswith("reference")
    assert labels[1].startswith("yours")


def test_the_example(capsys):
    runpy.run_path(str(EXAMPLES / "verify_my_form.py"))
    assert "my_huber: it matches the reference at delta/2" in capsys.readouterr().out
