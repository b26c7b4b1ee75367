"""What a book's table of distributions says of a family, in the forms that the book writes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from derive.terms.core import Term, Value

Formula = Callable[..., Value]
Member = tuple[str, tuple[Term, ...]]  # of a family: its name and its parameters

SHAPE_AND_RATE = "a alpha a₀", "b beta b₀"
PLACE_AND_SCALE = "mu m m₀", "sigma s s₀"


class Alias(NamedTuple):
    """A name for those members of a family that one parameter picks out.

    `read` finds that parameter in the family's own, if they were written so, and `parameters` leads back.
    If it `adds`, a sum of such members has the sum of their parameters.
    """

    name: str
    noun: str
    letters: str
    read: Callable[..., Term | None]
    parameters: Callable[[Term], tuple[Term, ...]]
    moments: Mapping[str, Formula] = {}
    adds: bool = False


class Series(NamedTuple):
    """The series that a count's masses are the terms of. Each formula takes the parameters last.

    `generating(z)` is the mean of z^X, and `gathered(z, k)` is the factor in front of that series and its term.
    It converges where `ratio(z)` is below 1 in size, or everywhere if there is none.
    `shifted(j)` is c and the parameters of another member, where k (k - 1) ... p(k), with j factors, is c times that
    member's mass at k - j. `successive(k)` is p(k)/p(k - 1), and the k at which that is 1. `thinned(q)` are the
    parameters of what is left when each item is kept with chance q.
    `ways(size, k)` is the factor of the mass that holds no chance. `share(n, a, b)` is the law of one of two members,
    whose first parameters are a and b, given that their sum is n.
    """

    name: str
    generating: Callable[..., Term]
    gathered: Callable[..., tuple[Term, Term]]
    ratio: Callable[..., Term] | None = None
    shifted: Callable[..., tuple[Term, tuple[Term, ...]]] | None = None
    successive: Callable[..., tuple[Term, Term]] | None = None
    thinned: Callable[..., tuple[Term, ...]] | None = None
    ways: Callable[[Term, Term], Term] | None = None
    share: Callable[[Term, Term, Term], Member] | None = None


class Tabulated(NamedTuple):
    """A symmetric law's standard distribution function, as books look it up. `beyond(z, shape)` is the mass past z."""

    letter: str
    words: str
    beyond: Callable[..., Term]


class Facts(NamedTuple):
    """`letters` has the names wished for each parameter. A formula holds where its `needs` are positive.

    `words` say a formula, for a law whose parameters have no letters of their own. `general` gives a member as one of a
    wider family and `special` as one of a narrower, where it is. `images` names the family of a function of the
    variable, which has the same parameters.
    """

    noun: str
    keys: tuple[str, ...]
    letters: tuple[str, ...]
    mean: Formula | None = None
    var: Formula | None = None
    mode: Formula | None = None
    quantile: Formula | None = None  # its first argument is the level
    density: Formula | None = None  # where a book writes it otherwise than the family does
    kernel: Callable[..., Term] | None = None  # the density without its constant
    score: Callable[..., Term] | None = None  # the slope of its logarithm
    characteristic: Callable[..., Term] | None = None  # the mean of exp(i t X), given i and t
    needs: Mapping[str, Callable[..., list[Term]]] = {}
    words: Mapping[str, str] = {}
    general: Callable[..., Member | None] | None = None
    special: Callable[..., Member | None] | None = None
    images: Mapping[str, str] = {}
    alias: Alias | None = None
    series: Series | None = None
    tabulated: Tabulated | None = None
