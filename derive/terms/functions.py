"""The functions of the model language, each with its domain and the way in which it is printed."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from derive.terms.core import Call, Term, Value

Builder = TypeVar("Builder", bound=Callable[..., Term])
Tests = Callable[..., list[Term]]


class Notation(NamedTuple):
    """`letters` name its arguments where `noun` explains its symbol. It is defined if the tests have their signs.

    The tests are enough for the rules to rely on. The verifier may know a wider domain.
    """

    text: str = ""
    latex: str = ""
    letters: str = "z"
    noun: str = ""
    positive: Tests | None = None
    not_negative: Tests | None = None
    not_zero: Tests | None = None


FUNCTIONS: dict[str, Callable[..., Term]] = {}
NOTATIONS: dict[str, Notation] = {}


def _function(notation: Notation = Notation(), name: str = "") -> Callable[[Builder], Builder]:  # noqa: B008
    def register(build: Builder) -> Builder:
        FUNCTIONS[name or build.__name__], NOTATIONS[name or build.__name__] = build, notation
        return build

    return register


def _each(*arguments: Term) -> list[Term]:
    return list(arguments)


def _shapes(*arguments: Term) -> list[Term]:
    return list(arguments[:-1])


def _last(*arguments: Term) -> list[Term]:
    return [arguments[-1]]


def _share(*arguments: Term) -> list[Term]:
    return [arguments[-1], 1 - arguments[-1]]


@_function(Notation(latex=r"\exp"))
def exp(x: Value) -> Term:
    return Call("exp", x)


@_function(Notation(latex=r"\log", positive=_each))
def log(x: Value) -> Term:
    """The natural logarithm."""
    return Call("log", x)


@_function(Notation(not_negative=_each))
def sqrt(x: Value) -> Term:
    return Call("sqrt", x)


@_function(Notation(positive=lambda x: [1 + x]))
def log1p(x: Value) -> Term:
    """log(1 + x)."""
    return Call("log1p", x)


@_function()
def expm1(x: Value) -> Term:
    """exp(x) - 1."""
    return Call("expm1", x)


@_function(Notation("Φ", r"\Phi", noun="the standard normal distribution function"))
def Phi(x: Value) -> Term:
    """The standard normal distribution function."""
    return Call("Phi", x)


@_function(Notation("φ", r"\varphi", noun="the standard normal density"))
def phi(x: Value) -> Term:
    """The standard normal density."""
    return Call("phi", x)


@_function(Notation("Φ⁻¹", r"\Phi^{-1}", "p", "the standard normal quantile function", positive=_share))
def Phi_inv(p: Value) -> Term:
    return Call("Phi_inv", p)


@_function()
def erf(x: Value) -> Term:
    return Call("erf", x)


@_function()
def erfc(x: Value) -> Term:
    """1 - erf(x)."""
    return Call("erfc", x)


@_function(Notation(noun="the inverse of the logit"))
def expit(x: Value) -> Term:
    """1/(1 + exp(-x))."""
    return Call("expit", x)


@_function(Notation(positive=_share))
def logit(p: Value) -> Term:
    return Call("logit", p)


@_function(Notation(latex=r"\sin"))
def sin(x: Value) -> Term:
    return Call("sin", x)


@_function(Notation(latex=r"\cos"))
def cos(x: Value) -> Term:
    return Call("cos", x)


@_function(Notation(latex=r"\tan", not_zero=lambda x: [cos(x)]))
def tan(x: Value) -> Term:
    return Call("tan", x)


@_function(Notation(latex=r"\arcsin", not_negative=lambda x: [1 + x, 1 - x]))
def asin(x: Value) -> Term:
    return Call("asin", x)


@_function(Notation(latex=r"\arctan"))
def atan(x: Value) -> Term:
    return Call("atan", x)


@_function(Notation(latex=r"\sinh"))
def sinh(x: Value) -> Term:
    return Call("sinh", x)


@_function(Notation(latex=r"\cosh"))
def cosh(x: Value) -> Term:
    return Call("cosh", x)


@_function(Notation(latex=r"\tanh"))
def tanh(x: Value) -> Term:
    return Call("tanh", x)


@_function()
def floor(x: Value) -> Term:
    """The greatest whole number that is not above x."""
    return Call("floor", x)


@_function(Notation("Γ", r"\Gamma"))
def gamma(x: Value) -> Term:
    return Call("gamma", x)


@_function(Notation(positive=_each))
def lgamma(x: Value) -> Term:
    """log |gamma(x)|."""
    return Call("lgamma", x)


@_function(Notation(positive=lambda n: [n + 1]))
def factorial(n: Value) -> Term:
    """gamma(n + 1)."""
    return Call("factorial", n)


@_function(Notation("C", positive=lambda n, k: [n + 1, k + 1, n - k + 1]))
def choose(n: Value, k: Value) -> Term:
    """The binomial coefficient, for any real n if k is whole."""
    return Call("choose", n, k)


@_function(Notation("ψ", r"\psi", noun="the digamma function"))
def digamma(x: Value) -> Term:
    return Call("digamma", x)


@_function(Notation(letters="nz", noun="a derivative of the digamma function"))
def polygamma(n: Value, x: Value) -> Term:
    """The nth derivative of digamma."""
    return Call("polygamma", n, x)


@_function(Notation("B", r"\mathrm{B}", "ab", "the beta function", positive=_each))
def beta(a: Value, b: Value) -> Term:
    return Call("beta", a, b)


@_function(Notation("ζ", r"\zeta", "s", "Riemann's zeta function", not_zero=lambda s: [s - 1]))
def zeta(s: Value) -> Term:
    """Riemann's function."""
    return Call("zeta", s)


@_function(Notation("W", "W", noun="Lambert's function", not_negative=lambda x: [x + exp(-1)]))
def lambertw(x: Value) -> Term:
    """The principal branch."""
    return Call("lambertw", x)


@_function(
    Notation(
        "W₋₁",
        "W_{-1}",
        noun="the lower branch of Lambert's function",
        positive=lambda x: [-x],
        not_negative=lambda x: [x + exp(-1)],
    )
)
def lambertw_lower(x: Value) -> Term:
    """The branch below -1."""
    return Call("lambertw_lower", x)


@_function(Notation("", "", "abx", "the regularised incomplete beta function", _shapes, _share))
def betainc(a: Value, b: Value, x: Value) -> Term:
    """The regularised incomplete beta function."""
    return Call("betainc", a, b, x)


@_function(Notation("", "", "abx", "the upper regularised incomplete beta function", _shapes, _share))
def betainc_upper(a: Value, b: Value, x: Value) -> Term:
    return Call("betainc_upper", a, b, x)


@_function(Notation("", "P", "ax", "the regularised lower incomplete gamma function", _shapes, _last))
def gammainc(a: Value, x: Value) -> Term:
    """The regularised lower incomplete gamma function."""
    return Call("gammainc", a, x)


@_function(Notation("", "Q", "ax", "the regularised upper incomplete gamma function", _shapes, _last))
def gammainc_upper(a: Value, x: Value) -> Term:
    return Call("gammainc_upper", a, x)


@_function(Notation(letters="nx", noun="the modified Bessel function of the first kind", not_negative=_each))
def besseli(n: Value, x: Value) -> Term:
    """The modified Bessel function of the first kind, of order n."""
    return Call("besseli", n, x)


@_function(Notation(letters="nx", noun="the modified Bessel function of the second kind", positive=_last))
def besselk(n: Value, x: Value) -> Term:
    """The modified Bessel function of the second kind, of order n."""
    return Call("besselk", n, x)


@_function(Notation("", "", "bz", "the confluent hypergeometric limit function", _shapes))
def hyp0f1(b: Value, z: Value) -> Term:
    """Σ z^k/(k! (b)_k), for b > 0."""
    return Call("hyp0f1", b, z)


@_function(Notation("", "", "abz", "Kummer's function", positive=lambda a, b, z: [b]))
def hyp1f1(a: Value, b: Value, z: Value) -> Term:
    """Kummer's function Σ (a)_k z^k/(k! (b)_k), for b > 0."""
    return Call("hyp1f1", a, b, z)


@_function(Notation(letters="nx", noun="a repeated integral of exp(-x²/2)", positive=lambda n, x: [n + 1]))
def Hh(n: Value, x: Value) -> Term:
    """The integral of t^n exp(-(t + x)²/2)/n! over t > 0, for n > -1."""
    return Call("Hh", n, x)


@_function(Notation(latex=r"\min"), "min")
def minimum(a: Value, b: Value, *more: Value) -> Term:
    return Call("min", a, b, *more)


@_function(Notation(latex=r"\max"), "max")
def maximum(a: Value, b: Value, *more: Value) -> Term:
    return Call("max", a, b, *more)


@_function(name="abs")
def absolute(x: Value) -> Term:
    return Call("abs", x)
