"""A model's text, rewritten as code with a known slip would have it. The rewritten model is then verified too."""

from collections.abc import Iterator
from typing import NamedTuple

from derive.language.tokens import Source, Token

_SPREADS = ("sd", "var", "precision")
_CONFUSED = (("mean", "mode", "median"), ("var", "sd"))
_BORDERS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
OTHER_TAIL, OTHER_QUANTILE = "the other tail", "another quantile convention"


class Misreading(NamedTuple):
    name: str
    explanation: str
    text: str


class _Call(NamedTuple):
    """A function, a question or a distribution in the text, with the tokens of each argument."""

    text: str
    head: Token
    arguments: list[list[Token]]
    stop: int

    def span(self, tokens: list[Token]) -> str:
        return self.text[tokens[0].start : tokens[-1].stop]

    def instead(self, new: str) -> str:
        return f"{self.text[: self.head.start]}({new}){self.text[self.stop :]}"

    def with_tokens(self, tokens: list[Token], new: str) -> str:
        return self.text[: tokens[0].start] + new + self.text[tokens[-1].stop :]


def misreadings(text: str) -> Iterator[Misreading]:
    """Each differs from the model in one place."""
    for call in _calls(text):
        yield from _of_parameters(call)
        yield from _of_question(call)


def _calls(text: str) -> Iterator[_Call]:
    tokens = Source(text).tokens()
    for at, head in enumerate(tokens):
        if head.kind != "name" or tokens[at + 1].text != "(":
            continue
        arguments: list[list[Token]] = [[]]
        depth, index = 0, at + 2
        while (token := tokens[index]).text != ")" or depth:
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            if token.text == "," and not depth:
                arguments.append([])
            else:
                arguments[-1].append(token)
            index += 1
        yield _Call(text, head, [argument for argument in arguments if argument], token.stop)


def _of_parameters(call: _Call) -> Iterator[Misreading]:
    for argument in call.arguments:
        if len(argument) < 3 or argument[1].text != "=":
            continue
        key, value = argument[0].text, call.span(argument[2:])
        readings: dict[str, str] = {}
        if key in _SPREADS:
            # Restated as a variance, which every family with a spread accepts.
            readings = {"sd": f"var=({value})^2", "var": f"var={value}", "precision": f"var=1/({value})"}
            del readings[key]
        elif key in ("rate", "scale"):
            readings = {"scale" if key == "rate" else "rate": f"{key}=1/({value})"}
        for other, new in readings.items():
            explanation = f"it takes {value} as the {_word(other)} of {call.head.text}"
            yield Misreading(f"{_word(other)} for {_word(key)}", explanation, call.with_tokens(argument, new))
        if key == "p":
            explanation = f"it takes 1 - {value} as the p of {call.head.text}"
            yield Misreading("failure for success", explanation, call.with_tokens(argument, f"p=1 - ({value})"))


def _of_question(call: _Call) -> Iterator[Misreading]:
    name, parts = call.head.text, [call.span(argument) for argument in call.arguments]
    for other in (other for kin in _CONFUSED if name in kin for other in kin if other != name):
        new = f"{other}({parts[0]})"
        yield Misreading(f"{_word(other)} for {_word(name)}", f"it returns {new}", call.instead(new))
    if name == "mode":
        explanation = f"it returns one of modes({parts[0]}), but not always the highest"
        yield Misreading("a lesser peak", explanation, call.instead(f"modes({parts[0]})"))
    if name in ("P", "Pr"):
        event, signs = call.arguments[0], [token for token in call.arguments[0] if token.text in _BORDERS]
        yield Misreading(OTHER_TAIL, f"it returns 1 - P({parts[0]})", call.instead(f"P(not ({parts[0]}))"))
        for sign in signs:
            moved = call.text[event[0].start : sign.start] + _BORDERS[sign.text] + call.text[sign.stop : event[-1].stop]
            yield Misreading("the boundary on the wrong side", f"it returns P({moved})", call.instead(f"P({moved})"))
    if name in ("quantile", "median"):
        x, p = parts[0], "1/2" if name == "median" else f"({parts[1]})"
        if name == "quantile":
            explanation = f"it returns the quantile at 1 - {parts[1]}"
            yield Misreading(OTHER_TAIL, explanation, call.instead(f"quantile({x}, 1 - {p})"))
        upper = f"-quantile(-({x}), 1 - {p})"
        yield Misreading(OTHER_QUANTILE, "it returns inf{x: F(x) > p}, the upper quantile", call.instead(upper))
        middle = f"(quantile({x}, {p}) {upper})/2"
        yield Misreading(OTHER_QUANTILE, "it returns the midpoint where F is flat at p", call.instead(middle))


def _word(name: str) -> str:
    return "variance" if name == "var" else name
