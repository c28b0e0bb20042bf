"""A neighbours graph for scikit-learn's pipelines, computed by pairgrid."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._errors import InputError
from ._metrics import find_zero_vector
from ._pairwise import pairwise

__all__ = ["NeighborsTransformer"]


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """As `sklearn.neighbors.KNeighborsTransformer`, for estimators with `metric="precomputed"`.

    n_neighbors: in the mode "distance", a row has one more, since a sample counts as its own neighbour.
    mode: "distance" or "connectivity".
    metric: a distance, by any name that `pairgrid.pairwise` or scikit-learn knows, or a callable.
    p, metric_params: the power of "minkowski"; arguments of the metric.
    pool, n_jobs: where to compute, and on how many cores.
    """

    n_samples_fit_: int
    _fit_X: Any

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        mode: str = "distance",
        metric: str | Callable[..., float] = "euclidean",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        pool: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.pool = pool
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: object = None) -> NeighborsTransformer:
        """Keeps the samples in which neighbours are to be found."""
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise InputError(f"n_neighbors must be a whole number above 0, and is {self.n_neighbors!r}")
        if self.mode not in ("distance", "connectivity"):
            raise InputError(f'mode must be "distance" or "connectivity", and is {self.mode!r}')
        self._fit_X = self._validate(X, reset=True)
        self.n_samples_fit_ = self._n_features_out = self._fit_X.shape[0]
        return self

    def transform(self, X: Any) -> Any:
        """The sparse graph from each sample of X to its nearest among the fitted ones, the nearest first."""
        check_is_fitted(self)
        return self._graph(self._validate(X, reset=False))

    def fit_transform(self, X: Any, y: object = None) -> Any:
        return self.fit(X)._graph(self._fit_X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.metric == "nan_euclidean"
        return tags

    def _validate(self, X: Any, reset: bool) -> Any:
        finite = "allow-nan" if self.metric == "nan_euclidean" else True
        return validate_data(
            self, X, accept_sparse="csr", dtype=(numpy.float64, numpy.float32), ensure_all_finite=finite, reset=reset
        )

    def _graph(self, X: Any) -> Any:
        count = self.n_neighbors + (self.mode == "distance")
        if count > self.n_samples_fit_:
            raise InputError(
                f"Expected n_neighbors <= n_samples_fit, but n_neighbors = {count}, n_samples_fit = {self.n_samples_fit_}"
            )
        metric, params = self._metric_for(X)
        matrix = pairwise(X, self._fit_X, metric, top_k=count, params=params, dtype="float64", pool=self.pool, n_jobs=self.n_jobs)
        if matrix._form["score"] != "distance":
            raise InputError(f"{metric} is a similarity, and scikit-learn's estimators expect distances")
        graph = matrix.to_sparse()
        if graph.nnz != count * X.shape[0]:
            short = int(numpy.diff(graph.indptr).argmin())
            raise InputError(
                f"sample {short} has a distance to fewer than {count} samples: the metric is undefined for the others"
            )
        if self.mode == "connectivity":
            graph.data[:] = 1
        return graph

    def _metric_for(self, X: Any) -> tuple[str | Callable[..., float], dict[str, Any]]:
        """Names mean what they do in scikit-learn."""
        metric, params = self.metric, dict(self.metric_params or {})
        if metric == "minkowski":
            params.setdefault("p", self.p)
            if params in ({"p": 1}, {"p": 2}):
                return f"l{params['p']:.0f}", {}
        # The built-in has no value for a vector of zeros, and scikit-learn has 1.
        if metric == "cosine" and any(find_zero_vector(each) is not None for each in (X, self._fit_X)):
            return "sklearn:cosine", params
        return metric, params
