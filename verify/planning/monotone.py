"""Whether a transform of the unknown is strictly monotone, as its form and the ranges of its parts show."""

from verify.algebra.expr import Apply, Expr, Product, Sum, Variable, is_positive
from verify.probability.support import Support


def direction(g: Expr, support: Support) -> int:
    """+1 or -1 if g, which holds one variable, is continuous and strictly monotone inside its range. Otherwise 0.

    A part that is so takes only values inside its own range, and so a closed range of it is enough for a domain.
    """
    if isinstance(g, Variable):
        return 1
    if isinstance(g, Sum):
        return _agreed({direction(term, support) * (1 if c > 0 else -1) for term, c in g.terms.items() if term.free})
    if isinstance(g, Product):
        ways, side = set(), 1
        for base, power in g.factors.items():
            if not base.free:
                side *= (support.span(base).sign or 0) ** abs(int(power.p))
            elif is_positive(base) or support.span(base).low >= 0:
                ways.add(direction(base, support) * (1 if power > 0 else -1))
            elif sum(bool(each.free) for each in g.factors) == 1 and power.q == 1 and power > 0 and power.p % 2:
                ways.add(direction(base, support))
            else:
                return 0
        return side * _agreed(ways)
    if isinstance(g, Apply) and len(g.arguments) == 1 and g.function.derivative and not g.function.bounds:
        (z,) = g.arguments
        if all(is_positive(margin) or support.span(margin).low >= 0 for margin in g.function.margins(z)):
            return g.function.direction * direction(z, support)
    return 0


def _agreed(ways: set[int]) -> int:
    return ways.pop() if len(ways) == 1 else 0
