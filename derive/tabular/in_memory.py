"""A data frame or a mapping as columns. Arrays of numbers are not copied; anything else becomes text."""

from typing import Any

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.tabular.spelling import tidy

_NOTHING = ("NoneType", "NAType", "NaTType", "MaskedConstant")  # by name, so that pandas need not be imported


class InMemory:
    origin = "the data"

    def __init__(self, data: Any) -> None:
        if not hasattr(data, "columns") and not hasattr(data, "keys"):
            raise InputError(
                f"the data must be a file's path, a data frame or a mapping of columns, not {type(data).__name__}"
            )
        self._data = data
        self._keys = list(data.columns if hasattr(data, "columns") else data.keys())
        self.header = [tidy(str(key)) for key in self._keys]
        heights = {key: _height(key, data[key]) for key in self._keys}
        if len(set(heights.values())) > 1:
            listed = ", ".join(f"{key} has {height}" for key, height in heights.items())
            raise InputError(f"the columns differ in length: {listed}")
        self.height = next(iter(heights.values()), 0)

    def column(self, index: int) -> pl.Series:
        values = self._data[self._keys[index]]
        if isinstance(values, pl.Series):
            if values.dtype.is_integer() or values.dtype in (pl.Float32, pl.Float64, pl.Boolean, pl.String):
                return values
            return _as_text(values.to_list()) if values.dtype.is_nested() else values.cast(pl.String)
        if isinstance(values, np.ma.MaskedArray):
            return _as_text(list(values))
        if not hasattr(values, "dtype") and set(map(type, values)) not in ({float}, {bool}):
            return _as_text(values)
        array = np.asarray(values)
        if array.ndim != 1:
            raise InputError(f"column {self.header[index]} must have one dimension, but its shape is {array.shape}")
        if array.dtype.kind in "biu" or array.dtype in (np.float32, np.float64):
            return pl.Series(array)
        return _as_text(array.tolist() if array.dtype.kind in "OU" else array.astype(str).tolist())

    def decimal_marks(self, cells: pl.Series) -> set[str]:
        return {"."}

    def place(self, row: int) -> str:
        return f"row {row + 1} of the data (index {row})"


def _height(key: object, values: Any) -> int:
    if isinstance(values, str | bytes) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        raise InputError(f"column {key} must be a sequence of values, not {values!r}")
    return len(values)


def _as_text(values: Any) -> pl.Series:
    if set(map(type, values)) == {str}:
        return pl.Series(list(values), dtype=pl.String)
    return pl.Series([None if _is_missing(value) else str(value) for value in values], dtype=pl.String)


def _is_missing(value: object) -> bool:
    return type(value).__name__ in _NOTHING or (isinstance(value, float) and value != value)
