"""Student's t distribution."""

from flint import fmpq

from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import by_side, shifted
from derive.terms.core import Call, Term, Value, X
from derive.terms.functions import beta, betainc, sqrt


@family("StudentT")
def student(df: Term, loc: Term, scale: Term) -> Form:
    z = (X - loc) / scale

    def even_moment(k: int) -> Term:
        return Call("*", 1, *(df * (2 * j - 1) / (df - 2 * j) for j in range(1, k // 2 + 1)))

    return Form(
        (1 + z**2 / df) ** (-(df + 1) / 2) / (scale * sqrt(df) * beta(df / 2, fmpq(1, 2))),
        tails=by_side(z, betainc(df / 2, fmpq(1, 2), df / (df + z**2)) / 2),
        moment=shifted(loc, scale, even_moment),
        moments_below=df,
        standard=(loc + scale * X, lambda: student(df, 0, 1)),
        ceiling=1 / scale,
        bell=loc,
        standard_slope=1,
    )


def StudentT(df: Value, loc: Value = 0, scale: Value = 1) -> Distribution:
    return student(df, loc, scale, rules=[positive(df, "the df of StudentT"), positive(scale, "the scale of StudentT")])
