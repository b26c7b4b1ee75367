"""The magnitude of a Student variable."""

from flint import fmpq

from derive.families.family import Distribution, Form, family, positive
from derive.terms.core import Term, Value, X
from derive.terms.functions import beta, betainc, sqrt


@family("HalfStudentT")
def half_student(df: Term, scale: Term) -> Form:
    square = (X / scale) ** 2
    return Form(
        2 * (1 + square / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(df / 2, fmpq(1, 2))),
        0,
        tails=(betainc(fmpq(1, 2), df / 2, square / (df + square)), betainc(df / 2, fmpq(1, 2), df / (df + square))),
        standard=(scale * X, lambda: half_student(df, 1)),
    )


def HalfStudentT(df: Value, scale: Value) -> Distribution:
    rules = [positive(df, "the df of HalfStudentT"), positive(scale, "the scale of HalfStudentT")]
    return half_student(df, scale, rules=rules)
