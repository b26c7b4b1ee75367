"""Reading statements into a `Model`."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

from derive.errors import InputError, Place
from derive.families.family import Distribution
from derive.families.vectors import VectorLaw
from derive.language.claims import Printed, figure
from derive.language.data import read_data
from derive.language.expressions import KEYWORDS, Reader
from derive.language.loops import by_row
from derive.language.model import Ask, Model, checked
from derive.language.tokens import Source, Token, is_defined_at, plain
from derive.terms.columns import RowsDiffer, at_row
from derive.terms.core import Call, Term, Variable, X, as_term
from derive.terms.vectors import Index, Vector, element_name
from verify import check_time

_NAMESAKES = {"beta": "Beta", "gamma": "Gamma", "exp": "Exponential"}
# What is left to do once a statement has been read. Reading changes nothing, so it can be tried again with fewer rows.
_Entering: TypeAlias = Callable[[], object]


def parse(
    text: str, inputs: Iterable[str] = (), *, data: Any = None, into: Model | None = None, first_line: int = 1
) -> Model:
    """`inputs` are free names, to be given values later. With `into`, the text continues that model.

    `data` binds names to numbers and lists. It is a mapping, a data frame, or the path of a JSON or CSV file.
    """
    model = into or Model()
    model.given |= read_data(data)
    inputs = [plain(model.symbol(name).name) for name in inputs]
    reader = Reader(Source(text, first_line), model.names, model.given)
    while reader.index < len(reader.tokens):
        check_time()
        if reader.next.kind != "end":
            start = reader.next.start
            for enter in reader.statement(partial(_statement, reader, model, inputs)):
                with reader.placing(start):
                    enter()
            if reader.next.kind != "end":
                raise reader.unexpected("the end of the statement")
        reader.index += 1
    model.require_observed()
    return model


def as_model(model: str | Model, inputs: Iterable[str] = (), data: Any = None) -> Model:
    """What a caller passed, as a model that its later statements do not reach."""
    if isinstance(model, str):
        return parse(model, inputs, data=data)
    if not isinstance(model, Model):
        raise InputError(f"model text or a Model is needed, not a {type(model).__name__}")
    if data is not None:
        raise InputError("data goes with model text", mend="Give a Model its own with model.read(data).")
    model.require_observed()
    return model.copy()


def parse_question(text: str, model: Model, first_line: int = 1) -> Ask:
    """One question about a model, which is left as it was."""
    reader = Reader(Source(text, first_line), model.names, model.given)
    if reader.is_at_a_loop:
        place = reader.source.place(reader.next.start, len(text))
        raise InputError("one question is needed here, and a `for` asks several", place, "Ask each by itself.")
    with reader.placing(reader.next.start):
        ask = _question(reader)
    if reader.index < len(reader.tokens) - 1:
        raise reader.unexpected("the end of the question")
    return ask


def _statement(reader: Reader, model: Model, inputs: list[str]) -> _Entering:
    with reader.placing((first := reader.next).start):
        if reader.take("observe"):
            return _observation(reader, model, first.start)
        if reader.take("symbol"):
            return _symbols(reader, model, inputs)
        if first.kind != "name" or first.text in KEYWORDS or not is_defined_at(reader.tokens, reader.index):
            if reader.rows > 1:  # each question has its own text
                raise RowsDiffer
            return partial(model.asks.append, _question(reader))
        reader.index += 1
        if len(set(indices := by_row(reader.indices()))) < reader.rows:
            raise RowsDiffer
        if reader.is_a_repeat and indices == [()] and first.text in model.names:
            raise InputError(f"{first.text} is already defined", mend=f"Give it an index, as in {first.text}[i].")
        names = {index: element_name(first.text, index) if index else first.text for index in indices}
        return (_definition if reader.take("=") else _declaration)(reader, model, names, first)


def _definition(reader: Reader, model: Model, names: dict[Index, str], _: Token) -> _Entering:
    start, value = reader.next.start, reader.expression()
    for name in names.values():
        if isinstance(model.names.get(name), Variable | Vector) and not getattr(value, "random", False):
            mend = f"To give it a value, write observe {name} = {reader.text_since(start)[:60]}."
            raise InputError(f"{name} is already defined, as a random variable", mend=mend)
    if len(names) == 1:
        return partial(model.define if isinstance(value, Term) else model.bind, name, value)
    if not isinstance(value, Term) or value.asks:
        raise RowsDiffer
    return partial(model.define_rows, list(names.values()), value)


def _declaration(reader: Reader, model: Model, names: dict[Index, str], first: Token) -> _Entering:
    reader.expect("~")
    variables = list(map(Variable, names.values()))
    reader.declaring, reader.declared = first.text, dict(zip(names, enumerate(variables), strict=True))
    law, name = reader.expression(), variables[0].name
    reader.declaring, reader.declared = "", {}
    if isinstance(law, Call) and (meant := _NAMESAKES.get(law.name)):
        mend = f"Did you mean {meant}? For a constant or a transform, write {name} = ..."
        raise InputError(f"{law.name} is a function, and `~` needs a distribution", mend=mend)
    if isinstance(law, Distribution) and law.misuses(X):
        raise InputError(f"the distribution of {name} cannot depend on {name} itself")
    if len(variables) == 1:
        return partial(model.random, name, law, reader.since(first.start))
    if not isinstance(law, Distribution):
        raise RowsDiffer
    return partial(model.random_rows, variables, law, reader.since(first.start))


def _observation(reader: Reader, model: Model, start: int) -> _Entering:
    first, body = reader.next.text, reader.index
    named = reader.expression()
    is_bare = reader.index == body + 1
    values = reader.expression() if reader.take("=") else None
    if is_bare and first in model.given and first not in model.names:
        raise InputError(f"{first} is in the data, but has no distribution", mend=f"Declare it first: {first} ~ ...")
    place, rows = reader.since(start), reader.rows
    if rows > 1 and not all(isinstance(each, Term) and not each.asks for each in (named, values) if each is not None):
        raise RowsDiffer

    def enter() -> None:
        for row in range(rows):
            check_time()
            own = (at_row(row)(each) if isinstance(each, Term) else each for each in (named, values))
            _observe(model, place, *own)

    return enter


def _observe(model: Model, place: Place, named: Any, values: Any) -> None:
    if isinstance(named, Vector):
        model.observe(named, values, place)
        return
    subject = as_term(named)
    if values is not None:
        values = values if isinstance(values, list) else as_term(values)
    elif isinstance(subject, Call) and subject.name == "==" and isinstance(subject.parts[0], Variable):
        if not subject.parts[1].random:
            subject, values = subject.parts
    if isinstance(values, Term) and not isinstance(subject, Variable) and subject.random:
        subject, values = subject == values, None
    model.observe(subject, values, place)


def _symbols(reader: Reader, model: Model, inputs: list[str]) -> _Entering:
    """`symbol a`, `symbol a, b > 0`, `symbol a < 1` or `symbol 0 < p < 1`."""
    lower = upper = None
    if reader.next.kind != "name":
        lower = reader.sum()
        if not reader.take("<", "<="):
            raise reader.unexpected("`<`")
    names: list[str] = []
    while not names or reader.take(","):
        if reader.next.kind != "name" or reader.next.text in KEYWORDS:
            raise reader.unexpected("the name of a symbol")
        names.append(reader.next.text)
        reader.index += 1
    if lower is None and reader.take(">", ">="):
        lower = reader.sum()
    elif reader.take("<", "<="):
        upper = reader.sum()
    return lambda: [model.symbol(name, lower, upper) for name in names if name not in inputs]


def _question(reader: Reader) -> Ask:
    start, first = reader.next.start, reader.index
    term = reader.expression()
    if isinstance(term, Distribution | VectorLaw):
        raise InputError("a distribution is not a question", mend=f"Draw a variable: x ~ {reader.text_since(start)}")
    text, place = reader.spelled_since(first), reader.since(start)
    if reader.next.text == "=":
        mend = "To check a printed value, write ≈ or ~=. To define a name, put it alone on the left."
        raise InputError("`=` cannot follow an expression", reader.source.place(*reader.next[2:]), mend)
    return checked(Ask(as_term(term), text, _printed(reader) if reader.take("≈") else None, place))


def _printed(reader: Reader, depth: int = 0) -> Printed:
    if depth < 2 and reader.take("["):
        return list(reader.items("]", lambda: _printed(reader, depth + 1)))
    sign = reader.take("-", "+")
    if (token := reader.next).kind != "number":
        raise reader.unexpected("a printed number, such as 0.6808")
    reader.index += 1
    return figure("-" * bool(sign and sign.text == "-") + token.text + "%" * bool(reader.take("%")))
