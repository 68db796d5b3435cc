"""The fits as scikit-learn classifiers, for pipelines and searches. This needs the extra `sklearn`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self

import numpy as np

from numeric._arrays import Array, Data
from numeric.fit import fit_logistic, fit_softmax
from numeric.inputs import read_features, read_weights
from numeric.result import Fit
from numeric.solvers.descent import Descent

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "numeric.estimators needs scikit-learn 1.6 or later: install it, or this package's extra 'sklearn'"
    ) from error

__all__ = ["LogisticClassifier", "SoftmaxClassifier"]


class _Classifier(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        l2: float = 1.0,
        l1: float = 0.0,
        *,
        intercept: bool = True,
        penalize_intercept: bool = False,
        solver: str | Descent = "auto",
    ) -> None:
        self.l2 = l2
        self.l1 = l1
        self.intercept = intercept
        self.penalize_intercept = penalize_intercept
        self.solver = solver

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_all_finite=False)
        check_classification_targets(y)
        names = getattr(self, "feature_names_in_", None)
        features = read_features(X, None if names is None else tuple(names))
        fitter = self._fitter(len(np.unique(y[read_weights(sample_weight, len(y)) > 0])))
        self.result_ = fitter(features, y, weights=sample_weight, **self.get_params())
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
        return -self._checked_fit()._class_losses(self._matrix(X))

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
        return validate_data(self, X, accept_sparse="csr", reset=False)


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
