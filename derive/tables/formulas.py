"""A question's closed form, derived once in the free names and then held against every row of the table."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from derive.engine.session import reporting
from derive.errors import DeriveError
from derive.rules.derivation import Deriver
from derive.tables.evaluation import Evaluator
from derive.tabular.jobs import run_jobs
from derive.terms import printing
from verify import Tree, flattened, mapped


def closed_form(
    evaluator: Evaluator, position: int, rows: Sequence[tuple[str, ...]], values: Sequence[Tree]
) -> dict[str, Any] | None:
    """None if no formula was found, or if it gives other digits than a row that meets its conditions."""
    ask = evaluator.model.asks[position]
    try:
        with reporting(ask.place, evaluator.seconds):
            derivation = Deriver(evaluator.model, None).derive(ask.term)
    except DeriveError:
        return None
    if derivation.closed is None:
        return None
    exact, provided = mapped(printing.code, derivation.closed), list(map(printing.code, derivation.provided))
    lines = [f"P({' and '.join(f'({each})' for each in provided or ['0 < 1'])})", *flattened(exact)]
    formula = replace(evaluator, text="\n".join(lines), questions=tuple(range(len(lines))))
    confirmed = 0
    for value, (applies, *cells) in zip(values, run_jobs(formula, rows), strict=True):
        if value is None or applies.value != "1" or any(cell.reason for cell in cells):
            continue
        if [_number(cell.value) for cell in cells] != list(map(_number, flattened(value))):
            return None
        confirmed += 1
    return {"exact": exact, "provided": provided, "rows_confirmed": confirmed} if confirmed else None


def _number(value: str) -> tuple[str, int]:
    """Its figures and the place of its point, so that an exact 0.5 equals 0.500 whatever the size of the exponent."""
    if value.endswith(("inf", "undefined")):
        return value, 0
    figures, _, exponent = value.partition("e")
    sign, digits, _ = (number := Decimal(figures)).as_tuple()
    return "-" * sign + "".join(map(str, digits)).rstrip("0"), number.adjusted() + int(exponent or 0)
