"""The categorical distribution."""

from collections.abc import Sequence

from derive.families.atoms import Atoms
from derive.families.family import Distribution
from derive.families.vectors import listed, with_rules
from derive.terms.core import Value
from derive.terms.vectors import Vector


def Categorical(p: Sequence[Value] | Vector) -> Distribution:
    """On 1 to K, with these probabilities."""
    law = Atoms(dict(enumerate(listed(p, "the p of Categorical"), 1)))
    return with_rules(law, ()) if isinstance(p, Vector) and p.shares else law
