"""Reading a term as a linear combination or a product of powers, and writing equal terms once."""

from collections.abc import Iterable, Iterator

from flint import fmpq

from derive.rules.textbook.dependence import variables
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.page import NotCovered
from derive.terms import printing
from derive.terms.arithmetic import (
    folded,
    is_call,
    is_number,
    is_reciprocal,
    product,
    rational,
    rebuilt,
    taken_from_one,
    total,
    unnamed,
)
from derive.terms.core import Call, Named, Number, Term, as_term, walk
from derive.terms.notation import Figure

ZERO, ONE = as_term(0), as_term(1)
Weights = list[tuple[Term, Term]]


def combination(term: Term) -> tuple[Weights, Term]:
    """A sum, as each random part with its constant weight, and the constant that is added."""
    pairs = list(_weighted(term, ONE))
    weights: dict[object, tuple[Term, Term]] = {}
    for c, part in pairs:
        if part.random:
            key = printing.code(part)
            weights[key] = (folded(weights[key][0] + c), part) if key in weights else (c, part)
    shift = total(product(c, part) for c, part in pairs if not part.random)
    return [(c, part) for c, part in weights.values() if not is_number(c, 0)], shift


def _weighted(term: Term, weight: Term) -> Iterator[tuple[Term, Term]]:
    own = [part for part in term.parts if part.random]
    if not term.random:
        yield weight, as_typed(term)
    elif is_call(term, "+"):
        for part in term.parts:
            yield from _weighted(part, weight)
    elif is_call(term, "neg"):
        yield from _weighted(own[0], folded(-weight))
    elif is_call(term, "*") and len(own) == 1:
        yield from _weighted(own[0], product(weight, *(as_typed(part) for part in term.parts if not part.random)))
    elif is_call(term, "*") and len(own) < len(term.parts):
        yield product(weight, *(as_typed(part) for part in term.parts if not part.random)), Call("*", *own)
    elif is_call(term, "/") and not term.parts[1].random:
        yield from _weighted(own[0], weight / as_typed(term.parts[1]))
    else:
        yield weight, term


def spelt_out(term: Term) -> tuple[Weights, Term]:
    """As `combination`, with the names of linear combinations replaced by their meanings."""
    weights, shift = combination(unnamed(term))
    inner = [(c, spelt_out(part) if is_combination(part) else ([(ONE, part)], ZERO)) for c, part in weights]
    terms = [product(c, d, part) for c, (own, _) in inner for d, part in own]
    return combination(total(terms))[0], total([shift, *(folded(product(c, rest)) for c, (_, rest) in inner)])


def is_combination(term: Term) -> bool:
    weights, _ = combination(term := unnamed(term))
    return not weights or weights[0][1] is not term


def times(c: Term, term: Term) -> Term:
    """A weight such as -1 or 1/4 is written as a sign or a divisor."""
    if is_call(c, "*") and is_number(c.parts[0], -1):
        return -product(*c.parts[1:], term)
    value = None if any(isinstance(part, Named) for part in walk(c)) else rational(c)
    if value is None or (value.q > 1 and any(isinstance(part, Figure) and part.value.q > 1 for part in walk(c))):
        return product(c, term)
    if value.q > 1 and isinstance(term, Number) and term.value.q > 1:
        return Call("*", Number(value), term) if value > 0 else -Call("*", Number(-value), term)
    whole = product(Number(abs(value) * value.q), term)
    size = whole if value.q == 1 else whole / int(value.q)
    return -size if value < 0 else size


def rate_over(rate: Term, size: Term) -> Term:
    """A rate that was given as a scale stays one."""
    return 1 / folded(times(size, rate.parts[1])) if is_reciprocal(rate) else folded(rate / size)


def _counted(terms: Iterable[Term]) -> list[tuple[int, Term]]:
    groups: dict[str, list[Term]] = {}
    for term in terms:
        groups.setdefault(printing.code(term), []).append(term)
    return [(len(own), own[0]) for own in groups.values()]


def gathered(terms: Iterable[Term]) -> Term:
    """a + a + b as 2 a + b."""
    return total(product(count, term) for count, term in _counted(terms))


def powered(factors: Iterable[Term]) -> Term:
    """a a b as a² b."""
    return product(*(term**count if count > 1 else term for count, term in _counted(factors)))


def _factors(term: Term) -> list[Term]:
    """As they are written, names and all."""
    return [each for part in term.parts for each in _factors(part)] if is_call(term, "*") else [term]


def with_powers_added(term: Term) -> Term:
    """p q^(j - 1) p q^(4 - j) as p² q³."""
    powers: dict[str, tuple[Term, list[Term]]] = {}
    for factor in _factors(term):
        base, power = factor.parts if is_call(factor, "^") else (factor, ONE)
        powers.setdefault(printing.code(base), (base, []))[1].append(power)
    return product(*(folded(base ** cancelled(total(own))) for base, own in powers.values()))


def powers_in(term: Term, x: Term) -> tuple[fmpq, fmpq]:
    """j and k, where the term is x^j (1 - x)^k."""
    term = unnamed(term)
    is_rest = is_call(term, "+") and len(term.parts) == 2 and is_number(term.parts[0], 1)
    is_rest = is_rest and is_call(term.parts[1], "neg") and unnamed(term.parts[1].parts[0]) is x
    if term is x or is_rest or is_number(term, 1):
        return fmpq(int(term is x)), fmpq(int(is_rest))
    if is_call(term, "*", "/"):
        signs = [1, -1] if is_call(term, "/") else [1] * len(term.parts)
        pairs = [
            (sign * j, sign * k)
            for sign, (j, k) in zip(signs, (powers_in(part, x) for part in term.parts), strict=True)
        ]
        return sum((j for j, _ in pairs), fmpq(0)), sum((k for _, k in pairs), fmpq(0))
    power = fmpq(1, 2) if is_call(term, "sqrt") else rational(term.parts[1]) if is_call(term, "^") else None
    if power is None or (power.q > 1 and any(is_call(part, "^") for part in walk(term.parts[0]))):
        raise NotCovered
    j, k = powers_in(term.parts[0], x)
    return j * power, k * power


def factors_in(term: Term) -> list[Term]:
    """A product, a quotient, a power of a product, or the exponential of a sum."""
    if is_call(term := unnamed(term), "*"):
        return [each for part in term.parts for each in factors_in(part)]
    if is_call(term, "/") and len(variables(term)) > 1:
        return [*factors_in(term.parts[0]), *(1 / each for each in factors_in(term.parts[1]))]
    if is_call(term, "^") and len(variables(term.parts[0])) > 1 and (rational(term.parts[1]) or fmpq(1, 2)).q == 1:
        return [each ** term.parts[1] for each in inner] if len(inner := factors_in(term.parts[0])) > 1 else [term]
    if is_call(term, "exp") and len(variables(term)) > 1:
        weights, shift = spelt_out(term.parts[0])
        return [
            Call("exp", each)
            for each in (*(times(c, part) for c, part in weights), *[shift] * (not is_number(shift, 0)))
        ]
    return [term]


def cancelled(term: Term) -> Term:
    """a + y + b - y as a + b, and 1 - (1 - q) as q, in each of its sums."""
    if isinstance(term, Named) or not is_call(term := rebuilt(term, cancelled), "+"):
        return term
    kept = [each for part in term.parts for each in (part.parts if is_call(part, "+") else [part])]
    if len(kept) == 2 and is_number(kept[0], 1) and is_call(kept[1], "neg"):
        if (twice := taken_from_one(kept[1].parts[0])) is not None:
            return twice
    for part in [part for part in kept if is_call(part, "neg")]:
        if (twin := next((each for each in kept if each is part.parts[0]), None)) is not None:
            for gone in (part, twin):
                del kept[next(i for i, each in enumerate(kept) if each is gone)]
    return total(kept)
