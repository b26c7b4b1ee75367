"""A product of many observations in few terms, where what would cancel has cancelled. Each rewrite is an identity."""

from collections.abc import Iterator

from flint import arb, fmpq

from verify.algebra.expr import (
    ONE,
    ZERO,
    Apply,
    Expr,
    Function,
    Number,
    Sum,
    add,
    argument_of,
    as_expr,
    combine,
    exp,
    factors_of,
    is_positive,
    log,
    multiply,
    product,
    terms_of,
)
from verify.algebra.functions import log_gamma, polygamma
from verify.algebra.rewrite import expand, factored, rational_polynomial, rebuild
from verify.algebra.steps import as_difference, gamma_step, log1p
from verify.algebra.values import ball, evaluated
from verify.precision import check_time

Terms = list[tuple[Expr, fmpq]]
_HIGHEST_TOP = 2**30  # bounds in doubles keep 40 bits

# z (z + 1) ... (z + n - 1), for a whole n
rising: Function = Function(
    "rising",
    lambda n, z: arb.rising(z, n),
    lambda n, z: rising(n, z) * (polygamma(0, z + n) - polygamma(0, z)),
    1,
    domain=(ZERO, None),
    image=(ZERO, None),
    known=lambda n, z: product(z + j for j in range(int(n.value))) if n.value < 3 else None,
)


def pooled(expr: Expr) -> Expr:
    if not expr.free:
        return expr
    if exponent := argument_of(exp, expr):
        exponent = rebuild(exponent, pooled)
        for rewrite in (_risings, _logarithms, _ratios, _lines, _squares, _parabolas):
            exponent = rewrite(exponent)
        return exp(exponent)
    return _from_the_edge(rebuild(expr, pooled))


def _from_the_edge(expr: Expr) -> Expr:
    """Once a location is measured from the edge of a support, the 1 in log1p((y - m)/s) cancels."""
    z = argument_of(log1p, expr)
    if z and len(z.free) > 1 and all(power <= 1 for term, _ in terms_of(z) for _, power in factors_of(term)):
        if (ONE, fmpq(-1)) in terms_of(spread := expand(z)):
            return log(factored(1 + spread))
    return expr


def _logarithms(exponent: Expr) -> Expr:
    """Σ (a + yᵢ) log zᵢ is a Σ log zᵢ plus multiples of logarithms."""
    sums: dict[Expr, Terms] = {}
    rest: Terms = []
    for term, c in terms_of(exponent):
        logs = [base for base, power in factors_of(term) if power == 1 and argument_of(log, base)]
        if len(logs) == 1 and term.free:
            for weight, d in terms_of(term / logs[0]):
                sums.setdefault(weight, []).append((logs[0], c * d))
        else:
            rest.append((term, c))
    return combine([*rest, *((weight * combine(logs), fmpq(1)) for weight, logs in sums.items())])


def _ratios(exponent: Expr) -> Expr:
    """In a (log(a + b) - log a), the difference is log1p(b/a). Left as it is, it loses all its digits as a grows."""

    def close(logs: Expr, weight: Expr) -> Expr:
        for term, c in terms_of(logs):
            whole = argument_of(log, term) or ZERO
            for a in (a * d for a, d in terms_of(whole) if a.free and a.free == weight.free):
                if is_positive(a) and len(terms_of(rest := logs + (log(a) - term) * c)) < len(terms_of(logs)) - 1:
                    return rest + log1p((whole - a) / a) * c
        return logs

    def closed(term: Expr) -> Expr:
        sums = [base for base, power in factors_of(term) if power == 1 and isinstance(base, Sum) and base.free]
        return (weight := term / sums[0]) * close(sums[0], weight) if len(sums) == 1 else term

    return combine((closed(term), c) for term, c in terms_of(exponent))


def _lines(exponent: Expr) -> Expr:
    """Σ (yᵢ - m)/s is one sum over s."""
    sums: dict[Expr, Terms] = {}
    rest: Terms = []
    for term, c in terms_of(exponent):
        lines = [base for base, power in factors_of(term) if power == 1 and isinstance(base, Sum) and base.free]
        if len(lines) == 1 and (others := term / lines[0]).free.isdisjoint(lines[0].free):
            sums.setdefault(others, []).append((lines[0], c))
        else:
            rest.append((term, c))
    return combine([*rest, *((others * combine(lines), fmpq(1)) for others, lines in sums.items())])


def _parabolas(exponent: Expr) -> Expr:
    """A variable's own square takes in its linear term, which it outgrows; unless their sum would then cancel."""
    for x in exponent.free:
        own = combine(each for each in terms_of(exponent) if each[0].free == {x} and rational_polynomial(each[0], x, 2))
        if (parabola := rational_polynomial(own, x, 2)) and parabola.degree() == 2:
            c, b, a = parabola[0], parabola[1], parabola[2]
            if abs(top := c - b * b / (4 * a)) < abs(c) + _HIGHEST_TOP:
                exponent += (x + b / (2 * a)) ** 2 * a + top - own
    return exponent


def _shortest(z: Expr) -> Expr:
    """As m k + (1 - m) k is k."""
    return min(z, expand(z), key=lambda each: len(terms_of(each)))


def _as_gammas(term: Expr) -> Expr:
    if isinstance(term, Apply) and term.function is gamma_step and term.free and term.arguments[0] == -ONE:
        return as_difference(*term.arguments)
    return term


def _risings(exponent: Expr) -> Expr:
    """Gamma functions a whole number apart are one of them times rising factorials."""
    ladders: dict[Expr, list[tuple[int, fmpq]]] = {}
    rest: Terms = []
    for term, c in terms_of(combine((_as_gammas(term), c) for term, c in terms_of(exponent))):
        if (z := argument_of(log_gamma, term)) and z.free:
            z = _shortest(z)
            rung = int(z.constant.floor()) if isinstance(z, Sum) else 0
            ladders.setdefault(z - rung, []).append((rung, c))
        else:
            rest.append((term, c))
    for base, rungs in ladders.items():
        first = min(rung for rung, _ in rungs)
        for rung, c in rungs:
            rest += [(log_gamma(base + first), c), (log(rising(rung - first, base + first)), c)]
    return combine(rest) if ladders else exponent


def _squares(exponent: Expr) -> Expr:
    """Many squares of lines in the same k atoms, with the same other factors, are k + 1 squares."""
    groups: dict[tuple[Expr, frozenset[Expr], bool], list[tuple[Expr, fmpq, Expr]]] = {}
    rest: Terms = []
    for term, c in terms_of(exponent):
        lines = [base for base, power in factors_of(term) if power == 2 and isinstance(base, Sum) and base.free]
        if len(lines) == 1:
            others = multiply(each for each in factors_of(term) if each[0] is not lines[0])
            atoms = frozenset(_parts(lines[0])) - {ONE}
            groups.setdefault((others, atoms, c > 0), []).append((lines[0], c, term))
        else:
            rest.append((term, c))
    for (others, atoms, _), rows in groups.items():
        order = [*sorted(atoms, key=repr), ONE]
        if len(rows) > len(atoms) and (squares := completed(order, [(_parts(z), Number(c)) for z, c, _ in rows])):
            rest += [(others * square, fmpq(1)) for square in squares]
        else:
            rest += [(term, c) for _, c, term in rows]
    return combine(rest)


def _parts(line: Expr) -> dict[Expr, Expr]:
    """The coefficient of each atom, and of ONE."""
    parts: dict[Expr, Expr] = {}
    for term, c in terms_of(line):
        factors = factors_of(term)
        atom = multiply(each for each in factors if each[0].free)
        parts[atom] = parts.get(atom, ZERO) + multiply(each for each in factors if not each[0].free) * c
    return parts


def completed(atoms: list[Expr], rows: list[tuple[dict[Expr, Expr], Expr]]) -> list[Expr]:
    """The weighted squares of some lines as one square for each atom, which holds no earlier one. The last is ONE.

    They come from the LDL factors of the Gram matrix. There are none if a ball cannot tell a pivot from zero.
    """

    def short(number: Expr) -> Expr:
        return number if isinstance(number, Number) else evaluated(number)

    def entries(a: Expr) -> Iterator[Expr]:
        for b in atoms:
            check_time()
            yield short(add(row[a] * row[b] * c for row, c in rows if a in row and b in row))

    gram, squares = [list(entries(a)) for a in atoms], []
    for k in range(len(atoms) - 1):
        if (pivot := (line := gram[k])[k]) == ZERO:  # the rows' weights have one sign, so the whole line is zero
            continue
        if ball(pivot).contains(0):
            return []
        ratios = [short(entry / pivot) for entry in line]
        squares.append(pivot * add([atoms[k], *(ratios[j] * atoms[j] for j in range(k + 1, len(atoms)))]) ** 2)
        for i in range(k + 1, len(atoms)):
            gram[i] = [short(entry - ratio * line[i]) for entry, ratio in zip(gram[i], ratios, strict=True)]
    return [*squares, as_expr(gram[-1][-1])]
