import re
from functools import cache

import cvxpy as cp
import forms_to_derive as own
import numpy as np
import pytest

import marginlab as ml
from marginlab.formulations import FORMS
from support import HUBER, blobs, line, plant

REFUSED = {"logistic": "atom logistic", "huber-joint-scale": "atom quad_over_lin"}
OURS = [name for name in FORMS if name not in REFUSED]
VALUES = {"C": 0.7, "budget": 2.5, "nu": 0.4, "delta": 0.8, "epsilon": 0.3, "ridge": 2.0}
SOFT_DUAL = "Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢαⱼyᵢyⱼxᵢᵀxⱼ"

derive = cache(ml.derive)


def lines(derivation, title):
    (step,) = [step for step in derivation.steps if step.title == title]
    return [formula for _, formula in step.lines]


def optimum(problem):
    problem.solve(solver="CLARABEL")
    assert problem.status == "optimal"
    return problem.value


def assert_closes_the_gap(derivation, primal, classifies):
    values = {name: VALUES[name] for name in derivation.parameters}
    apart = 2.0 if {"C", "nu"} & set(values) else 7.0
    X, y = blobs(1, 30, 3, apart) if classifies else line(1, 30, 3)
    dual = derivation.dual_problem(X, y, **values)
    expected = optimum(primal(X, y, **values))
    assert abs(expected) > 1e-4
    assert derivation.primal_value(optimum(dual)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "ridge"), [(name, False) for name in OURS] + [(name, True) for name in HUBER]
)
def test_the_dual_of_each_form_closes_the_gap(name, ridge):
    def primal(X, y, **values):
        return ml.formulation(name, X, y, **values).problem

    derivation = derive(name, ridge=True) if ridge else derive(name)
    assert_closes_the_gap(derivation, primal, FORMS[name].model.classifies)


@pytest.mark.parametrize("form", own.CLASSIFIERS + own.REGRESSIONS)
def test_the_dual_of_a_users_form_closes_the_gap(form):
    assert_closes_the_gap(derive(form), form, form in own.CLASSIFIERS)


@pytest.mark.parametrize(
    "form",
    [
        "budget-max-margin", "nu", "closest-points", "huberised-hinge", "huber-dual", "svr",
        own.negated, own.penalised_intercept, own.class_costs, own.elastic_net,
    ],
)  # fmt: skip
def test_what_is_printed_reads_back_as_what_was_derived(form):
    derivation = derive(form)
    printed = [*lines(derivation, "The Lagrangian"), *lines(derivation, "Substitution")]
    printed += lines(derivation, "The dual") + lines(derivation, "The KKT conditions")
    assert [each for each in printed if not derivation.check(each)] == []


def test_the_soft_margin_reads_like_the_book():
    derivation = derive("penalised")
    assert lines(derivation, "The Lagrangian") == [
        "L_P = ½‖β‖² + C Σᵢ ξᵢ − Σᵢ αᵢ[yᵢ(xᵢᵀβ + β₀) − (1 − ξᵢ)] − Σᵢ μᵢξᵢ"
    ]
    assert derivation.stationarity == ("β = Σᵢ αᵢyᵢxᵢ", "Σᵢ αᵢyᵢ = 0", "αᵢ = C − μᵢ")
    assert "αᵢ[yᵢ(xᵢᵀβ + β₀) − (1 − ξᵢ)] = 0" in lines(derivation, "The KKT conditions")
    assert lines(derivation, "The fitted function")[1] == "f(x) = Σᵢ αᵢyᵢK(x, xᵢ) + β₀"


@pytest.mark.parametrize("form", ["penalised", *own.SOFT_MARGINS])
def test_any_way_of_writing_the_soft_margin_gives_one_dual(form):
    assert lines(derive(form), "The dual") == [SOFT_DUAL, "0 ≤ αᵢ ≤ C", "Σᵢ αᵢyᵢ = 0"]


@pytest.mark.parametrize("form", ["dual", own.gram_dual])
def test_the_dual_of_the_dual_is_the_primal(form):
    assert lines(derive(form), "The dual") == lines(derive("penalised"), "The problem")


def test_the_derivation_follows_the_problems_source(monkeypatch):
    plant(monkeypatch, "penalised", "C * (w @ slack)", "C * (w @ slack) / len(y)")
    assert "0 ≤ αᵢ ≤ C/n" in ml.derive("penalised").dual_constraints


def test_a_forgotten_sign_of_the_slack_shows_in_the_dual(monkeypatch):
    plant(monkeypatch, "penalised", '(slack >= 0).set_label("slack_sign"),', "")
    assert "αᵢ = C" in ml.derive("penalised").dual_constraints


def test_the_fitted_function_keeps_the_intercept_with_its_sign():
    def minus(X, y, C):
        w, b = cp.Variable(X.shape[1]), cp.Variable(name="b")
        loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w - b)))
        return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))

    assert lines(derive(minus), "The fitted function")[1].endswith("K(x, xᵢ) − b")
    assert lines(derive(own.penalised_intercept), "The fitted function")[1].endswith("+ β₀")
    for name in HUBER:
        expansion = lines(derive(name, ridge=True), "The fitted function")[1]
        assert expansion == "f(x) = 1/λ Σᵢ uᵢK(x, xᵢ) + β₀"


def test_only_the_coefficients_of_x_have_a_kernel_expansion():
    def form(X, y, C):
        w = cp.Variable(X.shape[1])
        loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w)))
        return cp.Problem(cp.Minimize(cp.sum(cp.huber(w)) + C * loss))

    for each in (form, own.mean_hinge_with_l1, "huber"):
        assert "K(x" not in str(derive(each))


@pytest.mark.parametrize("prefix", ["", "budget-"])
def test_the_change_of_variables_turns_max_margin_into_min_norm(prefix):
    problem = lines(derive(prefix + "min-norm"), "The problem")
    assert lines(derive(prefix + "max-margin"), "Change the variables")[-len(problem) :] == problem


def test_unnamed_variables_get_the_letters_of_their_roles():
    assert lines(derive(own.widest_margin), "The problem")[:3] == [
        "M",
        "‖β‖ ≤ 1",
        "yᵢ(xᵢᵀβ + β₀) ≥ M",
    ]


def test_a_budget_that_is_not_in_margins_does_not_change_variables(monkeypatch):
    plant(monkeypatch, "budget-max-margin", "budget * M", "budget")
    with pytest.raises(ml.InputError, match="M does not cancel from Σᵢ ηᵢ ≤ B"):
        ml.derive("budget-max-margin")


@pytest.mark.parametrize("form", [*HUBER, own.huber_by_rows])
def test_hubers_forms_have_one_loss_whose_pieces_meet(form):
    assert lines(derive(form), "The loss of one row") == [
        "½r²  if |r| ≤ δ",
        "δ|r| − ½δ²  if |r| ≥ δ",
        "½δ² − ½δ² = 0",
        "δ − δ = 0",
        "0  and  0",
    ]


def test_cvxpys_doubled_huber_is_told_apart():
    derivation = derive(own.doubled_huber)
    assert lines(derivation, "The loss of one row")[-1] == "½r²  and  δ|r| − ½δ²"
    assert "NOT Huber's loss" in " ".join(str(derivation).split())


@pytest.mark.parametrize("name", REFUSED)
def test_other_forms_are_refused_by_their_atom(name):
    with pytest.raises(ml.InputError, match=REFUSED[name]):
        ml.derive(name)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda X, y, C, w: (cp.sum(cp.exp(X @ w)), []), "atom exp"),
        (lambda X, y, C, w: (cp.sum(cp.abs(X @ w) ** 3), []), "atom power (with exponent 3)"),
        (lambda X, y, C, w: (cp.norm(w) + cp.sum(cp.pos(y - X @ w)), []), "atom norm"),
        (lambda X, y, C, w: (cp.sum(w), [cp.sum_squares(w) <= C]), "quadratic constraint"),
        (lambda X, y, C, w: (-cp.sum_squares(w), []), "not convex"),
        (lambda X, y, C, w: (cp.sum_squares(np.tanh(X) @ w - y), []), "does not recognise"),
        (lambda X, y, C, w: (min(C, 1) * cp.sum_squares(w), []), "does not recognise"),
        (lambda X, y, C, w: (cp.sum_squares(w), [X[y > 0] @ w >= 1]), "both classes"),
        (lambda X, y, C, w: (cp.sum_squares(w), [w >= 0] * (C > 1)), "change with the data"),
        (lambda X, y, C, w: (cp.sum(w), []), "unbounded"),
        (lambda X, y, C, w: (cp.Variable(integer=True), []), "integer"),
    ],
)
def test_refusals_name_the_cause(write, message):
    def form(X, y, C):
        cost, constraints = write(X, y, C, cp.Variable(X.shape[1]))
        return cp.Problem(cp.Minimize(cost), constraints)

    with pytest.raises(ml.InputError, match=re.escape(message)):
        ml.derive(form)


def test_the_dual_problem_checks_its_parameters():
    X, y = line(0)
    with pytest.raises(ml.InputError, match="takes delta, but was given C"):
        derive("huber").dual_problem(X, y, C=1)
    with pytest.raises(ml.InputError, match="divides by ridge"):
        derive("huber", ridge=True).dual_problem(X, y, delta=1, ridge=0)
    with pytest.raises(ml.InputError, match="no optional ridge"):
        ml.derive("penalised", ridge=True)


@pytest.mark.parametrize(
    "claim",
    [
        "sum(alpha) - 1/2*sum(alpha_i*alpha_j*y_i*y_j*x_i*x_j)",
        "sum_i alpha_i - 0.5 sum_i sum_j alpha[i] alpha[j] y[i] y[j] K(x_i, x_j)",
        r"L_D = \sum_{i=1}^N \alpha_i - \frac{1}{2} \sum_{i=1}^N \sum_{i'=1}^N "
        r"\alpha_i \alpha_{i'} y_i y_{i'} x_i^T x_{i'}",
        r"W(\alpha) = \sum_i \alpha_i - \frac12 \sum_{i,j} y_i y_j \alpha_i \alpha_j "
        r"\langle x_i, x_j \rangle",
        "cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2",
        "1'alpha - alpha' Q alpha / 2",
        "sum(alpha) - ||sum(alpha*y*x)||^2 / 2",
        "sum(alpha) - (alpha*y) @ K @ (alpha*y) / 2",
        "beta = sum(alpha*y*x)",
        "w = X.T @ (alpha*y)",
        "Σα − ½ΣΣ αα′yy′K",
        "dL/dbeta = beta - sum(alpha*y*x) = 0",
        "β = Σαyx",
        "Σαy = 0",
        "Σ(α + α)y = 0",
        "y @ alpha == 0",
        "α = C − μ",
        "C - alpha_i - mu_i = 0",
        "0 <= alpha <= C",
        "mu_i * xi_i = 0",
    ],
)
def test_a_right_claim_is_identical_however_it_is_typed(claim):
    assert str(derive("penalised").check(claim)) == "identical"


@pytest.mark.parametrize(
    ("claim", "extra", "missing"),
    [
        ("sum(alpha) - alpha'Q alpha", "−Σᵢ Σⱼ αᵢαⱼyᵢyⱼxᵢᵀxⱼ", "−½ Σᵢ Σⱼ αᵢαⱼyᵢyⱼxᵢᵀxⱼ"),
        ("-alpha'Q alpha/2", "", "Σᵢ αᵢ"),
        (SOFT_DUAL + " + C sum(xi)", "C Σᵢ ξᵢ", ""),
        ("beta = sum(alpha*x)", "−Σᵢ αᵢxᵢ", "−Σᵢ αᵢyᵢxᵢ"),
        ("beta = -sum(alpha*y*x)", "Σᵢ αᵢyᵢxᵢ", "−Σᵢ αᵢyᵢxᵢ"),
        ("∂L_P/∂ξᵢ = C − αᵢ", "", "−μᵢ"),
        ("alpha = C", "", "μᵢ"),
        ("alpha = C + mu", "−μᵢ", "μᵢ"),
        ("sum(alpha) = 0", "Σᵢ αᵢ", "Σᵢ αᵢyᵢ"),
        ("alpha_i*y_i = 0", "αᵢyᵢ", "Σᵢ αᵢyᵢ"),
        ("0 <= alpha <= C/n", "−C/n", "−C"),
    ],
)
def test_a_wrong_claim_gets_the_terms_that_differ(claim, extra, missing):
    answer = derive("penalised").check(claim)
    assert not answer
    assert (answer.extra, answer.missing) == (extra, missing)


@pytest.mark.parametrize(
    "claim",
    [
        "", "alpha +", "sum(alpha", "gamma = 0", "alpha = = C", "1/alpha", "1/0", "C^99", "(" * 400,
        "alpha" * 200, "((((((alpha+mu)^2)^2)^2)^2)^2)^2", "beta @ alpha", "C_i", "dL/dC = 0",
        "print('run')", None,
    ],
)  # fmt: skip
def test_a_claim_that_cannot_be_read_is_an_input_error(claim, capsys):
    with pytest.raises(ml.InputError):
        derive("penalised").check(claim)
    assert capsys.readouterr().out == ""
