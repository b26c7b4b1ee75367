"""Any distribution, kept between two ends."""

from derive.errors import InputError
from derive.families.family import Component, Distribution
from derive.terms.arithmetic import is_call, rational, substituted
from derive.terms.core import INFINITY, Term, Value, as_term


def Truncated(law: Distribution, lower: Value = -INFINITY, upper: Value = INFINITY) -> Distribution:
    """Both ends are included. It is normalised for each value of its parents."""
    if not isinstance(law, Distribution):
        raise InputError("Truncated needs a distribution", mend="Write, for example, Truncated(Poisson(3), lower=1).")
    ends, is_discrete = (as_term(lower), as_term(upper)), all(part.is_discrete for part in law.components)
    kernel = _kernel_within(law, *ends)
    arguments = as_term(1) if kernel is None else kernel, *ends
    return Distribution((Component(as_term(1), None, arguments, is_discrete, law, opaque=kernel is None),))


def _kernel_within(law: Distribution, lower: Term, upper: Term) -> Term | None:
    """One family's density, if the ends are plainly inside its support. To the rules it is then a `Density`."""
    (part, *others), fixed = law.components, not any(term.random for term in (*law.terms, lower, upper))
    if others or not (fixed and part.family) or part.is_discrete or part.opaque or law.weighted:
        return None
    form, values = part.family.form, dict[Term, Term](zip(part.family.parameters, part.arguments, strict=True))
    if any(rational(argument) is None for argument in part.arguments):
        return None
    for given, own, side in ((lower, as_term(form.lower), 1), (upper, as_term(form.upper), -1)):
        is_endless = own is INFINITY or (is_call(own, "neg") and own.parts[0] is INFINITY)
        if not is_endless and ((gap := rational(given - substituted(own, values))) is None or gap * side < 0):
            return None
    return substituted(form.density, values)
