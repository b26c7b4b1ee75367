"""Which of a model's names are free. This is read from the tokens, since the parser must be told them."""

from dataclasses import dataclass, field
from itertools import pairwise

from derive.language.expressions import KEYWORDS
from derive.language.loops import is_clause
from derive.language.tokens import Source, is_defined_at


@dataclass
class Names:
    """`used` stand in expressions, `defined` before `=` or `~`, and `declared` in a `symbol` statement."""

    used: list[str] = field(default_factory=list)
    defined: set[str] = field(default_factory=set)
    declared: set[str] = field(default_factory=set)

    @property
    def free(self) -> list[str]:
        """In order of first use."""
        return [name for name in dict.fromkeys(self.used) if name not in self.defined]


def names_in(text: str) -> Names:
    names, tokens = Names(), Source(text).tokens()
    start, counters = 0, {tokens[k + 1].text for k in range(len(tokens)) if is_clause(tokens, k)}
    words = {k + step for k in range(len(tokens)) if is_clause(tokens, k) for step in (0, 2)}
    for index, (token, following) in enumerate(pairwise(tokens)):
        if token.kind == "end":
            start = index + 1
        elif token.kind != "name" or token.text in KEYWORDS or following.text == "(" or index in words:
            continue
        elif (index == start and is_defined_at(tokens, index)) or token.text in counters:
            names.defined.add(token.text)
        elif tokens[start].text == "symbol":
            names.declared.add(token.text)
        elif following.text != "=" or tokens[start].text == "observe":  # not the name of a parameter, as in sd=1
            names.used.append(token.text)
    return names
