"""Which of a model's names are free. This is read from the tokens, since the parser must be told them."""

from dataclasses import dataclass, field
from itertools import pairwise

from derive.language.expressions import KEYWORDS
from derive.language.tokens import Source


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
    first = tokens[0]
    for token, following in pairwise(tokens):
        if token.kind == "end":
            first = following
        elif token.kind != "name" or token.text in KEYWORDS or following.text == "(":
            continue
        elif token is first and following.text in ("=", "~"):
            names.defined.add(token.text)
        elif first.text == "symbol":
            names.declared.add(token.text)
        elif following.text != "=" or first.text == "observe":  # not the name of a parameter, as in sd=1
            names.used.append(token.text)
    return names
