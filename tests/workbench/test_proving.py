import json
import math
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab.checks.proof_checker import check, check_file
from marginlab.cli import commands
from marginlab.formulations import FORMS
from support import awkward, blobs, exact_optimum, forms_for, line

NOT_QUADRATIC = {"logistic", "huber-joint-scale"}
XOR = [[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]
# The third point is midway between the others in decimals, but not once all are rounded.
COLLINEAR = "a,b,y\n0.1,0.3,1\n0.3,0.9,1\n0.2,0.6,-1\n"


def run(line):
    return CliRunner().invoke(commands, line.split(), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("collinear.csv").write_text(COLLINEAR)
    return tmp_path


def fit_of(name, **options):
    model = FORMS[name].model
    if "budget" in name:
        options["budget"] = 7
    if "kernel" in options and hasattr(model, "ridge"):
        options["ridge"] = 0.5
    return ml.solve(name, *(blobs if model.classifies else line)(1, 14), **options)


def test_a_worked_exercise_prints_as_fractions():
    proof = ml.prove(ml.solve("max-margin", [[0, 0], [3, -2]], [-1, 1]))
    assert proof.holds
    assert proof.beta == (Fraction(6, 13), Fraction(-4, 13))
    assert (proof.intercept, proof.alpha, proof.slack) == (-1, (Fraction(2, 13),) * 2, (0, 0))
    assert {type(value) for value in (*proof.beta, *proof.alpha, proof.intercept)} == {Fraction}
    assert "(6/13, −4/13)" in repr(proof)
    assert "(6/13, −4/13)" in proof._repr_html_()


@pytest.mark.parametrize("name", sorted(FORMS.keys() - NOT_QUADRATIC))
def test_every_quadratic_form_with_weights_standardising_and_kernels(name):
    weights = {"sample_weight": np.arange(14) % 4 / 2, "standardise": True}
    cases = [{}, weights, {"kernel": "poly", "degree": 2, **weights}, {"kernel": "rbf", **weights}]
    for options in cases[:2] if name == "lad" else cases:
        fit = fit_of(name, solver="native", **options)
        proof = ml.prove(fit)
        assert proof.holds, proof
        assert proof.verdict == ("enclosed" if proof.enclosure else fit.verdict)
        for field in ("beta", "intercept", "slack"):
            if getattr(proof, field) is not None and fit.unique:
                exact = np.array(getattr(proof, field), dtype=float)
                assert exact == pytest.approx(getattr(fit, field), abs=1e-8)
        if proof.to_dict()["problem"]["model"] == name:
            for value in proof.enclosure or [proof.objective]:
                assert float(value) == pytest.approx(fit.objective, rel=1e-8)


@pytest.mark.parametrize("seed", range(80))
def test_awkward_problems(seed):
    X, y, options = awkward(seed)
    fit = ml.solve(forms_for(options)[0], X, y, solver="native", **options)
    proof, (verdict, f) = ml.prove(fit), exact_optimum(fit)
    assert proof.holds
    assert proof.verdict == verdict
    if proof.beta is not None and fit.model.classifies:
        assert len(set(np.frompyfunc(Fraction, 1, 1)(X) @ proof.beta - f)) == 1


def test_more_monomials_than_are_worth_listing():
    fit = ml.solve("dual", *blobs(0, 12, 20), kernel="poly", degree=3, solver="native")
    assert np.array(ml.prove(fit).alpha, dtype=float) == pytest.approx(fit.alpha)


def test_no_hyperplane_has_an_exact_zero_and_an_interval():
    proof = ml.prove(ml.solve("penalised", *XOR))
    assert (proof.holds, proof.verdict, proof.beta) == (True, "no-hyperplane", (0, 0))
    assert proof.intercept_interval == (-1, 1)


def test_a_point_in_both_hulls():
    proof = ml.prove(ml.solve("max-margin", *XOR))
    assert (proof.holds, proof.verdict, proof.beta) == (True, "not-separable", None)
    assert proof.witness.point == (Fraction(1, 2), Fraction(1, 2))


def test_the_least_budget_is_exactly_the_least():
    data = ml.load("overlapping")
    least = ml.prove(ml.solve("budget-min-norm", data, budget=1)).least_budget
    for budget, verdict in [(least, "optimal"), (least - Fraction(1, 10**40), "budget-too-small")]:
        proof = ml.prove(ml.solve("budget-min-norm", data, budget=budget))
        assert (proof.holds, proof.verdict) == (True, verdict)


def test_an_rbf_enclosure_holds_the_known_optimum():
    proof = ml.prove(ml.solve("min-norm", [[0], [1]], [-1, 1], kernel="rbf", gamma=1))
    e = sum(Fraction(1, math.factorial(k)) for k in range(60))
    low, high = proof.enclosure
    assert low < 1 / (1 - 1 / e) < high < low + Fraction(1, 10**13)
    assert proof.alpha is None


def test_a_file_is_decimal_and_an_array_is_binary(folder):
    data = ml.load("collinear.csv")
    from_file, from_array = ml.solve("min-norm", data), ml.solve("min-norm", data.X, data.y)
    for proof in (ml.prove(from_file), ml.prove(from_array, "decimal")):
        assert (proof.holds, proof.numbers, proof.verdict) == (True, "decimal", "not-separable")
        assert proof.witness.point == (Fraction(1, 5), Fraction(3, 5))
        assert "read as decimals" in repr(proof)
    for proof in (ml.prove(from_array), ml.prove(from_file, "binary")):
        assert (proof.holds, proof.numbers, proof.verdict) == (True, "binary", "optimal")
        assert "read as binary floats" in repr(proof)


def test_typed_digits_beyond_a_float_are_kept(folder):
    Path("long.csv").write_text("x,y\n0,a\n+.100000000000000000001,b\n")
    assert ml.prove(ml.solve("min-norm", ml.load("long.csv"))).beta == (
        2 / Fraction("0.100000000000000000001"),
    )
    C = "0.100000000000000000003"
    printed = json.loads(run(f"prove long.csv --C {C} --kernel poly --gamma {C} --json").stdout)
    assert Fraction(printed["alpha"][0]) == Fraction(C)
    assert printed["problem"]["parameters"]["gamma"] == C


def test_a_parameter_beside_arrays_is_read_as_it_was_given():
    for C in (0.1, Decimal("0.1"), Fraction(1, 3)):
        proof = ml.prove(ml.solve("penalised", [[0], [1]], [-1, 1], C=C))
        assert proof.alpha == (Fraction(C),) * 2
        assert ("as typed: C" in proof.remarks[0]) == (not isinstance(C, float))


def test_data_changed_since_loading_is_not_read_from_the_file():
    data = ml.load("separable")
    proof = ml.prove(ml.solve("min-norm", replace(data, X=3 * data.X)))
    assert (proof.holds, proof.numbers) == (True, "binary")


@pytest.mark.parametrize("options", [{}, {"kernel": "poly"}, {"kernel": "rbf"}])
def test_a_wrong_fit_is_not_proved(options, folder):
    fit, other = (fit_of("penalised", C=C, **options) for C in (0.05, 0.051))
    solution = fit.answer.solution
    shifted = replace(solution, intercept=solution.intercept + 1, fitted=solution.fitted + 1)
    for answer in (other.answer, replace(fit.answer, solution=shifted)):
        proof = ml.prove(replace(fit, answer=answer))
        assert not proof.holds
        assert "NOT PROVED" in repr(proof)
        with pytest.raises(ml.InputError, match="no proof to save"):
            proof.save("proof.json")


def test_numbers_past_pythons_limit_on_digits(folder):
    X, y = blobs(0, 40, 12)
    X[::3] *= 1e-200
    proof = ml.prove(ml.solve("squared-hinge", X, y, solver="native"))
    assert proof.holds
    assert len(str(proof.objective)) > 2 * sys.int_info.default_max_str_digits
    assert repr(proof.beta).startswith("(Fraction(")
    assert len(repr(proof)) < 2000
    proof.save("long.json")
    assert check_file("long.json")[0] == 0


def test_the_fits_of_a_comparison_and_of_a_path():
    data = ml.load("overlapping")
    fits = [*ml.compare(data, C=1000, forms="all").fits.values(), ml.path(data).at(0.3)]
    assert all(ml.prove(fit).holds for fit in fits)


def test_a_regression_on_constant_columns():
    proof = ml.prove(ml.solve("huber", [[1], [1], [1], [1]], [1, 2, 4, 9], delta=0.5))
    assert (proof.holds, proof.beta, proof.intercept_interval) == (True, (0,), (2.5, 3.5))


@pytest.mark.parametrize("options", [{}, {"standardise": True}])
def test_breast_cancer(options):
    fit = ml.solve("penalised", ml.load("breast-cancer"), solver="native", **options)
    proof = ml.prove(fit)
    assert np.array(proof.beta, dtype=float) == pytest.approx(fit.beta)
    assert "569 × 30 decimal numbers" in check(proof.to_dict())


def test_refusals():
    for name in NOT_QUADRATIC:
        with pytest.raises(ml.InputError, match="neither linear nor quadratic"):
            ml.prove(fit_of(name))
    with pytest.raises(ml.InputError, match="no proof for the callable kernel"):
        ml.prove(fit_of("dual", kernel=lambda A, B: A @ B.T))
    with pytest.raises(ml.InputError, match="takes a fit"):
        ml.prove("penalised")
    with pytest.raises(ml.InputError, match="Did you mean 'binary'"):
        ml.prove(fit_of("dual"), "binray")
    with pytest.raises(ml.InputError, match="limited to 200 unknowns"):
        ml.prove(ml.solve("least-squares", *line(0, 300, 201), solver="native"))
    with pytest.raises(ml.InputError, match="limited to 100,000 rows"):
        ml.prove(ml.solve("least-squares", *line(0, 100_001, 1)))


def test_save_then_check_then_tamper(folder):
    made = run("prove overlapping --C 0.1 --out proof.json")
    assert made.exit_code == 0
    assert "target y (+1: 1" in made.stdout
    assert run("prove --check proof.json").stdout.startswith("Proved. penalised on 60 × 2")
    Path("bad.json").write_text(Path("proof.json").read_text().replace('"0.1"', '"0.11"'))
    result = run("prove --check bad.json --json")
    assert (result.exit_code, json.loads(result.stdout)["holds"]) == (1, False)

    script = (
        "import sys; from marginlab.cli import commands; "
        "status = commands(['prove', '--check', 'proof.json'], standalone_mode=False); "
        "sys.exit(status or 'cvxpy' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-X", "utf8", "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("words", "form"),
    [
        ("separable", "penalised"),
        ("separable --C inf", "dual"),
        ("overlapping --budget 1", "budget-min-norm"),
        ("closest-points overlapping", "closest-points"),
        ("stackloss", "huber"),
        ("stackloss --form lad", "lad"),
        ("stackloss --C 1 --epsilon 0.5", "svr"),
    ],
)
def test_the_command_chooses_a_form(words, form):
    result = run(f"prove {words} --json")
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["holds"], printed["about"]["form"]) == (0, True, form)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give DATA"),
        ("dual separable --form nu", "Give DATA"),
        ("logistic separable", "neither linear nor quadratic"),
        ("separable --kernel sigmoid", "no proof for the sigmoid"),
        ("collinear.csv --out collinear.csv", "overwrite the input"),
        ("--check collinear.csv", "Cannot read collinear.csv as a proof"),
        ("--check absent.json", "No such file"),
        ("--check proof.json --budget 0", "only the file"),
    ],
)
def test_bad_input_on_the_command_line(words, message, folder):
    result = run(f"prove {words}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert Path("collinear.csv").read_text() == COLLINEAR
