"""Checks that need no reference: the product is held against itself, on questions that must have one answer."""

from . import rewritings
from .families import inf, mp
from .grammar import drawn
from .judging import rounding_to
from .outcomes import FAULTS, Finding, solved, tabulated

DIGITS = 10
_REWRITINGS = [rewritings.reordered, rewritings.renamed, rewritings.split, rewritings.with_bystander]


class _Unanswered(Exception):
    """A check cannot go on without a value. The argument is its verdict."""


def _compared(check, text, first, other_text, second):
    kinds = {first.kind, second.kind}
    if check == "table" and first.kind == "input error" and second.kind == "refused":
        verdict = "input error"
    elif spoiled := kinds - {"value", "input error"}:
        verdict = min(spoiled & FAULTS or spoiled)
    elif first.numbers != second.numbers:
        verdict = "wrong"
    else:
        verdict = "right" if first.kind == "value" else "input error"
    return Finding(verdict, check, f"{text} => {first.said} BUT {other_text} => {second.said}")


def rewritten(text, seconds, respelled=None):
    """The last question of `text`, against each other way to write it. A question that is refused is left at that."""
    first = solved(text, DIGITS, seconds)
    if first.kind not in ("value", "input error"):
        yield Finding(first.kind, "as written", f"{text} => {first.said}")
        return
    others = {rewrite.__name__: rewrite(text) for rewrite in _REWRITINGS} | {"respelled": respelled or text}
    for check, other in others.items():
        if other != text:
            yield _compared(check, text, first, other, solved(other, DIGITS, seconds))
    model, row = rewritings.with_inputs(text)
    yield _compared("table", text, first, "its row in a table", tabulated(model, row, DIGITS, seconds))


def _identity(holds):
    """A check from a function that is given a way to ask, and says whether the answers fit together."""

    def check(model, quantity, argument, seconds):
        log = []

        def ask(question, digits=DIGITS):
            outcome = solved(f"{model}; {question}", digits, seconds)
            log.append(f"{question} => {outcome.said}")
            if outcome.kind != "value":
                raise _Unanswered("wrong" if outcome.kind == "input error" and len(log) > 1 else outcome.kind)
            return outcome.numbers

        try:
            verdict = "right" if holds(ask, quantity, argument) else "wrong"
        except _Unanswered as stop:
            (verdict,) = stop.args
        return Finding(verdict, holds.__name__, "; ".join([model, *log]))

    return check


@_identity
def slope(ask, quantity, point):
    """pdf is the steeper of the two slopes of P, or else the mass of an atom."""

    def steeper(step):
        left, right = f"{point} - {step} < {quantity} < {point}", f"{point} < {quantity} < {point} + {step}"
        return max(ask(f"P({left})"), ask(f"P({right})")) / mp.mpf(step)

    density = ask(f"pdf({quantity}, {point})")
    near = steeper("1e-12")
    if density == inf:
        return near > steeper("1e-6") * 1.1
    if not near and density:
        return density == ask(f"P({quantity} == {point})")
    # Beside a cusp the slope comes to its limit slowly.
    return abs(near - density) <= density / 10**8 or abs(near - density) < abs(steeper("1e-6") - density) * 2 / 3


@_identity
def level(ask, quantity, p):
    """P passes p within the last digit of the quantile."""
    ends = rounding_to(ask(f"quantile({quantity}, {p})"), DIGITS)
    below, above = (ask(f"P({quantity} <= {mp.nstr(end, 2 * DIGITS)})", DIGITS + 4) for end in ends)
    return below <= mp.mpf(p) <= above


def findings(seed, seconds):
    """Every rewriting of the seed's question, and one of the two identities."""
    model, question, quantity, point = drawn(seed)
    other = drawn(seed, respelled=True)
    yield from rewritten(f"{model}; {question}", seconds, f"{other.model}; {other.question}")
    yield slope(model, quantity, point, seconds) if seed % 2 else level(model, quantity, "0.3", seconds)
