"""What can be seen without algebra: a sign, a formula's having no shorter form, and its needing no condition.

Each test may fail to see what is true. The general rules then decide, at the cost of loading SymPy.
"""

from collections.abc import Iterator

from derive.language.model import Model
from derive.terms import printing
from derive.terms.arithmetic import folded, is_call, rational, substituted, unnamed
from derive.terms.core import Call, Constant, Number, Question, Symbol, Term, as_term, walk

_TOTAL = "+", "*", "neg", "exp", "abs", "min", "max", "<", "<=", ">", ">=", "==", "and", "or"  # defined everywhere


def is_positive(term: Term) -> bool:
    if isinstance(term := unnamed(term), Number):
        return bool(term.value > 0)
    if isinstance(term, Symbol):
        return term.lower is not None and term.lower >= 0
    if is_call(term, "+", "*", "/", "sqrt"):
        return all(map(is_positive, term.parts))
    return isinstance(term, Constant) or is_call(term, "exp") or (is_call(term, "^") and is_positive(term.parts[0]))


def is_factored(term: Term) -> bool:
    """Whether it is a product of powers of different factors, in none of which a symbol stands twice."""
    factors = list(_factors(term))
    if repeats_a_factor(term):
        return False
    functions = [each for each in factors if isinstance(each, Call) and each.name != "+"]  # two of them may merge
    return not functions[1:] and all(len(own := _symbols(each)) == len(set(own)) for each in factors)


def repeats_a_factor(term: Term) -> bool:
    factors = list(map(printing.code, _factors(term)))
    return len(set(factors)) < len(factors)


def _factors(term: Term) -> Iterator[Term]:
    if is_call(term, "*", "/", "neg"):
        for part in term.parts:
            yield from _factors(part)
    elif is_call(term, "^") and isinstance(term.parts[1], Number):
        yield from _factors(term.parts[0])
    elif not isinstance(term, Number):
        yield term


def _symbols(term: Term) -> list[Term]:
    """With their repeats."""
    return [term] if isinstance(term, Symbol) else [each for part in term.parts for each in _symbols(part)]


def needs_no_condition(model: Model, question: Term) -> bool:
    """Whether nothing was observed, and the bounds of the symbols make the model and the question well defined."""
    if model.observations or type(question) is not Question:
        return False
    bounded: dict[Term, Term] = {}  # a symbol with the range of each continuous variable
    for x, declared in model.declarations.items():
        part, *others = declared.law.components
        if others or not part.family:
            return False
        terms = (*part.arguments, *(rule.subject for rule in declared.law.rules))
        if not all(_is_defined(substituted(term, bounded)) for term in terms):
            return False
        if not all(rule.whole or _is_true(substituted(rule.holds, bounded)) for rule in declared.law.rules):
            return False
        if not (form := part.family.form).lattice:
            bounded[x] = Symbol("x", rational(as_term(form.lower)), rational(as_term(form.upper)))
    return all(_is_defined(substituted(part, bounded)) for part in question.parts)


def _is_true(event: Term) -> bool:
    if is_call(event, "and"):
        return all(map(_is_true, event.parts))
    if (truth := rational(event)) is not None or not is_call(event, ">", ">=", "<", "<="):
        return bool(truth)
    greater, lesser = map(unnamed, event.parts[:: 1 if is_call(event, ">", ">=") else -1])
    if isinstance(lesser, Symbol) and lesser.upper is not None and (edge := rational(greater)) is not None:
        return bool(lesser.upper <= edge)
    return is_positive(folded(greater - lesser))


def _is_defined(term: Term) -> bool:
    def is_safe(part: Term) -> bool:
        if not isinstance(part, Call) or part.name in _TOTAL:
            return not part.asks
        if part.name == "^" and (power := rational(part.parts[1])) is not None and power.q == 1 and power >= 0:
            return True
        return is_call(part, "^", "/", "sqrt", "log") and is_positive(part.parts[part.name == "/"])

    return all(map(is_safe, walk(term)))
