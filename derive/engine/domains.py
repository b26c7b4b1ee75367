"""Where a question's expression is undefined.

The verifier's normal form takes every expression to be defined: it reads sqrt(x)^2 as x, and log(a/b) < 0 as a < b.
So the domains are checked here, on the expression as it was written.
"""

from collections.abc import Callable

from derive.terms.core import Call, Named, Term
from verify.algebra.expr import ONE, ZERO, Expr, Extreme, add, exp, product
from verify.algebra.functions import equal, less
from verify.algebra.values import sign
from verify.errors import IllPosed
from verify.probability.model import Posterior

_DOMAINS: dict[str, tuple[Expr, Expr | None]] = {
    **dict.fromkeys(("log", "sqrt", "gammainc", "gammainc_upper"), (ZERO, None)),
    **dict.fromkeys(("logit", "Phi_inv", "betainc", "betainc_upper"), (ZERO, ONE)),
    "asin": (-ONE, ONE),
    "lambertw": (-exp(-1), None),
    "lambertw_lower": (-exp(-1), ZERO),
}


def require_defined(term: Term, lower: Callable[[Term], Expr], posterior: Posterior) -> None:
    """Raises `IllPosed` if an operation is outside its domain with positive probability.

    An event guards what it is joined to: (x > 0)*log(x) and `x > 0 and log(x) < 1` are defined everywhere.
    """
    joint = posterior.joint
    found: dict[Term, dict[str, Expr]] = {}

    def negative(expr: Expr) -> Expr:
        return ZERO if joint.support.span(expr).low >= 0 else less(expr, ZERO)

    def own(name: str, parts: list[Expr]) -> Expr:
        last = parts[-1]
        if name == "^" and not joint.support.is_whole(last):
            return negative(parts[0])
        if name == "/" and not joint.support.span(last).sign:
            laws = map(joint.law_of, last.free)
            return equal(last, ZERO) if last.kinked or not all(law.has_only_density for law in laws) else ZERO
        low, high = _DOMAINS.get(name, (None, None))
        return add([negative(last - low) if low else ZERO, negative(high - last) if high else ZERO])

    def faults(term: Term) -> dict[str, Expr]:
        """For each operation, an expression that is positive just where it is undefined."""
        if isinstance(term, Named):
            return faults(term.meaning)
        if not (isinstance(term, Call) and term.random):
            return {}
        if term not in found:
            parts, mine = list(map(lower, term.parts)), found.setdefault(term, {})
            for index, part in enumerate(term.parts):
                for name, where in faults(part).items():
                    mine[name] = mine.get(name, ZERO) + where * needed(term, parts, index)
            if Extreme not in map(type, parts) and (where := own(term.name, parts)) != ZERO:
                mine[term.name] = mine.get(term.name, ZERO) + where
        return found[term]

    def needed(term: Call, parts: list[Expr], index: int) -> Expr:
        """The event that the value of one operand matters."""
        if term.name == "if" and index:
            return parts[0] if index == 1 else equal(parts[0], ZERO)
        guards = [lower(part) for part in term.parts if part.is_event and not faults(part)]
        if term.name == "or":
            return equal(add(guards), ZERO)
        return product(guards) if term.name in ("*", "and") else ONE

    for name, where in faults(term).items():
        if sign(posterior.mean(less(ZERO, where), 8)):
            what = {"/": "a division", "^": "a fractional power"}.get(name, name)
            raise IllPosed(f"{what} is undefined for some values of {' and '.join(sorted(map(repr, where.free)))}")
