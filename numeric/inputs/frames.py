"""The columns of a dict, or of a frame from any library that narwhals knows, with their nulls and their levels."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.support.arrays import Array, Data, is_sparse
from numeric.support.wording import shown

_PLAIN = (np.ndarray, list, tuple, range, type(None))  # for these, narwhals is not even imported


class Columns(Mapping[str, Data]):
    """By name. Taking one out of a frame is slow, so that is done on request."""

    def __init__(self, source: Any) -> None:
        self._source, self._is_dict = source, isinstance(source, Mapping)
        keys = list(source if self._is_dict else source.columns)
        self._keys = {str(key): key for key in keys}
        if len(self._keys) < len(keys):
            raise _repeated(keys)

    def __getitem__(self, name: str) -> Data:
        key = self._keys[name]
        return self._source[key] if self._is_dict else self._source.get_column(key).to_native()

    def __iter__(self) -> Any:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, name: object) -> bool:
        return name in self._keys

    @property
    def height(self) -> int:
        return len(next(iter(self._source.values()), ()) if self._is_dict else self._source)

    def as_floats(self) -> Array | None:
        """The whole frame at once, if it holds nothing but numbers. One of floats may need no copy."""
        kinds = set() if self._is_dict else set(self._source.schema.values())
        if kinds and all(each.is_float() for each in kinds):
            matrix = self._source.to_numpy()
            return matrix if matrix.dtype.kind == "f" else None
        is_plain = all(each.is_float() or each.is_integer() or each.is_boolean() for each in kinds)
        if kinds and is_plain and self._source.implementation.is_pandas():  # whose columns are slow to take
            with suppress(TypeError, ValueError):  # a null, which is named when its column is read
                if np.isfinite(matrix := np.asarray(self._source.to_native(), dtype=float)).all():
                    return matrix
        return None


def named_columns(X: Data) -> Columns | None:
    """None for what has no names, such as an array. A Series with a name is a frame of one column."""
    if isinstance(X, _PLAIN) or is_sparse(X):
        return None
    if isinstance(X, Mapping):
        return Columns(X)
    found = _wrapped(X)
    if hasattr(found, "to_frame") and isinstance(found.name, str) and found.name:
        found = found.to_frame()
    return Columns(found) if hasattr(found, "get_column") else None


def as_array(values: Data) -> Data:
    """A library's column as an array, masked at its nulls. Anything else is returned as it is."""
    if (series := _series(values)) is None:
        return values
    is_vast = series.dtype.is_integer() and "128" in str(series.dtype)  # numpy has no such type
    array = np.array(series.to_list()) if is_vast else np.asarray(series.to_native())
    return np.ma.array(array, mask=series.is_null().to_numpy()) if series.null_count() else array


def declared_levels(values: Data) -> Array | None:
    """Those of a categorical column, in its own order. They are none if it has no order of its own."""
    if (series := _series(values)) is None:
        return None
    import narwhals.stable.v2 as narwhals

    if series.dtype not in (narwhals.Categorical, narwhals.Enum):
        return None
    if series.implementation.is_polars() and series.dtype == narwhals.Categorical:
        return np.empty(0)  # its order is that in which the whole process met the words
    if series.implementation.is_pandas_like() and not hasattr(series.to_native(), "cat"):
        series = narwhals.from_native(
            sys.modules["pyarrow"].chunked_array(series.to_arrow()), series_only=True
        )
    return np.asarray(series.cat.get_categories().drop_nulls().to_native())


def _series(values: Data) -> Any:
    if isinstance(values, _PLAIN):
        return None
    found = _wrapped(values)
    if hasattr(found, "get_column") and len(found.columns) == 1:
        return found.get_column(found.columns[0])
    return found if hasattr(found, "is_null") else None


def _wrapped(data: Data) -> Any:
    """As a narwhals frame or series; None if it is neither."""
    import narwhals.stable.v2 as narwhals
    from narwhals.exceptions import DuplicateError

    # The libraries' lesser containers, which narwhals does not take.
    if (arrow := sys.modules.get("pyarrow")) and isinstance(data, arrow.Array | arrow.RecordBatch):
        data = arrow.chunked_array([data]) if isinstance(data, arrow.Array) else arrow.table(data)
    if (pandas := sys.modules.get("pandas")) and isinstance(
        data, pandas.Index | pandas.api.extensions.ExtensionArray
    ):
        data = pandas.Series(data).rename(None)
    try:
        found = narwhals.from_native(data, pass_through=True, allow_series=True)
    except DuplicateError:
        raise _repeated(list(getattr(data, "column_names", data.columns))) from None
    if isinstance(found, narwhals.LazyFrame):
        return found.collect()
    return found if isinstance(found, narwhals.DataFrame | narwhals.Series) else None


def _repeated(keys: list[object]) -> ValueError:
    return ValueError(f"X has several columns called {shown(Counter(map(str, keys)).most_common(1)[0][0])}")
