"""The geometric distribution."""

from math import prod

from derive.errors import InputError
from derive.families.family import Distribution, Form, family, positive, probability
from derive.families.formulas import from_factorial_moments, placed
from derive.terms.arithmetic import rational
from derive.terms.core import Term, Value, X, as_term


@family("Geometric")
def geometric(p: Term, start: Term) -> Form:
    above = (1 - p) ** (X - start + 1)
    failures = from_factorial_moments(lambda j: prod(range(1, j + 1)) * ((1 - p) / p) ** j)
    return Form(
        p * (1 - p) ** (X - start),
        start,
        lattice=True,
        tails=(1 - above, above),
        moment=placed(start, as_term(1), failures),
    )


def Geometric(p: Value, *, start: Value | None = None) -> Distribution:
    """With start=0, the failures before the first success. With start=1, the trials up to and including it."""
    if start is None or rational(as_term(start)) not in (0, 1):
        mend = "Write start=0 to count the failures, as R does, or start=1 to count the trials, as SciPy does."
        raise InputError("books disagree on where Geometric starts", mend=mend)
    what = "the p of Geometric"
    return geometric(p, start, rules=[positive(p, what), probability(p, what)])
