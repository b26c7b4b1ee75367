"""The conditions on free symbols under which a closed form for tied unknowns holds."""

from flint import fmpq

from derive.families import form_of
from derive.rules.samples import family_of
from derive.rules.textbook.page import NotCovered, Page
from derive.rules.tied.forms import monomial
from derive.rules.tied.reading import Reading
from derive.terms import printing
from derive.terms.arithmetic import is_call, rational, unnamed
from derive.terms.arrays import Unknown
from derive.terms.core import Symbol, Term

Bound = tuple[fmpq, bool]  # from below, and whether it is strict
_ZERO: Bound = fmpq(0), False


def provisos(page: Page, reading: Reading) -> tuple[Term, ...]:
    """What the steps have assumed, and what the model's parameters must be. Only normal data can be any number."""
    model = page.model
    if any(not form_of(family_of(model.declarations[x].law)[0]).is_normal for x in model.data):
        raise NotCovered
    for rule in (rule for each in model.declarations.values() for rule in each.law.all_rules):
        if not (is_call(rule.holds, ">") and rule.holds.parts[0] is rule.subject):
            raise NotCovered
        constant, powers = monomial(reading.translated(rule.subject))
        if not all(isinstance(base, Unknown) and rational(base.lower) == 0 for base, _ in powers.values()):
            raise NotCovered
        page.require(constant)
    doubtful = (term for term in page.assumed if (_least(term) or _ZERO) <= _ZERO)
    return tuple({printing.code(term): term > 0 for term in doubtful}.values())


def _least(term: Term) -> Bound | None:
    """As far as the symbols' own bounds plainly show it."""
    if (value := rational(term := unnamed(term))) is not None:
        return value, False
    if isinstance(term, Symbol):
        return None if term.lower is None else (term.lower, True)
    bounds = [bound for part in term.parts if (bound := _least(part))]
    is_known = len(bounds) == len(term.parts)
    if is_known and is_call(term, "+"):
        return sum((low for low, _ in bounds), fmpq(0)), any(strict for _, strict in bounds)
    if is_known and is_call(term, "*") and all(low >= 0 for low, _ in bounds):
        least = fmpq(1)
        for low, _ in bounds:
            least *= low
        return least, not least and all(bound > _ZERO for bound in bounds)
    if is_known and is_call(term, "/") and bounds[0][0] >= 0 and bounds[1] > _ZERO:
        return fmpq(0), bounds[0] > _ZERO
    if is_call(term, "^") and rational(term.parts[1]) == 2:
        return fmpq(0), is_known and bounds[0] > _ZERO
    return None
