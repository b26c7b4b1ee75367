"""A family of counts as a group needs it: a kernel, its powers and its constant, read from the family's own formulas.

Nothing here knows a family by name. The mass function is read as factors, as a typed model's is, and what the factors
leave is shown to be a ratio of gamma functions. The result holds no expression, so arrays can use it too.
"""

from flint import fmpq

from verify.algebra.expr import INF, ONE, ZERO, Expr, Variable, add, argument_of, log, terms_of
from verify.algebra.functions import log_gamma
from verify.algebra.identity import is_zero
from verify.algebra.rewrite import expand, substitute
from verify.errors import Unsupported
from verify.factors import kinds
from verify.factors.integration import kernel_for
from verify.factors.kernels import Kernel, Logistic, LogLinear
from verify.factors.recognition import Reading, read
from verify.groups.families import CountFamily, Linear
from verify.probability.distribution import Distribution


def count_family(law: Distribution, predictor: Variable, trials: Variable, size: Variable) -> CountFamily:
    """`law` is that of one row. Any size is left at 1. Raises `Unsupported` if no kernel fits."""
    (piece,), y = law.pieces, law.x
    reading = read(piece.density, predictor, None)
    kernel = kernel_for({match.kind for match in reading.in_x.matches})
    if not (kernel and piece.moment and piece.lattice and piece.lower == ZERO and piece.upper in (trials, INF)):
        raise _unknown()
    is_bounded, has_size = piece.upper == trials, size in law.parents
    unit, scale = trials if is_bounded else ONE, size if has_size else ONE  # a row of an unbounded family is one trial

    def linear(expr: Expr) -> Linear:
        terms = dict(terms_of(expand(expr)))
        found = Linear(*(int(terms.get(each, 0)) for each in (y, unit, size)))
        _require_equal(expr, found.y * y + found.trials * unit + found.size * size)
        return found

    s, f, constant = _as_kernel(reading, kernel, scale)
    if has_size:  # it has derivatives of its own, which are those of this form
        _require_equal(s, y)
        _require_equal(f, size)
        constant -= log_gamma(y + size) - log_gamma(size)
    gammas = [(int(c), z) for term, c in terms_of(constant) if (z := argument_of(log_gamma, term))]
    _require_equal(constant, add(log_gamma(z) * sign for sign, z in gammas if size not in z.free))

    # The mean of one trial is the probability F, or else the rate e^x.
    mean = read(substitute(piece.moment(1), {trials: ONE}), predictor, None)
    is_odds = isinstance(kernel, Logistic) and not is_bounded
    for found, wanted in zip(_as_kernel(mean, kernel, scale), (ONE, -ONE * is_odds, log(scale)), strict=True):
        _require_equal(found, wanted)
    if not (is_bounded != (is_odds or isinstance(kernel, LogLinear)) and (is_odds or not has_size)):
        raise _unknown()
    factorials = tuple((sign, linear(z - 1)) for sign, z in gammas)
    return CountFamily(kernel, linear(s), linear(f), factorials, is_bounded, fmpq(1) if has_size else None)


def _as_kernel(reading: Reading, kernel: Kernel, size: Expr) -> tuple[Expr, Expr, Expr]:
    """The powers s and f of a product of factors, and the logarithm of the constant beside the kernel."""
    if reading.general or reading.in_x.square != ZERO:
        raise _unknown()
    s = f = ZERO
    constant, tilt = log(reading.scale) + reading.log_scale, reading.in_x.linear
    for kind, (a, b, power) in reading.in_x.matches:
        if a != ONE and (a != -ONE or kind not in (kinds.Softplus, kinds.NormalTail)):
            raise _unknown()
        _require_equal(b, -a * log(size))
        is_success = (a == ONE) == (kind in (kinds.NormalTail, kinds.GompertzTail))
        power = power if kind in (kinds.NormalTail, kinds.GompertzTail) else -power
        s, f = (s + power, f) if is_success else (s, f + power)
    if isinstance(kernel, Logistic):  # e^x is the size times F/(1 - F)
        return s + tilt, f - tilt, expand(constant + tilt * log(size))
    if not isinstance(kernel, LogLinear):
        _require_equal(tilt, ZERO)
    return s + tilt, f, constant


def _require_equal(first: Expr, second: Expr) -> None:
    if not is_zero(first - second):
        raise _unknown()


def _unknown() -> Unsupported:
    return Unsupported("this family is not a constant times one of the kernels that a group can have")
