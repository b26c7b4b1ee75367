"""The stated limits. Each is far above real use, and past one the refusal is quick."""

from derive.errors import InputError

DIGITS = 10_000
TEXT_LENGTH = 5_000_000  # characters of model text
NESTING = 64  # brackets and operations within one another, definitions included
TERMS = 2_000_000  # numbers and operations in one expression, definitions written out
REPEATS = 1_000_000  # of a statement or a term, by the loops around it
ENTRIES = 20_000_000  # the rows of a repeated statement, times the terms of a sum in it
NUMBER_LENGTH = 100_000  # digits of a typed number, and the size of its decimal exponent
EXACT_BITS = 4_000_000  # of an exact intermediate result
MAGNITUDE = 10**18  # of the natural logarithm of a power
SECONDS = 60.0  # for one question, unless the caller allows more


def check_digits(digits: int) -> None:
    if isinstance(digits, bool) or not isinstance(digits, int) or not 1 <= digits <= DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {DIGITS}, not {digits!r}")


def check_seconds(seconds: float) -> None:
    if not seconds > 0:
        raise InputError(f"the time allowed for a value must be positive, not {seconds}")
