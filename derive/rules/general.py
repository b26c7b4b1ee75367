"""Rules that hold for every family."""

from sympy import Add, Mul, S

from derive.rules.cells import cells, kinks_in
from derive.rules.conditions import NoClosedForm, Unmet
from derive.rules.kernels import recognise
from derive.rules.roots import solutions
from derive.rules.rule import Rewrite, rule
from derive.rules.signs import POSITIVE
from derive.rules.workspace import Workspace
from derive.symbolic.algebra import base_and_power, expanded, polynomial
from derive.symbolic.functions import Expr
from derive.symbolic.laws import RangedLaw, expect

_FEW_TERMS = 60


@rule("Split the range")
def split(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """An event, `abs`, `min` or `max` whose turning points can be solved for cuts the range into smooth parts."""
    if not kinks_in(g, law.x):
        return None
    try:
        result = Add(*(expect(part, cell) for part, cell in cells(work, g, law)))
    except Unmet:
        raise NoClosedForm from None  # every other rule takes its integrand to be smooth
    return Rewrite(result, work.phrase("Solve for {}, and take the parts of its range one by one.", law.x))


@rule("Linearity")
def linearity(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """The mean of a sum is the sum of the means, provided each of them exists."""
    if len(terms := expanded(g, law.x, is_positive=lambda base: work.is_positive(base, law))) == 1 and terms[0] == g:
        return None
    return Rewrite(Add(*(expect(term, law) for term in terms)), work.phrase("Expand, and take the mean term by term."))


@rule("Known moment")
def known_moment(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A whole power of the variable, over all the support of a family that declares its moments, if it exists."""
    base, order = base_and_power(g)
    if not (
        law.is_whole and (form := law.family.form).moment and base == law.x and order.is_Integer and 0 < order <= 16
    ):
        return None
    if form.moments_below is not None:
        work.require(law.formula(form.moments_below) - order, POSITIVE)
    what = "mean" if order == 1 else f"moment of order {order}"
    return Rewrite(law.formula(form.moment(int(order))), work.phrase(f"This is the {what} of the {law.name} family."))


@rule("Finite sum")
def finite_sum(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A count with few values is summed term by term; a long upper range is the whole less its short complement."""
    if not law.lattice or not law.lower.is_Integer:
        return None
    if law.upper.is_Integer and law.upper - law.lower < _FEW_TERMS:
        values = range(law.lower, law.upper + 1)
        result = Add(*(work.resolve_kinks((g * law.density).xreplace({law.x: S(k)})) for k in values))
        return Rewrite(result, work.phrase("Add up the values of {}, each with its mass.", law.x))
    depends = any(not p.free_symbols.isdisjoint(work.variables) for p in law.parameters)
    if 0 < law.lower < _FEW_TERMS and law.upper == law.support[1] and (depends or g != 1) and polynomial(g, law.x, 16):
        result = expect(g, law.between(*law.support)) - expect(g, law.between(0, law.lower - 1))
        return Rewrite(result, work.phrase("Take the whole, less the first few values."))
    return None


@rule("Distribution function")
def tails(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """The probability of a range is a difference of the family's distribution function, taken in the smaller tail."""
    if g != 1 or not law.name or not law.family.form.tails or kinks_in(law.density, law.x):
        return None
    lower_tail, upper_tail = law.family.form.tails

    def below(at: Expr) -> Expr:
        return work.resolve_kinks(law.formula(lower_tail, at))

    def above(at: Expr) -> Expr:
        return work.resolve_kinks(law.formula(upper_tail, at))

    start, (first, last) = law.lower - int(law.lattice), law.support
    if law.lattice and law.lower != law.upper != last and work.conditions.is_open(last):
        work.require(last - law.upper, POSITIVE)  # the formulas of the tails hold only inside the support
    if law.lattice and law.lower == law.upper:
        result = law.density.xreplace({law.x: law.lower})
    elif law.lower == first or law.upper == last:
        result = below(law.upper) if law.lower == first else above(start)
    elif work.is_constant(below(start)) and work.number(below(start)) > 0.5:
        result = above(start) - above(law.upper)
    else:
        result = below(law.upper) - below(start)
    how = "Standardise, and read off Φ." if law.has_normal_transform else f"Use the {law.name} family's tails."
    return Rewrite(result, work.phrase(how))


@rule("Recognise the kernel")
def tilt(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A factor joins the density to make a gamma, inverse gamma, beta, normal or lognormal kernel."""
    found = recognise(work, g, law)
    if not found or (found.rest == g and (found.law.name == law.name or not law.name)):
        return None
    sentence = work.phrase("Up to a constant, the integrand holds the density of {}.", found.law)
    return Rewrite(found.constant * expect(found.rest, found.law), sentence)


@rule("Log-moment")
def log_moment(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """Differentiating a gamma or beta integral in its parameters brings down log x and log(1 - x)."""
    if not (law.is_whole and (statistics := law.family.form.log_statistics)):
        return None
    general = law._replace(parameters=tuple(work.fresh(each.name, S.Zero) for each in law.family.parameters))
    slopes = {general.formula(log): (general.formula(a), general.formula(mean)) for log, a, mean in statistics}
    powers = list(map(base_and_power, Mul.make_args(g)))
    if not all(base in slopes and power.is_Integer and 0 < power <= 4 for base, power in powers):
        return None
    result = S.One
    for parameter, slope in (slopes[base] for base, power in powers for _ in range(power)):
        result = result.diff(parameter) + result * slope
    sentence = work.phrase(
        f"Differentiate the {law.name.lower()} integral in its parameters; ψ is the digamma function."
    )
    return Rewrite(result.xreplace(dict(zip(general.parameters, law.parameters, strict=True))), sentence)


@rule("Change of variable")
def standardise(work: Workspace, g: Expr, law: RangedLaw) -> Rewrite | None:
    """A lognormal, inverse gamma, Weibull, Rayleigh or Student variable is a monotone function of a standard one."""
    if not (law.name and law.family.form.standard_slope):
        return None
    transform, standard = standard_form(work, law)
    if transform == standard.x:
        return None
    falling = law.family.form.standard_slope < 0
    ends = [
        edge if end == own else solutions(work, transform, end, standard.x, attained=True)[0]
        for end, own, edge in zip(law[3:], law.support, standard.support[:: -1 if falling else 1], strict=True)
    ]
    result = expect(g.xreplace({law.x: transform}), standard.between(*ends[:: -1 if falling else 1]))
    return Rewrite(result, work.phrase("Write {} as {}, where {}.", law.x, transform, standard))


def standard_form(work: Workspace, law: RangedLaw) -> tuple[Expr, RangedLaw]:
    """T and Z such that T(Z) follows the whole law."""
    assert law.family.form.standard
    transform, declared = law.family.form.standard
    ((_, family, arguments, *_),) = declared().components
    assert family
    standard = RangedLaw.of(law.x, family.name, *map(law.formula, arguments))
    z = work.fresh("z", standard.lower)
    return law.formula(transform, z), standard._replace(x=z)
