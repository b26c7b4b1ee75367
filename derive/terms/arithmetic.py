"""Light algebra on terms, which keeps the form that they were written in and needs no SymPy."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from math import prod

from flint import fmpq

from derive.terms.arrays import Element
from derive.terms.core import Call, Named, Number, Question, Term, Value, as_term, walk
from derive.terms.notation import Draw, Given, Label, Law, Mean, Over, Rounded

_MOST_BITS = 400  # of a power that is multiplied out
ZERO, ONE = fmpq(0), fmpq(1)


def is_call(term: Term, *names: str) -> bool:
    return isinstance(term, Call) and term.name in names


def unnamed(term: Term) -> Term:
    while isinstance(term, Named):
        term = term.meaning
    return term


def holds(term: Term, x: Term) -> bool:
    return any(part is x for part in walk(term))


def rational(term: Term) -> fmpq | None:
    """Its value, if plain arithmetic gives it."""
    if isinstance(term := unnamed(term), Number):
        return term.value
    if not isinstance(term, Call) or term.name not in EXACT:
        return None
    values = []
    for part in term.parts:
        if (value := rational(part)) is None:
            return None
        values.append(value)
    return EXACT[term.name](*values)


def _power(base: fmpq, exponent: fmpq) -> fmpq | None:
    if exponent.q == 2 and base > 0 and (root := _root(base)):
        return _power(root, 2 * exponent)
    small = exponent.q == 1 and abs(exponent.p) * base.height_bits() <= _MOST_BITS
    return base ** int(exponent.p) if small and (base or exponent >= 0) else None


def _root(value: fmpq) -> fmpq | None:
    root = fmpq(abs(value.p).isqrt(), value.q.isqrt())
    return root if root * root == value else None


def _choose(n: fmpq, k: fmpq) -> fmpq | None:
    if n.q != 1 or k.q != 1 or not 0 <= k <= n or min(k, n - k) > 40:
        return None
    return prod(((n - j) / (j + 1) for j in range(int(min(k, n - k).p))), start=ONE)


def _factorial(n: fmpq) -> fmpq | None:
    return fmpq(prod(range(1, int(n.p) + 1))) if n.q == 1 and 0 <= n <= 20 else None


def _beta(a: fmpq, b: fmpq) -> fmpq | None:
    ways = _choose(a + b - 2, a - 1) if a + b <= 20 else None
    return ways and 1 / ((a + b - 1) * ways)


def _betainc(a: fmpq, b: fmpq, z: fmpq) -> fmpq | None:
    """A short binomial tail."""
    n = a + b - 1
    if a.q != 1 or b.q != 1 or min(a, b) < 1 or not 0 <= z <= 1 or n * z.height_bits() > 26:
        return None
    return sum(((_choose(n, fmpq(k)) or ZERO) * z**k * (1 - z) ** int(n - k) for k in range(int(a), int(n) + 1)), ZERO)


_ODD = "sin", "tan", "asin", "atan", "sinh", "tanh", "erf"
EXACT: dict[str, Callable[..., fmpq | None]] = {
    "+": lambda *parts: sum(parts, ZERO),
    "*": lambda *parts: prod(parts, start=ONE),
    "/": lambda a, b: a / b if b else None,
    "^": _power,
    "neg": lambda a: -a,
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": _root,
    "exp": lambda z: None if z else ONE,
    "log": lambda z: ZERO if z == 1 else None,
    "Phi": lambda z: None if z else fmpq(1, 2),
    "Phi_inv": lambda p: ZERO if 2 * p == 1 else None,
    "choose": _choose,
    "factorial": _factorial,
    "gamma": lambda z: _factorial(z - 1),
    "beta": _beta,
    "betainc": _betainc,
    "<": lambda a, b: fmpq(int(a < b)),
    "<=": lambda a, b: fmpq(int(a <= b)),
    ">": lambda a, b: fmpq(int(a > b)),
    ">=": lambda a, b: fmpq(int(a >= b)),
    "==": lambda a, b: fmpq(int(a == b)),
    "!=": lambda a, b: fmpq(int(a != b)),
    "and": min,
    "or": max,
    "not": lambda event: 1 - event,
}


def evaluator(term: Term, variables: Sequence[Term]) -> Callable[[Sequence[fmpq]], fmpq | None]:
    """`rational`, as a function of the values of some variables."""
    if places := [i for i, x in enumerate(variables) if x is unnamed(term)]:
        return lambda values: values[places[0]]
    if not (term.random and isinstance(term := unnamed(term), Call) and term.name in EXACT):
        constant = rational(term)
        return lambda _: constant
    operation, parts = EXACT[term.name], [evaluator(part, variables) for part in term.parts]

    def value(values: Sequence[fmpq]) -> fmpq | None:
        operands = [part(values) for part in parts]
        return None if any(each is None for each in operands) else operation(*operands)

    return value


def line(term: Term, x: Term) -> tuple[fmpq | None, fmpq] | None:
    """a and b, if the term is a + b x with a rational b. a is None if it is a constant of another kind."""
    if (term := unnamed(term)) is x:
        return ZERO, ONE
    if not term.random:
        return rational(term), ZERO
    if not isinstance(term, Call):
        return None
    if term.name == "+":
        offset: fmpq | None = ZERO
        slope = ZERO
        for part in term.parts:
            if not (found := line(part, x)):
                return None
            offset, slope = None if offset is None or found[0] is None else offset + found[0], slope + found[1]
        return offset, slope
    if not (multiple := scaled(term)) or not (found := line(multiple[1], x)):
        return None
    return None if found[0] is None else found[0] * multiple[0], found[1] * multiple[0]


def scaled(term: Term) -> tuple[fmpq, Term] | None:
    """c and u, if the term is written as a rational c times its one random part u."""
    if is_call(term, "neg"):
        return -ONE, term.parts[0]
    if is_call(term, "/"):
        return (1 / bottom, term.parts[0]) if (bottom := rational(term.parts[1])) else None
    if not is_call(term, "*") or len(varying := [part for part in term.parts if part.random]) != 1:
        return None
    scale = ONE
    for part in term.parts:
        if not part.random:
            if (factor := rational(part)) is None:
                return None
            scale *= factor
    return scale, varying[0]


def rebuilt(term: Term, change: Callable[[Term], Term]) -> Term:
    """The same operation on changed parts. A name stays while its meaning does."""
    if isinstance(term, Label):
        return Label(change(term.meaning), term.template, *map(change, term.shown))
    parts = [change(part) for part in term.parts]
    if all(new is old for new, old in zip(parts, term.parts, strict=True)):
        return term
    if isinstance(term, Call):
        return Call(term.name, *parts)
    if isinstance(term, Law):
        return Law(term.name, *((key, part) for (key, _), part in zip(term.arguments, parts, strict=True)))
    if isinstance(term, Over):
        return Over(term.operation, parts[0], term.index and (term.index[0], parts[1], parts[2]))
    if isinstance(term, Mean):
        return type(term)(parts[0], tuple(_redrawn(draw, change) for draw in term.draws))
    if isinstance(term, Element):
        return Element(term.name, term.index, parts[0], term.places)
    if isinstance(term, Given):
        return Given(parts[0], term.conditions, [e if e is None else change(e) for e in term.suppositions])
    if isinstance(term, Question):
        (changed := copy(term)).parts = tuple(parts)
        return changed
    return parts[0] if isinstance(term, Named | Rounded) else term


def _redrawn(draw: Draw, change: Callable[[Term], Term]) -> Draw:
    lower, upper = (None if end is None else change(end) for end in (draw.lower, draw.upper))
    return draw._replace(
        parameters=tuple((key, change(value)) for key, value in draw.parameters), lower=lower, upper=upper
    )


def substituted(term: Term, values: Mapping[Term, Term]) -> Term:
    done = dict(values)

    def change(part: Term) -> Term:
        if part not in done:
            done[part] = rebuilt(part, change)
        return done[part]

    return change(term)


def is_number(term: Term, value: int) -> bool:
    return isinstance(term, Number) and term.value == value


def total(terms: Iterable[Value]) -> Term:
    """A sum without its zeros."""
    return _joined("+", terms, 0)


def product(*factors: Value) -> Term:
    """A product without its ones."""
    return _joined("*", factors, 1)


def _joined(name: str, values: Iterable[Value], neutral: int) -> Term:
    parts = [part for term in map(as_term, values) for part in (term.parts if is_call(term, name) else [term])]
    parts = [part for part in parts if not is_number(part, neutral)]
    return Call(name, *parts) if len(parts) > 1 else parts[0] if parts else as_term(neutral)


def folded(term: Term, number: Callable[[fmpq], Term] = Number) -> Term:
    """With its rational arithmetic done, and without ones and zeros that do nothing. Names stay."""
    if isinstance(term, Named | Question | Rounded | Element):
        return term
    term = rebuilt(term, lambda part: folded(part, number))
    if not isinstance(term, Call):
        return term
    name, parts = term.name, term.parts
    if all(isinstance(part, Number) for part in parts) and (value := rational(term)) is not None:
        return number(value)
    if name in ("+", "*"):
        return _collected(name, parts, number)
    if name in ("/", "^") and is_number(parts[1], 1):
        return parts[0]
    if name == "^" and (is_number(parts[1], 0) or is_number(parts[0], 1)):
        return number(ONE)
    if name == "/" and is_call(parts[0], "neg"):
        return -folded(parts[0].parts[0] / parts[1], number)
    is_even = name == "phi" or (name == "^" and is_number(parts[1], 2))
    if is_even and is_call(parts[0], "neg"):
        return Call(name, parts[0].parts[0], *parts[1:])
    if name in _ODD and isinstance(parts[0], Number) and parts[0].value < 0:
        return -Call(name, number(-parts[0].value))
    if name == "choose" and is_number(parts[1], 0):
        return number(ONE)
    if name == "/" and isinstance(parts[1], Number) and parts[1].value.p == 1:
        return _collected("*", (number(1 / parts[1].value), parts[0]), number)
    if name == "/" and is_call(parts[0], "*") and isinstance(top := parts[0].parts[0], Number):
        if isinstance(parts[1], Number) and parts[1].value and top.value.q == (top.value / parts[1].value).q == 1:
            return product(number(top.value / parts[1].value), *parts[0].parts[1:])
    if name == "/" and is_reciprocal(parts[1]):
        return product(parts[0], parts[1].parts[1])
    if name == "^" and is_reciprocal(parts[0]) and is_number(parts[1], 2):
        return 1 / parts[0].parts[1] ** 2
    if name == "^" and is_call(parts[0], "exp") and all(isinstance(p, Number) for p in (parts[0].parts[0], parts[1])):
        return Call("exp", folded(parts[0].parts[0] * parts[1], number))
    if name == "neg" and is_call(parts[0], "neg"):
        return parts[0].parts[0]
    if name == "^" and is_call(parts[0], "sqrt") and is_number(parts[1], 2):
        return parts[0].parts[0]
    return term


def is_reciprocal(term: Term) -> bool:
    return is_call(term, "/") and is_number(term.parts[0], 1)


def taken_from_one(term: Term) -> Term | None:
    """q, if it is written as 1 - q."""
    if is_call(term, "+") and len(term.parts) == 2 and is_number(term.parts[0], 1) and is_call(term.parts[1], "neg"):
        return term.parts[1].parts[0]
    return None


def _collected(name: str, parts: tuple[Term, ...], number: Callable[[fmpq], Term]) -> Term:
    """The numbers of a sum become one, in the place of the first. Those of a product come to its front."""
    flat = [each for part in parts for each in (part.parts if is_call(part, name) else [part])]
    if name == "*" and (signs := sum(is_call(part, "neg") for part in flat)):
        unsigned = tuple(part.parts[0] if is_call(part, "neg") else part for part in flat)
        return _collected(name, (number(fmpq(-1) ** signs), *unsigned), number)
    places = [i for i, part in enumerate(flat) if isinstance(part, Number)]
    value = EXACT[name](*(part.value for part in flat if isinstance(part, Number)))
    assert value is not None
    rest = [part for part in flat if not isinstance(part, Number)]
    if name == "+":
        rest.insert(places[0] if places and value > 0 else len(rest), number(value))
        return total(rest)
    if value and (under := [part.parts[1] for part in rest if is_reciprocal(part)]):
        above = _collected("*", (number(abs(value)), *(p for p in rest if not is_reciprocal(p))), number)
        return above / product(*under) if value > 0 else -(above / product(*under))
    if value < 0 and rest:
        return -product(number(-value), *rest)
    return product(number(value), *rest) if value else number(ZERO)


def elementary(term: Term) -> Term:
    """With the notation of derivations spelt out, as far as the model language has words for it."""
    if isinstance(term, Label | Rounded):
        return elementary(term.meaning)
    term = rebuilt(term, elementary)
    if is_call(term, "factorial"):
        return Call("gamma", term.parts[0] + 1)
    if is_call(term, "choose"):
        n, k = term.parts
        return Call("gamma", n + 1) / (Call("gamma", k + 1) * Call("gamma", n - k + 1))
    return term
