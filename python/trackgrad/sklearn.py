"""Estimators for scikit-learn."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from ._group import Group
from ._job import Job
from ._options import Options, check_keywords
from ._run import run_job
from ._train import warn_unless_done

__all__ = ["DecentralizedClassifier", "DecentralizedRegressor"]

_Self = TypeVar("_Self", bound="_Decentralized")
_ACCEPTED: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": "allow-nan",
}


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    if sample_weight is None:
        return None
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {weights.argmin()} (from 0)")
    return weights


def _has_gaps(X: Any) -> bool:
    return bool(np.isnan((X.data if issparse(X) else X).min(initial=0)))


class _Decentralized(BaseEstimator):
    """What both estimators share. None leaves an option at the library's default."""

    _task: str

    def __init__(
        self,
        *,
        model: str | None = None,
        l2: float | None = None,
        l1: float | None = None,
        fit_intercept: bool = True,
        network: Any = None,
        weights: str | None = None,
        split: str | None = None,
        method: str | None = None,
        step: float | None = None,
        batch: int | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        precision: str | None = None,
        seed: int | None = None,
        threads: int | None = None,
        options: dict[str, Any] | None = None,
        comm: Any = None,
    ) -> None:
        self.model = model
        self.l2 = l2
        self.l1 = l1
        self.fit_intercept = fit_intercept
        self.network = network
        self.weights = weights
        self.split = split
        self.method = method
        self.step = step
        self.batch = batch
        self.iterations = iterations
        self.tolerance = tolerance
        self.precision = precision
        self.seed = seed
        self.threads = threads
        self.options = options
        self.comm = comm

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def _keywords(self) -> dict[str, Any]:
        keywords = {name: getattr(self, name) for name in self._get_param_names()}
        del keywords["comm"]
        if isinstance(keywords.get("class_weight"), Mapping):  # it goes into the rows' weights
            del keywords["class_weight"]
        keywords["no_intercept"] = not keywords.pop("fit_intercept")
        others = keywords.pop("options") or {}
        check_keywords(type(self).__name__, others)
        return keywords | others | {"task": self._task}

    def _targets(self, y: NDArray[Any], group: Group) -> NDArray[Any]:
        return y.astype(np.float64)

    def _weigh_classes(
        self, y: NDArray[Any], weights: NDArray[np.float64] | None
    ) -> NDArray[np.float64] | None:
        return weights

    def fit(
        self: _Self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        sites: ArrayLike | None = None,
    ) -> _Self:
        """Trains. A row counts `sample_weight` times, and a NaN in a dense X is filled with its
        column's mean. `sites` may say for each row where it lives: each site is then one node."""
        with Job(self.comm, self._keywords()) as job:
            X, labels = validate_data(self, X, y, y_numeric=self._task == "regression", **_ACCEPTED)
            check_consistent_length(X, sites)
            weights = self._weigh_classes(labels, _checked_weights(sample_weight, len(labels)))
            if weights is not None and not weights.any():
                raise ValueError("the weights are all zero")
            if weights is not None and not weights.all():  # nor do their classes and sites count
                kept = np.flatnonzero(weights)
                X, labels, weights = X[kept], labels[kept], weights[kept]
                sites = None if sites is None else np.asarray(sites)[kept]
            targets = self._targets(labels, job.group)
            if any(job.group.gather(_has_gaps(X) and not issparse(X))):
                job.keywords.setdefault("numeric", f"1-{X.shape[1]}")  # none are dates or codes
            self._means = np.asarray(X.mean(axis=0), np.float64).ravel()
            row_weight: Any = weights
            if sites is not None:
                names, site = np.unique(sites, return_inverse=True)
                rows = np.split(np.argsort(site, kind="stable"), np.bincount(site).cumsum()[:-1])
                X = {name: (X[own], targets[own]) for name, own in zip(names, rows)}
                row_weight = None if weights is None else [weights[own] for own in rows]
            if row_weight is not None:
                job.keywords["row_weight"] = row_weight
            job.take_data(X, targets if sites is None else None, replicated=False)
            result = run_job(job, None, 1, keep_nodes=False)
        if result.model is None:
            raise ValueError(f"{result.method} diverged. {result.advice}")
        self.result_, self.model_, self.n_iter_ = result, result.model, result.iterations
        warn_unless_done(result, ConvergenceWarning)
        return self

    def _linear_layer(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        check_is_fitted(self)
        if len(layers := self.model_.layers) > 1:
            raise AttributeError("only a linear model has coef_ and intercept_: see model_.layers")
        weights, intercepts = layers[0]
        left_out = set(self.result_.data["ignored"])  # such as a column without values
        if not left_out:
            return weights, intercepts
        places = [j for j in range(self.n_features_in_) if f"column {j + 1}" not in left_out]
        full = np.zeros((len(weights), weights.shape[1] + len(left_out)))
        full[:, [*places, *range(self.n_features_in_, full.shape[1])]] = weights
        return full, intercepts

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, **_ACCEPTED)
        if self.model_.feature_names or issparse(rows) or not _has_gaps(rows):
            return rows
        return np.where(np.isnan(rows), self._means, rows)  # a matrix's model keeps no means


class DecentralizedClassifier(ClassifierMixin, _Decentralized):
    """Logistic or softmax regression, or an MLP, trained over a network of nodes.

    The parameters are options of `trackgrad.train`, and `options` is a dictionary of any others.
    LogisticRegression's C is l2 = 1/(C × rows), and the default is C = 1. `class_weight` is
    "balanced", or a dictionary with a factor for each class.

    After `fit` it has `classes_`, `n_iter_`, `model_`, `result_` (the `Fit`), and if it is linear,
    `coef_` and `intercept_`.
    """

    _task = "classification"

    def __init__(
        self,
        *,
        model: str | None = None,
        l2: float | None = None,
        l1: float | None = None,
        fit_intercept: bool = True,
        class_weight: str | Mapping[Any, float] | None = None,
        network: Any = None,
        weights: str | None = None,
        split: str | None = None,
        method: str | None = None,
        step: float | None = None,
        batch: int | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        precision: str | None = None,
        seed: int | None = None,
        threads: int | None = None,
        options: dict[str, Any] | None = None,
        comm: Any = None,
    ) -> None:
        super().__init__(
            model=model,
            l2=l2,
            l1=l1,
            fit_intercept=fit_intercept,
            network=network,
            weights=weights,
            split=split,
            method=method,
            step=step,
            batch=batch,
            iterations=iterations,
            tolerance=tolerance,
            precision=precision,
            seed=seed,
            threads=threads,
            options=options,
            comm=comm,
        )
        self.class_weight = class_weight

    def _weigh_classes(
        self, y: NDArray[Any], weights: NDArray[np.float64] | None
    ) -> NDArray[np.float64] | None:
        if not isinstance(self.class_weight, Mapping):
            return weights
        own, index = np.unique(y, return_inverse=True)
        unknown = set(self.class_weight) - set(own)
        if unknown and set(own) - set(self.class_weight) and not self.comm:
            raise ValueError(f"class_weight names {unknown.pop()!r}, which is no class of y")
        factors = np.array([self.class_weight.get(label, 1) for label in own], np.float64)
        if not (factors >= 0).all():
            raise ValueError("class_weight must not be negative")
        return factors[index] if weights is None else weights * factors[index]

    def _targets(self, y: NDArray[Any], group: Group) -> NDArray[Any]:
        """Classes go by number, so that a label such as "NA" is never read as a missing cell."""
        check_classification_targets(y)
        own, rows = np.unique(y, return_counts=True)
        fewest = int(Options({"min_count": self._keywords().get("min_count")})["min_count"] or 1)
        if group.comm and rows.min() < fewest:  # before its name can leave this rank
            raise ValueError(
                f"a class has fewer rows on this rank than min_count, which is {fewest}"
            )
        self.classes_ = np.unique(np.concatenate(group.gather(own)))
        if len(self.classes_) < 2:
            raise ValueError(f"the data has only one class, {self.classes_[0]}")
        return np.searchsorted(self.classes_, y)

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._linear_layer()[0]

    @property
    def intercept_(self) -> NDArray[np.float64]:
        return self._linear_layer()[1]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        rows = self._rows(X)
        return self.classes_[self.model_.predict(rows, threads=self.threads)]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`, rows × classes."""
        rows = self._rows(X)
        return self.model_.predict_proba(rows, threads=self.threads)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        return np.log(self.predict_proba(X))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The margin of the second class, or with more classes a logit for each."""
        rows = self._rows(X)
        return self.model_.decision_function(rows, threads=self.threads)


class DecentralizedRegressor(RegressorMixin, _Decentralized):
    """Ridge regression, the elastic net or an MLP, trained over a network of nodes.

    The parameters are options of `trackgrad.train`, and `options` is a dictionary of any others.
    Ridge's alpha is l2 = alpha/rows, and the default is alpha = 1.

    After `fit` it has `n_iter_`, `model_`, `result_` (the `Fit`), and if it is linear, `coef_` and
    `intercept_`.
    """

    _task = "regression"

    @property
    def coef_(self) -> NDArray[np.float64]:
        return self._linear_layer()[0][0]

    @property
    def intercept_(self) -> float:
        return float(self._linear_layer()[1][0])

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The value of each row."""
        rows = self._rows(X)
        return self.model_.predict(rows, threads=self.threads)
