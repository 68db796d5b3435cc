"""The fits as scikit-learn classifiers, for pipelines and searches. This needs the extra `sklearn`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from numeric.fitting.regression import fit_logistic, fit_softmax
from numeric.inputs.arrays import check_same_order, read_labels, read_weights
from numeric.inputs.features import read_features
from numeric.inputs.frames import as_array, named_columns
from numeric.results.fit import Fit
from numeric.results.state import (
    class_losses,
)
from numeric.solvers.descent import Descent
from numeric.support.arrays import Array, Data, is_sparse

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        "numeric.estimators needs scikit-learn 1.6 or later: install it, or this package's extra 'sklearn'"
    ) from error

__all__ = ["LogisticClassifier", "SoftmaxClassifier"]


class _Classifier(ClassifierMixin, BaseEstimator):
    class_weight: str | Mapping[Any, float] | None = None  # for those that were pickled without one

    def __init__(
        self,
        l2: float = 1.0,
        l1: float = 0.0,
        *,
        intercept: bool = True,
        penalize_intercept: bool = False,
        solver: str | Descent = "auto",
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        self.l2 = l2
        self.l1 = l1
        self.intercept = intercept
        self.penalize_intercept = penalize_intercept
        self.solver = solver
        self.class_weight = class_weight

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        if named_columns(X) is None:
            X, y = validate_data(self, X, _without_nulls(y), accept_sparse="csr", ensure_all_finite=False)
            features = read_features(X)
        else:  # scikit-learn would take categories and dates for numbers
            check_same_order(X, y=y, sample_weight=sample_weight)
            features = read_features(X)
            if isinstance(X, Mapping):  # which scikit-learn does not know
                self.n_features_in_, self.feature_names_in_ = (
                    len(X),
                    np.array(list(map(str, X)), dtype=object),
                )
            else:
                validate_data(self, X, y, skip_check_array=True)
            y = column_or_1d(_without_nulls(y), warn=True)
            if not (features.coding or hasattr(self, "feature_names_in_")):
                features = replace(features, given_names=None)
        check_classification_targets(y)
        classes = np.unique(y[read_weights(sample_weight, len(y)) > 0]).tolist()
        fitter = self._fitter(len(classes))
        settings = {name: getattr(self, name) for name in _Classifier._get_param_names()}
        if isinstance(self.class_weight, Mapping) and all(each in self.class_weight for each in classes):
            # A fold may lack some of the classes that have a weight.
            settings["class_weight"] = {each: self.class_weight[each] for each in classes}
        self.result_ = fitter(features, y, weights=sample_weight, **settings)
        self.classes_ = np.array(self.result_.classes)
        self.coef_ = np.array(self.result_.coef, ndmin=2)
        self.intercept_ = np.array(self.result_.intercept, ndmin=1)
        return self

    def decision_function(self, X: Data) -> Array:
        """With two classes, the log-odds of the second; with more, a score for each."""
        scores = self._checked_fit().scores(self._matrix(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores

    def predict(self, X: Data) -> Array:
        return self._checked_fit().predict(self._matrix(X))

    def predict_proba(self, X: Data) -> Array:
        return self._checked_fit().predict_proba(self._matrix(X))

    def predict_log_proba(self, X: Data) -> Array:
        return -class_losses(self._checked_fit(), self._matrix(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitter(self, classes: int) -> Callable[..., Fit]:
        raise NotImplementedError

    def _checked_fit(self) -> Fit:
        check_is_fitted(self, "result_")
        return self.result_

    def _matrix(self, X: Data) -> Data:
        if isinstance(X, Mapping) and not is_sparse(X):
            return X
        is_named = named_columns(X) is not None
        return validate_data(self, X, accept_sparse="csr", reset=False, skip_check_array=is_named)


def _without_nulls(y: Data) -> Data:
    """scikit-learn does not see every library's nulls."""
    return read_labels(y, len(y)) if np.ma.isMaskedArray(as_array(y)) else y


class LogisticClassifier(_Classifier):
    """Logistic regression for two classes, and softmax regression for more.

    The parameters are those of `numeric.fit_logistic`, but `l2` is 1 by default, like scikit-learn's `C`; in
    general `l2=1/C`. After `fit`, `result_` is the `numeric.Fit`, with its summary and its certificate.
    """

    def _fitter(self, classes: int) -> Callable[..., Fit]:
        return fit_logistic if classes == 2 else fit_softmax


class SoftmaxClassifier(_Classifier):
    """Like `LogisticClassifier`, but with a row of coefficients for each class even if there are only two."""

    def _fitter(self, classes: int) -> Callable[..., Fit]:
        return fit_softmax
