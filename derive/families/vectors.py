"""Distributions of vectors. Each is stated as a chain of scalar ones, so the rules and the verifier need no more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from derive.errors import InputError
from derive.families.continuous import Beta, normal
from derive.families.discrete import Atoms, Point, binomial, whole_trials
from derive.families.family import Distribution, Rule, at_least_zero, positive, sums_to_one
from derive.terms.arithmetic import rational
from derive.terms.core import Call, Number, Term, Value, as_term
from derive.terms.functions import sqrt
from derive.terms.vectors import Vector

Draw = Callable[[Distribution], Term]


class VectorLaw(NamedTuple):
    """`chain` draws its variables in turn. They are the elements or, if `of_shares`, each one's share of the rest."""

    chain: Callable[[Draw], None]
    of_shares: bool = False


def _listed(values: Any, what: str, least: int = 1) -> list[Term]:
    if isinstance(values, Term | str) or not hasattr(values, "__len__") or len(values) < least:
        raise InputError(f"{what} must be a list of at least {least}", mend="Write it in square brackets.")
    return list(map(as_term, values))


def _folded(term: Term) -> Term:
    return term if (value := rational(term)) is None else Number(value)


def _total(terms: Sequence[Term]) -> Term:
    return _folded(Call("+", *terms)) if len(terms) > 1 else terms[0]


def _with(law: Distribution, rules: Sequence[Rule]) -> Distribution:
    return replace(law, rules=tuple(rules))


def Categorical(p: Sequence[Value] | Vector) -> Distribution:
    """On 1 to K, with these probabilities."""
    law = Atoms(dict(enumerate(_listed(p, "the p of Categorical"), 1)))
    return _with(law, ()) if isinstance(p, Vector) and p.shares else law


def Dirichlet(a: Sequence[Value] | Vector) -> VectorLaw:
    """A vector of probabilities. Its element k takes a Beta share of what the earlier ones leave."""
    shapes = _listed(a, "the a of Dirichlet", 2)

    def chain(draw: Draw) -> None:
        rules = [positive(shape, "each a of Dirichlet") for shape in shapes]
        for k, shape in enumerate(shapes[:-1]):
            draw(_with(Beta(shape, _total(shapes[k + 1 :])), [rules[k]] if k else rules))

    return VectorLaw(chain, of_shares=True)


def Multinomial(n: Value, p: Sequence[Value] | Vector) -> VectorLaw:
    """A vector of counts. Its element k is binomial in the trials that the earlier ones leave."""
    chances, shares = _listed(p, "the p of Multinomial", 2), p.shares if isinstance(p, Vector) else None
    rules = whole_trials(n, "Multinomial")
    if not shares:
        rules += [*(at_least_zero(chance, "each p of Multinomial") for chance in chances), sums_to_one(chances, "p")]
        shares = [_share(chance, _total(chances[k:])) for k, chance in enumerate(chances[:-1])]

    def chain(draw: Draw) -> None:
        left = as_term(n)
        for k, share in enumerate(shares):
            within = Rule(left >= 0, left, "what the counts leave of the n of Multinomial cannot be negative")
            left = left - draw(binomial(left, share, rules=[within] if k else rules))
        draw(Point(left))

    return VectorLaw(chain)


def _share(chance: Term, left: Term) -> Term:
    return as_term(0) if rational(left) == 0 else _folded(chance / left)


def MultivariateNormal(mean: Sequence[Value] | Vector, *, cov: Sequence[Sequence[Value]]) -> VectorLaw:
    """Each element is normal about its regression on the earlier ones. `cov` must be positive definite."""
    centres = _listed(mean, "the mean of MultivariateNormal")
    size = len(centres)
    if not hasattr(cov, "__len__") or len(cov) != size or any(len(_listed(row, "a row of cov")) != size for row in cov):
        raise InputError(f"the mean has {size} elements, so cov must be {size} lists of {size}")
    entries = [list(map(as_term, row)) for row in cov]
    pairs = ((entries[i][j], entries[j][i]) for i in range(size) for j in range(i))
    symmetric = [Rule(a == b, a - b, "cov must be symmetric: its mirrored entries must differ by 0") for a, b in pairs]

    def chain(draw: Draw) -> None:
        means, rest = list(centres), [list(row) for row in entries]
        for k in range(size):
            rule = positive(variance := rest[k][k], "cov must be positive definite: each conditional variance")
            surprise = draw(normal(means[k], sqrt(variance), rules=[*(symmetric if k == 0 else ()), rule])) - means[k]
            for i in range(k + 1, size):
                if rational(slope := _folded(rest[i][k] / variance)) != 0:
                    means[i] = means[i] + slope * surprise
                    for j in range(k + 1, i + 1):
                        rest[i][j] = _folded(rest[i][j] - slope * rest[j][k])

    return VectorLaw(chain)
