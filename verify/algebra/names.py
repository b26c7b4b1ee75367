"""What messages call variables. The verifier names its own in angle brackets, so that no model's name is the same."""

from collections.abc import Iterable

from verify.algebra.expr import Variable


def names_of(variables: Iterable[Variable]) -> list[str]:
    """The model's own, and then how many others there are."""
    names = list(map(repr, variables))
    own = [name for name in names if not name.startswith("⟨")]
    made = len(names) - len(own)
    return own + [f"{made} auxiliary variables" if made > 1 else "an auxiliary variable"] * bool(made)
