"""What a first course does by integration: densities of transforms and combinations, and their summaries.

`regions` decides signs and cuts ranges, `antiderivatives` and `integrals` integrate, `densities` finds a density piece
by piece, and `questions` answers from it. These use SymPy, so they are loaded only when they are first called on.
"""

from typing import TYPE_CHECKING

import lazy_loader

UNBOUNDED = "An unbounded integral"  # the name of a step

if TYPE_CHECKING:
    from derive.rules.textbook.calculus.algebra import simplified as simplified
    from derive.rules.textbook.calculus.likelihoods import factorised as factorised
    from derive.rules.textbook.calculus.likelihoods import written_density as written_density
    from derive.rules.textbook.calculus.means import mean_of as mean_of
    from derive.rules.textbook.calculus.naming import named_law as named_law
    from derive.rules.textbook.calculus.polynomials import expansion as expansion
    from derive.rules.textbook.calculus.polynomials import given_parents as given_parents
    from derive.rules.textbook.calculus.polynomials import last_line as last_line
    from derive.rules.textbook.calculus.questions import density_at as density_at
    from derive.rules.textbook.calculus.questions import mode_of as mode_of
    from derive.rules.textbook.calculus.questions import quantile_of as quantile_of
else:
    __getattr__, __dir__, __all__ = lazy_loader.attach(
        __name__,
        submod_attrs={
            "algebra": ["simplified"],
            "likelihoods": ["factorised", "written_density"],
            "means": ["mean_of"],
            "naming": ["named_law"],
            "polynomials": ["expansion", "given_parents", "last_line"],
            "questions": ["density_at", "mode_of", "quantile_of"],
        },
    )
