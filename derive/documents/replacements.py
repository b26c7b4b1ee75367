"""What each placeholder becomes."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from derive.documents.models import Stated
from derive.documents.placeholder import DETAILS, FORMS, PICKS, Placeholder
from derive.documents.source import Lines
from derive.documents.typography import formula, percent_sign
from derive.engine import formats
from derive.engine.numerals import Format
from derive.engine.session import rounded
from derive.engine.verdicts import Claim, decidable, judge, listed
from derive.errors import DeriveError, InputError
from derive.language.model import Ask
from derive.language.parser import parse_question
from derive.reports.remarks import alike, spoken
from derive.reports.request import expression, request
from derive.tabular.suffixes import IMAGES, format_of
from derive.terms import printing, questions
from derive.terms.core import Question
from verify import Enclosed, Tree, flattened, mapped

if TYPE_CHECKING:
    from derive.engine.result import Result
    from derive.reports.reporting import Report

_SHOWN = 4  # significant digits, where no format is given
_WORKING = 12  # digits, at which nearly every number of a document is settled, so that they share their work
_DETAILS: dict[str, dict[str, tuple[str, ...]]] = {
    "mass": {"interval": ("mass", "inside"), "hpd": ("masses",)},
    "below": {"interval": ("mass", "below")},
    "above": {"interval": ("mass", "above")},
    "share": {"modes": ("shares",)},
    "height": {"mode": ("height",), "modes": ("heights",)},
}
_OPTIONS = [name for name in inspect.signature(request).parameters if name not in ("model", "effect")]
_OPTIONS += ["show_prior", "prior"]


class Checked(NamedTuple):
    """A printed figure, and the verdict on it."""

    stated: Stated
    ask: Ask
    claim: Claim


@dataclass
class Filler:
    """Beside the text, it gathers the derivations shown, the figures checked, and the images to be drawn."""

    lines: Lines
    derived: list[tuple[Stated, Ask]] = field(default_factory=list)
    checked: list[Checked] = field(default_factory=list)
    images: dict[str, Report] = field(default_factory=dict)
    _results: dict[tuple[Stated, str], Result] = field(default_factory=dict)
    _earlier: dict[Stated, set[str]] = field(default_factory=dict)  # the steps that each model has shown

    def check(self, stated: Stated, ask: Ask) -> Claim:
        printed = ask.claim
        assert printed is not None
        digits = max(_WORKING, *(len(figure.text) + 2 for figure in flattened(printed)))
        value = stated.numbers.find(ask, digits, partial(decidable, printed)).value
        claim = judge(printed, value, mapped(lambda leaf: rounded(leaf, _SHOWN + 2) or "0", value))
        self.checked.append(Checked(stated, ask, claim))
        return claim

    def fill(self, found: Placeholder) -> str:
        with _placing(found):
            form = found.one_of(FORMS)
            if form in ("steps", "figure", "report"):
                if len(found.filters) > 1 or found.spec:
                    raise InputError(f"{form} goes with no other filter")
                return self._displayed(found, form)
            ask = self._ask(found)
            if form in ("exact", "equation") or (not found.spec and not form and self._is_formula(found, ask)):
                return self._formula(found, ask, form == "equation")
            numerals, status = self._numerals(found, ask)
            return status if form == "status" else self._written(numerals, ask, found, found.setting.mode.in_math)

    @contextmanager
    def _within(self, found: Placeholder) -> Iterator[None]:
        """The question is parsed alone, so the place of its error is moved into the document."""
        try:
            yield
        except InputError as error:
            place = found.place
            if error.place:
                typed = found.origins[error.place.column - 1 :][: error.place.length + 1]
                place = self.lines.place(typed[0], typed[-1])
            raise InputError(error.cause, place, error.mend) from None

    def _ask(self, found: Placeholder) -> Ask:
        model = found.stated.model
        with self._within(found):
            if (level := found.filters.get("interval")) is None or re.match(r"\s*(interval|hpd)\s*\(", found.question):
                if level:
                    raise InputError("the level is given twice")
                return parse_question(found.question, model)._replace(place=found.place)
            effect = expression(found.question, model)
        with _placing(found, always=True):
            term = questions.interval(effect, expression(level[0] if level else "0.95", model))
        if not effect.random:
            raise InputError("this is one number, and has no interval", mend="Give the variable itself.")
        return Ask(term, printing.code(term), place=found.place)

    def _result(self, found: Placeholder, ask: Ask) -> Result:
        if (key := (found.stated, ask.text)) not in self._results:
            self._results[key] = found.stated.numbers.solver.solve(ask._replace(claim=None), _WORKING)
        return self._results[key]

    def _is_formula(self, found: Placeholder, ask: Ask) -> bool:
        return (
            (found.stated.numbers.symbolic or ask.term.is_law)
            and not ask.claim
            and self._result(found, ask).value is None
        )

    def _numerals(self, found: Placeholder, ask: Ask) -> tuple[Tree, str]:
        detail = found.one_of(DETAILS)
        if ask.claim is not None:
            if found.spec or detail or "status" in found.filters:
                raise InputError("a figure after ≈ is printed as it was typed", mend="Leave out the ≈, or the filter.")
            return _picked(self.check(found.stated, ask).printed, found, ask), ""
        path = _DETAILS[detail].get(_kind(ask)) if detail else ()
        if detail and not path:
            raise InputError(f"the filter {detail} is for {' or '.join(_DETAILS[detail])}")

        def wanted(tree: Tree) -> Tree:
            for key in path or ():
                tree = tree[key]
            return _picked(tree, found, ask)

        style = Format(found.spec, _SHOWN) if found.spec else None
        numeral: Callable[[Enclosed], str | None] = style or partial(rounded, digits=_SHOWN)
        digits = max(_WORKING, style.size + 4 if style else 0)
        value, status, _ = found.stated.numbers.find(
            ask, digits, lambda tree: all(map(numeral, flattened(wanted(tree)))), bool(detail)
        )
        return mapped(numeral, wanted(value)), status

    def _written(self, numerals: Tree, ask: Ask, found: Placeholder, in_math: bool) -> str:
        """A number stays bare digits, so that it can stand in a table's cell or in a macro's argument."""
        if not isinstance(numerals, list):
            if in_math:
                return formats.latex_value(numerals).replace(",", "{,}").replace("%", r"\%")
            return str(numerals).replace("%", percent_sign(found.setting))
        parts = [self._written(part, ask, found, in_math) for part in numerals]
        if isinstance(numerals[0] if numerals else None, list):
            return (r" \cup " if in_math else " and ").join(parts)
        if _kind(ask) == "modes" or found.one_of(DETAILS):
            return r",\ ".join(parts) if in_math else spoken(parts)
        if "to" in found.filters:
            return (r" \text{ to } " if in_math else " to ").join(parts)
        # After \\ or \item, a bare bracket would be taken for an optional argument.
        return f"{{{listed(parts)}}}" if found.setting.latex else listed(parts)

    def _formula(self, found: Placeholder, ask: Ask, whole: bool) -> str:
        if ask.claim is not None or found.one_of(DETAILS) or (found.spec and not whole):
            raise InputError("a closed form takes no ≈, no number format and no further figure")
        result = self._result(found, ask)
        if whole:
            text = self._equation(found, ask, result)
        elif (closed := result.closed_form(_printer(found))) is not None:
            text = formats.latex_value(_picked(closed, found, ask))
        else:
            raise InputError(f"no closed form was found for {ask.text}", mend="Give a number format, such as .4f.")
        return formula(text, found.setting)

    def _equation(self, found: Placeholder, ask: Ask, result: Result) -> str:
        """The question, its closed form and its value, with nothing said twice."""
        if found.one_of(PICKS):
            raise InputError("an equation is about the whole answer, and takes no lower, upper or item")
        if result.value in (None, "inf", "-inf", "undefined"):
            return formats.latex_headline(result, _printer(found))
        question, closed = _printer(found)(ask.term), result.closed_form(_printer(found))
        numerals = self._numerals(found, ask)[0]
        value = self._written(numerals, ask, found, in_math=True)
        if result.exact == result.value:  # the closed form is a decimal, which the format may keep or round
            kept = all(map(alike, flattened(numerals), flattened(result.value)))
            return f"{question} = {value}" if kept else rf"{question} \approx {value}"
        sides = dict.fromkeys([question, question if closed is None else formats.latex_value(closed)])
        return " = ".join(sides) + rf" \approx {value}"

    def _displayed(self, found: Placeholder, form: str) -> str:
        """Several lines, which keep the indentation or the quotation marks of the line that they stand in."""
        before = found.place.source_line[: found.place.column - 1]
        after = self.lines.text[found.braces.stop : self.lines.starts[self.lines.index(found.braces.stop) + 1]]
        margin = re.fullmatch(r"(?:[ \t>]|[-+*:] |\d+[.)] )*", before)
        latex = found.setting.latex
        if found.setting.mode.formula or (form != "figure" and not latex and (not margin or after.strip())):
            raise InputError(f"{form} needs a line of its own, outside mathematics")
        if form == "steps":
            if (ask := self._ask(found)).claim is not None:
                self.check(found.stated, ask)
            self.derived.append((found.stated, ask))
            text = (formats.latex_steps if latex else formats.markdown_steps)(
                self._result(found, ask), self._earlier.setdefault(found.stated, set())
            )
        else:
            text = self._reported(found, form)
        indent = re.sub(r"[^\t>]", " ", before) if margin else ""
        first, *others = text.rstrip("\n").split("\n")
        return self.lines.newline.join([first, *((indent + line).rstrip() for line in others)])

    def _reported(self, found: Placeholder, form: str) -> str:
        from derive.reports import layout, reporting

        stated, (path, options) = found.stated, _options(found.filters[form])
        if path is None and form == "figure":
            raise InputError("a figure needs a file name", mend="Write, for example, figure shape.svg.")
        with self._within(found):
            effect = expression(found.question, stated.model)
        others, shows_prior = options.pop("prior", []), options.pop("show_prior", False)
        report = reporting.Report(stated.numbers, request(stated.model, effect, **options), stated.text)
        if others or shows_prior:
            if path is None:
                raise InputError(
                    "priors are shown in a figure, which needs a file name", mend="Write report shape.svg."
                )
            report.show_priors(stated.model, others, stated.numbers.solver.seconds)
        image = None
        if path is not None:
            format_of(path, IMAGES)
            if self.images.setdefault(path, report).stamp != report.stamp:
                raise InputError(f"another figure is already named {path}")
            image = layout.latex_image(path) if found.setting.latex else report.markdown_image(path)
            report.require_figure()  # here, where the line is known
        if form == "figure":
            return image or ""
        laid_out = layout.as_latex if found.setting.latex else layout.as_markdown
        return laid_out(report.page, heading=False, image=image)


@contextmanager
def _placing(found: Placeholder, always: bool = False) -> Iterator[None]:
    try:
        yield
    except DeriveError as error:
        raise type(error)(error.cause, found.place if always else error.place or found.place, error.mend) from None


def _printer(found: Placeholder) -> printing.Latex:
    return printing.latex if found.setting.latex else printing.markdown_math


def _kind(ask: Ask) -> str:
    return ask.term.name if isinstance(ask.term, Question) else ""


def _picked(tree: Tree, found: Placeholder, ask: Ask) -> Tree:
    """`item N` takes one peak or piece, and then `lower` or `upper` one end."""
    if "item" in found.filters:
        count, words = len(tree) if isinstance(tree, list) else 1, found.filters["item"]
        if words not in ([str(n + 1)] for n in range(count)):
            raise InputError(f"item needs a number from 1 to {count}")
        tree = tree[int(words[0]) - 1] if isinstance(tree, list) else tree
    if end := found.one_of(("lower", "upper")):
        if isinstance(tree, list) and isinstance(tree[0], list):
            if len(tree) > 1:
                raise InputError(f"the region has {len(tree)} pieces", mend=f"Choose one: item 1 | {end}.")
            tree = tree[0]
        if not isinstance(tree, list) or _kind(ask) == "modes" or found.one_of(DETAILS):
            raise InputError(f"the filter {end} is for an interval")
        tree = tree[0 if end == "lower" else -1]
    return tree


def _options(words: list[str]) -> tuple[str | None, dict[str, Any]]:
    """A file name, and then options such as `benefit=below`."""
    path = words[0] if words and "=" not in words[0] and words[0] != "show_prior" else None
    if path is not None and (PurePosixPath(path).is_absolute() or re.search(r"[\\:\0]|(^|/)\.\.(/|$)", path)):
        raise InputError("a figure must lie in the output's folder or below it", mend="Write, for example, img/a.svg.")
    options: dict[str, Any] = {}
    for word in words[path is not None :]:
        name, _, value = word.partition("=")
        if name == "show_prior":
            if word != name:
                raise InputError("show_prior takes no value", mend="Write it alone, or leave it out.")
            value = name
        if name not in _OPTIONS or not value:
            mend = f'Write NAME=VALUE or NAME="several words". The names: {", ".join(_OPTIONS)}.'
            raise InputError(f"{word!r} is not an option of a figure or a report", mend=mend)
        if name in ("threshold", "prior"):
            options.setdefault(name, []).append(value)
        elif name in options:
            raise InputError(f"the option {name} is given twice")
        else:
            options[name] = int(value) if name == "digits" and re.fullmatch("[0-9]{1,3}", value) else value
    return path, options
