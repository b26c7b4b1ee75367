"""Whether a mean over several variables exists.

The rules for one variable give a value only where its integral converges absolutely. Taking one variable after another
needs more, since an inner mean of 0 hides whatever it is multiplied by. It is sound if the integrand keeps one sign
(Tonelli), or if its size has a finite mean (Fubini).
"""

from sympy import Mul, ceiling

from derive.rules.conditions import NoClosedForm
from derive.rules.general import standard_form
from derive.rules.majorants import keeps_one_sign, majorants
from derive.rules.posterior import SymbolicPosterior
from derive.rules.rewriter import Rewriter
from derive.symbolic.algebra import base_and_power
from derive.symbolic.functions import Abs, Expr, Power
from derive.symbolic.laws import RangedLaw, expect


def require_mean(posterior: SymbolicPosterior, g: Expr) -> None:
    variables = posterior.unknowns(g)
    if (len(variables) > 1 or set(variables) & set(posterior.children)) and not keeps_one_sign(posterior.work, g):
        with posterior.work.quietly():
            _require_size(posterior, g)


def _require_size(posterior: SymbolicPosterior, g: Expr, *standards: RangedLaw) -> None:
    """That |g| has a finite mean: it is bounded by terms that cannot cancel, and each one's is worked out."""
    work, rewrite = posterior.work, Rewriter(posterior.work)
    for term in majorants(g, [*posterior.priors, *(law.x for law in standards)]):
        child = next((x for x in posterior.children if x in term.free_symbols), None)
        if child is None:
            _require_finite(posterior, term, *standards)
            continue
        for weight, law, rest in posterior.priors[child]:
            outer, inner = (term * rewrite(weight)).as_independent(child, as_Add=False)
            if law is None:
                _require_size(posterior, outer * work.resolve_kinks(inner.xreplace({child: rest})), *standards)
            elif keeps_one_sign(work, inner, law):
                _require_size(posterior, outer * rewrite(expect(inner * rest, law)), *standards)
            elif law.name and law.family.form.standard:
                transform, standard = standard_form(work, law)
                if any(posterior.unknowns(parameter) for parameter in standard.parameters):
                    raise NoClosedForm
                _require_size(posterior, outer * inner.xreplace({child: transform}), *standards, standard)
            else:
                _require_size(posterior, outer * rewrite(expect(Abs(inner) * rest, law)), *standards)


def _require_finite(posterior: SymbolicPosterior, term: Expr, *standards: RangedLaw) -> None:
    """If the term's own mean has no closed form, that of a larger one may: a root of t is at most 1 + t."""
    work = posterior.work
    for x in posterior.unknowns(term):
        posterior.updated(x)  # its conditions must outlast the attempt below
    with work.conditions.tentatively(NoClosedForm):
        for mean in posterior.integrals(term, posterior.unknowns(term), *standards):
            Rewriter(work)(mean)
        return
    powers = list(map(base_and_power, Mul.make_args(term)))
    roots = [(base, power) for base, power in powers if power.is_Rational and power > 0 and not power.is_Integer]
    if not roots:
        raise NoClosedForm
    (base, power), others = roots[0], term / Power(*roots[0])
    for larger in (others, others * Power(base, ceiling(power))):
        _require_size(posterior, larger, *standards)
