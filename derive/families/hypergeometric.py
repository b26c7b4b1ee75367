"""The hypergeometric distribution."""

from derive.families.facts import Facts
from derive.families.family import Distribution, Form, at_least_zero, family, whole
from derive.families.formulas import from_factorial_moments, rising, ways
from derive.terms.core import Call, Term, Value, X, as_term
from derive.terms.functions import choose, maximum, minimum

_FACTS = Facts(
    "hypergeometric",
    ("", "", ""),
    ("N M", "K m", "n r"),
    mean=lambda total, marked, n: n * marked / total,
    var=lambda total, marked, n: n * marked * (total - marked) * (total - n) / (total**2 * (total - 1)),
    density=lambda k, total, marked, n: choose(marked, k) * choose(total - marked, n - k) / choose(total, n),
    needs={"mean": lambda total, marked, n: [total], "var": lambda total, marked, n: [total - 1]},
)


@family("Hypergeometric", _FACTS)
def hypergeometric(population: Term, marked: Term, draws: Term) -> Form:
    def falling(j: int) -> Term:
        ratio = rising(marked - j + 1, j) * rising(draws - j + 1, j) / rising(population - j + 1, j)
        return Call("if", population < j, 0, ratio)

    return Form(
        ways(marked, X) * ways(population - marked, draws - X) / ways(population, draws),
        maximum(0, draws + marked - population),
        minimum(marked, draws),
        lattice=True,
        moment=from_factorial_moments(falling),
    )


def Hypergeometric(population: Value, marked: Value, draws: Value) -> Distribution:
    """The marked items among so many draws without replacement."""
    rules = [whole(population, "the population of Hypergeometric")]
    for name, count in (("marked", marked), ("draws", draws)):
        rules += [whole(count, f"the {name} of Hypergeometric"), at_least_zero(count, f"the {name} of Hypergeometric")]
        rules.append(at_least_zero(as_term(population) - count, f"population - {name} of Hypergeometric"))
    return hypergeometric(population, marked, draws, rules=rules)
