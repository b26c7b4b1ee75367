"""The Dirichlet distribution."""

from collections.abc import Sequence

from derive.families.beta import Beta
from derive.families.family import positive
from derive.families.vectors import Draw, VectorLaw, listed, total_of, with_rules
from derive.terms.core import Value
from derive.terms.vectors import Vector


def Dirichlet(a: Sequence[Value] | Vector) -> VectorLaw:
    """A vector of probabilities. Its element k takes a Beta share of what the earlier ones leave."""
    shapes = listed(a, "the a of Dirichlet", 2)

    def chain(draw: Draw) -> None:
        rules = [positive(shape, "each a of Dirichlet") for shape in shapes]
        for k, shape in enumerate(shapes[:-1]):
            draw(with_rules(Beta(shape, total_of(shapes[k + 1 :])), [rules[k]] if k else rules))

    return VectorLaw(chain, of_shares=True)
