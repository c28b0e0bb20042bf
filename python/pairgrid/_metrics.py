"""A name that scikit-learn's `pairwise_distances` knows gives its values, or is refused."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy

from ._errors import InputError
from ._items import Items

ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
#: What the built-ins are that have the name of another function of SciPy's. The bare name is SciPy's.
NAMESAKES = {"hamming": "the number of bits that differ", "dice": "the similarity of bits"}
#: For these, scikit-learn takes any number but 0 for true, where SciPy would compute with the number.
OF_BOOLEANS = "dice jaccard rogerstanimoto russellrao sokalsneath yule".split()
OF_SCIPY = [*OF_BOOLEANS, *"canberra chebyshev hamming mahalanobis matching minkowski seuclidean sqeuclidean".split()]
OF_SKLEARN = ["haversine", "nan_euclidean"]


def is_borrowed(metric: str) -> bool:
    return metric in OF_SCIPY + OF_SKLEARN or metric.startswith(("scipy:", "sklearn:"))


def check_name(metric: str, sides: list[Items], ensure_all_finite: bool | str) -> None:
    """Refuses a name that would not give what `pairwise_distances` gives for these items."""
    if metric == "precomputed":
        raise InputError("there is nothing to compute for a precomputed matrix", '"pairgrid import-matrix" stores one.')
    if metric in NAMESAKES and any(side.kind != "array" for side in sides):
        raise InputError(
            f"{metric} is SciPy's distance, which takes dense arrays",
            f'For {NAMESAKES[metric]}, give metric="pairgrid:{metric}".',
        )
    if metric == "russellrao" and len(sides) == 1:
        raise InputError(
            "russellrao of an item and itself is 0 in scikit-learn, and not by its formula",
            'For the formula, give X twice, or booleans with metric="scipy:russellrao".',
        )
    for side, axis in zip(sides, "XY"):
        if (
            metric == "cosine"
            and (place := find_zero_vector(side.data) if side.kind in ("array", "sparse") else None) is not None
        ):
            raise InputError(
                f"item {place} of {axis} is all zeros, and has no cosine",
                'Its distances are NaN with metric="pairgrid:cosine", and 1 with "sklearn:cosine", which is slower.',
            )
        if metric in OF_SCIPY and side.kind == "array" and ensure_all_finite:
            is_bad = numpy.isinf(side.data) if ensure_all_finite == "allow-nan" else ~numpy.isfinite(side.data)
            if is_bad.any():
                raise InputError(
                    f"item {numpy.argwhere(is_bad)[0, 0]} of {axis} holds NaN or infinity",
                    "With ensure_all_finite=False, SciPy is given it.",
                )


def find_zero_vector(vectors: Any) -> int | None:
    """The place of the first, in an array or a sparse matrix."""
    if vectors.ndim != 2 or 0 in vectors.shape:
        return None
    if isinstance(vectors, numpy.ndarray):
        # The first number rules out most rows.
        places = numpy.flatnonzero(vectors[:, 0] == 0)
        places = places[~vectors[places].any(axis=1)]
    else:
        places = numpy.flatnonzero((vectors.tocsr() != 0).sum(axis=1) == 0)
    return int(places[0]) if len(places) else None


def borrow(metric: str, sides: list[Items], params: dict[str, Any]) -> Callable[..., Any]:
    """The library's own function, for blocks of items."""
    library, _, name = metric.rpartition(":")
    is_sklearn = library == "sklearn" or name in OF_SKLEARN
    module, function = ("sklearn.metrics", "pairwise_distances") if is_sklearn else ("scipy.spatial.distance", "cdist")
    if not is_sklearn and any(side.kind == "sparse" for side in sides):
        raise InputError(f"SciPy's {name} takes no sparse matrix", "Give X.toarray().")
    # Left to itself, the library would estimate these from each block.
    key = {"seuclidean": "V", "se": "V", "s": "V", "mahalanobis": "VI", "mahal": "VI", "mah": "VI"}.get(name.lower())
    if key and params.get(key) is None:
        if len(sides) > 1 or sides[0].kind != "array":
            raise InputError(f"{name} needs {key}, unless one array is compared with itself")
        data = sides[0].data.astype(float)
        params = {**params, key: data.var(axis=0, ddof=1) if key == "V" else numpy.linalg.inv(numpy.cov(data.T)).T}
    compare: Callable[..., Any] = functools.partial(getattr(importlib.import_module(module), function), metric=name, **params)
    if metric in OF_BOOLEANS:
        compare = _on_booleans(compare)
    if all(side.kind in ("array", "sparse") for side in sides):
        # The library names a bad metric or parameter at once.
        compare(*(side.data.tocsr()[:1] if side.kind == "sparse" else side.data[:1] for side in (sides[0], sides[-1])))
    return compare


def _on_booleans(compare: Callable[..., Any]) -> Callable[..., Any]:
    # A lambda travels by value, so workers need no pairgrid package.
    return lambda a, b: compare(a.astype(bool), b.astype(bool))


def builtin_name(metric: str) -> str:
    """As `--using` takes it."""
    return ALIASES.get(metric, metric.removeprefix("pairgrid:"))
