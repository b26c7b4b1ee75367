"""A figure as a text prints it. Its last digit sets the precision at which it is checked."""

from typing import NamedTuple, TypeAlias

from flint import fmpq

from derive.errors import InputError
from derive.terms.core import exact_decimal


class Figure(NamedTuple):
    text: str
    value: fmpq
    places: int  # after the decimal point of `value`


Printed: TypeAlias = Figure | list["Printed"]


def figure(text: str) -> Figure:
    numeral = text.removesuffix("%")
    value, percent = exact_decimal(numeral), 2 * (numeral != text)
    figures, _, exponent = numeral.lower().replace("−", "-").partition("e")
    return Figure(text, value / 10**percent, len(figures.partition(".")[2]) - int(exponent or 0) + percent)


def printed(given: object) -> Printed:
    if isinstance(given, list | tuple):
        return [printed(part) for part in given]
    if not isinstance(given, str):
        raise InputError('a printed value is a string, such as "0.680", so that its last digit is known')
    return figure(given)
