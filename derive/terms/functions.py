"""The functions of the model language."""

from collections.abc import Callable

from derive.terms.core import Call, Term, Value


def exp(x: Value) -> Term:
    return Call("exp", x)


def log(x: Value) -> Term:
    """The natural logarithm."""
    return Call("log", x)


def sqrt(x: Value) -> Term:
    return Call("sqrt", x)


def Phi(x: Value) -> Term:
    """The standard normal distribution function."""
    return Call("Phi", x)


def phi(x: Value) -> Term:
    """The standard normal density."""
    return Call("phi", x)


def Phi_inv(p: Value) -> Term:
    return Call("Phi_inv", p)


def expit(x: Value) -> Term:
    """1/(1 + exp(-x))."""
    return Call("expit", x)


def logit(p: Value) -> Term:
    return Call("logit", p)


def sin(x: Value) -> Term:
    return Call("sin", x)


def cos(x: Value) -> Term:
    return Call("cos", x)


def tan(x: Value) -> Term:
    return Call("tan", x)


def asin(x: Value) -> Term:
    return Call("asin", x)


def atan(x: Value) -> Term:
    return Call("atan", x)


def gamma(x: Value) -> Term:
    return Call("gamma", x)


def digamma(x: Value) -> Term:
    return Call("digamma", x)


def polygamma(n: Value, x: Value) -> Term:
    """The nth derivative of digamma."""
    return Call("polygamma", n, x)


def beta(a: Value, b: Value) -> Term:
    return Call("beta", a, b)


def lambertw(x: Value) -> Term:
    """The principal branch."""
    return Call("lambertw", x)


def lambertw_lower(x: Value) -> Term:
    """The branch below -1."""
    return Call("lambertw_lower", x)


def betainc(a: Value, b: Value, x: Value) -> Term:
    """The regularised incomplete beta function."""
    return Call("betainc", a, b, x)


def betainc_upper(a: Value, b: Value, x: Value) -> Term:
    return Call("betainc_upper", a, b, x)


def gammainc(a: Value, x: Value) -> Term:
    """The regularised lower incomplete gamma function."""
    return Call("gammainc", a, x)


def gammainc_upper(a: Value, x: Value) -> Term:
    return Call("gammainc_upper", a, x)


def minimum(a: Value, b: Value, *more: Value) -> Term:
    return Call("min", a, b, *more)


def maximum(a: Value, b: Value, *more: Value) -> Term:
    return Call("max", a, b, *more)


def absolute(x: Value) -> Term:
    return Call("abs", x)


_PLAIN: list[Callable[..., Term]] = [
    *(exp, log, sqrt, Phi, phi, Phi_inv, expit, logit, sin, cos, tan, asin, atan, gamma, digamma, polygamma, beta),
    *(lambertw, lambertw_lower, betainc, betainc_upper, gammainc, gammainc_upper),
]
FUNCTIONS: dict[str, Callable[..., Term]] = {"min": minimum, "max": maximum, "abs": absolute}
FUNCTIONS |= {function.__name__: function for function in _PLAIN}
