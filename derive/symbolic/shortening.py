"""A formula, in a shorter form if there is one."""

from sympy import Dummy

from derive.symbolic.conversion import Conversion
from derive.symbolic.simplification import shortest, tidy
from derive.symbolic.typesetting import Typesetter, Unwritable
from derive.terms import printing
from derive.terms.arithmetic import elementary
from derive.terms.core import Call, Constant, Number, Symbol, Term, walk


def shortened(term: Term, slack: int) -> Term:
    """The form that was written is kept unless it is the longer by more than `slack` characters."""
    parts = list(walk(plain := elementary(term)))
    if not all(
        isinstance(p, Symbol | Number | Constant) or (isinstance(p, Call) and p.name in Conversion.operations)
        for p in parts
    ):
        return term
    symbols = {
        part: Dummy(part.name, positive=True)
        if part.lower is not None and part.lower >= 0
        else Dummy(part.name, real=True)
        for part in parts
        if isinstance(part, Symbol)
    }
    try:
        found = Typesetter({symbol: part for part, symbol in symbols.items()})(
            shortest(tidy(Conversion(dict(symbols.items()))(plain)))
        )
    except Unwritable:
        return term
    return found if len(printing.code(found)) + slack < len(printing.code(term)) else term
