"""Student's t distribution."""

from flint import fmpq

from derive.families.facts import PLACE_AND_SCALE, Alias, Facts, Tabulated
from derive.families.family import Distribution, Form, family, positive
from derive.families.formulas import by_side, shifted
from derive.terms.arithmetic import rational
from derive.terms.core import Call, Term, Value, X, as_term
from derive.terms.functions import beta, betainc, sqrt

_FACTS = Facts(
    "Student t",
    ("", "loc", "scale"),
    ("nu d", *PLACE_AND_SCALE),
    mean=lambda df, m, s: m,
    var=lambda df, m, s: s**2 * df / (df - 2),
    mode=lambda df, m, s: m,
    needs={"mean": lambda df, m, s: [df - 1], "var": lambda df, m, s: [df - 2]},
    alias=Alias(
        "StudentT",
        "Student t",
        "nu d",
        lambda df, m, s: df if rational(m) == 0 and rational(s) == 1 else None,
        lambda df: (df, as_term(0), as_term(1)),
    ),
    tabulated=Tabulated(
        "T", "Student's distribution function", lambda z, df: betainc(df / 2, as_term(1) / 2, df / (df + z**2)) / 2
    ),
)


@family("StudentT", _FACTS)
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
