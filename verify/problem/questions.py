"""The questions that can be put to a posterior, by their names in the model language."""

from collections.abc import Callable, Sequence

from verify.algebra.expr import HALF, INF, ONE, UNDEFINED, ZERO, Expr, Extreme, cite
from verify.algebra.functions import at_most, equal, less, sqrt
from verify.algebra.values import compare, sign
from verify.analysis.segments import show
from verify.errors import IllPosed, Undecided, Unsupported
from verify.precision import goal_bits
from verify.probability.definition import Partial
from verify.probability.information import divergence, entropy
from verify.probability.law import Law
from verify.probability.posterior import Posterior
from verify.probability.shape import Peak
from verify.problem.answers import Answer, with_complement
from verify.problem.enclosures import Tree, mapped
from verify.problem.restating import by_conditional_moments, normal_line, restated
from verify.proof import Theorem, by

_OF_SHAPE = frozenset(["pdf", "mode", "modes", "hpd", "entropy", "quantile"])  # means alone may not answer these


def answer(posterior: Posterior, name: str, arguments: Sequence[Partial]) -> Answer:
    found = _answer(posterior, name, arguments)
    if posterior.gaussian:
        found.value = mapped(lambda value: cite(value, by(Theorem.GAUSSIAN)), found.value)
    return found


def _answer(posterior: Posterior, name: str, arguments: Sequence[Partial]) -> Answer:
    if name == "joint_mode":
        from verify.problem.modes import joint_mode  # it loads NumPy

        return joint_mode(posterior, arguments)
    if name in ("cov", "corr"):
        return Answer((_covariance if name == "cov" else _correlation)(posterior, *arguments))
    if name == "kl":
        return Answer(divergence(*(_law(posterior, each) for each in arguments)))
    if name in ("mean", "var", "sd") and (
        moment := by_conditional_moments(posterior, arguments[0], 1 + (name != "mean"))
    ):
        return Answer(sqrt(moment) if name == "sd" else moment)
    if arguments:
        posterior, quantity = restated(posterior, arguments[0])
        arguments = [quantity, *arguments[1:]]
    for argument in arguments:
        posterior.require_defined(argument)
    operands = [argument.expr for argument in arguments]
    try:
        return _QUESTIONS[name](posterior, *operands)
    except (Unsupported, Undecided) as refusal:
        is_final = isinstance(refusal, Unsupported) or name == "pdf"  # else more precision may settle it
        if not (is_final and name in _OF_SHAPE and posterior.make_explicit(operands[0])):
            raise
    return _QUESTIONS[name](posterior, *operands)


def _law(posterior: Posterior, quantity: Partial) -> Law:
    posterior, quantity = restated(posterior, quantity)
    posterior.require_defined(quantity)
    posterior.make_explicit(quantity.expr)
    return posterior.law(quantity.expr)


def _excess_kurtosis(posterior: Posterior, g: Expr) -> Answer:
    variance = posterior.central_moment(g, 2)
    if isinstance(variance, Extreme) or not sign(variance):
        return Answer(UNDEFINED)
    if isinstance(fourth := posterior.mean((g - posterior.mean(g)) ** 4), Extreme):
        return Answer(fourth)
    return Answer(fourth / variance**2 - 3)


def _number(posterior: Posterior, name: str, g: Expr, *sources: Partial) -> Expr:
    value: Expr = _answer(posterior, name, [Partial(g, tuple(gap for each in sources for gap in each.gaps))]).value
    return value


def _covariance(posterior: Posterior, a: Partial, b: Partial) -> Expr:
    """E[(a - E a)(b - E b)], which needs both means."""
    if normal_line(posterior, a) or normal_line(posterior, b):
        wide, narrow = (_number(posterior, "var", a.expr + side * b.expr, a, b) for side in (1, -1))
        if not (isinstance(wide, Extreme) or isinstance(narrow, Extreme)):
            return (wide - narrow) / 4
    first, second = (_number(posterior, "mean", each.expr, each) for each in (a, b))
    if isinstance(first, Extreme) or isinstance(second, Extreme):
        return UNDEFINED
    both = _number(posterior, "mean", a.expr * b.expr, a, b)
    return both if isinstance(both, Extreme) else both - first * second


def _correlation(posterior: Posterior, a: Partial, b: Partial) -> Expr:
    variances = [_number(posterior, "var", each.expr, each) for each in (a, b)]
    if any(isinstance(variance, Extreme) or not sign(variance) for variance in variances):
        return UNDEFINED
    return _covariance(posterior, a, b) / sqrt(variances[0] * variances[1])


def _fraction(p: Expr, what: str, may_be_one: bool = False) -> Expr:
    if sign(p) <= 0 or sign(1 - p) < (not may_be_one):
        mend = "Write 0.95, or 95%." if sign(p - 1) > 0 else None
        raise IllPosed(f"{what} must be above 0 and {'at most' if may_be_one else 'below'} 1, not {show(p)}", mend)
    return p


def _sd(posterior: Posterior, g: Expr) -> Answer:
    variance = posterior.central_moment(g, 2)
    return Answer(variance if isinstance(variance, Extreme) else sqrt(variance))


def _medians(posterior: Posterior, g: Expr) -> Answer:
    law = posterior.law(g)
    return Answer([law.quantile(HALF), law.quantile(HALF, strict=True)])


def _interval(posterior: Posterior, g: Expr, level: Expr) -> Answer:
    tail, law = (1 - _fraction(level, "the level")) / 2, posterior.law(g)
    low, high = law.quantile(tail), law.quantile(1 - tail)

    def masses() -> dict[str, Tree]:
        # Away from an atom the distribution function is continuous, so a tail holds just what was asked.
        below = law.probability(less(law.g, low)) if law.may_be_atom(low) else tail
        above = law.probability(less(high, law.g)) if law.may_be_atom(high) else tail
        return {"mass": {"inside": 1 - below - above, "below": below, "above": above}}

    return Answer([low, high], masses)


def _mass(posterior: Posterior, g: Expr, low: Expr, high: Expr) -> Expr:
    law = posterior.law(g)
    if law.has_density:
        return law.between(low, high, goal_bits())
    return law.probability(at_most(low, law.g) * (ONE if high is INF else at_most(law.g, high)))


def _hpd(posterior: Posterior, g: Expr, level: Expr) -> Answer:
    region = posterior.hpd(g, _fraction(level, "the level"))

    def masses() -> dict[str, Tree]:
        if len(region.pieces) == 1 and posterior.law(g).has_density:
            return {"masses": [level]}
        return {"masses": [_mass(posterior, g, *piece) for piece in region.pieces]}

    return Answer([list(piece) for piece in region.pieces], masses, {"unique": region.unique})


def _height(posterior: Posterior, g: Expr, peak: Peak) -> Expr:
    return INF if peak.height is INF else peak.height / posterior.law(g).scale


def _is_flat(peak: Peak) -> bool:
    return peak.position != peak.until and bool(compare(peak.position, peak.until))


def _mode(posterior: Posterior, g: Expr) -> Answer:
    peak, tied = posterior.mode(g)
    flat = _is_flat(peak)
    return Answer(
        peak.position,
        lambda: {"height": _height(posterior, g, peak)} | ({"until": peak.until} if flat else {}),
        {"tied": tied or flat, "flat": flat, "unbounded": peak.height is INF},
    )


def _modes(posterior: Posterior, g: Expr) -> Answer:
    peaks = posterior.peaks(g)
    flat = any(map(_is_flat, peaks))

    def details() -> dict[str, Tree]:
        shares = [ONE] if len(peaks) == 1 else posterior.shares(g)
        found = {"heights": [_height(posterior, g, peak) for peak in peaks], "shares": shares}
        return found | ({"until": [peak.until for peak in peaks]} if flat else {})

    return Answer(
        [peak.position for peak in peaks], details, {"flat": flat, "unbounded": any(p.height is INF for p in peaks)}
    )


_QUESTIONS: dict[str, Callable[..., Answer]] = {
    "mean": lambda posterior, g: Answer(posterior.mean(g)),
    "P": lambda posterior, event: with_complement(posterior.mean(event), lambda: posterior.mean(equal(event, ZERO))),
    "var": lambda posterior, g: Answer(posterior.central_moment(g, 2)),
    "sd": _sd,
    "skewness": lambda posterior, g: Answer(posterior.skewness(g)),
    "excess_kurtosis": _excess_kurtosis,
    "entropy": lambda posterior, g: Answer(entropy(posterior.law(g))),
    "pdf": lambda posterior, g, point: Answer(posterior.law(g).density(point)),
    "evidence": lambda posterior: Answer(posterior.evidence()),
    "quantile": lambda posterior, g, p: Answer(posterior.law(g).quantile(_fraction(p, "p", may_be_one=True))),
    "median": lambda posterior, g: Answer(posterior.law(g).quantile(HALF)),
    "medians": _medians,
    "interval": _interval,
    "hpd": _hpd,
    "mode": _mode,
    "modes": _modes,
}
