"""What a formula takes for granted besides its rules: that the model makes sense, and the question has an answer.

All of it is required before anything can cancel. A formula for one variable is void where another's posterior is
improper, or where what was observed of it is impossible.
"""

from collections.abc import Callable
from functools import partial

from sympy import Add, Mul, S, Tuple

from derive.rules.conditions import NoClosedForm
from derive.rules.convergence import require_finite_integral
from derive.rules.domains import Domains, may_be_undefined
from derive.rules.extremes import Ranges, require_throughout
from derive.rules.posterior import SymbolicPosterior
from derive.rules.rewriter import Rewriter
from derive.rules.signs import NONNEGATIVE, NONZERO, POSITIVE, ZERO
from derive.rules.translation import ARGUMENT, Part
from derive.symbolic.functions import KINKS, Expr
from derive.symbolic.laws import Expect, RangedLaw, expect
from derive.terms.core import Call, Question, Term

_RELATIONS = {">": POSITIVE, ">=": NONNEGATIVE, "==": ZERO}


def require_premises(posterior: SymbolicPosterior, term: Term) -> None:
    """Questions that stand inside `term` are answered on the way."""
    _require_parameters(posterior)
    with posterior.work.quietly():
        _require_evidence(posterior)
    domains = Domains(posterior.work, posterior.translate, partial(_ranges, posterior, posterior.updated))
    domains.require_defined(term)


def require_levels(posterior: SymbolicPosterior, question: Question) -> None:
    if question.name in ("quantile", "interval", "hpd") and (level := posterior.translate(question.parts[1])) != 1:
        posterior.work.require(level, POSITIVE)
        posterior.work.require(1 - level, POSITIVE)


def _ranges(posterior: SymbolicPosterior, parts_of: Callable[[Expr], list[Part]], expr: Expr) -> Ranges:
    """Of the variables in `expr`, and of those on which their ranges depend."""
    found, wanted = {}, set(expr.free_symbols)
    for x in reversed(posterior.priors):
        if x in wanted:
            parts = posterior.priors[x] if x in posterior.children else parts_of(x)
            found[x] = [part.law or part.rest for part in parts]
            wanted.update(*(end.free_symbols for part in parts for end in (part.law[3:] if part.law else [part.rest])))
    return dict(reversed(found.items()))


def _require_parameters(posterior: SymbolicPosterior) -> None:
    """Under the prior, but within the events that were observed."""
    work, translate, model = posterior.work, posterior.translate, posterior.model
    under_prior = partial(_ranges, posterior, posterior.priors.__getitem__)
    domains = Domains(work, translate, under_prior)
    events = [seen.subject for seen in model.observations if seen.values is None and not may_be_undefined(seen.subject)]
    guards = tuple(factor for event in events for factor in Mul.make_args(translate(event)))

    def require_event(event: Term) -> None:
        assert isinstance(event, Call)
        if event.name == "and":
            for part in event.parts:
                require_event(part)
            return
        left, right = map(translate, event.parts[:: -1 if event.name == "<=" else 1])
        domains.require(left - right, _RELATIONS[event.name.replace("<", ">")], guards)

    for declaration in model.declarations.values():
        for rule in declaration.law.all_rules:
            domains.require_defined(rule.subject, guards)
            if not rule.whole:
                require_event(rule.holds)
        for component in declaration.law.components:
            is_density = not (component.family or component.is_atom)
            for term in (component.weight, *component.arguments[is_density:]):
                domains.require_defined(term, guards)
            if is_density:
                _require_kernel(domains, guards, *component.arguments)
    for seen in model.observations:
        for term in seen.values or [seen.subject]:
            domains.require_defined(term, guards)


def _require_kernel(outer: Domains, guards: tuple[Expr, ...], kernel: Term, lower: Term, upper: Term) -> None:
    """That of a `Density`: its ends are in order, and between them it is defined, not negative and not all 0."""
    span = RangedLaw(ARGUMENT, "", (), outer.translate(lower), outer.translate(upper))
    if not (span.lower.is_infinite or span.upper.is_infinite):
        outer.require(span.upper - span.lower, POSITIVE, guards)

    def ranges(expr: Expr) -> Ranges:
        if ARGUMENT not in expr.free_symbols:
            return outer.ranges(expr)
        return {**outer.ranges(Tuple(expr, *span[3:])), ARGUMENT: [span]}

    inner = Domains(outer.work, outer.translate, ranges)
    inner.require_defined(kernel, guards)
    height = outer.translate(kernel)
    inner.require(height, NONNEGATIVE if height.has(*KINKS) else POSITIVE, guards)
    outer.require(height.as_independent(ARGUMENT, as_Add=False)[0], NONZERO, guards)


def _require_evidence(posterior: SymbolicPosterior) -> None:
    """It is neither zero nor infinite."""
    work, is_open = posterior.work, posterior.work.conditions.is_open
    if is_open(constant := posterior.likelihoods.get(None, S.One)):
        work.require(constant, NONZERO)
    for x, prior in posterior.priors.items():
        if x in posterior.children or len(prior) > 1:  # a Density is normalised there, and so must be proper
            for part in prior:
                if part.weight.has(Expect) and is_open(part.weight):
                    Rewriter(work)(part.weight)
        likelihood = posterior.likelihoods.get(x, S.One)
        if x in posterior.children or not any(map(is_open, [likelihood, *(e for part in prior for e in part.held)])):
            continue
        _require_possible(posterior, x, likelihood)
        if any(part.law and not part.law.name for part in prior):
            for part in posterior.updated(x):
                _require_proper(posterior, part)


def _require_possible(posterior: SymbolicPosterior, x: Expr, likelihood: Expr) -> None:
    work = posterior.work

    def require_mass(rest: Expr, law: RangedLaw) -> None:
        if law.lattice:
            work.require(work.resolve_kinks((rest * law.density).xreplace({x: law.lower})), NONZERO)
        else:
            require_throughout(work, rest, NONZERO, {x: [law]})

    prior = posterior.priors[x]
    if all(part.law is None or part.law.name for part in prior) and not likelihood.has(*KINKS):
        with work.conditions.tentatively():
            require_throughout(work, likelihood, NONZERO, {x: [part.law or part.rest for part in prior]})
            return
    parts = posterior.updated(x)
    for part in parts:
        if part.law:
            require_mass(part.rest, part.law)
    # A Density's normalising integral is positive.
    work.require(Add(*(part.weight.replace(Expect, lambda *_: S.One) for part in parts)), POSITIVE)


def _require_proper(posterior: SymbolicPosterior, part: Part) -> None:
    work, (_, law, rest) = posterior.work, part
    if law is None or (law.name and rest == 1):
        return
    with work.conditions.tentatively(NoClosedForm):
        Rewriter(work)(expect(rest, law))
        return
    require_finite_integral(work, rest * law.density, law)
