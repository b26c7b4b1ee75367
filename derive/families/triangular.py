"""The triangular distribution."""

from math import comb

from derive.families.family import Distribution, Form, at_least_zero, family, positive
from derive.terms.arithmetic import rational
from derive.terms.core import Call, Term, Value, X, as_term


@family("Triangular")
def triangular(lower: Term, mode: Term, upper: Term) -> Form:
    width, left, right = upper - lower, mode > X, mode < X
    rising_side, falling_side = (X - lower) / (mode - lower), (upper - X) / (upper - mode)
    before, after = rising_side * (X - lower) / width, falling_side * (upper - X) / width

    def by_part(on_the_left: Value, at_the_mode: Value, on_the_right: Value) -> Term:
        return Call("if", left, on_the_left, Call("if", right, on_the_right, at_the_mode))

    def moment(k: int) -> Term:
        products = (lower**i * mode**j * upper ** (k - i - j) for i in range(k + 1) for j in range(k + 1 - i))
        return Call("+", *products) / comb(k + 2, 2)

    return Form(
        by_part(rising_side, 1, falling_side) * 2 / width,
        lower,
        upper,
        tails=(by_part(before, (mode - lower) / width, 1 - after), by_part(1 - before, (upper - mode) / width, after)),
        moment=moment,
    )


def Triangular(lower: Value, mode: Value, upper: Value) -> Distribution:
    low, peak, high = map(as_term, (lower, mode, upper))
    sides = [
        at_least_zero(peak - low, "mode - lower of Triangular"),
        at_least_zero(high - peak, "upper - mode of Triangular"),
    ]
    rules = [positive(high - low, "the width of Triangular, upper - lower,"), *sides]
    return triangular(low, peak, high, rules=rules, opaque=not (rational(peak - low) and rational(high - peak)))
