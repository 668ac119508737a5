"""Survival metrics. A higher risk predicts an earlier event, and an undefined metric raises ValueError.

An outcome `y` is a frame or structured array with `time` and `event`, scikit-survival's structured array, or
two columns of time and event. `training` is the outcome that the censoring is estimated from, by default `y`.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native

__all__ = ["brier", "c_index", "dynamic_auc", "uno_c"]

_EVENT_NAMES = {"event", "status", "observed", "death", "dead", "died"}


def _vector(values: ArrayLike) -> NDArray[np.float64]:
    vector = np.require(values, np.float64, "CA")
    if vector.ndim != 1:
        raise ValueError(f"expected one value for each sample, not the shape {vector.shape}")
    return vector


def _survival(y: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    table: Any = y if hasattr(y, "columns") else np.asarray(y)
    names = list(table.columns if hasattr(table, "columns") else table.dtype.names or [])
    by_word = {str(name).lower(): name for name in names}
    if {"time", "event"} <= by_word.keys():
        time, event = table[by_word["time"]], table[by_word["event"]]
    elif len(names) == 2:
        event, time = sorted((table[name] for name in names), key=lambda column: column.dtype != bool)
        # scikit-survival's arrays always hold the event. In a frame, True could as well mean censored.
        is_event = not hasattr(table, "columns") or str(event.name).lower() in _EVENT_NAMES
        if event.dtype != bool or not is_event:
            raise ValueError(f"cannot tell time from event in {names}; call them 'time' and 'event'")
    elif table.ndim == 2 and table.shape[1] == 2:
        time, event = table.T
    else:
        raise ValueError("a survival outcome needs a time and an event for each sample")
    event = np.asarray(event)
    if event.dtype != bool and not ((event == 0) | (event == 1)).all():
        raise ValueError("each event must be 1 or True (observed), or 0 or False (censored)")
    return _vector(time), event.astype(bool, copy=False)


def c_index(y: ArrayLike, risk: ArrayLike) -> float:
    """Harrell's C. Tied risks get half credit."""
    return _native.c_index(_survival(y), _vector(risk))


def uno_c(y: ArrayLike, risk: ArrayLike, time: float, training: ArrayLike | None = None) -> float:
    """Uno's C, truncated at `time`."""
    return _native.uno_c(_survival(y if training is None else training), _survival(y), _vector(risk), time)


def dynamic_auc(y: ArrayLike, risk: ArrayLike, time: float, training: ArrayLike | None = None) -> float:
    """The cumulative and dynamic AUC at `time`."""
    return _native.dynamic_auc(
        _survival(y if training is None else training), _survival(y), _vector(risk), time
    )


def brier(y: ArrayLike, survival: ArrayLike, time: float, training: ArrayLike | None = None) -> float:
    """The Brier score of the predicted chances of surviving `time`."""
    return _native.brier(
        _survival(y if training is None else training), _survival(y), _vector(survival), time
    )
