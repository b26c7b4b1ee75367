"""A model's data: Stan's JSON, a table by its columns, or a mapping."""

import json
import math
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from operator import gt
from typing import Any, TypeAlias

from flint import fmpq

from derive.errors import InputError, Place
from derive.language.loops import Whole, by_row
from derive.language.tokens import plain
from derive.terms.core import Number, Term, as_term, exact_decimal
from derive.terms.vectors import Index, Vector, element_name

# A number, nested lists of them, or what is wrong with a name's values. That is an error only if the model uses it.
Datum: TypeAlias = Any
_DEEPEST = 8
_MISSING = "Leave that row out of every list. To predict it, declare a variable under another name."
_NOT_A_NUMBER = "A model reads numbers only: leave out rows with gaps, and number the groups from 1."


class Data(dict[str, Datum]):
    """It is not changed once it is read, so it can be the key of a cache."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))


class Values(Mapping[str, Any]):
    """Data for a program: numbers as terms, and lists as vectors. A name's fault is raised when the name is used."""

    def __init__(self, data: Data) -> None:
        self._data = data
        self._made: dict[str, Vector] = {}

    def __getitem__(self, name: str) -> Any:
        def elements(value: Datum, index: Index) -> Iterator[tuple[Index, Term]]:
            for k, each in enumerate(value, 1):
                yield from elements(each, (*index, k)) if isinstance(each, list) else [((*index, k), Number(each))]

        if not isinstance(value := datum(self._data, name), list):
            return Number(value)
        if name not in self._made:
            self._made[name] = vector = Vector(name)
            vector.elements = dict(elements(value, ()))
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)


def read_data(data: Any) -> Data:
    if data is None or isinstance(data, Data):
        return data or Data()
    if isinstance(data, str | os.PathLike) and re.search(r"(?i)\.json(\.(gz|bz2|xz))?$", os.fspath(data)):
        data = _from_json(os.fspath(data))
    if isinstance(data, Mapping):
        pairs = [(str(name), _datum(value, str(name))) for name, value in data.items()]
    else:
        pairs = _from_table(data)
    found = Data()
    for name, value in pairs:
        name = plain(name)
        found[name] = InputError(f"the data has {name} twice") if name in found else value
    return found


def _from_json(path: str) -> Mapping[str, Any]:
    from derive.tabular.reading import decoded, origin_of, read_bytes

    text = decoded(read_bytes(path), origin := origin_of(path))
    try:
        found = json.loads(text, parse_float=exact_decimal, parse_int=exact_decimal, object_pairs_hook=_each_once)
    except json.JSONDecodeError as error:
        place = Place(error.lineno, error.colno, text.split("\n")[error.lineno - 1])
        raise InputError(f"{origin} is not JSON: {error.msg}", place) from None
    except RecursionError:
        raise InputError(f"{origin} is nested too deep") from None
    if not isinstance(found, dict):
        raise InputError(f"{origin} must hold one object", mend='Write, for example, {"N": 2, "y": [0.5, 1.5]}.')
    return found


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise InputError(f"the data has {name} twice")
        found[name] = value
    return found


def _from_table(data: Any) -> list[tuple[str, Datum]]:
    from derive.tabular.table import read_table

    table = read_table(data)

    def column(name: str) -> Datum:
        try:
            return list(map(exact_decimal, table.numerals(name).to_list()))
        except InputError as error:
            return InputError(error.cause, error.place, error.mend or _NOT_A_NUMBER)

    return [(name, column(name)) for name in table.names]


def _datum(value: Any, name: str) -> Datum:
    try:
        return _exact(value, name, ())
    except InputError as error:
        return error


def _exact(value: Any, name: str, index: tuple[int, ...]) -> Datum:
    if isinstance(value, fmpq):
        return value
    if numbers_only := _plain_numbers(value):
        return numbers_only
    if getattr(value, "ndim", None) == 0 and not isinstance(value, numbers.Number):
        value = value.item()  # NumPy's truth values, and its arrays of no dimension
    elif getattr(value, "ndim", None) == 2 and hasattr(value, "to_numpy"):
        value = value.to_numpy()  # a data frame would give its names
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set) and len(index) < _DEEPEST:
        return [_exact(each, name, (*index, k)) for k, each in enumerate(value, 1)]
    where = f"{element_name(name, index) if index else name} of the data"
    if is_missing(value):
        raise InputError(f"{where} is a missing value", mend=_MISSING)
    is_real = isinstance(value, numbers.Real | Decimal)
    if not is_real or not isinstance(term := as_term(value), Number):
        raise InputError(f"{where} is {str(value)[:40]!r}, and not a finite number", mend=_NOT_A_NUMBER)
    return term.value


def is_missing(value: object) -> bool:
    return not isinstance(value, Term | fmpq | numbers.Rational) and str(value) in ("None", "NA", "NaN", "nan", "<NA>")


def _plain_numbers(values: Any) -> list[fmpq] | None:
    """The usual list, at once. Floats of other widths are left to print as themselves."""
    if str(getattr(values, "dtype", "")).lower() in ("float64", "int64") and hasattr(values, "tolist"):
        values = values.tolist()
    kinds = set(map(type, values)) if type(values) is list else {object}
    if kinds == {fmpq}:
        return list(values)
    is_plain = kinds <= {int, float} and all(type(each) is int or math.isfinite(each) for each in values)
    return [fmpq(each) if type(each) is int else exact_decimal(repr(each)) for each in values] if is_plain else None


def datum(data: Mapping[str, Datum], name: str) -> Datum:
    if isinstance(value := data[name], InputError):
        raise InputError(value.cause, None, value.mend) if not value.place else InputError(str(value))
    return value


def item(whole: Any, name: str, index: tuple[int, ...]) -> Any:
    """Of a list that was typed or read. Indices start at 1."""
    for depth, k in enumerate(index):
        part = element_name(name, index[:depth]) if depth else name
        if not isinstance(whole, list):
            raise InputError(
                f"{part} is not a list, so it takes no index", mend=f"Write {part} alone, or make it a list."
            )
        if not 1 <= k <= len(whole):
            mend = f"Indices start at 1, and {part} has {len(whole)} element{'s' * (len(whole) != 1)}."
            raise InputError(f"{element_name(name, index)} is out of range", mend=mend)
        whole = whole[k - 1]
    return Number(whole) if isinstance(whole, fmpq) else whole


def items(whole: Any, name: str, indices: Sequence[Whole]) -> list[Any]:
    """The item of each row; or the one that all rows share."""
    found = [whole]
    for index in indices:
        ks = index if isinstance(index, list) else [index] * len(found)
        found *= len(ks) // len(found)
        if set(map(type, found)) != {list} or min(ks) < 1 or any(map(gt, ks, map(len, found))):
            return [item(whole, name, each) for each in by_row(indices)]  # which says what is wrong
        found = [part[k - 1] for part, k in zip(found, ks, strict=True)]
    return found
