"""A table of reference values, and its forms as CSV, JSON and text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from os import PathLike
from typing import Any, TextIO

from derive.tables.evaluation import Cell, Evaluator
from derive.tables.inputs import Inputs
from derive.tabular.atomic import text_output
from derive.tabular.layout import aligned
from derive.tabular.suffixes import format_of
from derive.tabular.writing import write_csv
from verify import Tree

STATUS = "status"
_ROWS_IN_REPR = 20


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceTable(Mapping[str, list[Any]]):
    """Columns by name: the inputs, then each question as asked, then `status`.

    A value is a correctly rounded decimal string, a list of them, or None where it could not be established.
    """

    evaluator: Evaluator
    inputs: Inputs
    rows: list[list[Cell]] = field(default_factory=list)

    @property
    def questions(self) -> list[str]:
        return [self.evaluator.model.asks[index].text for index in self.evaluator.questions]

    @property
    def finished(self) -> bool:
        """False if the run was interrupted."""
        return len(self.rows) == self.inputs.count

    @property
    def refused(self) -> list[int]:
        """The indices of the rows that lack a value."""
        return [index for index, cells in enumerate(self.rows) if any(cell.reason for cell in cells)]

    def __iter__(self) -> Iterator[str]:
        return iter([*self.inputs.columns, *self.questions, STATUS])

    def __len__(self) -> int:
        return len(self.inputs.columns) + len(self.questions) + 1

    def __getitem__(self, name: str) -> list[Any]:
        return self._column(name, 0, len(self.rows))

    def _column(self, name: str, start: int, stop: int) -> list[Any]:
        if name in self.inputs.columns:
            return self.inputs.columns[name][start:stop]
        if name == STATUS:
            return [": ".join(filter(None, self._status(cells))) for cells in self.rows[start:stop]]
        if name not in self.questions:
            raise KeyError(f"{name!r} is not a column; these are: {', '.join(self)}")
        index = self.questions.index(name)
        return [cells[index].value for cells in self.rows[start:stop]]

    def _status(self, cells: Sequence[Cell]) -> tuple[str, str]:
        """The weakest status in a row, and its reasons."""
        reasons = {question: cell.reason for question, cell in zip(self.questions, cells, strict=True) if cell.reason}
        if not reasons:
            return "checked" if any(cell.status == "checked" for cell in cells) else "proven", ""
        if len({cell.reason for cell in cells}) == 1:
            return "not established", cells[0].reason
        return "not established", "; ".join(f"{question}: {reason}" for question, reason in reasons.items())

    def _as_text(self, start: int, stop: int) -> dict[str, list[str]]:
        return {name: list(map(_written, self._column(name, start, stop))) for name in self}

    def write_csv(self, stream: TextIO, start: int = 0) -> None:
        """The rows from `start` on, with the header if that is the first."""
        write_csv(self._as_text(start, len(self.rows)), stream, header=not start)

    def text(self, most_rows: int | None = None) -> str:
        shown = len(self.rows[:most_rows])
        lines = aligned([list(self), *zip(*self._as_text(0, shown).values(), strict=True)])
        return "\n".join(lines + [f"... and {len(self.rows) - shown:,} more rows"] * (shown < len(self.rows)))

    def __repr__(self) -> str:
        return self.text(_ROWS_IN_REPR)

    def to_dict(self) -> dict[str, Any]:
        """The record that `derive table --format json` prints. It holds no time, path or other accident of a run."""
        from derive.tables.formulas import closed_form

        columns, statuses = {name: self[name] for name in self}, map(self._status, self.rows)
        numerals = self.inputs.rows()[: len(self.rows)]
        rows = [
            {name: cells[row] for name, cells in columns.items()} | {STATUS: status} | ({"reason": why} if why else {})
            for row, (status, why) in enumerate(statuses)
        ]
        return {
            "version": version("derive-verify"),
            "model": self.evaluator.text,
            "digits": self.evaluator.digits,
            "inputs_are": "doubles" if self.evaluator.doubles else "exact decimals",
            "inputs": list(self.inputs.columns),
            "questions": self.questions,
            "formulas": {
                question: closed_form(self.evaluator, position, numerals, columns[question])
                for question, position in zip(self.questions, self.evaluator.questions, strict=True)
            },
            "finished": self.finished,
            "rows": rows,
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False)

    def save(self, path: str | PathLike[str]) -> None:
        """As CSV or JSON, by the suffix."""
        form = format_of(path, ("csv", "json"))
        with text_output(path) as stream:
            if form == "csv":
                self.write_csv(stream)
            else:
                print(self.to_json(), file=stream)


def _written(value: Tree) -> str:
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list) else value or ""
