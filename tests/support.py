"""Problems to test on, and an oracle that shares no arithmetic with the product."""

import inspect
from dataclasses import replace
from fractions import Fraction

import numpy as np

from marginlab.formulations import FORMS
from marginlab.options import parameter_names
from marginlab.solvers.columns import independent_columns
from marginlab.solvers.settling import settle_columns

HARD = ["max-margin", "min-norm"]
BUDGET = ["budget-max-margin", "budget-min-norm"]
PENALTY = ["penalised", "dual"]
HUBER = ["huber", "huber-qp", "huber-outliers", "huber-dual"]
KINDS = [
    "ties", "duplicates", "units", "mixed", "timestamp", "wide", "dependent", "extreme", "poly",
]  # fmt: skip


def blobs(seed, n=40, p=2, apart=2.0):
    random = np.random.default_rng(seed)
    y = np.where(np.arange(n) < n * random.uniform(0.3, 0.7), 1.0, -1.0)
    return random.normal(size=(n, p)) + np.outer(y, np.ones(p)) * apart / 2 / np.sqrt(p), y


def line(seed, n=40, p=2):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, p))
    return X, X @ random.normal(size=p) + 1 + random.standard_t(2, n)


def softness(name, **values):
    """Those of the values that the form takes."""
    return {key: value for key, value in values.items() if key in parameter_names(FORMS[name])}


def plant(monkeypatch, name, right, wrong):
    """Register the form with one piece of its CVXPY problem's source changed."""
    form = FORMS[name]
    source = inspect.getsource(form.build)
    assert right in source
    namespace = dict(form.build.__globals__)
    exec(source.replace(right, wrong), namespace)
    monkeypatch.setitem(FORMS, name, replace(form, build=namespace["build"]))


def awkward(seed):
    """A small problem of one of the kinds that break solvers: X, y and its parameters."""
    random = np.random.default_rng(seed)
    n, p = int(random.integers(3, 16)), int(random.integers(1, 4))
    kinds = set(random.choice(KINDS, 2))
    p = n + 3 if "wide" in kinds else p
    X = (
        random.integers(-2, 3, (n, p))
        if "ties" in kinds
        else random.integers(-800, 800, (n, p)) / 128
    )
    X = X.astype(float)
    if "duplicates" in kinds:
        X[n // 2 :] = X[random.integers(0, n // 2, n - n // 2)]
    if "dependent" in kinds:
        X = np.column_stack([X, 2 * X[:, 0], np.ones(n)])
    signal = X[:, 0] + random.normal(size=n) * random.choice([0.1, 3])
    task = random.choice(["hard", "C", "budget", "delta"])
    scale = 10.0 ** random.integers(-8, 9) if "units" in kinds else 1.0
    exact_units = task == "delta" and (
        "dependent" in kinds or "wide" in kinds or "ties" in kinds or "duplicates" in kinds
    )
    units = scale * 10.0 ** (random.integers(-6, 7, X.shape[1]) * ("mixed" in kinds))
    X *= 2.0 ** np.round(np.log2(units)) if exact_units else units  # keep exact dependence exact
    if "timestamp" in kinds and not kinds & {"units", "mixed"}:
        X[:, 0] += 1.7e9
    extreme = "extreme" in kinds
    if task == "delta":
        y = np.round(signal * 4) / 4
        y[0] += 10.0 ** random.choice([0, 1, 6, 12])
        return X, y, {"delta": 10.0 ** random.integers(*((-8, 11) if extreme else (-1, 2)))}
    y = np.where(signal > np.median(signal) + random.normal() / 2, 1.0, -1.0)
    y[:2] = 1, -1
    options = (
        {"kernel": "poly", "degree": int(random.integers(2, 4))}
        if "poly" in kinds and p < 4
        else {}
    )
    if task == "C":
        options["C"] = 10.0 ** random.integers(*((-8, 11) if extreme else (-2, 3))) / scale**2
    if task == "budget":
        most = 2 * min((y > 0).sum(), (y < 0).sum())
        options["budget"] = float(
            random.choice([random.uniform(0, most), random.integers(most + 1), most - 1e-9, 1e-9])
        )
    return X, y, options


def forms_for(options):
    named = {"delta": HUBER, "budget": BUDGET, "C": PENALTY}
    return next((forms for key, forms in named.items() if key in options), HARD)


def exact_optimum(fit):
    """The verdict and exact f at the rows. Exact pivoting proposes them; fractions judge them."""
    problem = fit.setting.exact_problem(fit.model)
    answer = settle_columns(problem, independent_columns(problem), fit.answer.solution.rounded())
    X, y = (np.frompyfunc(Fraction, 1, 1)(a) for a in (fit.data.X, fit.setting.target))
    K = (
        X @ X.T
        if fit.setting.kernel.name == "linear"
        else (X @ X.T + 1) ** fit.setting.kernel.degree
    )
    parameters = {name: Fraction(value) for name, value in fit.model.parameters.items()}
    if answer.overlap is not None:
        a = fractions(answer.overlap)
        assert 0 <= a.min() <= a.max() <= 1
        assert a @ y == 0
        assert not (K @ (a * y)).any()
        assert a.sum() > parameters.get("budget", 0)
        return answer.verdict, None
    u, f = fractions(answer.solution.u), fractions(answer.solution.fitted)
    assert u.sum() == 0
    if "delta" in parameters:
        f, delta = f + Fraction(fit.setting.offset), parameters["delta"]
        assert len(set(f - X @ fractions(answer.solution.coef))) == 1
        assert (u == np.clip(y - f, -delta, delta)).all()
        assert not (u @ X).any()
        return answer.verdict, f
    C, alpha, slack = (
        parameters.get("C") or fractions([answer.solution.level])[0],
        u * y,
        np.maximum(1 - y * f, 0),
    )
    assert len(set(f - K @ u)) == 1
    assert 0 <= alpha.min() <= alpha.max() <= C
    assert not (alpha * (y * f - 1 + slack)).any()
    assert not ((C - alpha) * slack).any()
    if "C" not in parameters:
        budget = parameters.get("budget", 0)
        assert slack.sum() == budget or (C == 0 and slack.sum() < budget)
    assert (answer.verdict == "no-hyperplane") == (not (K @ u).any())
    return answer.verdict, f


def fractions(values):
    return np.array([Fraction(str(value)) for value in values])


def assert_is_optimum(fit):
    verdict, f = exact_optimum(fit)
    assert fit.certified
    assert fit.verdict == verdict
    if f is None:
        return
    if fit.model.classifies:
        spread = (f - f.mean()).astype(float)
        allowed = 1e-8 * np.abs(spread).max() + 1e-15 * max(np.abs(fit.fitted).max(), 1)
        assert np.abs(fit.fitted - fit.fitted.mean() - spread).max() <= allowed
    elif fit.unique:
        assert np.abs(fit.fitted - f.astype(float)).max() <= 1e-8 * float(np.abs(f).max())
