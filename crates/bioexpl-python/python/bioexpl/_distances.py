"""Distances between rows. Arrays of float32 or float64 are read in place, in any layout."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

Metric = Literal["euclidean", "sqeuclidean", "cosine"]


def _rows(*sets: ArrayLike) -> list[NDArray[Any]]:
    arrays = [np.asarray(rows) for rows in sets]
    if any(array.ndim != 2 for array in arrays):
        raise ValueError(f"expected rows by columns, not the shapes {[array.shape for array in arrays]}")
    dtype = np.float32 if all(array.dtype == np.float32 for array in arrays) else np.float64
    return [np.require(array, dtype, "A") for array in arrays]


def pdist(x: ArrayLike, metric: Metric = "euclidean", *, parallel: bool = False) -> NDArray[Any]:
    """The distance of each pair of rows, in SciPy's condensed order. `parallel` uses every core."""
    return _native.distances((_rows(x)[0], None), metric, True, parallel)


def cdist(
    x: ArrayLike, y: ArrayLike | None = None, metric: Metric = "euclidean", *, parallel: bool = False
) -> NDArray[Any]:
    """The distance from each row of `x` to each row of `y`, or of `x` itself."""
    if y is None:
        return _native.distances((_rows(x)[0], None), metric, False, parallel)
    left, right = _rows(x, y)
    return _native.distances((left, right), metric, False, parallel)
