"""Putting a seed's questions to the product, and its answers to the reference."""

from itertools import count
from unittest.mock import patch

import derive
from derive.engine.audit import audit
from derive.engine.solver import Solver

from .families import mp
from .generator import case
from .judging import is_right
from .measures import NoReference
from .outcomes import Finding, counted_time, outcome_of

_EXPONENTIALS_IN_A_SECOND = 10_000  # roughly, on a laptop


def _patience(seconds):
    """The reference's limit is counted too, by its exponentials, which nearly every density has."""
    left, exp = count(round(seconds * _EXPONENTIALS_IN_A_SECOND), -1), mp.exp

    def counted(z):
        if next(left) < 0:
            raise NoReference
        return exp(z)

    return patch.object(mp, "exp", counted)


def _verdict(solver, ask, question, steps):
    def solve():
        result = solver.solve(ask, question.digits)
        result.to_dict()
        return result

    kind, result = outcome_of(solve)
    if kind != "value":
        return "refused" if kind == "input error" else kind, result
    try:
        with _patience(solver.seconds):
            verdict = "right" if is_right(question, result.value) else "wrong"
    except (NoReference, OverflowError, ZeroDivisionError):
        verdict = "unjudged"
    try:
        if steps and verdict != "wrong":
            with counted_time():
                audit(solver.model, result, 2)
    except derive.DeriveError as error:
        if "is false" in error.cause:
            return "false step", error.cause
    return verdict, f"{result.value} {result.status}"


def findings(seed, seconds, steps=False):
    """One for each of the seed's questions."""
    text, questions = case(seed)
    model = derive.parse("; ".join([text, *(question.text for question in questions)]))
    solver = Solver(model, seconds=seconds)
    for ask, question in zip(model.asks, questions, strict=True):
        verdict, said = _verdict(solver, ask, question, steps)
        yield Finding(verdict, "mpmath", f"{text}; {question.text} => {said}")
