"""Putting a seed's questions to the product, and its answers to the reference."""

import signal
from contextlib import contextmanager

import derive
from derive.engine.audit import audit
from derive.engine.confirming import Disagreement
from derive.engine.solving import Solver

from .generator import case
from .judging import is_right
from .measures import NoReference


@contextmanager
def _patience(seconds):
    def give_up(*_):
        raise NoReference

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def _verdict(solver, ask, question, steps):
    try:
        result = solver.solve(ask, question.digits)
        result.to_dict()
    except derive.DeriveError as error:
        return "disagreement" if isinstance(error, Disagreement) else "refused", error.cause
    except Exception as error:
        return "crash", repr(error)
    try:
        with _patience(solver.seconds):
            verdict = "right" if is_right(question, result.value) else "wrong"
    except (NoReference, OverflowError, ZeroDivisionError):
        verdict = "unjudged"
    try:
        if steps and verdict != "wrong":
            with _patience(solver.seconds):
                audit(solver.model, result, 2)
    except derive.DeriveError as error:
        if "is false" in error.cause:
            return "false step", error.cause
    except NoReference:
        pass
    return verdict, f"{result.value} {result.status}"


def verdicts(seed, seconds, steps=False):
    """For each question: the verdict, the model with that question, and what the product said."""
    text, questions = case(seed)
    model = derive.parse("; ".join([text, *(question.text for question in questions)]))
    solver = Solver(model, seconds=seconds)
    for ask, question in zip(model.asks, questions, strict=True):
        verdict, said = _verdict(solver, ask, question, steps)
        yield verdict, f"{text} => {question.text}", said
