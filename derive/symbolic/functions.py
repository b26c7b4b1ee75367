"""Each function of the language, for the rules: as a SymPy function of our own, in mpmath, and for export.

Ours evaluate only where that is instant: Φ stays Φ, and Γ(10⁶) is not multiplied out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import sympy
from sympy import Add, Mul, S

from derive.symbolic import special
from derive.symbolic.special import Real, mp

Expr: TypeAlias = Any  # SymPy has no type annotations
_LONGEST_POWER = 2000  # bits of a rational power that is worked out
NAMES: dict[Any, str] = {}


class Record(NamedTuple):
    """`build` makes our SymPy expression, and `export` one in SymPy's own functions. `value` is in mpmath, and so is
    `complement`, which is 1 minus it without the subtraction."""

    build: Callable[..., Expr]
    value: Callable[..., Real]
    export: Callable[..., Expr]
    complement: Callable[..., Real] | None = None


RECORDS: dict[str, Record] = {}


def _record(
    build: Any,
    value: Callable[..., Real] | None = None,
    export: Callable[..., Expr] | None = None,
    complement: Callable[..., Real] | None = None,
    name: str = "",
) -> Any:
    """By default, mpmath and SymPy know it by the same name."""
    name = name or NAMES[build]
    RECORDS[name] = Record(build, value or getattr(mp, name), export or getattr(sympy, name), complement)
    return build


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
        value = theirs(z) if z.is_Number or z is S.Pi or (z.func is Mul and not z.free_symbols) else None
        plain = value is not None and not (value.atoms(sympy.Function) or value.has(S.ImaginaryUnit, Add))
        if not plain and theirs is sympy.atan and z.is_Rational and z < 0:  # so that a Cauchy's two tails add up
            return -Atan(-z)
        return value if plain else None

    return known


def _comparison(name: str, holds: Callable[[Expr, Expr], object]) -> Any:
    def known(a: Expr, b: Expr) -> Expr:
        if S.NaN in (a, b):
            return S.NaN
        return S(int(bool(holds(a, b)))) if a.is_Number and b.is_Number else None

    return _function(name, known)


def _spelt_if_free(spelling: Callable[..., Expr], known: Callable[..., Expr] | None = None) -> Callable[..., Expr]:
    """A variable is put in functions that the rules know. A constant keeps the form that holds its digits."""
    return lambda *parts: spelling(*parts) if any(part.free_symbols for part in parts) else known and known(*parts)


def _known_choose(n: Expr, k: Expr) -> Expr:
    if k.is_Integer and k <= 200:
        return S.Zero if k < 0 else Mul(*((n - j) / (j + 1) for j in range(k))) if n.is_Number or k < 5 else None
    return None


def _their_gamma(z: Expr) -> Expr:
    """SymPy would multiply out a factorial of any size."""
    return sympy.gamma(z, evaluate=not (z.is_Number and abs(z) > 100))


def _their_Phi(z: Expr) -> Expr:
    return sympy.erfc(-z / sympy.sqrt(2)) / 2


def _their_Hh(n: Expr, x: Expr) -> Expr:
    t = sympy.Dummy("t", positive=True)
    return sympy.Integral(t**n * sympy.exp(-((t + x) ** 2) / 2), (t, 0, S.Infinity)) / _their_gamma(n + 1)


def Beta(a: Expr, b: Expr) -> Expr:
    return Gamma(a) * Gamma(b) / Gamma(a + b)


def sqrt(z: Expr) -> Expr:
    return Power(z, S.Half)


_NIL = _at({S.Zero: S.Zero})
Exp: Any = _record(_function("exp", _known_exp, lambda z: Exp(z), positive=True))
Exp._eval_power = lambda self, exponent: Exp(self.args[0] * exponent)
Log: Any = _record(_function("log", _known_log, lambda z: 1 / z))
Power: Any = _function("^", _known_power)
Power.fdiff = lambda self, index=1: self * (self.args[1] / self.args[0] if index == 1 else Log(self.args[0]))
Power._eval_is_positive = lambda self: self.args[0].is_positive or None
_record(sqrt, name="sqrt")
_record(lambda z: Log(1 + z), export=lambda z: sympy.log(1 + z), name="log1p")
_record(_function("expm1", _spelt_if_free(lambda z: Exp(z) - 1, _NIL)), export=lambda z: sympy.exp(z) - 1)
_record(_function("sinh", _spelt_if_free(lambda z: (Exp(z) - Exp(-z)) / 2, _NIL)))
_record(_function("cosh", _spelt_if_free(lambda z: (Exp(z) + Exp(-z)) / 2, _at({S.Zero: S.One})), positive=True))
_record(_function("tanh", _spelt_if_free(lambda z: 2 * Expit(2 * z) - 1, _NIL)))

Phi: Any = _record(
    _function("Phi", _known_Phi, lambda z: phi(z), positive=True), mp.ncdf, _their_Phi, lambda z: mp.ncdf(-z)
)
phi: Any = _record(
    _function(
        "phi",
        lambda z: S.Zero if z.is_infinite else phi(-z) if z.could_extract_minus_sign() and not z.is_Add else None,
        lambda z: -z * phi(z),
        positive=True,
    ),
    mp.npdf,
    lambda z: sympy.exp(-(z**2) / 2) / sympy.sqrt(2 * S.Pi),
)
Phi_inv: Any = _record(
    _function("Phi_inv", _known_Phi_inv, lambda p: 1 / phi(Phi_inv(p))),
    special.normal_quantile,
    lambda p: sympy.sqrt(2) * sympy.erfinv(2 * p - 1),
)
_record(_function("erf", _spelt_if_free(lambda z: 2 * Phi(sqrt(S(2)) * z) - 1, _NIL)), complement=mp.erfc)
_record(_function("erfc", _spelt_if_free(lambda z: 2 * Phi(-sqrt(S(2)) * z), _at({S.Zero: S.One}))), complement=mp.erf)
Expit: Any = _record(
    _function(
        "expit",
        _at({S.Zero: S.Half, S.NegativeInfinity: S.Zero, S.Infinity: S.One}),
        lambda z: Expit(z) * Expit(-z),
        positive=True,
    ),
    lambda z: 1 / (1 + mp.exp(-z)),
    lambda z: 1 / (1 + sympy.exp(-z)),
    lambda z: 1 / (1 + mp.exp(z)),
)
_record(
    lambda p: Log(p) - Log(1 - p), lambda p: mp.log(p) - mp.log1p(-p), lambda p: sympy.log(p / (1 - p)), name="logit"
)

Sin: Any = _record(_function("sin", _trigonometric(sympy.sin), lambda z: Cos(z)))
Cos: Any = _record(
    _function("cos", _trigonometric(sympy.cos), lambda z: -Sin(z)), complement=lambda z: 2 * mp.sin(z / 2) ** 2
)
Tan: Any = _record(_function("tan", _trigonometric(sympy.tan), lambda z: 1 + Tan(z) ** 2))
Asin: Any = _record(
    _function(
        "asin",
        lambda z: -Asin(-z) if z.as_coeff_Mul()[0] < 0 else _trigonometric(sympy.asin)(z),
        lambda z: 1 / sympy.sqrt(1 - z**2),
    )
)
Atan = _record(_function("atan", _trigonometric(sympy.atan), lambda z: 1 / (1 + z**2)))
_record(_function("floor", lambda z: sympy.floor(z) if z.is_Rational else None))

Gamma: Any = _record(
    _function("gamma", _at({S.One: S.One, S(2): S.One}), lambda z: Gamma(z) * Polygamma(0, z)),
    special.gamma,
    _their_gamma,
)
Gamma._eval_is_positive = lambda self: self.args[0].is_positive or None
LogGamma = _record(
    _function("lgamma", lambda z: Log(Gamma(z)) if z.is_positive and (z.free_symbols or z in (1, 2, 3)) else None),
    lambda z: special.log_gamma(z).real,
    lambda z: sympy.re(sympy.loggamma(z, evaluate=False), evaluate=False),
)
_record(lambda n: Gamma(n + 1), lambda n: special.gamma(n + 1), lambda n: _their_gamma(n + 1), name="factorial")
_record(
    _function("choose", _known_choose),
    lambda n, k: mp.zero if k < 0 and mp.isint(k) else mp.binomial(n, k),
    lambda n, k: sympy.binomial(n, k, evaluate=False),
)
Polygamma: Any = _record(
    _function("polygamma", None, lambda n, z: Polygamma(n + 1, z)),
    special.polygamma,
    lambda n, z: sympy.polygamma(n, z, evaluate=not (z.is_Number and abs(z) > 100)),
)
_record(
    lambda z: Polygamma(0, z),
    lambda z: special.polygamma(0, z),
    lambda z: sympy.polygamma(0, z, evaluate=False),
    name="digamma",
)
_record(Beta, special.beta, name="beta")
_record(
    _function("zeta", lambda s: sympy.zeta(s) if s.is_Integer and -40 < s < 12 and (s < 1 or s % 2 == 0) else None),
    complement=lambda s: -mp.zeta(s, 2),
)
LambertW = _record(_function("lambertw", _NIL), export=sympy.LambertW)
LambertWLower = _record(_function("lambertw_lower"), lambda z: mp.lambertw(z, -1), lambda z: sympy.LambertW(z, -1))

Betainc = _record(
    _function("betainc", _known_betainc),
    special.betainc,
    lambda a, b, z: sympy.betainc_regularized(a, b, 0, z),
    lambda a, b, z: special.betainc(b, a, 1 - z),
)
_record(
    lambda a, b, z: Betainc(b, a, 1 - z),
    lambda a, b, z: special.betainc(b, a, 1 - z),
    lambda a, b, z: sympy.betainc_regularized(a, b, z, 1),
    special.betainc,
    "betainc_upper",
)
Gammainc = _record(
    _function("gammainc", lambda a, z: _known_gammainc(a, z, upper=False)),
    lambda a, z: special.gammainc(a, z, upper=False),
    lambda a, z: sympy.lowergamma(a, z, evaluate=False) / _their_gamma(a),
    lambda a, z: special.gammainc(a, z, upper=True),
)
GammaincUpper = _record(
    _function("gammainc_upper", lambda a, z: _known_gammainc(a, z, upper=True)),
    lambda a, z: special.gammainc(a, z, upper=True),
    lambda a, z: sympy.uppergamma(a, z, evaluate=False) / _their_gamma(a),
    lambda a, z: special.gammainc(a, z, upper=False),
)

_record(_function("besseli", lambda n, x: S(int(n == 0)) if x == 0 and n.is_nonnegative else None), special.besseli)
_record(_function("besselk"))
_record(_function("hyp0f1", _at({S.Zero: S.One})), special.hyp0f1, lambda b, z: sympy.hyper([], [b], z))
_record(_function("hyp1f1", _at({S.Zero: S.One})), special.hyp1f1, lambda a, b, z: sympy.hyper([a], [b], z))
_record(_function("Hh", positive=True), special.repeated_normal_integral, _their_Hh)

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
