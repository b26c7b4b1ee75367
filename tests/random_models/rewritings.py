"""Ways to write a model anew that change no answer. Statements are parted by "; ", and the question is last."""

import re

_NUMERAL = re.compile(r"(?<![\w^.])(?<![e^]-)-?\d+(?:\.\d+)?(?:e-?\d+)?")
_DECLARED = re.compile(r"(\w+) [~=] ")


def _names(text):
    return [found[1] for line in text.split("; ") if (found := _DECLARED.match(line))]


def reordered(text):
    """Each statement as early as the names in it allow, beginning with the last."""
    *waiting, question = text.split("; ")
    lines = []
    while waiting:
        for line in reversed(waiting):
            undeclared = _names("; ".join(other for other in waiting if other is not line))
            if set(undeclared).isdisjoint(re.findall(r"\w+", line)):
                break
        waiting.remove(line)
        lines.append(line)
    return "; ".join([*lines, question])


def renamed(text):
    """The new names sort the other way round."""
    names = {name: f"n{900 - rank}" for rank, name in enumerate(sorted(_names(text)))}
    return re.sub(r"\b[a-z]\w*\b", lambda word: names.get(word[0], word[0]), text)


def split(text):
    """Each repeat is a variable of its own, and each side of a range an observation of its own."""
    lines = text.split("; ")
    laws = dict(line.split(" ~ ") for line in lines if " ~ " in line)

    def parts(line):
        if found := re.fullmatch(r"observe (\w+) = \[(.*)\]", line):
            name, (first, *others) = found[1], found[2].split(", ")
            yield f"observe {name} = {first}"
            for index, value in enumerate(others):
                yield re.sub(rf"\b{name}\b", f"{name}_{index}", f"{name} ~ {laws[name]}; observe {name} = {value}")
        elif found := re.fullmatch(r"observe (\S+ <=?) (\w+) (<=? \S+)", line):
            yield f"observe {found[1]} {found[2]}; observe {found[2]} {found[3]}"
        else:
            yield line

    return "; ".join(part for line in lines for part in parts(line))


def with_bystander(text):
    """An unknown that nothing depends on. It takes a model of one unknown off the planner's road."""
    return f"bystander ~ Bernoulli(1/2); {text}"


def with_inputs(text):
    """The text with a name for each numeral but a bare exponent, and a table's one row of their values."""
    row = {}

    def name(numeral):
        row[key := f"input{len(row)}"] = [numeral[0]]
        return key

    return _NUMERAL.sub(name, text), row
