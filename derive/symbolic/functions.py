"""Our own SymPy functions. They evaluate only where that is instant: Φ stays Φ, and Γ(10⁶) is not multiplied out."""

from collections.abc import Callable
from typing import Any, TypeAlias

import sympy
from sympy import Add, Mul, S

Expr: TypeAlias = Any  # SymPy has no type annotations
_LONGEST_POWER = 2000  # bits of a rational power that is worked out
NAMES: dict[Any, str] = {}


def _function(
    name: str, known: Callable[..., Expr] | None = None, rate: Callable[..., Expr] | None = None, **facts: bool
) -> Any:
    """`rate` is the derivative in the last argument, and `facts` are SymPy assumptions."""
    members: dict[str, Any] = {f"is_{fact}": holds for fact, holds in {"real": True, **facts}.items()}
    members["eval"] = classmethod(lambda _, *arguments: known(*arguments) if known else None)
    members["_eval_evalf"] = lambda self, precision: None  # SymPy would look for the name in mpmath, where phi is 1.618
    if rate:
        members["fdiff"] = lambda self, index=1: rate(*self.args) if index == len(self.args) else S.NaN
    made: Any = type(sympy.Function)(name, (sympy.Function,), members)
    NAMES[made] = name
    return made


def _at(values: dict[Expr, Expr]) -> Callable[..., Expr]:
    return lambda *arguments: values.get(arguments[-1])


def _known_exp(z: Expr) -> Expr:
    logs = [term for term in Add.make_args(z) if isinstance(term.as_coeff_Mul()[1], Log)]
    if not logs:
        return {S.Zero: S.One, S.NegativeInfinity: S.Zero, S.Infinity: S.Infinity}.get(z)
    powers = (Power(log.args[0], c) for c, log in (term.as_coeff_Mul() for term in logs))
    return Mul(*powers, Exp(z - Add(*logs)))


def _known_log(z: Expr) -> Expr:
    if isinstance(z, Exp):
        return z.args[0]
    if z.is_Rational and z.p == 1 and z.q > 1:
        return -Log(z.q)
    return {S.One: S.Zero, S.Zero: S.NegativeInfinity, S.Infinity: S.Infinity}.get(z)


def _known_power(base: Expr, exponent: Expr) -> Expr:
    if exponent is S.Zero or base is S.One:
        return S.One
    if exponent is S.One:
        return base
    if isinstance(base, Exp):
        return Exp(base.args[0] * exponent)
    if (base is S.Zero or base is S.Infinity) and (exponent.is_positive or exponent.is_negative):
        return base if exponent.is_positive else 1 / base if base is S.Infinity else S.Infinity
    if not exponent.is_Rational or exponent.q > 2:
        return None
    if base.is_Rational:
        size = max(abs(base.p), base.q).bit_length()
        small = abs(exponent.p) * size <= _LONGEST_POWER or exponent == -1
        return base**exponent if small and (exponent.q == 1 or size < 200) else None
    if abs(exponent) > 16:
        return None
    power = base**exponent
    return power.replace(sympy.Abs, Abs) if exponent.q == 2 else power  # SymPy writes √(s²) with its own |s|


def _known_Phi(z: Expr) -> Expr:
    if isinstance(z, Phi_inv):
        return z.args[0]
    return {S.Zero: S.Half, S.NegativeInfinity: S.Zero, S.Infinity: S.One}.get(z)


def _known_Phi_inv(p: Expr) -> Expr:
    if p.is_Rational and 2 * p <= 1 and p > S(1) / 10**6:
        return S.Zero if p is S.Half else -Phi_inv(1 - p)
    return p.args[0] if isinstance(p, Phi) else None


def _known_betainc(a: Expr, b: Expr, z: Expr) -> Expr:
    if z is S.Zero or z is S.One or (a == b and z is S.Half):
        return z
    return Power(z, a) if b is S.One else 1 - Power(1 - z, b) if a is S.One else None


def _known_gammainc(a: Expr, z: Expr, upper: bool) -> Expr:
    tail = Exp(-z) if a is S.One or z is S.Zero or z is S.Infinity else None
    return tail if upper or tail is None else 1 - tail


def _trigonometric(theirs: Any) -> Callable[[Expr], Expr]:
    def known(z: Expr) -> Expr:
        value = theirs(z) if z.is_Number or (z.func is Mul and not z.free_symbols) else None
        plain = value is not None and not (value.atoms(sympy.Function) or value.has(S.ImaginaryUnit, Add))
        return value if plain else None

    return known


def _comparison(name: str, holds: Callable[[Expr, Expr], object]) -> Any:
    def known(a: Expr, b: Expr) -> Expr:
        if S.NaN in (a, b):
            return S.NaN
        return S(int(bool(holds(a, b)))) if a.is_Number and b.is_Number else None

    return _function(name, known)


Exp: Any = _function("exp", _known_exp, lambda z: Exp(z), positive=True)
Exp._eval_power = lambda self, exponent: Exp(self.args[0] * exponent)
Log: Any = _function("log", _known_log, lambda z: 1 / z)
Power: Any = _function("^", _known_power)
Power.fdiff = lambda self, index=1: self * (self.args[1] / self.args[0] if index == 1 else Log(self.args[0]))
Power._eval_is_positive = lambda self: self.args[0].is_positive or None
Phi: Any = _function("Phi", _known_Phi, lambda z: phi(z), positive=True)
phi: Any = _function(
    "phi",
    lambda z: S.Zero if z.is_infinite else phi(-z) if z.could_extract_minus_sign() and not z.is_Add else None,
    lambda z: -z * phi(z),
    positive=True,
)
Phi_inv: Any = _function("Phi_inv", _known_Phi_inv, lambda p: 1 / phi(Phi_inv(p)))
Gamma: Any = _function("gamma", _at({S.One: S.One, S(2): S.One}), lambda z: Gamma(z) * Polygamma(0, z))
Gamma._eval_is_positive = lambda self: self.args[0].is_positive or None
Polygamma: Any = _function("polygamma", None, lambda n, z: Polygamma(n + 1, z))
Expit: Any = _function(
    "expit",
    _at({S.Zero: S.Half, S.NegativeInfinity: S.Zero, S.Infinity: S.One}),
    lambda z: Expit(z) * Expit(-z),
    positive=True,
)
Sin: Any = _function("sin", _trigonometric(sympy.sin), lambda z: Cos(z))
Cos: Any = _function("cos", _trigonometric(sympy.cos), lambda z: -Sin(z))
Tan: Any = _function("tan", _trigonometric(sympy.tan), lambda z: 1 + Tan(z) ** 2)
Asin: Any = _function(
    "asin",
    lambda z: -Asin(-z) if z.as_coeff_Mul()[0] < 0 else _trigonometric(sympy.asin)(z),
    lambda z: 1 / sympy.sqrt(1 - z**2),
)
Atan = _function("atan", _trigonometric(sympy.atan), lambda z: 1 / (1 + z**2))
LambertW = _function("lambertw", _at({S.Zero: S.Zero}))
LambertWLower = _function("lambertw_lower")
Betainc = _function("betainc", _known_betainc)
Gammainc = _function("gammainc", lambda a, z: _known_gammainc(a, z, upper=False))
GammaincUpper = _function("gammainc_upper", lambda a, z: _known_gammainc(a, z, upper=True))

# An event is its indicator. Each of these turns on whether its first argument is below, at or above its second.
Less, AtMost = _comparison("<", lambda a, b: a < b), _comparison("<=", lambda a, b: a <= b)
Greater, AtLeast = _comparison(">", lambda a, b: a > b), _comparison(">=", lambda a, b: a >= b)
Equal, Unequal = _comparison("==", lambda a, b: a == b), _comparison("!=", lambda a, b: a != b)
Min = _function("min", lambda a, b: min(a, b) if a.is_Number and b.is_Number else None)
Max = _function("max", lambda a, b: max(a, b) if a.is_Number and b.is_Number else None)
Abs = _function("abs", lambda z: abs(z) if z.is_Number else None, nonnegative=True)
Not = _function("not", lambda event: 1 - event if event.is_Number else None)
Or = _function("or", lambda a, b: a + b - a * b if a.is_Number or b.is_Number else None)
If = _function("if", lambda event, then, otherwise: (then if event else otherwise) if event.is_Number else None)

_OUTCOMES = {
    Less: (1, 0, 0),
    AtMost: (1, 1, 0),
    Greater: (0, 0, 1),
    AtLeast: (0, 1, 1),
    Equal: (0, 1, 0),
    Unequal: (1, 0, 1),
}
COMPARISONS = tuple(_OUTCOMES)
KINKS = (*COMPARISONS, Min, Max, Abs)

# The strictly rising functions, each with its inverse and the ends of its range.
RISING: dict[Any, tuple[Callable[[Expr], Expr], Expr, Expr]] = {
    Exp: (Log, S.Zero, S.Infinity),
    Log: (Exp, S.NegativeInfinity, S.Infinity),
    Phi: (Phi_inv, S.Zero, S.One),
    Phi_inv: (Phi, S.NegativeInfinity, S.Infinity),
    Atan: (Tan, -S.Pi / 2, S.Pi / 2),
    Asin: (Sin, -S.Pi / 2, S.Pi / 2),
    Expit: (lambda p: Log(p / (1 - p)), S.Zero, S.One),
}
BOUNDS: dict[Any, tuple[Expr, Expr]] = {
    **dict.fromkeys((Phi, Expit, Betainc, Gammainc, GammaincUpper, Not, Or, *COMPARISONS), (S.Zero, S.One)),
    **dict.fromkeys((Sin, Cos), (-S.One, S.One)),
    **dict.fromkeys((Atan, Asin), (-S.Pi / 2, S.Pi / 2)),
    phi: (S.Zero, S(2) / 5),
}


def choice(kink: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """A kink's test, and its values where the test is negative, zero and positive."""
    a, b = (*kink.args, S.Zero)[:2]
    if kink.func in _OUTCOMES:
        return a - b, tuple(map(S, _OUTCOMES[kink.func]))
    return a - b, {Min: (a, a, b), Max: (b, a, a), Abs: (-a, S.Zero, a)}[kink.func]


def Beta(a: Expr, b: Expr) -> Expr:
    return Gamma(a) * Gamma(b) / Gamma(a + b)


def sqrt(z: Expr) -> Expr:
    return Power(z, S.Half)
