"""Read other libraries' fitted models as claims. Each reader holds one library's conventions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import HuberRegressor, LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from marginlab.auditing.claims import Claim
from marginlab.checks.any_problem.expansion import dense
from marginlab.data.dataset import Array, Dataset, as_dataset
from marginlab.data.errors import InputError, listing
from marginlab.data.kernels import OPTIONS

SAME_DATA = "Pass the X, y and sample_weight that it was fitted on."


def read_model(model: Any, X: Any, y: Any, sample_weight: Any) -> Claim:
    name = type(model).__name__
    if name in ("RLMResults", "RLMResultsWrapper"):  # by name, as statsmodels is optional
        return _rlm(model, X, y, sample_weight)
    if name == "RLM":
        raise InputError("This RLM is not fitted. Audit the results of its fit().")
    if isinstance(model, Pipeline):
        return _pipeline(model, X, y, sample_weight)
    kind = next((kind for kind in READERS if isinstance(model, kind)), None)
    if kind is None or name.endswith("CV"):
        raise InputError(
            f"audit cannot read {name}. It takes {listing(k.__name__ for k in READERS)}, a "
            "Pipeline that ends in one, the results of statsmodels' RLM, or (beta, intercept)."
        )
    _require_fitted(model)
    return READERS[kind](model, _training_data(model, X, y, sample_weight))


def _require_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(
            f"This {type(model).__name__} is not fitted. Call its fit first."
        ) from None


def _training_data(model: Any, X: Any, y: Any, sample_weight: Any) -> Dataset:
    name = type(model).__name__
    if is_classifier(model) and len(model.classes_) != 2:
        raise InputError(
            f"This {name} is multi-class ({len(model.classes_)} classes), and our forms have two. "
            "Fit one class against the rest, and audit that."
        )
    data = as_dataset(X, y, sample_weight)
    width = getattr(model, "n_features_in_", data.X.shape[1])
    if width != data.X.shape[1]:
        raise InputError(
            f"The {name} has {width} features, but X has {data.X.shape[1]}. {SAME_DATA}"
        )
    columns = tuple(getattr(model, "feature_names_in_", data.features))
    if hasattr(X, "columns") and columns != data.features:
        raise InputError(f"The {name} has the columns {listing(columns)}, in order. {SAME_DATA}")
    if not is_classifier(model):
        return data
    if data.labels.tolist() != model.classes_.tolist():
        raise InputError(
            f"The {name} has the classes {listing(model.classes_)}, but y has "
            f"{listing(data.labels)}. {SAME_DATA}"
        )
    return replace(data, positive=data.labels.tolist()[1])


def _pipeline(model: Pipeline, X: Any, y: Any, sample_weight: Any) -> Claim:
    _require_fitted(model)
    if isinstance(X, Dataset):
        data = as_dataset(X, y, sample_weight)
        X, y, sample_weight = data.X, data.y, data.weight
    elif isinstance(y, str) and y in getattr(X, "columns", ()):
        X, y = X.drop(columns=y), X[y]
    if len(model) == 1:
        return read_model(model[-1], X, y, sample_weight)
    try:
        X = model[:-1].transform(X)
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"The Pipeline cannot transform X. {SAME_DATA} It said: {error}"
        ) from error
    claim = read_model(model[-1], X, y, sample_weight)
    note = f"The features are those that leave {listing(list(model.named_steps)[:-1])}."
    return replace(claim, notes=(note, *claim.notes))


def _weighted(data: Dataset, by_class: Array) -> Dataset:
    return replace(data, weight=data.weight * np.where(data.signs > 0, by_class[1], by_class[0]))


def _libsvm(model: Any, data: Dataset, form: str, **parameters: float) -> Claim:
    """LIBSVM keeps u = αy for the support vectors, and leaves the intercept free."""
    name, kept = type(model).__name__, np.flatnonzero(data.weight)
    # It numbers the support vectors after it has dropped the rows of weight zero.
    if model.shape_fit_[0] != len(data.y) or model.support_.max(initial=0) >= len(kept):
        raise InputError(f"The {name} was fitted on other rows or weights. {SAME_DATA}")
    rows, u = kept[model.support_], np.zeros(len(data.y))
    u[rows] = dense(model.dual_coef_)[0]
    vectors = dense(model.support_vectors_)  # empty for a precomputed or callable kernel
    moved = vectors.size and np.abs(vectors - data.X[rows]).max() > 1e-5 * np.abs(vectors).max()
    if moved or (is_classifier(model) and (u * data.signs < 0).any()):
        raise InputError(f"The {name}'s support vectors are not these rows. {SAME_DATA}")
    # `_gamma` is the number that "scale" or "auto" came to.
    values = {"gamma": model._gamma, "degree": model.degree, "coef0": model.coef0}
    kernel = {"kernel": model.kernel} | {k: values[k] for k in OPTIONS.get(model.kernel, ())}
    return Claim(name, form, data, parameters | kernel, model.intercept_.item(), u=u)


def _svc(model: SVC, data: Dataset) -> Claim:
    if np.inf == model.C:
        return _libsvm(model, data, "min-norm")
    claim = _libsvm(model, data, "penalised", C=model.C)
    return replace(claim, data=_weighted(data, model.class_weight_))


def _nu_svc(model: NuSVC, data: Dataset) -> Claim:
    C = np.abs(dense(model.dual_coef_)).sum() / (model.nu * data.weight.sum())
    notes = [
        f"LIBSVM rescales its answer at ν = {model.nu:g} to the penalised form, at C = Σα/νΣw."
    ]
    if model.class_weight is not None:
        notes.append("NuSVC ignores class_weight.")
    return replace(_libsvm(model, data, "penalised", C=C), notes=tuple(notes))


def _svr(model: SVR, data: Dataset) -> Claim:
    return _libsvm(model, data, "svr", C=model.C, epsilon=model.epsilon)


def _linear(model: Any, data: Dataset, form: str, liblinear: bool, **parameters: float) -> Claim:
    """LIBLINEAR has no intercept of its own: it adds a constant column."""
    if is_classifier(model):  # unlike SVC's, these "balanced" weights count sample_weight
        by_class = compute_class_weight(
            model.class_weight, classes=model.classes_, y=data.y, sample_weight=data.weight
        )
        data = _weighted(data, by_class)
    constant = model.intercept_scaling if liblinear else None
    constant = 1.0 if constant == "deprecated" else constant
    beta, intercept = dense(model.coef_).ravel(), dense(model.intercept_).item()
    claim = Claim(type(model).__name__, form, data, parameters, intercept, beta)
    return replace(claim, constant=constant if model.fit_intercept else 0.0)


def _unsupported(model: Any, setting: str, remedy: str) -> InputError:
    return InputError(
        f"{type(model).__name__} with {setting} solves none of our forms. Refit it with {remedy}."
    )


def _linear_svc(model: LinearSVC, data: Dataset) -> Claim:
    if model.multi_class != "ovr":
        raise _unsupported(model, f"multi_class={model.multi_class!r}", "multi_class='ovr'")
    if model.penalty != "l2":
        raise _unsupported(model, "an L1 penalty", "penalty='l2'")
    form = "penalised" if model.loss == "hinge" else "squared-hinge"
    return _linear(model, data, form, liblinear=True, C=model.C)


def _linear_svr(model: LinearSVR, data: Dataset) -> Claim:
    if model.loss != "epsilon_insensitive":
        raise _unsupported(model, f"loss={model.loss!r}", "loss='epsilon_insensitive'")
    return _linear(model, data, "svr", liblinear=True, C=model.C, epsilon=model.epsilon)


def _logistic(model: LogisticRegression, data: Dataset) -> Claim:
    penalty = getattr(model, "penalty", "deprecated")  # if it is set, it overrules l1_ratio
    C: Any = getattr(model, "C", "deprecated")
    if C == "deprecated":  # from scikit-learn 1.10, alpha = 1/C takes its place
        C = 1 / model.alpha if model.alpha else np.inf
    if penalty is None or np.inf == C:
        raise _unsupported(model, "no penalty", "a finite C")
    if penalty == "l1" or (penalty != "l2" and model.l1_ratio):
        raise _unsupported(model, "an L1 penalty", "l1_ratio=0")
    return _linear(model, data, "logistic", liblinear=model.solver == "liblinear", C=C)


def _huber(model: HuberRegressor, data: Dataset) -> Claim:
    parameters = {"delta": model.epsilon, "ridge": model.alpha}
    claim = _linear(model, data, "huber-joint-scale", liblinear=False, **parameters)
    return replace(claim, scale=float(model.scale_))


def _rlm(results: Any, X: Any, y: Any, sample_weight: Any) -> Claim:
    model, beta = results.model, np.asarray(results.params)
    if type(model.M).__name__ != "HuberT":
        raise _unsupported(model, f"the {type(model.M).__name__} norm", "M=HuberT()")
    if sample_weight is not None:
        raise InputError("RLM takes no weights, so leave out sample_weight.")
    if not results.scale > 0:
        raise InputError("This RLM's scale is 0, as it fits most rows exactly, so it has no δ.")

    columns, intercept = np.arange(len(beta)), 0.0
    level = np.flatnonzero((np.ptp(model.exog, axis=0) == 0) & (model.exog[0] != 0))
    free = len(level) > 0 and len(beta) > 1
    if free:
        columns, intercept = np.delete(columns, level[0]), beta[level[0]] * model.exog[0, level[0]]
    data = as_dataset(model.exog[:, columns], model.endog)
    names = tuple(str(model.exog_names[column]) for column in columns)
    data = replace(data, features=names, target=str(model.endog_names))
    if X is not None:
        given = as_dataset(X, y)
        same = any(np.array_equal(given.X, own) for own in (data.X, model.exog))
        if not (same and np.array_equal(given.y, data.y)):
            raise InputError(
                "The RLM was fitted on other data. It keeps its own: leave out X and y."
            )

    note = (
        f"δ is t = {model.M.t:g} times RLM's scale, {results.scale:.6g}, which is taken as given."
    )
    options = {"delta": model.M.t * results.scale}
    claim = Claim("RLM", "huber", data, options, float(intercept), beta[columns], notes=(note,))
    return claim if free else replace(claim, constant=0.0)


READERS: dict[type, Callable[[Any, Dataset], Claim]] = {
    SVC: _svc,
    NuSVC: _nu_svc,
    SVR: _svr,
    LinearSVC: _linear_svc,
    LinearSVR: _linear_svr,
    LogisticRegression: _logistic,
    HuberRegressor: _huber,
}
