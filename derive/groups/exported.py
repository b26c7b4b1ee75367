"""The file that `export_fit.R` writes, read and validated. docs/groups.md gives its format."""

import json
import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.groups.data import ColumnNames, Doubles, GroupedData
from derive.groups.request import INTERCEPT, Request, factored_covariance, read_family, with_precision_weights
from derive.tabular.in_memory import InMemory
from derive.tabular.table import Table

FORMAT, VERSION = "derive-fit", "1"
_ROUNDING = 1e-11  # relative to the terms of a sum that R made in doubles
_EXPORT_AGAIN = "Write the file again with export_fit(), from `derive groups --r-script`."


@dataclass(frozen=True)
class FixedEffects:
    names: list[str]
    estimates: list[str]
    standard_errors: list[float]  # NaN where the package gave none
    design: Doubles  # a line for each effect
    offset: Doubles
    numerals: list[list[str]]  # the offset and then the design, as they were written
    rows_with: Callable[[Any], GroupedData]  # the rows with another column of eta


def read_export(path: str | os.PathLike[str]) -> tuple[Request, GroupedData, Doubles, FixedEffects]:
    """The model, its rows, the package's own modes of each effect, and the fixed effects."""
    record = _open(path)
    random = record["random"]
    effects, labels = random["effects"].names(), random["labels"].names()
    if len(effects) not in (1, 2):
        raise random["effects"].error("must name one effect or two")
    request = _request(record, effects)
    rows, rows_with = _rows(record, request, labels)
    fixed = _fixed_effects(record, rows.eta, rows_with)
    return request, rows, random["modes"].doubles(len(effects), len(labels)), fixed


@dataclass(frozen=True)
class _Field:
    """A part of the file, which knows its place. Numbers are kept as the text that was written."""

    origin: str
    place: str
    value: Any

    def __getitem__(self, key: str) -> "_Field":
        if not isinstance(self.value, dict):
            raise self.error("must be an object")
        field = _Field(self.origin, f"{self.place}.{key}".lstrip("."), self.value.get(key))
        if key not in self.value:
            raise field.error("is missing")
        return field

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.origin}: {self.place} {cause}", mend=_EXPORT_AGAIN)

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.error("must be a number or a string")
        return self.value

    def optional(self) -> str | None:
        return None if self.value is None else self.text()

    def names(self) -> list[str]:
        if not isinstance(self.value, list) or not all(isinstance(name, str) for name in self.value):
            raise self.error("must be a list of names")
        if len(set(self.value)) < len(self.value):
            raise self.error("has a name twice")
        return self.value

    def doubles(self, *shape: int) -> Doubles:
        try:
            values = np.array(self.value, dtype=float)
        except (TypeError, ValueError):
            values = np.array(np.nan)
        if values.size == 0 == shape[0]:
            return np.zeros(shape)
        if values.shape != shape or not np.isfinite(values).all():
            raise self.error(f"must be {' lists of '.join(map(str, shape))} finite numbers")
        return values

    def numerals(self, *shape: int) -> Any:
        """The lists as they were written, once they are known to have this shape."""
        self.doubles(*shape)
        return self.value


class _Rows(InMemory):
    def __init__(self, origin: str, columns: dict[str, Any]) -> None:
        super().__init__(columns)
        self.origin = origin

    def place(self, row: int) -> str:
        return f"{self.origin}, row {row + 1}"


def _open(path: str | os.PathLike[str]) -> _Field:
    piped = os.fspath(path) == "-"
    origin = "standard input" if piped else os.fspath(path)
    try:
        content = json.loads(
            sys.stdin.buffer.read() if piped else Path(path).read_bytes(), parse_float=str, parse_int=str
        )
    except (ValueError, RecursionError) as error:
        mend = "A table of rows needs --family and the fitted parameters. To export a fit from R, see --r-script."
        raise InputError(f"{origin} is not an exported fit, since it is not JSON: {error}", mend=mend) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{origin} is JSON, but not a fit from export_fit()", mend="See `derive groups --r-script`.")
    record = _Field(origin, "", content)
    if (version := record["version"].text().removesuffix(".0")) != VERSION:
        cause = f"{origin} has format version {version}, and this release reads version {VERSION}"
        raise InputError(cause, mend="Upgrade derive-verify, or export the fit with this release's --r-script.")
    return record


def _request(record: _Field, effects: list[str]) -> Request:
    random, count = record["random"], len(effects)
    dispersion = {name: given for name in ("size", "residual_sd") if (given := record[name].optional()) is not None}
    family_name, link, weights = (record[name].text() for name in ("family", "link", "weights"))
    # The Cholesky factor is what counts. Rounded entry by entry, a singular covariance would be so no longer.
    cholesky, covariance = random["cholesky"].doubles(count, count), random["covariance"].doubles(count, count)
    if (np.abs(cholesky @ cholesky.T - covariance) > _ROUNDING * (np.abs(cholesky) @ np.abs(cholesky.T))).any():
        raise random["covariance"].error("is not random.cholesky times its transpose")
    try:
        family, family_name, link = read_family(family_name, link, **dispersion)
        prior = factored_covariance(random["cholesky"].value)
    except InputError as error:
        raise InputError(f"{record.origin}: {error.cause.replace('--', '')}", mend=error.mend) from None
    if weights == "precision" and family_name == "gaussian":
        family = with_precision_weights(family)
    elif weights != "power":
        raise record["weights"].error('must be "power" or, for a gaussian fit, "precision"')
    if count == 1:
        spread = {"sd": random["cholesky"].value[0][0]}
    else:
        spread = {"cov": ";".join(map(",".join, random["covariance"].value))}
    provenance: dict[str, Any] = {name: record[name].text() for name in ("package", "package_version", "formula")}
    provenance |= {"effects": effects, "reml": record["reml"].value is True}
    provenance["log_likelihood"] = record["log_likelihood"].optional()
    return Request(family, family_name, link, prior, tuple(effects), spread | dispersion, provenance)


def _rows(record: _Field, request: Request, labels: list[str]) -> tuple[GroupedData, Callable[[Any], GroupedData]]:
    """And a way to make them again with another eta."""
    rows, random = record["rows"], record["random"]
    height = len(rows["group"].value) if isinstance(rows["group"].value, list) else 1
    group = rows["group"].doubles(height)
    if not np.array_equal(np.unique(group), np.arange(1, len(labels) + 1)):
        raise rows["group"].error(f"must hold each of the numbers 1 to {len(labels)}, which stand for random.labels")
    names = ["y", "eta"] + ["trials"] * (request.family_name == "binomial")
    columns = {name: rows[name].numerals(height) for name in names}
    if ((weight := rows["weight"].doubles(height)) < 0).any():
        raise rows["weight"].error("must not be negative")
    if (weight != 1).any():
        columns["weight"] = rows["weight"].value
    design = random["design"].doubles(len(request.effects), height)
    if (design[0] != 1).any():
        if request.effects[0] == INTERCEPT:
            raise random["design"].error("must be 1 in every row for an intercept")
        columns["coefficient"] = random["design"].value[0]
    if request.has_slope:
        columns["slope"] = random["design"].value[1]
    optional = {name: name for name in ("trials", "slope", "coefficient", "weight") if name in columns}
    groups = pl.Series(labels, dtype=pl.String), group.astype(np.intp) - 1

    def rows_with(eta: Any) -> GroupedData:
        return GroupedData(
            Table(_Rows(record.origin, columns | {"eta": eta})), ColumnNames(**optional), request, groups
        )

    return rows_with(columns["eta"]), rows_with


def _fixed_effects(record: _Field, eta: Doubles, rows_with: Callable[[Any], GroupedData]) -> FixedEffects:
    fixed = record["fixed"]
    count = len(fixed["names"].names())
    estimates, design = fixed["estimates"].doubles(count), fixed["design"].doubles(count, len(eta))
    offset = record["rows"]["offset"].doubles(len(eta))
    wrong = np.abs(estimates @ design + offset - eta) > _ROUNDING * (
        np.abs(estimates) @ np.abs(design) + np.abs(offset)
    )
    if wrong.any():
        cause = f"is not the offset plus fixed.design times fixed.estimates, in row {wrong.argmax() + 1}"
        raise record["rows"]["eta"].error(cause)
    numerals = [record["rows"]["offset"].value, *fixed["design"].value]
    errors = _standard_errors(fixed["covariance"], count)
    return FixedEffects(fixed["names"].value, fixed["estimates"].value, errors, design, offset, numerals, rows_with)


def _standard_errors(covariance: _Field, count: int) -> list[float]:
    try:
        variances = np.broadcast_to(np.array(covariance.value or None, dtype=float), (count, count)).diagonal()
    except (TypeError, ValueError):
        raise covariance.error(f"must be null, or {count} lists of {count} numbers") from None
    return [math.sqrt(variance) if variance >= 0 else math.nan for variance in variances]
