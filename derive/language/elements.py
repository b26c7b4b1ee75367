"""Each element of a vector with its observed value. A value that is left over is an error."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TypeGuard

from derive.errors import InputError
from derive.language.data import Datum, item
from derive.terms.core import Term
from derive.terms.vectors import Vector, element_name


def is_list(value: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(value, Iterable) and not isinstance(value, str | dict)


def by_index(vector: Vector, values: Datum) -> Iterator[tuple[Term, Any]]:
    """From the data. Values before the first element are constants, as in an autoregression."""
    stem = vector.name
    lasts = {index[:k]: index[k] for index in sorted(vector.elements) for k in range(len(index))}
    for row, last in lasts.items():
        if isinstance(own := item(values, stem, row), list) and len(own) != last:
            name, count = element_name(stem, row) if row else stem, len(own)
            mend = f"Declare it up to {count}, or observe a part: observe {stem}[i] for i in 1:{min(last, count)}."
            raise InputError(f"{name} is declared up to {last}, but the data has {count} values of it", mend=mend)
    return ((element, item(values, stem, index)) for index, element in vector.elements.items())


def in_order(vector: Vector, values: Any) -> Iterator[tuple[Term, Any]]:
    """From a list. A matrix is given by its rows."""
    if isinstance(values, Term) or not hasattr(values, "__len__"):
        raise InputError(f"{vector.name} has {len(vector)} elements, so it needs a list of values")
    for depth in range(1, len(next(iter(vector.elements)))):
        rows = [list(row) if is_list(row) else [row] for row in values]
        lengths = Counter(index[:depth] for index in sorted({index[: depth + 1] for index in vector.elements}))
        if any(map(is_list, values)) and list(map(len, rows)) != list(lengths.values()):
            declared, given = _few(lengths.values()), _few(map(len, rows))
            cause = f"the rows of {vector.name} have {declared} elements, but those given have {given}"
            raise InputError(cause, mend="Give a list for each row.")
        values = [value for row in rows for value in row]
    if len(values) != len(vector):
        cause = f"{vector.name} has {len(vector)} elements, but {len(values)} values are given"
        raise InputError(cause, mend=f"Give one value for each, or observe a part: observe {vector.name}[1] = ...")
    return ((element, value if is_list(value) else [value]) for element, value in zip(vector, values, strict=True))


def _few(counts: Iterable[int]) -> str:
    shown = list(map(str, counts))
    return ", ".join(shown[:8] + ["..."] * (len(shown) > 8))
