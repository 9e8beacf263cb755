"""The jobs, and who runs them. Each contender returns what `optimum.py` needs to score it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name

import numpy as np
import plain
import problems

import marginlab as ml

DELTA, GAMMA = 1.345, 0.05


@dataclass(frozen=True)
class Job:
    data: Callable
    shape: tuple[int, int]
    form: str
    options: dict
    peers: dict[str, Callable] = field(default_factory=dict)
    ours: Callable | None = None  # by default, solve

    @property
    def contenders(self):
        return {"marginlab": self.ours or partial(solve, self.form, self.options), **self.peers}


def solve(form, options, X, y):
    fit = ml.solve(form, X, y, **options)
    assert fit.certified
    return fit


def compare(X, y, **options):
    comparison = ml.compare(X, y, C=1.0, **options)
    assert comparison.agree
    repr(comparison)  # the table is part of the job
    return comparison.reference


def whole_path(X, y):
    return ml.path(X, y).at(1.0)


def hundred(X, y):
    return [plain.penalised(X, y, C) for C in [*np.logspace(-3, 3, 99), 1.0]][-1]


def peer(where, **options):
    """An estimator by its import path, so that only the process that times it loads it."""
    return lambda X, y: resolve_name(where)(**options).fit(X, y)


def rehline(X, y):
    from rehline import plqERM_Ridge

    model = plqERM_Ridge(loss={"name": "svm"}, C=1.0)
    model.fit(np.column_stack([X, np.ones(len(y))]), y)
    return model.coef_[:-1], model.coef_[-1]


def skglm_huber(X, y):
    from skglm import GeneralizedLinearEstimator, datafits, penalties, solvers

    solver = solvers.AndersonCD(fit_intercept=True)
    return GeneralizedLinearEstimator(datafits.Huber(DELTA), penalties.L1(0.0), solver).fit(X, y)


def rlm(X, y):
    import statsmodels.api as sm

    found = sm.RLM(y, sm.add_constant(X)).fit().params
    return found[1:], found[0]


def comparing(data, shape, **kernel):
    six = partial(plain.six_forms, C=1.0, gamma=kernel.get("gamma"))
    ours = partial(compare, **kernel)
    return Job(data, shape, "penalised", {"C": 1.0, **kernel}, {"plain CVXPY": six}, ours)


def against_cvxpy(data, form, typed, **options):
    return Job(data, (10_000, 50), form, options, {"plain CVXPY": partial(typed, **options)})


classes, responses, TALL = problems.classes, problems.responses, (100_000, 50)
LIBLINEAR = peer("sklearn.svm:LinearSVC", loss="hinge")
HUBER = {"HuberRegressor": peer("sklearn.linear_model:HuberRegressor", alpha=0)}
LOGISTIC = partial(peer, "sklearn.linear_model:LogisticRegression")
RBF = {"kernel": "rbf", "gamma": GAMMA}
SCALING = [("penalised", classes, {}), ("huber", responses, {"delta": DELTA})]

JOBS = {
    "compare-small": comparing(classes, (200, 2)),
    "compare-medium": comparing(classes, (2000, 20)),
    "compare-large": comparing(classes, (10_000, 50)),
    "compare-wide": comparing(classes, (63, 2300)),
    "compare-rbf": comparing(classes, (2000, 20), **RBF),
    "path": Job(classes, (200, 2), "penalised", {}, {"100 plain solves": hundred}, whole_path),
    "penalised-medium": Job(
        classes, (10_000, 50), "penalised", {}, {"SVC": peer("sklearn.svm:SVC", kernel="linear")}
    ),
    "penalised": Job(classes, TALL, "penalised", {}, {"ReHLine": rehline, "LIBLINEAR": LIBLINEAR}),
    "huber": Job(responses, TALL, "huber", {"delta": DELTA}, HUBER | {"skglm": skglm_huber}),
    "rbf": Job(classes, (20_000, 20), "dual", RBF, {
        "intelex, tol=1e-6": peer("sklearnex.svm:SVC", tol=1e-6, **RBF),
        "SVC": peer("sklearn.svm:SVC", **RBF),
    }),
    "unscaled": against_cvxpy(problems.unscaled, "penalised", plain.penalised, C=1.0),
    "correlated": against_cvxpy(problems.correlated, "penalised", plain.penalised, C=1.0),
    "large-C": against_cvxpy(classes, "penalised", plain.penalised, C=1e6),
    "budget": against_cvxpy(classes, "budget-min-norm", plain.budget_min_norm, budget=4000),
    "hard-margin": against_cvxpy(problems.separable, "min-norm", plain.min_norm),
    "squared-hinge": Job(
        classes, TALL, "squared-hinge", {}, {"LinearSVC": peer("sklearn.svm:LinearSVC")}
    ),
    "huberised-hinge": Job(classes, TALL, "huberised-hinge", {}, {
        "SGDClassifier": peer(
            "sklearn.linear_model:SGDClassifier", loss="modified_huber", alpha=1e-5, random_state=0
        ),
    }),
    "logistic": Job(classes, TALL, "logistic", {}, {
        "LogisticRegression": LOGISTIC(), "the same, tol=1e-10": LOGISTIC(tol=1e-10),
    }),
    "nu": Job(
        classes, TALL, "nu", {"nu": 0.5}, {"NuSVC": peer("sklearn.svm:NuSVC", kernel="linear")}
    ),
    "svr": Job(
        responses, TALL, "svr", {}, {"LinearSVR": peer("sklearn.svm:LinearSVR", epsilon=0.1)}
    ),
    "lad": Job(responses, TALL, "lad", {}, {
        "QuantileRegressor": peer("sklearn.linear_model:QuantileRegressor", alpha=0),
    }),
    "least-squares": Job(responses, TALL, "least-squares", {}, {
        "LinearRegression": peer("sklearn.linear_model:LinearRegression"),
    }),
    "huber-joint-scale": Job(responses, TALL, "huber-joint-scale", {}, HUBER),
    "huber-mad": Job(responses, TALL, "huber", {}, {"RLM": rlm}),
    **{
        f"{form}-{n}": Job(data, (n, 20), form, options)
        for form, data, options in SCALING
        for n in (1000, 10_000, 100_000, 1_000_000)
    },
}  # fmt: skip
