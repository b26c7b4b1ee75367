"""A report's tables as text, Markdown, LaTeX and HTML. Every cell is plain text, and each format escapes it."""

import html
import re
import textwrap
from collections.abc import Iterator, Mapping
from importlib.resources import files
from string import Template
from typing import NamedTuple

from derive.engine.session import rounded
from derive.errors import InputError
from derive.reports.numbers import Shown
from derive.reports.pairing import Pairing
from derive.reports.remarks import alike, spoken
from derive.reports.summary import Summary
from derive.tabular.layout import aligned
from derive.terms.lettering import escape_latex

_HEADER = ("Summary", "Value", "Note", "Status")
_MOST_LISTED = 20
_WIDTH = 100


class Row(NamedTuple):
    name: str
    value: str
    note: str = ""
    status: str = ""


class Page(NamedTuple):
    """`stated` is what the user said, as names and values."""

    title: str
    stated: list[tuple[str, str]]
    rows: list[Row]
    remarks: list[str]


def page_of(summary: Summary, remarks: list[str], pairing: Pairing | None = None) -> Page:
    chances = [
        Row(meaning or event, shown.text, event * bool(meaning), shown.status)
        for meaning, event, shown in summary.chances
    ]
    rows = [*_centres(summary), *_modes(summary), *_intervals(summary), *chances]
    title = f"Posterior{':' if summary.request.label else ' of'} {summary.request.caption}"
    if not pairing:
        return Page(title, list(_stated(summary)), rows, remarks + _absent(summary.missing, _NAMES))
    absent = [*_absent(summary.missing, _NAMES), *_absent(pairing.missing, pairing.titles)]
    return Page(title, list(_stated(summary)), [*rows, *_pair(pairing)], [*pairing.remarks(), *remarks, *absent])


def _pair(pairing: Pairing) -> Iterator[Row]:
    for key, title in pairing.titles.items():
        if shown := pairing.found.get(key):
            is_point = isinstance(shown.text, list)
            name = title.removeprefix("the ")
            value, note = ("({}, {})".format(*shown.text), pairing.both) if is_point else (shown.text, "")
            yield Row(name[0].upper() + name[1:], value, note, shown.status)


def _stated(summary: Summary) -> Iterator[tuple[str, str]]:
    request = summary.request
    marks = {kind: [mark.text for mark in summary.marks if mark.kind == kind] for kind in ("null", "threshold")}
    yield "Effect", request.name
    yield "Scale", ", ".join(filter(None, [request.scale, request.unit and f"in {request.unit}"])) or "not stated"
    if request.benefit is None:
        yield "Benefit", "direction not stated"
    else:
        yield "Benefit", f"values {request.benefit} {marks['null'][0] if marks['null'] else 'the null'}"
    yield "Null", marks["null"][0] if marks["null"] else "not stated"
    if marks["threshold"]:
        yield "Threshold" + "s" * (len(marks["threshold"]) > 1), ", ".join(marks["threshold"])


def _status(*parts: Shown | None) -> str:
    return "proven" if all(part.status == "proven" for part in parts if part) else "checked"


def _centres(summary: Summary) -> Iterator[Row]:
    found = summary.found
    for key, name in (("mean", "Mean"), ("sd", "Standard deviation")):
        if shown := found.get(key):
            yield Row(name, shown.text, status=shown.status)
    if median := summary.median:
        highest = found["medians"].text[1] if "medians" in found else median.text
        yield Row(
            "Median", median.text, f"so is any value up to {highest}" * (not alike(highest, median.text)), median.status
        )


def _modes(summary: Summary) -> Iterator[Row]:
    if highest := summary.found.get("mode"):
        yield Row("Highest peak", highest.text, "", highest.status)
    if (modes := summary.found.get("modes")) is None:
        return
    peaks, count = summary.found.get("peaks"), len(modes.text)
    for i, position in enumerate(modes.text[:_MOST_LISTED]):
        share = peaks.text["shares"][i] if peaks else "1" if count == 1 else "not established"
        note = f"share of the mass {share}" if count > 1 else "the only peak"
        if peaks and "until" in peaks.text and peaks.near["until"][i] > modes.near[i]:
            note += f"; flat up to {peaks.text['until'][i]}"
        if peaks and count > 1:
            note += f"; height {peaks.text['heights'][i]}"
        yield Row("Mode" + f" {i + 1}" * (count > 1), position, note, _status(modes, peaks))
    if count > _MOST_LISTED:
        yield Row("Further modes", str(count - _MOST_LISTED), "the JSON record lists them")


def _intervals(summary: Summary) -> Iterator[Row]:
    found, request = summary.found, summary.request
    mass = found.get("mass")
    note = "mass {inside}; below {below}, above {above}".format(**mass.text["mass"]) if mass else ""
    ends = "[{}, {}]".format
    yield Row(
        f"{request.percent} equal-tail interval", ends(*found["interval"].text), note, _status(found["interval"], mass)
    )
    if (hpd := found.get("hpd")) is None:
        return
    pieces, count = found.get("pieces"), len(hpd.text)
    for i, piece in enumerate(hpd.text[:_MOST_LISTED]):
        level = "not established" if "pieces" in summary.missing else rounded(request.level, request.digits)
        name = f"{request.percent} HPD region" + f", piece {i + 1}" * (count > 1)
        yield Row(name, ends(*piece), f"mass {pieces.text['masses'][i] if pieces else level}", _status(hpd, pieces))
    if count > _MOST_LISTED:
        yield Row("Further HPD pieces", str(count - _MOST_LISTED), "the JSON record lists them")


_NAMES = {"mean": "the mean", "sd": "the standard deviation", "median": "the median", "modes": "the modes"}
_NAMES |= {"hpd": "the HPD region", "mass": "the interval's mass", "figure": "the figure"}


def _absent(missing: Mapping[str, str], titles: Mapping[str, str]) -> list[str]:
    """One sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in missing.items():
        if key in titles or key.startswith("P("):
            by_reason.setdefault(reason, []).append(titles.get(key, key))
    return [f"Not given: {spoken(names)}, because {why}." for why, names in by_reason.items()]


def as_text(page: Page) -> str:
    # An interval is kept on one line, by a space that textwrap does not break at.
    glued = (re.sub(r"(\[\S+,) ", "\\1\u00a0", remark) for remark in page.remarks)
    wrapper = textwrap.TextWrapper(_WIDTH, "- ", "  ", break_on_hyphens=False)
    remarks = [wrapper.fill(remark).replace("\u00a0", " ") for remark in glued]
    parts = [[page.title], aligned(page.stated), aligned(page.rows), remarks]
    return "\n\n".join("\n".join(part) for part in parts if part) + "\n"


def escape_markdown(text: str) -> str:
    """Any one line, so that Markdown shows it as it is. Signs that are harmless where they stand are left bare."""
    return re.sub(r"[\\`*_|$~^&@#{}]|<(?! )|\](?=[(\[])", lambda sign: "\\" + sign[0], text)


def as_markdown(page: Page, heading: bool = True, image: str | None = None) -> str:
    table = [_HEADER, ("---",) * len(_HEADER), *(map(escape_markdown, row) for row in page.rows)]
    parts = [
        f"# {escape_markdown(page.title)}" * heading,
        " ".join(f"**{name}:** {escape_markdown(value)}." for name, value in page.stated),
        image,
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        "\n".join(f"- {escape_markdown(remark)}" for remark in page.remarks),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(page: Page, heading: bool = True, image: str | None = None) -> str:
    """A fragment, which needs no package but graphicx for the image."""

    def cell(text: str) -> str:
        return re.sub(r"(?<![\w)])-(?=\d)", r"\\ensuremath{-}", escape_latex(text))

    rows = [r"{} & {} & \raggedright {} & {} \\".format(*map(cell, row)) for row in page.rows]
    header = " & ".join(_HEADER) + r" \\ \hline"
    table = [r"\begin{center}\small", r"\begin{tabular}{llp{0.28\linewidth}l}", r"\hline", header, *rows, r"\hline"]
    items = [rf"\item {cell(remark)}" for remark in page.remarks]
    parts = [
        rf"\subsection*{{{cell(page.title)}}}" * heading,
        " ".join(rf"\textbf{{{name}:}} {cell(value)}." for name, value in page.stated),
        image,
        "\n".join([*table, r"\end{tabular}", r"\end{center}"]),
        "\n".join([r"\begin{itemize}", *items, r"\end{itemize}"]) * bool(items),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def html_section(page: Page, image: str | None) -> str:
    """`image` is a data URI."""

    def tagged(tag: str, *texts: str) -> str:
        return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

    rows = (f'<tr><th scope="row">{html.escape(row.name)}</th>{tagged("td", *row[1:])}</tr>' for row in page.rows)
    parts = [
        "<dl>",
        *(f"<div>{tagged('dt', name)}{tagged('dd', value)}</div>" for name, value in page.stated),
        "</dl>",
        f'<img alt="{html.escape(page.title)}" src="{image}">' * bool(image),
        f'<div class="table"><table>\n<thead><tr>{tagged("th", *_HEADER)}</tr></thead>\n<tbody>',
        *rows,
        "</tbody>\n</table></div>",
        f"<ul>{tagged('li', *page.remarks)}</ul>",
    ]
    return "\n".join(filter(None, parts))


def as_html(page: Page, image: str | None, model: str | None) -> str:
    template = Template(files("derive.reports").joinpath("page.html").read_text(encoding="utf-8"))
    source = f"<h2>The model</h2>\n<pre>{html.escape(model.strip())}</pre>" if model else ""
    return template.substitute(title=html.escape(page.title), section=html_section(page, image), model=source)


def latex_image(path: str) -> str:
    """TeX reads a file's name as code, so only a plain one is let through."""
    if not all(each.isalnum() or each in " ./_-" for each in path):
        raise InputError(f"LaTeX cannot include {path!r}", mend="Use letters, digits, spaces and . / _ - in its name.")
    if path.lower().endswith(".svg"):
        raise InputError("LaTeX cannot include an SVG figure", mend="Name it .pdf or .png.")
    return rf"\noindent\includegraphics[width=\linewidth]{{{path}}}"
