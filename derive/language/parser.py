"""Reading statements into a `Model`."""

from collections import ChainMap
from collections.abc import Iterable
from typing import Any

from derive.errors import InputError
from derive.families.family import Distribution
from derive.families.vectors import VectorLaw
from derive.language.claims import Printed, figure
from derive.language.data import read_data
from derive.language.expressions import KEYWORDS, Reader
from derive.language.model import Ask, Model, checked
from derive.language.tokens import Source, Token, is_defined_at, plain
from derive.terms.core import Call, Term, Variable, X, as_term
from derive.terms.vectors import Vector, element_name
from verify import check_time

_NAMESAKES = {"beta": "Beta", "gamma": "Gamma", "exp": "Exponential"}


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
            for _ in reader.repeats():
                with reader.placing(reader.next.start):
                    _statement(reader, model, inputs)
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
        raise InputError("data goes with model text", mend="Pass it to derive.parse(text, data=...).")
    return model.copy()


def parse_question(text: str, model: Model, first_line: int = 1) -> Ask:
    """One question about a model, which is left as it was."""
    reader = Reader(Source(text, first_line), model.names, model.given)
    with reader.placing(reader.next.start):
        ask = _question(reader)
    if reader.index < len(reader.tokens) - 1:
        raise reader.unexpected("the end of the question")
    return ask


def _statement(reader: Reader, model: Model, inputs: list[str]) -> None:
    first = reader.next
    if reader.take("observe"):
        _observation(reader, model, first.start)
    elif reader.take("symbol"):
        _symbols(reader, model, inputs)
    elif first.kind != "name" or first.text in KEYWORDS or not is_defined_at(reader.tokens, reader.index):
        model.asks.append(_question(reader))
    else:
        reader.index += 1
        name = element_name(first.text, index) if (index := reader.indices()) else first.text
        (_definition if reader.take("=") else _declaration)(reader, model, name, first)


def _definition(reader: Reader, model: Model, name: str, _: Token) -> None:
    start, value = reader.next.start, reader.expression()
    if isinstance(model.names.get(name), Variable | Vector) and not getattr(value, "random", False):
        mend = f"To give it a value, write observe {name} = {reader.text_since(start)[:60]}."
        raise InputError(f"{name} is already defined, as a random variable", mend=mend)
    (model.define if isinstance(value, Term) else model.bind)(name, value)


def _declaration(reader: Reader, model: Model, name: str, first: Token) -> None:
    reader.expect("~")
    # Inside a Density, the name being defined is the density's argument.
    reader.names, reader.declaring = ChainMap(model.names, {name: X}), first.text
    law = reader.expression()
    reader.names, reader.declaring = model.names, ""
    if isinstance(law, Call) and (meant := _NAMESAKES.get(law.name)):
        mend = f"Did you mean {meant}? For a constant or a transform, write {name} = ..."
        raise InputError(f"{law.name} is a function, and `~` needs a distribution", mend=mend)
    if isinstance(law, Distribution) and law.misuses(X):
        raise InputError(f"the distribution of {name} cannot depend on {name} itself")
    model.random(name, law, reader.since(first.start))


def _observation(reader: Reader, model: Model, start: int) -> None:
    first, body = reader.next.text, reader.index
    named = reader.expression()
    if reader.next.text != "=" and isinstance(named, Variable | Vector) and first in model.given:
        model.observe_data(named, reader.since(start))
        return
    if isinstance(named, Vector):
        if not reader.take("="):
            raise InputError(f"there is no data for {first}", mend=f"Write observe {first} = [...], or give --data.")
        model.observe(named, reader.expression(), reader.since(start))
        return
    if reader.index == body + 1 and first in model.given and first not in model.names:
        raise InputError(f"{first} is in the data, but has no distribution", mend=f"Declare it first: {first} ~ ...")
    subject, values = as_term(named), None
    if reader.take("="):
        values = reader.expression()
        if not isinstance(values, list):
            values = as_term(values)
    elif isinstance(subject, Call) and subject.name == "==" and isinstance(subject.parts[0], Variable):
        if not subject.parts[1].random:
            subject, values = subject.parts
    if isinstance(values, Term) and not isinstance(subject, Variable) and subject.random:
        subject, values = subject == values, None
    model.observe(subject, values, reader.since(start))


def _symbols(reader: Reader, model: Model, inputs: list[str]) -> None:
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
    for name in names:
        if name not in inputs:
            model.symbol(name, lower, upper)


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
