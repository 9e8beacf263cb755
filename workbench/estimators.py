"""The forms as scikit-learn estimators."""

import warnings
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from marginlab.checks.certificate import Certificate
from marginlab.data.dataset import Array, Dataset, as_dataset
from marginlab.data.errors import InputError
from marginlab.data.space import Features
from marginlab.formulations import find_form
from marginlab.formulations.model import Verdict
from marginlab.solvers.display import route_remark
from marginlab.solvers.fit import Fit
from marginlab.solvers.settling import judge
from marginlab.solving import solve

__all__ = ["MarginClassifier", "RobustRegressor"]

REMEDIES = {
    Verdict.NOT_SEPARABLE: "Use a soft margin, such as form='penalised'.",
    Verdict.BUDGET_TOO_SMALL: "Raise the budget.",
    Verdict.NO_HYPERPLANE: "Try another kernel, class_weight='balanced', or another budget or nu.",
    Verdict.UNSOLVED: "Try standardise=True, or another solver.",
}


class _FormEstimator(BaseEstimator):  # type: ignore[misc]
    """Its parameters are `form` and the options of `solve`, where None means unset."""

    form: str
    kernel: Any
    fit_: Fit

    def _dataset(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        if find_form(self.form).model.classifies != is_classifier(self):
            other = "RobustRegressor" if is_classifier(self) else "MarginClassifier"
            raise InputError(f"The {self.form} form belongs to {other}. Use that instead.")
        data = as_dataset(X, y, None if sample_weight is None else np.asarray(sample_weight))
        return replace(data, features=tuple(getattr(self, "feature_names_in_", data.features)))

    def _keep(self, fit: Fit) -> Self:
        """Accept the fit, but never in silence unless it is a certified hyperplane."""
        if not fit.has_solution:
            proof = "certified" if fit.certified else "not certified"
            raise InputError(
                f"The {fit.form} form has nothing to predict with: its verdict is {fit.verdict} "
                f"({proof}). {REMEDIES.get(fit.verdict, REMEDIES[Verdict.UNSOLVED])}"
            )
        if not fit.certified:
            message = f"The {fit.form} fit is not certified; see fit_.kkt. {route_remark(fit)}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        elif fit.verdict == Verdict.NO_HYPERPLANE:
            message = f"The {fit.form} fit has no hyperplane: β = 0, so it predicts one class."
            warnings.warn(f"{message} {REMEDIES[fit.verdict]}", stacklevel=3)
        self.fit_ = fit
        return self

    def _function(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.fit_.decision_function(validate_data(self, X, accept_sparse="csr", reset=False))

    def _field(self, name: str) -> Any:
        check_is_fitted(self)
        if (value := getattr(self.fit_, name)) is None:
            kernel = self.fit_.setting.kernel
            raise AttributeError(f"The {self.fit_.form} fit with the {kernel} has no {name}.")
        return value

    @property
    def support_(self) -> Array:
        """The indices of the support vectors."""
        return np.array(self._field("support"))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = str(self.kernel).lower() == "precomputed"
        return tags


class MarginClassifier(ClassifierMixin, _FormEstimator):  # type: ignore[misc]
    """A classifier for two classes, by any form. `fit_` is the certified fit.

    The other parameters are those of `marginlab.solve`. `classes_[1]` plays +1.
    """

    def __init__(
        self,
        form: str = "penalised",
        *,
        C: float | None = None,
        budget: float | None = None,
        nu: float | None = None,
        kernel: Any = "linear",
        gamma: float | str | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        class_weight: Any = None,
        standardise: bool = False,
        solver: str | None = None,
        screen: bool = True,
    ) -> None:
        self.form = form
        self.C, self.budget, self.nu = C, budget, nu
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.class_weight, self.standardise = class_weight, standardise
        self.solver, self.screen = solver, screen

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.__dict__.pop("fit_", None)  # a fit that fails must not leave the last one in place
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes: "
                "wrap this estimator in OneVsRestClassifier or OneVsOneClassifier, from "
                "sklearn.multiclass."
            )
        data = self._dataset(X, y, sample_weight)
        return self._keep(solve(X=data, **self.get_params(deep=False)))

    def decision_function(self, X: Any) -> Array:
        """f at new points. It is positive for `classes_[1]`."""
        return self._function(X)

    def predict(self, X: Any) -> Array:
        positive = self._function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    @available_if(lambda self: find_form(self.form).name == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """Each class's probability. Only the logistic form estimates one."""
        f = self._function(X)
        return np.column_stack([expit(-f), expit(f)])

    @property
    def coef_(self) -> Array:
        """β as one row, under the linear kernel."""
        return np.array([self._field("beta")])

    @property
    def intercept_(self) -> Array:
        return np.array([self._field("intercept")])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class RobustRegressor(RegressorMixin, _FormEstimator):  # type: ignore[misc]
    """A regression by any form. `fit_` is the certified fit.

    The other parameters are those of `marginlab.solve`. By default δ is 1.345 robust scales.
    """

    def __init__(
        self,
        form: str = "huber",
        *,
        delta: float | None = None,
        scale: str | None = None,
        ridge: float | None = None,
        C: float | None = None,
        epsilon: float | None = None,
        kernel: Any = "linear",
        gamma: float | str | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        standardise: bool = False,
        solver: str | None = None,
        screen: bool = True,
    ) -> None:
        self.form = form
        self.delta, self.scale, self.ridge = delta, scale, ridge
        self.C, self.epsilon = C, epsilon
        self.kernel, self.gamma, self.degree, self.coef0 = kernel, gamma, degree, coef0
        self.standardise = standardise
        self.solver, self.screen = solver, screen

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.__dict__.pop("fit_", None)  # a fit that fails must not leave the last one in place
        X, y = validate_data(self, X, y, accept_sparse="csr", y_numeric=True)
        data = self._dataset(X, y, sample_weight)
        try:
            fit = solve(X=data, **self.get_params(deep=False))
        except InputError as error:
            # One such fold should not end a search, and without a ridge the limit is known.
            if self.ridge or "scale of the residuals is zero" not in str(error):
                raise
            warnings.warn(
                "The robust scale of the residuals is zero, so this is the lad fit: Huber's limit "
                "as δ shrinks. For a δ in the response's units, use form='huber' and give delta.",
                stacklevel=2,
            )
            fit = solve(
                "lad", data, standardise=self.standardise, solver=self.solver, screen=self.screen
            )
        return self._keep(_least_norm(fit))

    def predict(self, X: Any) -> Array:
        return self._function(X)

    @property
    def coef_(self) -> Array:
        """β, under the linear kernel."""
        return np.array(self._field("beta"))

    @property
    def intercept_(self) -> float:
        return float(self._field("intercept"))


def _least_norm(fit: Fit) -> Fit:
    """With dependent columns, the shortest β that has these fitted values, if it is certified too.

    LinearRegression chooses likewise. It makes predictions independent of the order of the rows.
    """
    if fit.answer.full_rank or not fit.certified:
        return fit
    problem, solution = fit.setting.problem(fit.model), fit.answer.solution.rounded()
    assert isinstance(problem.rows, Features)
    mean = problem.rows.H.mean(axis=0)
    centred = problem.rows.H - mean
    coef = np.linalg.lstsq(centred, centred @ solution.coef)[0]
    intercept = solution.intercept + mean @ (solution.coef - coef)
    answer = judge(problem, replace(solution, coef=coef, intercept=intercept), fit.answer.steps)
    # A scale that follows the residuals adds a condition, and the residuals have not moved.
    extra = fit.kkt.conditions[len(answer.certificate.conditions) :]
    certificate = Certificate(answer.certificate.conditions + extra)
    if not certificate.holds:
        return fit
    return replace(fit, answer=replace(answer, certificate=certificate, full_rank=False))
