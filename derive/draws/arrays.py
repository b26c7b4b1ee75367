"""NumPy's and xarray's arrays as columns, with the chain of each draw in a column of its own."""

import itertools
import math
import zipfile
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.errors import InputError

Columns = dict[str, NDArray[Any]]

_CHAIN_DIMENSIONS = ("chain", "chains", "walker")
_DRAW_DIMENSIONS = ("draw", "draws", "iteration", "iter", "step", "sample", "samples", "__sample__")


def load(path: str | PathLike[str]) -> NDArray[Any] | Columns:
    try:
        loaded = np.load(path, allow_pickle=False)
        return loaded if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{path} is not a NumPy file of numbers") from None


def as_array(values: Any) -> NDArray[Any]:
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except ValueError:
        mend = "Give a list with one mapping for each chain: [{'x': first}, {'x': second}]."
        raise InputError("the chains of an array must be equally long", mend=mend) from None
    return array


def has_named_axes(values: Any) -> bool:
    """xarray calls the axes that were given no names dim_0, dim_1 and so on."""
    return any(name != f"dim_{axis}" for axis, name in enumerate(getattr(values, "dims", ())))


def by_position(arrays: Mapping[str, Any]) -> Columns:
    """Of arrays of shape (chain, draw, ...)."""
    shapes = {as_array(values).shape[:2] for values in arrays.values()}
    if len(shapes) > 1:
        raise InputError(f"the arrays must all begin with the same (chain, draw) shape, not {sorted(shapes)}")
    count, length = shapes.pop()
    if count > length:
        mend = "Transpose it; or, if its columns are variables, give a mapping from names to columns."
        raise InputError(f"an array's axes are (chain, draw), but this has {count} chains of {length}", mend=mend)
    columns = {".chain": np.repeat(np.arange(count), length)}
    for name, values in arrays.items():
        columns |= _elements(name, as_array(values), 2)
    return columns


def by_name(arrays: Mapping[str, Any]) -> Columns:
    """Of xarray's arrays, whose axes may stand in any order, or be stacked into one, as `arviz.extract` does."""
    columns: Columns = {}
    for name, array in arrays.items():
        counters = _counters(name, array)
        axes = list(dict.fromkeys(counter.dims[0] for counter in counters.values()))
        shape = [array.sizes[axis] for axis in axes]
        for heading, counter in counters.items():
            along = [-1 if axis == counter.dims[0] else 1 for axis in axes]
            has_order = heading == ".chain" or counter.dtype.kind in "iuf"
            labels = counter.values if has_order else np.arange(counter.size)
            labels = np.broadcast_to(labels.reshape(along), shape).ravel()
            if not np.array_equal(columns.setdefault(heading, labels), labels):
                raise InputError(f"{name} has other chains or draws than the variables before it")
        columns |= _elements(str(name), array.transpose(*axes, ...).values, len(axes))
    return columns


def _counters(name: str, array: Any) -> dict[str, Any]:
    """The coordinates that say which chain and which draw a value belongs to."""
    axes = list(getattr(array, "dims", []))
    known = {str(key).lower(): array[key] for key in (*axes, *getattr(array, "coords", ())) if array[key].ndim == 1}
    chain = next((known[key] for key in _CHAIN_DIMENSIONS if key in known), None)
    draw = next((known[key] for key in _DRAW_DIMENSIONS if key in known), None)
    if draw is None and chain is None and len(axes) == 1:
        draw = array[axes[0]]
    if draw is None:
        mend = "Give every variable a dimension called draw, and one called chain if there are several."
        raise InputError(f"none of the dimensions of {name} holds draws: {', '.join(map(str, axes))}", mend=mend)
    return {".draw": draw} if chain is None else {".chain": chain, ".draw": draw}


def _elements(name: str, array: NDArray[Any], leading: int) -> Columns:
    """A column for each element. The `leading` axes run over chains and draws."""
    flat = array.reshape(math.prod(array.shape[:leading]), math.prod(array.shape[leading:]))
    indices = itertools.product(*map(range, array.shape[leading:]))
    return {f"{name}[{','.join(map(str, index))}]" if index else name: flat[:, at] for at, index in enumerate(indices)}
