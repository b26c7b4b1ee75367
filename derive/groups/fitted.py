"""A fitted model from either source: an exported file, or a table of rows with the parameters as options."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from derive.errors import InputError
from derive.groups.data import ColumnNames, Doubles, GroupedData
from derive.groups.exported import FixedEffects, read_export
from derive.groups.request import Request, read_parameters

_COLUMNS = ("group", "y", "eta", "trials")


@dataclass(frozen=True)
class FittedModel:
    request: Request  # for the usual columns alone
    rows: GroupedData
    exported_modes: Doubles | None = None  # a line for each effect, and a column for each group
    fixed: FixedEffects | None = None


def read_fitted(data: Any, **options: Any) -> FittedModel:
    """`options` are the fitted parameters and the names of the columns. One that is None is not given."""
    given = {name: value for name, value in options.items() if value is not None}
    suffix = Path(data).suffix.lower() if isinstance(data, str | os.PathLike) else None
    if suffix == ".json" or (suffix not in (None, ".csv") and not given):
        if given:
            option = next(iter(given)).replace("_", "-")
            raise InputError(f"--{option} does not go with {os.fspath(data)}: an exported fit holds the whole model")
        return FittedModel(*read_export(data))
    if "family" not in given:
        raise InputError("a table of rows needs --family", mend="A fit that was exported from R needs no options.")
    names = ColumnNames(**{name: given.pop(name) for name in _COLUMNS if name in given}, slope=given.get("slope"))
    request = read_parameters(**given)
    return FittedModel(request, GroupedData(data, names, request))
