"""The geometric distribution."""

from math import prod

from derive.errors import InputError
from derive.families.facts import Facts, Series
from derive.families.family import Distribution, Form, Waits, family, positive, probability
from derive.families.formulas import from_factorial_moments, placed, rest_of
from derive.terms.arithmetic import folded, is_number, product, rational
from derive.terms.core import Term, Value, X, as_term
from derive.terms.notation import figure

_FACTS = Facts(
    "geometric",
    ("", "start"),
    ("p q", ""),
    mean=lambda p, start: 1 / p if is_number(start, 1) else (1 - p) / p,
    var=lambda p, start: (1 - p) / p**2,
    density=lambda k, p, start: product(p, folded(rest_of(p) ** folded(k - start), figure)),
    general=lambda p, start: ("NegativeBinomial", (as_term(1), p)) if rational(start) == 0 else None,
    series=Series(
        "The geometric series",
        generating=lambda z, p, start: folded(p * z**start / (1 - (1 - p) * z)),
        gathered=lambda z, k, p, start: (folded(p * z**start), ((1 - p) * z) ** folded(k - start)),
        ratio=lambda z, p, start: (1 - p) * z,
    ),
)


@family("Geometric", _FACTS)
def geometric(p: Term, start: Term) -> Form:
    above = (1 - p) ** (X - start + 1)
    failures = from_factorial_moments(lambda j: prod(range(1, j + 1)) * ((1 - p) / p) ** j)
    return Form(
        p * (1 - p) ** (X - start),
        start,
        lattice=True,
        tails=(1 - above, above),
        moment=placed(start, as_term(1), failures),
        waits=Waits(p, 1),
        memoryless=True,
    )


def Geometric(p: Value, *, start: Value | None = None) -> Distribution:
    """With start=0, the failures before the first success. With start=1, the trials up to and including it."""
    if start is None or rational(as_term(start)) not in (0, 1):
        mend = "Write start=0 to count the failures, as R does, or start=1 to count the trials, as SciPy does."
        raise InputError("books disagree on where Geometric starts", mend=mend)
    what = "the p of Geometric"
    return geometric(p, start, rules=[positive(p, what), probability(p, what)])
