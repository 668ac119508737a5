"""Which of a frame's index and columns names its samples."""

import re
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd
from pandas.api.types import is_integer_dtype, is_string_dtype

_ID = re.compile(r"(\b|_)((sample|patient|subject|case)(id)?|id|mrn)(\b|_)", re.IGNORECASE)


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


def has_ids(frame: pd.DataFrame) -> bool:
    """Whether a column of a frame with positions names its rows, some of them perhaps twice."""

    def names_rows(place: int, name: Hashable) -> bool:
        is_labelled = _ID.search(str(name)) is not None
        if place > 0 and not is_labelled:
            return False
        column = frame.iloc[:, place].dropna()
        is_names = is_string_dtype(column) or (is_labelled and is_integer_dtype(column))
        return is_names and 2 * column.nunique() > len(frame)

    return is_positional(frame) and any(names_rows(*column) for column in enumerate(frame.columns))


def positions(frame: pd.DataFrame) -> set[int] | None:
    """The positions that are a table's only names. AnnData holds them as text."""
    if frame.index.name is None and not has_ids(frame) and all(str(name).isdecimal() for name in frame.index):
        return set(map(int, frame.index))
    return None


def shares_positions(frame: pd.DataFrame, others: set[int]) -> bool:
    """Whether `others` are the frame's positions, and not the ids in one of its columns."""

    def is_nested(values: Iterable[Hashable]) -> bool:
        own = set(values)
        return own <= others or own >= others

    ids = (column for _, column in frame.items() if is_integer_dtype(column) and column.is_unique)
    return is_nested(frame.index) or not any(map(is_nested, ids))


def indexed(frame: pd.DataFrame, name: Hashable) -> pd.DataFrame:
    if is_positional(frame) and name in frame:
        return frame.set_index(name)
    if is_positional(frame) and not has_ids(frame):
        raise ValueError(f"the samples are named in {name!r}, which one of the frames lacks")
    return frame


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
