"""Walking, substituting, expanding and differentiating expressions."""

from collections.abc import Callable, Iterator, Mapping

from flint import fmpq, fmpq_poly

from verify.algebra.expr import (
    ONE,
    ZERO,
    Apply,
    Expr,
    Number,
    Product,
    Select,
    Sum,
    Variable,
    add,
    argument_of,
    combine,
    exp,
    factors_of,
    multiply,
    select,
    terms_of,
)
from verify.errors import Unsupported
from verify.precision import check_time

_MOST_TERMS = 2000  # a product that would expand to more is left as it is
_HIGHEST_POWER = 12


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Sum):
        return tuple(expr.terms)
    if isinstance(expr, Product):
        return tuple(expr.factors)
    if isinstance(expr, Apply):
        return expr.arguments
    return (expr.test, *expr.branches) if isinstance(expr, Select) else ()


def walk(expr: Expr) -> Iterator[Expr]:
    """Every distinct part of `expr` that holds a variable, the inner ones first."""
    found: dict[Expr, None] = {}

    def visit(part: Expr) -> None:
        for child in children(part):
            if child.free and child not in found:
                visit(child)
        found[part] = None

    if expr.free:
        visit(expr)
    return iter(found)


def rebuild(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """`expr` with `change` applied to each of its children."""
    if isinstance(expr, Sum):
        return combine([(change(term), c) for term, c in expr.terms.items()] + [(ONE, expr.constant)])
    if isinstance(expr, Product):
        return multiply([(change(base), power) for base, power in expr.factors.items()])
    if isinstance(expr, Apply):
        return expr.function(*map(change, expr.arguments))
    if isinstance(expr, Select):
        test = change(expr.test)
        if isinstance(test, Number):
            return change(select(test, *expr.branches))
        return select(test, *map(change, expr.branches))
    return expr


def substitute(expr: Expr, values: Mapping[Variable, Expr], earlier: dict[Expr, Expr] | None = None) -> Expr:
    """`earlier` keeps the parts that were changed by the same values."""
    done = {} if earlier is None else earlier
    done.update(values.items())

    def change(part: Expr) -> Expr:
        if part.free.isdisjoint(values):
            return part
        if part not in done:
            done[part] = rebuild(part, change)
        return done[part]

    return change(expr)


def replace(expr: Expr, old: Expr, new: Expr) -> Expr:
    if expr == old:
        return new
    return rebuild(expr, lambda part: replace(part, old, new)) if expr.free else expr


def expand(expr: Expr, wanted: Callable[[Expr], bool] = lambda base: True) -> Expr:
    """Multiply out the sums in a sum of products, without entering functions or roots."""
    if isinstance(expr, Sum):
        return rebuild(expr, lambda term: expand(term, wanted))
    if not isinstance(expr, Product):
        return expr
    sums: list[Expr] = []
    rest = []
    for base, power in expr.factors.items():
        if isinstance(base, Sum) and power.q == 1 and 0 < power <= _HIGHEST_POWER and wanted(base):
            sums += [expand(base, wanted)] * int(power)
        else:
            rest.append((base, power))
    terms = [(multiply(rest), fmpq(1))]
    for factor in sums:
        check_time()
        if len(terms) * len(terms_of(factor)) > _MOST_TERMS:
            return expr
        terms = terms_of(combine([(a * b, c * d) for a, c in terms for b, d in terms_of(factor)]))
    return combine(terms)


def separate(term: Expr, x: Variable) -> tuple[Expr, Expr]:
    """Write a product as (the part without x) × (the part with it)."""
    without, having = [], []
    for base, power in factors_of(term):
        if x in base.free and (exponent := argument_of(exp, base)):
            parts = terms_of(exponent if exponent.free == {x} else expand(exponent, lambda part: x in part.free))
            without.append((exp(combine(part for part in parts if x not in part[0].free)), power))
            having.append((exp(combine(part for part in parts if x in part[0].free)), power))
        else:
            (having if x in base.free else without).append((base, power))
    return multiply(without), multiply(having)


def factored(expr: Expr) -> Expr:
    """A sum with the factors of all its terms taken out, and with terms gathered by their exponentials.

    Bounds on a sum treat its terms as unrelated. So they cannot see past a zero, or a steep slope, that terms share.
    """
    if not isinstance(expr, Sum) or len(terms := terms_of(expr)) < 2:
        return expr
    groups: dict[Expr, list[tuple[Expr, fmpq]]] = {}
    for term, c in terms:
        exponent = next((z for base, _ in factors_of(term) if (z := argument_of(exp, base)) and z.free), ZERO)
        groups.setdefault(exponent, []).append((term if exponent is ZERO else term / Apply(exp, (exponent,)), c))
    first, *others = (terms_of(exponent) for exponent in groups)
    shared = combine(pair for pair in first if all(pair in other for other in others))
    parts = [(exp(exponent - shared) * _with_bases_out(group), fmpq(1)) for exponent, group in groups.items()]
    return exp(shared) * _with_bases_out(terms_of(combine(parts)))


def _with_bases_out(terms: list[tuple[Expr, fmpq]]) -> Expr:
    if not terms:
        return ZERO
    first, *others = (dict(factors_of(term)) for term, _ in terms)
    common = multiply(
        (base, min([power, *(other[base] for other in others)]))
        for base, power in first.items()
        if base.free and all(base in other for other in others)
    )
    return common * combine((term / common, c) for term, c in terms) if common.free else combine(terms)


def _divides_by_a_sum(expr: Expr, x: Variable) -> bool:
    if x not in expr.free or not isinstance(expr, Sum | Product):
        return False
    if isinstance(expr, Product) and any(p < 0 and isinstance(b, Sum) and x in b.free for b, p in expr.factors.items()):
        return True
    return any(_divides_by_a_sum(child, x) for child in children(expr))


def coefficients(expr: Expr, x: Variable) -> dict[int, Expr] | None:
    """The coefficient of each power of x, if `expr` is a polynomial in it."""
    if _divides_by_a_sum(expr, x):
        return None  # and multiplying out many fractions would take long to show it
    found: dict[int, Expr] = {}
    for term, weight in terms_of(expand(expr, lambda base: x in base.free)):
        without, having = separate(term, x)
        ((base, power), *others) = factors_of(having)
        if others or (having != ONE and (base != x or power.q != 1 or power < 0)):
            return None
        degree = 0 if having == ONE else int(power)
        found[degree] = found.get(degree, ZERO) + without * weight
    return found


def rational_polynomial(expr: Expr, x: Variable, highest: int = 5000) -> fmpq_poly | None:
    """`expr` as a polynomial with rational coefficients, if it is one of at most the `highest` degree."""
    if isinstance(expr, Number):
        return fmpq_poly([expr.value])
    if expr == x:
        return fmpq_poly([0, 1])
    if not isinstance(expr, Sum | Product):
        return None
    total = fmpq_poly([expr.constant if isinstance(expr, Sum) else 1])
    for part, weight in (expr.terms if isinstance(expr, Sum) else expr.factors).items():
        if (polynomial := rational_polynomial(part, x, highest)) is None:
            return None
        if isinstance(expr, Sum):
            total += polynomial * weight
        elif weight.q == 1 and weight > 0 and total.degree() + weight * polynomial.degree() <= highest:
            total *= polynomial ** int(weight)
        else:
            return None
    return total


def complete_squares(expr: Expr, x: Variable) -> Expr:
    """Merge the quadratics in the exponent of a product, so that n normal observations cost as much as one."""
    return multiply(
        (exp(_merge_quadratics(exponent, x)) if (exponent := argument_of(exp, base)) else base, power)
        for base, power in factors_of(expr)
    )


def _merge_quadratics(exponent: Expr, x: Variable) -> Expr:
    by_cofactor: dict[Expr, fmpq_poly] = {}
    for term, weight in terms_of(exponent):
        quadratic, cofactor = fmpq_poly([weight]), []
        for base, power in factors_of(term):
            factor = rational_polynomial(multiply([(base, power)]), x, 2) if base.free and power > 0 else None
            if factor is not None and quadratic.degree() + factor.degree() <= 2:
                quadratic *= factor
            else:
                cofactor.append((base, power))
        key = multiply(cofactor)
        by_cofactor[key] = by_cofactor.get(key, fmpq_poly()) + quadratic
    parts = []
    for key, quadratic in by_cofactor.items():
        c, b, a = quadratic[0], quadratic[1], quadratic[2]
        parts += [key * (x + b / (2 * a)) ** 2 * a, key * (c - b * b / (4 * a))] if a else [key * x * b, key * c]
    return add(parts)


def derivative(expr: Expr, x: Variable) -> Expr:
    """The derivative of an expression that has no kinks left."""
    if x not in expr.free:
        return ZERO
    if isinstance(expr, Sum):
        return combine((derivative(term, x), c) for term, c in expr.terms.items())
    if isinstance(expr, Product):
        return combine((expr / base * derivative(base, x), p) for base, p in expr.factors.items() if x in base.free)
    if isinstance(expr, Apply):
        rates = (_partial(expr, i) * derivative(each, x) for i, each in enumerate(expr.arguments) if x in each.free)
        return add(rates)
    if isinstance(expr, Select):
        raise Unsupported("a kink has no derivative")
    return ONE


def _partial(expr: Apply, index: int) -> Expr:
    function = expr.function
    if index == len(expr.arguments) - 1 and function.derivative:
        return function.derivative(*expr.arguments)
    if function.shapes:
        return function.shapes.partial(index)(*expr.arguments)
    if function.polydisc:
        return function.polydisc.partial(index)(*expr.arguments)
    raise Unsupported(f"the derivative of {function.name} is not known in that argument")


def score(expr: Expr, x: Variable) -> Expr:
    """The derivative of log |expr|, taken factor by factor so that the factors themselves cancel."""
    return combine((derivative(base, x) / base, power) for base, power in factors_of(expr) if x in base.free)
