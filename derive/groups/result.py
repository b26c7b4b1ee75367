"""What `predict_groups` returns."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, TextIO

import numpy as np
import polars as pl

from derive.groups import output
from derive.groups.comparison import Comparison
from derive.groups.request import Request


@dataclass(frozen=True, repr=False, eq=False)
class GroupPredictions(Mapping[str, Any]):
    """Columns by name, with one entry for each group in order of first appearance, or an exported fit's order.

    Numbers are correctly rounded decimal strings, or with `fast=True` arrays of doubles. So are the totals in
    `log_likelihood`: "exact", "laplace", and "agq25" for each count of nodes asked for.
    A group that could not be established has None, or NaN in an array, and a status that says why. The totals are
    then None.
    """

    request: Request
    table: pl.DataFrame
    log_likelihood: dict[str, Any]
    status: str  # of the totals
    comparison: Comparison | None = None

    def __getitem__(self, name: str) -> Any:
        if name not in self.table.columns:
            raise KeyError(f"{name!r} is not a column; these are: {', '.join(self)}")
        column = self.table[name]
        return np.array(column.to_numpy()) if column.dtype.is_float() else column.to_list()

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.columns)

    def __len__(self) -> int:
        return self.table.width

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GroupPredictions) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        lines = output.text_lines(self.request, self.table, self.log_likelihood, self.status, most_rows=20)
        return "\n".join([*lines, *output.comparison_lines(self.comparison)])

    @property
    def estimates(self) -> dict[str, Any] | None:
        """With `fit=True`, the exact estimates by name. `to_dict` has their standard errors and the rest."""
        return self.comparison.record()["estimates"] if self.comparison else None

    @property
    def refused(self) -> list[int]:
        """The indices of the groups that have no values."""
        return self.table["mode"].is_null().arg_true().to_list()

    def to_dict(self) -> dict[str, Any]:
        """The record that `derive groups --format json` prints."""
        return self._heading() | {"groups": self.table.to_dicts()}

    def write_json(self, stream: TextIO) -> None:
        """That record, with a line for each group. A million groups never stand in memory as dictionaries."""
        heading = json.dumps(self._heading(), indent=2, ensure_ascii=False)
        stream.write(heading.removesuffix("\n}") + ',\n  "groups": [')
        for index, rows in enumerate(self.table.iter_slices()):
            stream.write("," * (index > 0) + "\n    " + rows.write_ndjson().rstrip("\n").replace("\n", ",\n    "))
        stream.write("\n  ]\n}\n")

    def _heading(self) -> dict[str, Any]:
        request = self.request
        return {
            "model": {"family": request.family_name, "link": request.link, **request.parameters},
            **({"fit": request.provenance} if request.provenance else {}),
            "note": output.held_fixed(request),
            "columns": output.meanings(request),
            "log_likelihood": {**self.log_likelihood, "status": self.status},
            **(self.comparison.record() if self.comparison else {}),
        }

    def to_frame(self) -> pl.DataFrame:
        """A polars data frame, with the numbers as doubles."""
        return self.table.with_columns(pl.col(self.request.columns).cast(pl.Float64))

    def plot(self, path: str | PathLike[str]) -> None:
        """Draw mode against mean by group, with intervals. The suffix chooses the format: .png, .svg or .pdf."""
        from derive.groups.plot import save_plot

        save_plot(self.request, self.to_frame(), path)
