"""Which of the model's unknowns each variable of the draws is."""

import re
from collections.abc import Sequence

from derive.errors import InputError
from derive.language.model import Model
from derive.language.tokens import ACCENTS, plain
from derive.terms.core import Named, Term, Variable
from derive.terms.vectors import Index, Vector, element_name, stem_and_index


def matched(model: Model, names: Sequence[str], headings: Sequence[str]) -> dict[str, Term]:
    """`theta[1]` and `theta.1` are the model's `theta[1]`, `theta_1` or `theta1`. A lone column is a lone unknown.

    The `headings` are those of all columns, and show whether the sampler counts a vector's elements from 0.
    """
    unknowns: dict[str, Term] = {
        name: term
        for name, term in model.names.items()
        if isinstance(term, Variable | Named) and term.random and term not in model.data and not term.is_event
    }
    held: dict[str, list[Index]] = {}
    for stem, index in map(_element, headings):
        held.setdefault(stem, []).append(index)
    offsets = {stem: _offsets(model.names.get(stem), indices) for stem, indices in held.items()}
    found = {}
    for name in names:
        (stem, index), words = _element(name), _words(name)
        shifted = [k + offset for k, offset in zip(index, offsets[stem], strict=False)]
        spellings = [plain(name)] * (not index or stem not in model.names)
        spellings += [element_name(stem, shifted)] * (len(shifted) == len(index)) + ["_".join(words), "".join(words)]
        if spelling := next((each for each in spellings if each in unknowns), None):
            found[name] = unknowns[spelling]
    if not found and len(names) == len(unknowns) == 1:
        return dict(zip(names, unknowns.values(), strict=True))
    if not found:
        stems = ", ".join(dict.fromkeys(stem_and_index(name)[0] for name in unknowns))
        mend = f"The draws have: {', '.join(names[:10])}. The model's unknowns are: {stems or 'none'}."
        raise InputError("no variable of the draws is an unknown of the model", mend=mend)
    return found


def _words(heading: str) -> list[str]:
    return re.findall(rf"[\w{ACCENTS}]+", plain(heading))


def _element(heading: str) -> tuple[str, Index]:
    """Of `theta[1,2]`, `theta.1.2`, R's `theta.1.` and PyMC's `theta__0_1`."""
    if match := re.fullmatch(r"(.+?)(?:\[|\.|__)([0-9]+(?:(?:, ?|\]\[|[._])[0-9]+)*)[\].]?", plain(heading)):
        return match[1], tuple(map(int, re.findall("[0-9]+", match[2])))
    return plain(heading), ()


def _offsets(vector: object, indices: list[Index]) -> list[int]:
    """What the model's index is above the sampler's, on each axis. Element 0 is the first that the sampler has."""
    if not isinstance(vector, Vector) or not any(0 in index for index in indices):
        return [0] * len(indices[0])
    return list(min(vector.elements)) if len(indices) == len(vector) else [1] * len(indices[0])
