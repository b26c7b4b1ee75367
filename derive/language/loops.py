"""Where each `for i in a:b` stands. It follows what it repeats, so it must be found before that is read."""

from typing import NamedTuple

from derive.language.tokens import Token


class Loop(NamedTuple):
    """The positions of its first `for`, and of the token after its last range."""

    clause: int
    end: int


def is_clause(tokens: list[Token], index: int) -> bool:
    """Three names in a row mean nothing else, so `for` and `in` remain free to name variables."""
    first, name, word = (*tokens[index : index + 3], *tokens[-1:] * 2)[:3]
    return first.text == "for" and name.kind == "name" and word.text == "in"


def loops_in(tokens: list[Token]) -> dict[int, Loop]:
    """By the position of the first token that each repeats: a statement's, or the one after a bracket."""
    if not any(token.text == "for" for token in tokens):
        return {}
    loops: dict[int, Loop] = {}
    starts, clauses = [0], dict[int, int]()
    for index, token in enumerate(tokens):
        if token.text in ("(", "[", "{"):
            starts.append(index + 1)
        elif token.kind == "end" or (token.text in (")", "]", "}") and starts[1:]):
            if (start := starts.pop()) in clauses:
                loops[start] = Loop(clauses[start], index)
            starts = [index + 1] if token.kind == "end" else starts
        elif token.text == "for" and is_clause(tokens, index):
            clauses.setdefault(starts[-1], index)
    return loops
