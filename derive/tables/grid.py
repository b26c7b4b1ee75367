"""The values of one axis of a grid: `0.5,1,2`, or `0:1:0.1` in even steps, or `1e-9:1:*10` in even ratios."""

import re
from collections.abc import Iterable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, DecimalException, Inexact, InvalidOperation
from itertools import islice
from typing import Any

from derive.errors import InputError
from derive.tabular.numerals import DECIMAL

MOST_ROWS = 1_000_000
_EXACT = Context(prec=400, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Inexact, InvalidOperation])
_RANGE = re.compile(rf"(?P<start>{DECIMAL}):(?P<stop>{DECIMAL})(:(?P<times>\*?)(?P<step>{DECIMAL}))?")
_FORMS = "Write a list such as x=0.5,1,2, or a range such as x=0:1:0.1 or x=1e-9:1:*10."


def read_axes(options: Iterable[str], flag: str = "--grid") -> dict[str, str]:
    """`name=values`, as typed on the command line."""
    axes: dict[str, str] = {}
    for option in options:
        name, equals, values = (part.strip() for part in option.partition("="))
        if not (name and equals):
            raise InputError(
                f"{flag} {option} does not begin with a name and =", mend=_FORMS if flag == "--grid" else None
            )
        if name in axes:
            mend = f"Join its values with a comma: {name}=1,2." if flag == "--grid" else None
            raise InputError(f"{flag} gives {name} twice", mend=mend)
        axes[name] = values
    return axes


def axis(name: str, values: Any) -> list[str]:
    """From text, one number, or many. The ends of a range are included."""
    if isinstance(values, str):
        numerals: Iterable[str] = (numeral for part in values.split(",") for numeral in _expand(name, part))
    else:
        numbers = values if isinstance(values, Iterable) else [values]
        numerals = (_numeral(name, str(number)) for number in numbers)
    found = list(islice(numerals, MOST_ROWS + 1))
    if not 0 < len(found) <= MOST_ROWS:
        raise InputError(f"the grid must give {name} from 1 to {MOST_ROWS:,} values")
    return found


def _numeral(name: str, text: str) -> str:
    if not re.fullmatch(rf"{DECIMAL}|(?i:[-+]?inf)", text):
        raise InputError(f"the grid gives {name} the value {text[:40]!r}, which is not a number", mend=_FORMS)
    return text


def _expand(name: str, part: str) -> Iterator[str]:
    part = part.strip().replace("−", "-")
    if not (match := _RANGE.fullmatch(re.sub(r"\s*:\s*", ":", part))):
        yield _numeral(name, part)
        return
    value, stop, step = Decimal(match["start"]), Decimal(match["stop"]), Decimal(match["step"] or 1)
    advance = _EXACT.multiply if match["times"] else _EXACT.add
    try:
        way = advance(value, step).compare(value)
        if not way or value.compare(stop) == way or (match["times"] and (step <= 0 or value * stop <= 0)):
            raise InputError(f"the range {part} of {name} never reaches its end", mend="Its form is start:stop:step.")
        while value.compare(stop) != way:
            value = _EXACT.normalize(value)
            yield format(value, "f" if -7 < value.adjusted() < 16 else "e").replace("e+", "e")
            value = advance(value, step)
    except DecimalException:
        raise InputError(f"the range {part} of {name} needs numbers of more than {_EXACT.prec} digits") from None
