import json

import cvxpy as cp
import numpy as np
import pytest

import marginlab as ml
from marginlab.checks.any_problem import kkt
from marginlab.data.errors import InputError
from marginlab.formulations import FORMS


def classes(rng, n=40, p=3, apart=1.0, share=0.4):
    y = np.where(np.arange(n) < share * n, 1.0, -1.0)
    return rng.normal(size=(n, p)) + apart / 2 * y[:, None], y


def line(rng, n=40, p=3):
    X = rng.normal(size=(n, p))
    return X, X @ np.arange(1, p + 1) + rng.standard_t(2, size=n)


def affine(X):
    beta = cp.Variable(X.shape[1], name="beta")
    return beta, X @ beta + cp.Variable(name="intercept")


def minimise(objective, *constraints):
    return cp.Problem(cp.Minimize(objective), list(constraints))


def maximise(objective, *constraints):
    return cp.Problem(cp.Maximize(objective), list(constraints))


def solved(problem):
    problem.solve(solver=cp.CLARABEL)
    return problem


def groups(problem):
    return {failure.group for failure in kkt(problem).failures}


def penalised(X, y, C=1.0):
    beta, f = affine(X)
    slack = cp.Variable(len(y), nonneg=True, name="slack")
    return minimise(cp.sum_squares(beta) / 2 + C * cp.sum(slack), cp.multiply(y, f) >= 1 - slack)


def hinge(X, y, C=1.0):
    beta, f = affine(X)
    return minimise(cp.sum_squares(beta) / 2 + C * cp.sum(cp.pos(1 - cp.multiply(y, f))))


def dual(X, y, C=1.0):
    alpha, Z = cp.Variable(len(y)), X * y[:, None]
    gain = cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(Z @ Z.T)) / 2
    return maximise(gain, alpha >= 0, alpha <= C, y @ alpha == 0)


def factored_dual(X, y, C=1.0):
    alpha = cp.Variable(len(y), bounds=[0, C])
    gain = cp.sum(alpha) - cp.sum_squares(X.T @ cp.multiply(y, alpha)) / 2
    return maximise(gain, y @ alpha == 0)


def min_norm(X, y):
    beta, f = affine(X)
    return minimise(cp.norm(beta), cp.multiply(y, f) >= 1)


def max_margin(X, y):
    (beta, f), M = affine(X), cp.Variable()
    return maximise(M, cp.multiply(y, f) >= M, cp.norm(beta) <= 1)


def budget_max_margin(X, y):
    (beta, f), M, eta = affine(X), cp.Variable(), cp.Variable(len(y), nonneg=True)
    budget = cp.sum(eta) <= 0.6 * len(y) * M
    return maximise(M, cp.multiply(y, f) >= M - eta, cp.norm(beta) <= 1, budget)


def logistic(X, y):
    return minimise(cp.sum(cp.logistic(-cp.multiply(y, affine(X)[1]))))


def huber(X, y):
    return minimise(cp.sum(cp.huber(y - affine(X)[1], 1.0)) / 2)


def huber_qp(X, y):
    r, u, v = y - affine(X)[1], cp.Variable(len(y)), cp.Variable(len(y))
    return minimise(cp.sum_squares(u) / 2 + cp.sum(v), r - u <= v, -v <= r - u)


def huber_outliers(X, y):
    shift = cp.Variable(len(y))
    return minimise(cp.sum_squares(y - affine(X)[1] - shift) / 2 + cp.norm1(shift))


def huber_dual(X, y):
    u = cp.Variable(len(y))
    return maximise(y @ u - cp.sum_squares(u) / 2, cp.abs(u) <= 1, X.T @ u == 0, cp.sum(u) == 0)


def lasso(X, y, weight=60.0):
    beta, f = affine(X)
    return minimise(
        cp.sum_squares(y - f) + cp.Parameter(nonneg=True, value=weight) * cp.norm1(beta)
    )


def fit_by(loss):
    return lambda X, y: minimise(loss(y - affine(X)[1]))


def linear_program(rng):
    A, x = rng.normal(size=(4, 9)), cp.Variable(9)
    return minimise(rng.uniform(1, 2, 9) @ x, A @ x == A @ rng.uniform(size=9), x >= 0)


def entropy(rng):
    A, x = rng.normal(size=(3, 12)), cp.Variable(12)
    return maximise(cp.sum(cp.entr(x)), cp.sum(x) == 1, A @ x <= A @ rng.dirichlet([0.3] * 12))


def on_matrix(build, **attributes):
    def problem(rng):
        A = rng.normal(size=(4, 4))
        return build(cp.Variable((4, 4), **attributes), A + A.T)

    return problem


def on_vector(build, **attributes):
    return lambda rng: build(cp.Variable(4, **attributes), rng.normal(size=4) + np.r_[3, -3, 0, 0])


def nearest(constrain, **attributes):
    return on_vector(lambda x, a: minimise(cp.sum_squares(x - a), *constrain(x)), **attributes)


def shrunk(penalty, **attributes):
    return on_matrix(lambda X, A: minimise(cp.sum_squares(X - A) + penalty(X)), **attributes)


def on(data, form, **options):
    return lambda rng: form(*data(rng, **options))


SVMS = [penalised, hinge, dual, factored_dual]
HUBERS = [huber, huber_qp, huber_outliers]
KINDS = {
    **{form.__name__: on(classes, form) for form in [*SVMS, logistic]},
    **{form.__name__: on(classes, form, apart=5) for form in [min_norm, max_margin]},
    **{form.__name__: on(line, form) for form in [*HUBERS, huber_dual, lasso]},
    "budget_max_margin": on(classes, budget_max_margin, apart=1.5),
    "absolute": on(line, fit_by(cp.norm1)),
    "norm_inf": on(line, fit_by(cp.norm_inf)),
    "range": on(line, fit_by(lambda r: cp.max(r) - cp.min(r) + cp.abs(r[0]))),
    "sum_largest": on(line, fit_by(lambda r: cp.sum_largest(cp.abs(r), 5))),
    "nested": on(line, fit_by(lambda r: cp.norm(cp.pos(cp.square(r) - 1)))),
    "linear_program": linear_program,
    "entropy": entropy,
    "sdp": on_matrix(
        lambda X, A: minimise(cp.trace(A @ X), X >> 0, cp.diag(X) == 1), symmetric=True
    ),
    "psd": on_matrix(lambda X, A: maximise(cp.trace(A @ X), cp.trace(X) == 1), PSD=True),
    "log_det": on_matrix(
        lambda X, A: maximise(cp.log_det(X) - cp.trace((A @ A + np.eye(4)) @ X)), symmetric=True
    ),
    "nuclear": shrunk(lambda X: 3 * cp.normNuc(X)),
    "lambda_max": shrunk(lambda X: 9 * cp.lambda_max(X), symmetric=True),
    "groups": shrunk(lambda X: 4 * cp.sum(cp.norm(X, axis=0))),
    "diag": shrunk(cp.trace, diag=True),
    "nonpos": nearest(lambda x: [], nonpos=True),
    "ball": nearest(lambda x: [cp.sum_squares(x) <= 1]),
    "l1_ball": nearest(lambda x: [cp.norm1(x) <= 1]),
    "concave": nearest(lambda x: [cp.minimum(x, x[0], 2) >= 1]),
    "domain": on_vector(lambda x, a: minimise(cp.sum(x**1.5) + a @ x)),
    "soc": nearest(lambda x: [cp.SOC(x[2], x[:2])]),
    "exp_cone": nearest(lambda x: [cp.ExpCone(x[0], x[1], x[2])]),
    "pow_cone": nearest(lambda x: [cp.PowCone3D(x[0], x[1], x[2], 0.3)]),
    "bare_cones": nearest(lambda x: [cp.NonNeg(x[1]), cp.Zero(x[0] - 1)]),
}

DEGENERATE = {
    "zero on a bound": on_vector(lambda x, a: minimise(cp.sum_squares(x), x >= 0)),
    "zero on an attribute": on_vector(lambda x, a: minimise(cp.sum_squares(x)), nonneg=True),
    "zero inside": on_vector(lambda x, a: minimise(cp.sum_squares(x), x <= 1, x >= -2)),
    "norm at zero": on_vector(lambda x, a: minimise(cp.norm(x) + a @ x / 20)),
    "zero vertex": on_vector(lambda x, a: minimise(cp.sum(x), x >= 0)),
    "feasibility": on_vector(lambda x, a: minimise(0, x >= a, cp.sum(x) <= 20)),
    "exact fit": on_vector(lambda x, a: minimise(cp.norm1(x - a), x <= 50)),
    "exact norm": on_vector(lambda x, a: minimise(cp.norm(x - a))),
    "exact squares": on_vector(lambda x, a: minimise(cp.sum_squares(x - a), x <= 50)),
    "exact divergence": on_vector(lambda x, a: minimise(cp.sum(cp.kl_div(x, 1 + abs(a))))),
    "idle variable": on_vector(lambda x, a: minimise(x[0], x >= a, x <= 9)),
    "tie": on_vector(lambda x, a: minimise(cp.sum(x), cp.sum(x) >= 1, cp.sum(x) >= 1, x >= 0)),
    "empty lasso": lambda rng: lasso(*line(rng), weight=1e4),
    "exact huber": lambda rng: huber(X := rng.normal(size=(9, 2)), X @ [1.0, 0.0]),
    **{
        f"xor {form.__name__}": lambda rng, form=form: form(
            np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]]), np.array([1.0, 1, -1, -1])
        )
        for form in SVMS
    },
    **{f"no slack {form.__name__}": on(classes, form, apart=6) for form in SVMS},
}


def build(name):
    return {**KINDS, **DEGENERATE}[name](np.random.default_rng(0))


def nudge(variable, share):
    """Move every entry by this share of the largest. `save_value` skips the attributes' check."""
    value = variable.value.toarray() if hasattr(variable.value, "toarray") else variable.value
    signs = np.random.default_rng(1).choice([-1, 1], variable.shape)
    variable.save_value(value + share * np.abs(value).max() * signs)


@pytest.mark.parametrize("name", KINDS)
def test_an_optimum_holds_and_a_point_a_thousandth_away_fails(name):
    problem = solved(build(name))
    assert kkt(problem).holds
    nudge(problem.variables()[0], 1e-3)
    assert not kkt(problem).holds


@pytest.mark.parametrize("name", DEGENERATE)
def test_an_accurate_degenerate_optimum_holds(name):
    problem = build(name)
    problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    assert kkt(problem).holds


@pytest.mark.parametrize(
    ("solver", "name"),
    [("SCS", name) for name in ("hinge", "soc", "exp_cone", "sdp", "nuclear", "max_margin")]
    + [("OSQP", name) for name in ("penalised", "factored_dual", "lasso", "huber", "norm_inf")],
)
def test_first_order_solvers_pass_at_their_defaults(solver, name):
    problem = build(name)
    problem.solve(solver=solver)
    assert kkt(problem).holds


@pytest.mark.parametrize("name", FORMS)
def test_every_formulation(name):
    rng = np.random.default_rng(0)
    apart = 6 if name in ("max-margin", "min-norm") else 1.5
    X, y = classes(rng, apart=apart) if FORMS[name].model.classifies else line(rng)
    options = {"budget": 20} if "budget" in name else {}
    problem = solved(ml.formulation(name, X, y, **options).problem)
    assert ml.kkt(problem).holds
    nudge(problem.variables()[0], 1e-2)
    assert not ml.kkt(problem).holds


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_objectives_units_do_not_matter(scale):
    problem = solved(build("dual"))
    scaled = maximise(scale * problem.objective.expr, *problem.constraints)
    assert "stationarity" in groups(scaled)
    for constraint in scaled.constraints:
        constraint.save_dual_value(scale * constraint.dual_value)
    assert kkt(scaled).holds


@pytest.mark.parametrize(
    ("point", "multiplier", "failing"),
    [
        (1, 2, set()),
        (1, 3, {"stationarity"}),
        (2, 4, {"complementarity", "gap"}),
        (0, 0, {"primal feasibility"}),
        (1, -2, {"stationarity", "dual feasibility"}),
    ],
)
def test_each_group_fails_for_its_own_reason(point, multiplier, failing):
    x = cp.Variable(value=point)
    problem = minimise(x**2, x >= 1)
    problem.constraints[0].save_dual_value(np.array(float(multiplier)))
    assert groups(problem) == failing


@pytest.mark.parametrize(("sense", "sign"), [(minimise, 1), (maximise, -1)])
def test_the_stated_convention_is_cvxpys(sense, sign):
    x = cp.Variable()
    problem = solved(sense(sign * x**2, x == 1))
    assert problem.constraints[0].dual_value == pytest.approx(-2)  # 2x + λ = 0
    assert kkt(problem).holds
    assert ("L = −f" in kkt(problem).convention) == (sign < 0)


def test_a_changed_parameter_is_noticed_and_the_problem_is_left_alone():
    problem = solved(build("lasso"))
    before = [variable.value.copy() for variable in problem.variables()]
    problem.parameters()[0].value = 50.0
    assert "stationarity" in groups(problem)
    assert all(map(np.array_equal, before, [variable.value for variable in problem.variables()]))


def test_the_report_keeps_names_as_text_and_stays_short():
    x = cp.Variable(30, name="<b>x</b>")
    report = kkt(solved(minimise(cp.sum_squares(x), *(entry >= 1 for entry in x))))
    assert "<b>x" not in report._repr_html_()
    assert "18 more, none worse" in repr(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["holds"] is True


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda x: "problem", "cvxpy.Problem"),
        (lambda x: minimise(x**2), "unsolved"),
        (lambda x: maximise(x**2), "not convex"),
        (lambda x: minimise(cp.Variable(integer=True) ** 2), "integer"),
        (lambda x: minimise(cp.abs(x - cp.Parameter())), "Parameters have no value"),
        (lambda x: solved(minimise(cp.suppfunc(x, [cp.abs(x) <= 1])(cp.Variable()))), "SuppFunc"),
        (lambda x: solved(minimise(x, x >= 1, x <= 0)), "infeasible"),
    ],
)
def test_what_cannot_be_judged_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        kkt(make(cp.Variable()))
