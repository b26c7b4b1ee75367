"""Results as text, Markdown and LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from derive.engine.display import Earlier, headline_form, steps_to_show
from derive.engine.verdicts import listed
from derive.rules.steps import Phrase, Step
from derive.rules.textbook.figures import shown_parts
from derive.terms import printing
from derive.terms.lettering import escape_latex
from derive.terms.notation import Rounded
from derive.terms.printing import Latex, MarkdownMath
from verify import Tree, mapped

if TYPE_CHECKING:
    from derive.engine.result import Result

_LONGEST_SHOWN = 160  # characters of a closed form in the headline; the record has it all
_WIDEST = 78  # characters of a display that fit between one-inch margins
_INNERMOST = re.compile(r"\\(?:frac|binom)\{([^{}]*)\}\{([^{}]*)\}|(?<!frac)(?<!binom)(?<!\})([_^]?)\{([^{}]*)\}")
_FLAGS = {
    ("tied", True): "The mode is tied; this is the leftmost.",
    ("flat", True): "A peak has a flat top, and is given by its left end.",
    ("unbounded", True): "The density is unbounded at a peak.",
    ("unique", False): "The density is flat at the region's edge, so other regions would do as well.",
}
_DETAILS = {"height": "Height", "heights": "Heights", "shares": "Shares of the mass", "masses": "Mass of each piece"}
_DETAILS |= {"until": "Flat until", "details_missing": "No further figures"}


def remarks(result: Result) -> Iterator[str]:
    """What a reader should know beside the value, in plain sentences."""
    yield from (sentence for flag, sentence in _FLAGS.items() if flag in result.flags.items())
    if whole := result.details.get("whole"):
        yield f"Provided {' and '.join(whole)} {'are whole numbers' if whole[1:] else 'is a whole number'}."
    if mass := result.details.get("mass"):
        yield f"Mass inside {mass['inside']}, below {mass['below']}, above {mass['above']}."
    yield from (f"{words}: {listed(result.details[key])}." for key, words in _DETAILS.items() if key in result.details)
    if result.claim:
        yield f"{result.claim}."


def verdict(result: Result) -> str:
    check = result.check
    text = (
        f"Verified by {check['method']}: {listed(check['enclosure'])}."
        if "enclosure" in check
        else f"Checked: {check['method']}."
    )
    if "proven_digits" in check:
        text += f" That proves {check['proven_digits']} digits; beyond them, {check['beyond']}."
    return text


def _sides(result: Result, printer: printing.Code) -> list[Tree]:
    """The closed form and the value, without saying anything twice."""
    form, value = headline_form(result), result.value
    closed = None if form is None else mapped(printer, form)
    same = form is None or listed(mapped(printing.code, form)) in (listed(value), printing.code(result.term))
    short = value is None or len(listed(result.exact)) <= _LONGEST_SHOWN
    short = short and (value is None or not re.search(r"(?<![\d.])\d{13}", listed(result.exact)))
    short = short and not (value is not None and _is_worked_in_decimals(result))
    return [closed] * ((value is None or not same) and short) + [value] * (value is not None)


def _is_worked_in_decimals(result: Result) -> bool:
    """Where the steps have rounded a long number, a closed form that spells it out is no help at a glance."""
    text = listed(result.exact)
    is_a_long_formula = re.search(r"(?<![\d.])\d{3}", text) and re.search("[a-z]", text)
    if not is_a_long_formula and not re.search(r"\d{16}|\.\d{9}", text):
        return False
    if any(printing.code(side) == text for step in result.steps[-1:] for side in step.sides):
        return False
    return any(isinstance(part, Rounded) for step in result.steps for part in shown_parts(*step.sides))


def _caveat(result: Result) -> list[str]:
    reason = result.check_steps()
    which = "The remaining steps are" if min(result.unchecked_steps, default=0) else "The steps are"
    return [f"{which} left out, since one could not be checked: {reason}. The value is verified."] if reason else []


def as_text(result: Result, steps: bool = False, earlier: Earlier | None = None) -> str:
    printer = printing.book if steps else printing.text
    headline = " = ".join([" ".join(result.question.split()), *map(listed, _sides(result, printer))])
    if provided := result.derivation.provided:
        headline += ", provided " + " and ".join(map(printing.text, provided))
    lines = [f"{headline:<78}  {result.status}", *(f"  {remark}" for remark in remarks(result))]
    if steps:
        lines.append("")
        for number, step in enumerate(steps_to_show(result, earlier, printer), 1):
            given = ", ".join(phrase.render(printer) for phrase in step.conditions)
            lines += [f"{number:>3}  {step.rule}. {step.sentence.render(printer)}".rstrip()]
            lines += [f"       {step.formula(printing.Book)}" + f",  where {given}" * bool(given)]
        lines += [*(f"  !  {caveat}" for caveat in _caveat(result)), f"  ✓  {verdict(result)}", ""]
    return "\n".join(lines)


def latex_value(value: Tree) -> str:
    """Numerals, or lists of them, for math mode."""
    if isinstance(value, list):
        return r"\left[" + r",\ ".join(map(latex_value, value)) + r"\right]"
    text = re.sub(r"^(-?[\d.]+)[eE]\+?(-?)0*(\d+)$", r"\1 \\times 10^{\2\3}", value)
    return {"inf": r"\infty", "-inf": r"-\infty", "undefined": r"\text{undefined}"}.get(text, text)


def latex_headline(result: Result, printer: Latex) -> str:
    headline = " = ".join([printer(result.term), *map(latex_value, _sides(result, printer))])
    provided = r"\text{ and }".join(map(printer, result.derivation.provided))
    return headline + (r",\quad\text{provided }" + provided) * bool(provided)


def _sentence(step: Step, for_latex: bool) -> str:
    printer = printing.latex if for_latex else printing.markdown_math

    def render(phrase: Phrase) -> str:
        words = "{}".join(map(escape_latex, phrase.words.split("{}"))) if for_latex else phrase.words
        words = words.replace("{", "{{").replace("}", "}}").replace("{{}}", "{}")
        return Phrase(words, phrase.pieces).render(printer, "$", "$").replace("$ = $", " = ")

    given = ", ".join(map(render, step.conditions))
    return (render(step.sentence) + f" Here {given}." * bool(given)).strip()


def markdown_steps(result: Result, earlier: Earlier | None = None) -> str:
    items = (
        f"{number}. **{step.rule}.** {_sentence(step, False)}".rstrip()
        + f"\n\n{' ' * len(f'{number}. ')}$${step.formula(MarkdownMath)}$$"
        for number, step in enumerate(steps_to_show(result, earlier, printing.markdown_math), 1)
    )
    return "\n\n".join([*items, *_caveat(result)])


def _width(formula: str) -> int:
    """Roughly, in characters as it is set: a fraction is as wide as its wider half, and a script is small."""
    formula = re.sub(r"\\(left|right|operatorname|mathrm|textit|text|textstyle)\b|\\,| ", "", formula)
    formula = re.sub(r"\\(?!frac|binom|exp|log)[A-Za-z]+", "xx", formula)
    formula = re.sub(r"[-+=]", "xx", formula)
    while (shorter := re.sub(_INNERMOST, _as_set, formula)) != formula:
        formula = shorter
    return len(formula)


def _as_set(group: re.Match[str]) -> str:
    if group[1] is not None:
        return max(group[1], group[2], key=len)
    return "x" * (len(group[4]) * 3 // 4 if group[3] else len(group[4]))


def _displayed(*pieces: str) -> str:
    """A chain that is too wide is broken before its relations. If a side alone is, TeX breaks it as text."""
    formula = " ".join(pieces)
    if _width(formula) <= _WIDEST:
        return rf"\[ {formula} \]"
    if pieces[1:] and _width(pieces[0]) + max(map(_width, pieces[1:])) <= _WIDEST:
        return r"\begin{align*} " + pieces[0] + r" \\".join(f" &{piece}" for piece in pieces[1:]) + r" \end{align*}"
    breakable = re.sub(r"\\left([(\[])", r"\\Bigl\1", re.sub(r"\\right([)\]])", r"\\Bigr\1", formula))
    return r"\begin{center}$\displaystyle " + breakable.replace(r"\,", r"\,\allowbreak ") + r"$\end{center}"


def latex_steps(result: Result, earlier: Earlier | None = None) -> str:
    items = [
        rf"\item \textbf{{{step.rule}.}} {_sentence(step, True)}" + f"\n{_displayed(*step.pieces(Latex))}"
        for step in steps_to_show(result, earlier, printing.latex)
    ]
    listed_steps = [r"\begin{enumerate}\sloppy", *items, r"\end{enumerate}"] if items else []
    return "\n".join([*listed_steps, *map(escape_latex, _caveat(result))])


def as_markdown(result: Result, steps: bool = False, earlier: Earlier | None = None) -> str:
    notes = " ".join([f"*{result.status.capitalize()}.*", *remarks(result)])
    shown = [markdown_steps(result, earlier), verdict(result)] if steps else []
    return "\n\n".join([f"$${latex_headline(result, printing.markdown_math)}$$", notes, *shown]) + "\n"


def _latex_verdict(result: Result) -> str:
    """Its numerals are mathematics, so that a minus is no hyphen."""
    text = re.sub(
        r"(?<![\w.])-?\d[\d.]*(e[-+]?\d+)?(?<!\.)",
        lambda number: f"${latex_value(number[0])}$",
        escape_latex(verdict(result)),
    ).replace("$/$", "/")
    return rf"{{\raggedright {text}\par}}"


def as_latex(result: Result, steps: bool = False, earlier: Earlier | None = None) -> str:
    notes = " ".join([rf"\emph{{{result.status.capitalize()}.}}", *map(escape_latex, remarks(result))])
    shown = [latex_steps(result, earlier), _latex_verdict(result)] if steps else []
    return "\n".join([_displayed(latex_headline(result, printing.latex)), notes, *shown]) + "\n"
