"""A mistake in a form's CVXPY problem must show, whatever polish and screening could mend."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import marginlab as ml
from marginlab.cli import commands
from marginlab.formulations import FORMS
from support import HARD, blobs, line, plant

MISTAKES = [
    ("max-margin", "cp.norm(beta) <= 1", "cp.norm1(beta) <= 1"),
    ("max-margin", "X @ beta + intercept", "X @ beta + 0 * intercept"),
    ("min-norm", ">= 1)", ">= 2)"),
    ("min-norm", "cp.norm(beta)", "cp.norm(cp.hstack([beta, intercept]))"),
    ("budget-max-margin", "<= budget * M", "<= budget"),
    ("budget-min-norm", "<= budget", "<= 1.01 * budget"),
    ("budget-min-norm", '(slack >= 0).set_label("slack_sign"),', ""),
    ("penalised", "cp.sum_squares(beta) / 2", "cp.sum_squares(beta)"),
    ("penalised", "cp.sum_squares(beta) / 2", "(cp.sum_squares(beta) + intercept**2) / 2"),
    ("dual", ', (y @ alpha == 0).set_label("balance")', ""),
    ("dual", "norm2 / 2", "norm2"),
    ("hinge-loss", "(2 * C)", "C"),
    ("nu", "/ w.sum()", "/ (2 * w.sum())"),
    ("closest-points", "2 * w /", "3 * w /"),
    ("huber", "intercept, delta)", "intercept, 2 * delta)"),
    ("huber-qp", "cp.square(z) / 2", "cp.square(z)"),
    ("huber-outliers", "cp.square(r - shift) / 2", "cp.square(r - shift)"),
    ("huber-dual", '(cp.sum(u) == 0).set_label("balance"),', ""),
]
OTHER_MODELS = [
    ("squared-hinge", "cp.square(slack)", "cp.square(slack) / 2"),
    ("huberised-hinge", "slack, 2", "slack, 1"),
    ("logistic", "C * loss", "2 * C * loss"),
    ("svr", "-r <= epsilon", "-r <= -epsilon"),
    ("lad", "cp.abs(r)", "cp.pos(r)"),
    ("least-squares", "- intercept", "- 0 * intercept"),
    ("huber-joint-scale", "2 * delta", "delta"),
]


def problem_for(name, n, p):
    if not FORMS[name].model.classifies:
        return *line(1, n, p), {"delta": 1}
    return *blobs(1, n, p, 9 if name in HARD else 2), {"C": 0.1}


@pytest.mark.parametrize(("name", "right", "wrong"), MISTAKES)
def test_compare_disagrees_and_exits_1(monkeypatch, name, right, wrong):
    plant(monkeypatch, name, right, wrong)
    data = "stackloss" if "huber" in name else "separable" if name in HARD else "overlapping"
    result = CliRunner().invoke(commands, ["compare", data, "--all", "--json"])
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["agree"]) == (1, False)
    assert [key for key, fit in printed["fits"].items() if not fit["certified"]] == [name]
    assert printed["fits"][name]["route"]["evidence"] == "wrong"


@pytest.mark.parametrize(("name", "right", "wrong"), [m for m in MISTAKES if "huber" not in m[0]])
def test_screening_hides_nothing(monkeypatch, name, right, wrong):
    plant(monkeypatch, name, right, wrong)
    X, y, options = problem_for(name, 1500, 8)
    comparison = ml.compare(X, y, forms=[name, "penalised", "dual"], **options)
    assert comparison.fits[name].route.rows < 500
    assert comparison.agree is False
    assert "DISAGREE" in repr(comparison)


@pytest.mark.parametrize(("name", "right", "wrong"), OTHER_MODELS)
def test_solve_does_not_certify_a_wrong_form(monkeypatch, name, right, wrong):
    X, y, _ = problem_for(name, 60, 2)
    assert ml.solve(name, X, y).certified
    plant(monkeypatch, name, right, wrong)
    fit = ml.solve(name, X, y)
    assert (fit.certified, fit.route.evidence) == (False, "wrong")


def test_a_mistake_that_needs_many_features_is_no_solver_failure(monkeypatch):
    plant(monkeypatch, "penalised", "X @ beta", "X[:, :3] @ beta[:3]")
    assert ml.compare(*blobs(0, 60, 6), C=1).fits["penalised"].route.evidence == "wrong"


def test_a_mistake_shows_even_where_it_leaves_the_hyperplane_alone(monkeypatch):
    # C = 3 and C = 1.5 give the same hyperplane here, but not the same multipliers.
    plant(monkeypatch, "penalised", "cp.sum_squares(beta) / 2", "cp.sum_squares(beta)")
    fit = ml.compare([0, 1, 2, 3], [-1, 1, -1, 1], C=3).fits["penalised"]
    assert fit.route.distance < 1e-6
    assert fit.route.evidence == "wrong"


@pytest.mark.parametrize(("scale", "C"), [(1e8, 1e-16), (1, 1e10), (1, 1e-8)])
def test_a_rescue_hides_nothing(monkeypatch, scale, C):
    plant(monkeypatch, "dual", ', (y @ alpha == 0).set_label("balance")', "")
    X, y = blobs(2)
    assert ml.compare(X * scale, y, C=C).agree is False


def test_a_form_that_ignores_its_weights_is_caught(monkeypatch):
    plant(monkeypatch, "huber-qp", "delta * (w @ v)", "delta * cp.sum(v)")
    X, y = line(0)
    assert ml.compare(X, y, delta=1, sample_weight=np.arange(40) % 3 + 1).agree is False


def test_a_kernel_formula_that_differs_from_the_feature_map_is_no_agreement(monkeypatch):
    plant(monkeypatch, "dual", "cp.psd_wrap(K)", "cp.psd_wrap(K * K)")
    assert ml.compare(*blobs(0), C=1, kernel="poly", degree=2).agree is False
