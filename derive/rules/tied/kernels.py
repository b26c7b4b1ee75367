"""The kernels of the gamma, the inverse gamma and the beta, read from a density's factors."""

from collections.abc import Iterator
from typing import NamedTuple

from flint import fmpq

from derive.rules.textbook.integral import factors
from derive.rules.textbook.page import NotCovered
from derive.rules.tied.forms import ONE, line_in, mentions, monomial, negated, tidied
from derive.rules.tied.nodes import Node, power
from derive.terms.arithmetic import is_call, is_number, product, substituted, total, unnamed
from derive.terms.arrays import Unknown
from derive.terms.core import Term, as_term


class Kernel(NamedTuple):
    """A density, as `rest` x^`exponent` (1 - x)^`complement` exp(-`rate` x^`inner`). With no rate, `inner` is 0."""

    exponent: Term
    complement: Term
    rate: Term
    inner: fmpq
    rest: Term


def _raised(term: Term, exponent: Term) -> Iterator[tuple[Term, Term]]:
    for each, above in factors(term, True):
        own = exponent if above else negated(exponent)
        if is_call(each, "^"):
            yield each.parts[0], each.parts[1] if is_number(own, 1) else tidied(product(own, each.parts[1]))
        else:
            yield each, own


def _apart(term: Term, x: Unknown) -> tuple[Term, fmpq]:
    """c and k, where the term is c x^k."""
    k = monomial(term).power_of(x)
    return tidied(substituted(term, {x: ONE})), k


def kernel_in(x: Unknown, node: Node) -> Kernel:
    """Of one row. Raises `NotCovered` if x enters in another way."""
    exponents, complements, rates, inners = [], [], [], set()
    rest: tuple[list[Term], list[Term]] = [], []
    density = tidied(node.density)
    for each, above in factors(density, True):
        if not mentions(each, {x}):
            rest[not above].append(each)
            continue
        ((base, exponent),) = _raised(each, as_term(1 if above else -1))
        if mentions(exponent, {x}):
            raise NotCovered
        if is_call(base := unnamed(base), "exp") and is_number(exponent, 1):
            slope, inner = _apart(base.parts[0], x)
            rates.append(negated(slope))
            inners.add(inner)
        elif is_call(base, "+"):
            slopes, shift = line_in(base, {x})
            if not (is_number(shift, 1) and is_number(slopes.get(x, ONE), -1)):
                raise NotCovered
            complements.append(exponent)
        else:
            constant, k = _apart(base, x)
            exponents.append(exponent if k == 1 else negated(exponent) if k == -1 else tidied(product(k, exponent)))
            rest[0].append(power(constant, exponent))
    if len(inners) > 1:
        raise NotCovered
    left = tidied(product(*rest[0]) / product(*rest[1]))
    return Kernel(total(exponents), total(complements), total(rates), next(iter(inners), fmpq(0)), left)
