"""Which signs an expression can have, given the ranges of its symbols and the facts that have been stated.

Every answer is a set that holds all the signs that occur, so not knowing is always safe. An expression is taken to be
defined: whoever builds it sees to that.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod

import sympy
from sympy import Add, Dummy, Mul, S

from derive.symbolic import functions as f
from derive.symbolic.algebra import base_and_power, expanded, polynomial
from derive.symbolic.functions import Expr
from verify import check_time

SignSet = frozenset[int]
NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO, ANY = ZERO | POSITIVE, ZERO | NEGATIVE, NEGATIVE | POSITIVE, frozenset({-1, 0, 1})
_DEEPEST = 3  # rearrangements of a sum, one within another
_MOST_BOUNDED = 4  # terms of a sum that are tried at their bounds, since each triples the work
_MOST_EFFORT = 600  # operations in all the sums that are rearranged for one sign
_MOST_EFFORT_FOR_A_FORMULA = 20_000  # and for all of one formula's, which is a few seconds


def times(*factors: SignSet) -> SignSet:
    result = POSITIVE
    for signs in factors:
        result = frozenset(map(prod, product(result, signs)))
    return result


def _plus(terms: Iterable[SignSet]) -> SignSet:
    total = ZERO
    for signs in terms:
        if (both := total | signs) >= NONZERO and ZERO not in (total, signs):
            return ANY
        total = both if 0 in total & signs else both - ZERO
    return total


def point_between(lower: Expr, upper: Expr, from_lower: bool = False) -> Expr:
    """Runs over the open interval, or `from_lower` itself, as a new symbol runs over its own values."""
    u = Dummy(nonnegative=True) if from_lower and not lower.is_infinite else Dummy(positive=True)
    if lower.is_infinite:
        return Dummy(real=True) if upper.is_infinite else upper - u
    return lower + u if upper.is_infinite else (lower + upper * u) / (1 + u)


def margins(lower: Expr, point: Expr, upper: Expr) -> list[Expr]:
    """These are positive just where the point is strictly between the ends."""
    return [b - a for a, b, end in ((lower, point, lower), (point, upper, upper)) if not end.is_infinite]


class Signs:
    """`of_constant` gives the signs of an expression in the `constants` alone."""

    def __init__(self, constants: Mapping[Expr, Expr], of_constant: Callable[[Expr], SignSet]) -> None:
        self._constants, self._of_constant = constants, of_constant
        self.declared: dict[Expr, tuple[Expr, Expr]] = {}  # the open range of each free symbol
        self.points: dict[Expr, Expr] = {}  # each variable, as a point that runs over its range
        self._depth = self._effort = self._spent = 0
        self.rest_on({})

    def rest_on(self, facts: Mapping[Expr, SignSet]) -> None:
        """From now on take these facts, and no others."""
        self.facts = dict(facts)
        self._found: dict[Expr, tuple[SignSet, int]] = {}  # with the depth, since less is tried further down

    def bounds(self, symbol: Expr) -> tuple[Expr, Expr]:
        """Its declared range, narrowed by the facts that are strict bounds on it."""
        lower, upper = self.declared[symbol]
        for fact, signs in self.facts.items():
            line = polynomial(fact, symbol, 1) if signs == POSITIVE and fact.free_symbols == {symbol} else None
            if line and line[0].is_Rational and line[1].is_Rational:
                end = -line[0] / line[1]
                lower, upper = (max(lower, end), upper) if line[1] > 0 else (lower, min(upper, end))
        return lower, upper

    def __call__(self, expr: Expr) -> SignSet:
        if expr.is_Number:
            return ANY if expr is S.NaN else frozenset({int(sympy.sign(expr))})
        if expr.free_symbols <= self._constants.keys():
            return self._of_constant(expr)
        found, depth = self._found.get(expr, (ANY, _DEEPEST + 1))
        if len(found) > 1 and depth > self._depth:
            self._found[expr] = found, self._depth  # so a question that leads back to itself ends there
            found &= self._by_structure(expr) or ANY
            if not self._depth:
                self._effort = _MOST_EFFORT if not self.declared or self._spent < _MOST_EFFORT_FOR_A_FORMULA else -1
            for search in (self._by_facts, self._by_ranges, self._by_squares):
                if len(found) > 1:
                    found &= search(expr)
            self._found[expr] = found or ANY, self._depth
        return found or ANY

    def simpler(self, expr: Expr) -> Expr:
        """A simpler expression that has the same sign everywhere, or else `expr`."""
        base, power = base_and_power(expr)
        if expr.is_Mul:
            known = {part: min(signs) for part in expr.args if (signs := self(part)) in (NEGATIVE, POSITIVE)}
            return prod(known.values()) * Mul(*(self.simpler(part) for part in expr.args if part not in known))
        if base is not expr:
            return base if power.is_odd or (power.is_Rational and power.q > 1) else expr
        if expr.func in (f.Betainc, f.Gammainc, f.LambertW):
            return expr.args[-1]
        return self._inverted(expr)

    def _inverted(self, total: Expr) -> Expr:
        """For a rising F, F(a) - F(b) has the sign of a - b, and F(a) - t that of a less the inverse of F at t."""
        for term in Add.make_args(total):
            scale, rising = term.as_coeff_Mul()
            base, power = base_and_power(rising)
            if rising.func not in f.RISING and base is rising:
                continue
            level, side = (term - total) / scale, sympy.sign(scale)
            if base is not rising:
                if (gap := self._gap_of_bases(base, power, level)) is not None:
                    return side * gap
            elif level.func is rising.func:
                return side * (rising.args[0] - level.args[0])
            elif level.free_symbols <= self._constants.keys():
                inverse, low, high = f.RISING[rising.func]
                if all(self(margin) == POSITIVE for margin in margins(low, level, high)):
                    return side * (rising.args[0] - inverse(level))
        return total

    def _gap_of_bases(self, base: Expr, power: Expr, level: Expr) -> Expr | None:
        """What has the sign of base^power - level."""
        if power.is_Integer:
            return None
        if power == S.Half:
            if not level.has(f.sqrt(base)) and (self(level) <= NONNEGATIVE or self(base - level**2) == POSITIVE):
                return base - level**2
            return None
        other, same = (level, power) if level == 1 else base_and_power(level)
        return power * (base - other) if same == power and self(base) == POSITIVE == self(other) else None

    def _by_structure(self, expr: Expr) -> SignSet:
        if expr.is_positive or expr.is_negative:
            return POSITIVE if expr.is_positive else NEGATIVE
        base, power = base_and_power(expr)
        if expr.is_Mul:
            return times(*map(self, expr.args))
        if base is not expr:
            return self._of_power(self(base), power)
        found = self._of_sum(expr) if expr.is_Add else self._of_function(expr) if expr.args else ANY
        found &= NONNEGATIVE if expr.is_Symbol and expr.is_nonnegative else ANY
        if len(found) > 1 and (simpler := self.simpler(expr)) != expr:
            found &= self(simpler)
        return found

    def _of_power(self, base: SignSet, power: Expr) -> SignSet:
        if power.is_Integer:
            signs = base if power.is_odd else frozenset(map(abs, base))
        elif power.is_Rational or base == POSITIVE:
            signs = base & NONNEGATIVE
        else:
            signs = NONNEGATIVE if base <= NONNEGATIVE else ANY
        return signs - ZERO if power.is_negative or 0 not in base else signs

    def _of_sum(self, total: Expr) -> SignSet:
        found = _plus(map(self, total.args))
        bounded_terms = [term for term in total.args if term.as_coeff_Mul()[1].func in f.BOUNDS]
        for term in bounded_terms if len(found) > 1 and len(bounded_terms) <= _MOST_BOUNDED else ():
            check_time()
            scale, bounded = term.as_coeff_Mul()
            # The sum is what it would be with this function at one of its bounds, plus the gap to that bound.
            gap = POSITIVE if bounded.func in (f.Phi, f.Expit, f.Atan) else NONNEGATIVE
            for bound, side in zip(f.BOUNDS.get(bounded.func, ()), (scale, -scale), strict=False):
                found &= _plus([self(total - term + scale * bound), times(self(side), gap)])
        return found

    def _of_function(self, call: Expr) -> SignSet:
        z = call.args[-1]
        if isinstance(call, f.COMPARISONS):
            test, values = f.choice(call)
            return frozenset(int(values[side + 1]) for side in self(test))
        if isinstance(call, f.Min | f.Max):
            return frozenset(map(min if isinstance(call, f.Min) else max, product(*map(self, call.args))))
        if isinstance(call, f.Abs):
            return frozenset(map(abs, self(z)))
        if isinstance(call, f.Gamma):
            return POSITIVE if self(z) == POSITIVE else NONZERO
        if isinstance(call, f.Polygamma) and call.args[0].is_positive and self(z) == POSITIVE:
            return POSITIVE if call.args[0].is_odd else NEGATIVE
        if isinstance(call, f.Sin | f.Cos):
            angle = z if isinstance(call, f.Sin) else z + S.Pi / 2
            return POSITIVE if self(angle) == POSITIVE == self(S.Pi - angle) else ANY
        return POSITIVE if isinstance(call, f.GammaincUpper) else NONNEGATIVE if isinstance(call, f.Or | f.Not) else ANY

    def _by_facts(self, expr: Expr) -> SignSet:
        """As a multiple of a fact, plus a rest."""
        found, own = ANY, expr.as_coefficients_dict()
        for fact, signs in self.facts.items():
            shared = ((c, own[term]) for term, c in fact.as_coefficients_dict().items() if term != 1 and term in own)
            for scale in dict.fromkeys(mine / theirs for theirs, mine in shared):
                rest = expr - scale * fact
                if rest.is_Number or (len(Add.make_args(rest)) <= len(own) and self._can_afford(rest)):
                    found &= _plus([times(self(scale), signs), self._deeper(rest)])
        return found

    def _by_ranges(self, expr: Expr) -> SignSet:
        """Over one denominator, term by term: in the variables, and then with the free symbols' ranges put in too."""
        if not (expr.is_Add or expr.is_Symbol) or not self._can_afford(expr):
            return ANY
        ranged = expr.xreplace(self.points)
        found = self._by_terms(ranged, ranged.free_symbols - self.declared.keys() - self._constants.keys())
        if len(found) > 1 and (symbols := ranged.free_symbols & self.declared.keys()):
            ranges = {symbol: self.bounds(symbol) for symbol in symbols}
            ranged = ranged.xreplace({symbol: point_between(*ends) for symbol, ends in ranges.items()})
            found &= self._by_terms(ranged, ranged.free_symbols - self._constants.keys())
        return found

    def _by_squares(self, total: Expr) -> SignSet:
        """a t² + b t + c is a times a square, plus its value at the vertex."""
        if not total.is_Add or not self._can_afford(total):
            return ANY
        for t in sorted(total.free_symbols - self._constants.keys(), key=sympy.default_sort_key):
            if (parabola := polynomial(total, t, 2)) and parabola[2].is_Rational and parabola[2] != 0:
                c, b, a = parabola
                return _plus([times(self(a), NONNEGATIVE), self._deeper(sympy.expand(c - b**2 / (4 * a)))])
        return ANY

    def _by_terms(self, expr: Expr, variables: set[Expr]) -> SignSet:
        if not self._can_afford(expr):
            return ANY
        sides = []
        for side in sympy.together(expr).as_numer_denom():
            groups: dict[Expr, Expr] = {}
            for term in expanded(side, *side.free_symbols):
                coefficient, monomial = term.as_independent(*variables, as_Add=False) if variables else (term, S.One)
                groups[monomial] = groups.get(monomial, S.Zero) + coefficient
            by_group = _plus(times(self._deeper(c), self._deeper(monomial)) for monomial, c in groups.items())
            sides.append(by_group & self._deeper(side) if side.is_Mul else by_group)
        return times(sides[0], sides[1] - ZERO)

    def _can_afford(self, expr: Expr) -> bool:
        if self._depth >= _DEEPEST or self._effort < 0:
            return False
        size = sum(1 for _ in sympy.preorder_traversal(expr))
        self._effort, self._spent = self._effort - size, self._spent + size
        return self._effort >= 0

    def _deeper(self, expr: Expr) -> SignSet:
        self._depth += 1
        try:
            return self(expr)
        finally:
            self._depth -= 1
