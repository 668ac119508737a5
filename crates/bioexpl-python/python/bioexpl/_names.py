"""Which of a frame's index and columns names its samples."""

from collections.abc import Hashable, Sequence

import pandas as pd
from pandas.api.types import is_integer_dtype, is_string_dtype


def is_positional(frame: pd.DataFrame) -> bool:
    """Whether the index is a default one, or what filtering and sorting leave of that."""
    return frame.index.name is None and is_integer_dtype(frame.index)


def shared_name(frames: Sequence[pd.DataFrame]) -> Hashable | None:
    """A column of names in the first frame and another, by which all should be indexed."""
    for name in [frames[0].index.name, *frames[0].columns]:
        first, *others = (_names(frame, name) for frame in frames)
        if first is None:
            continue
        if others and is_string_dtype(first) and all(other is not None for other in others):
            return name
        # Whole numbers may be a time or a count, so they serve only where the indexes pair other rows.
        if not all(other is None or _agree(first, other) for other in others):
            return name
    return None


def indexed(frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
    if not is_positional(frame):
        return frame
    if name not in frame:
        raise ValueError(f"the samples are named in {name!r}, which one of the frames lacks")
    return frame.set_index(name)


def _names(frame: pd.DataFrame, name: Hashable) -> pd.Series | None:
    if name is not None and frame.index.name == name:
        return frame.index.to_series()
    column = frame.get(name) if is_positional(frame) else None
    is_names = isinstance(column, pd.Series) and (is_integer_dtype(column) or is_string_dtype(column))
    return column if is_names and column is not None and column.is_unique else None


def _agree(first: pd.Series, second: pd.Series) -> bool:
    if not (first.index.is_unique and second.index.is_unique):
        return False
    first, second = first.align(second, join="inner")
    return not first.empty and bool((first == second).all())
