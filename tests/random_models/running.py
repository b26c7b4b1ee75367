"""Putting a seed's questions to the product, and its answers to the reference."""

import signal
from contextlib import contextmanager

import derive
from derive.engine.audit import audit
from derive.engine.solving import Solver

from .generator import case
from .judging import is_right
from .measures import NoReference
from .outcomes import Finding, outcome_of

_PATIENCE = 60  # seconds of CPU for the reference to one question, which is far more than any in the slice needs


@contextmanager
def _patience():
    def give_up(*_):
        raise NoReference

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _verdict(solver, ask, question, steps):
    def solve():
        result = solver.solve(ask, question.digits)
        result.to_dict()
        return result

    kind, result = outcome_of(solve)
    if kind != "value":
        return "refused" if kind == "input error" else kind, result
    try:
        with _patience():
            verdict = "right" if is_right(question, result.value) else "wrong"
    except (NoReference, OverflowError, ZeroDivisionError):
        verdict = "unjudged"
    try:
        if steps and verdict != "wrong":
            with _patience():
                audit(solver.model, result, 2)
    except derive.DeriveError as error:
        if "is false" in error.cause:
            return "false step", error.cause
    except NoReference:
        pass
    return verdict, f"{result.value} {result.status}"


def findings(seed, seconds, steps=False):
    """One for each of the seed's questions."""
    text, questions = case(seed)
    model = derive.parse("; ".join([text, *(question.text for question in questions)]))
    solver = Solver(model, seconds=seconds)
    for ask, question in zip(model.asks, questions, strict=True):
        verdict, said = _verdict(solver, ask, question, steps)
        yield Finding(verdict, "mpmath", f"{text}; {question.text} => {said}")
