"""A normal sample with an unknown mean and variance, under a flat or a conjugate prior on the mean."""

from flint import fmpq

from derive.rules.textbook.gains import summed
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import Page, say
from derive.rules.tied.design import Design
from derive.rules.tied.forms import tidied
from derive.rules.tied.joint import SQUARE, Joint
from derive.rules.tied.nodes import Node, factor, member, normal_density
from derive.rules.tied.preparing import mean_name
from derive.rules.tied.scale import Residue, Scale
from derive.terms.arithmetic import is_number, product, rational
from derive.terms.arrays import Array, Unknown
from derive.terms.core import Term, as_term
from derive.terms.functions import sqrt
from derive.terms.notation import Over

_FEW = 12  # values that are not rational, whose statistics are still kept exactly


def is_a_sample(design: Design) -> bool:
    (rows, *others), node = design.data, design.data[0].node
    is_plain = is_number(rows.columns[0], 1) and is_number(rows.spread.constant, 1) and rows.response is node.subject
    return design.size == 1 and not others and is_plain and node.count > 1


def variance_name(page: Page) -> str:
    """Of an estimate of the variance."""
    return "σ\N{COMBINING CIRCUMFLEX ACCENT}²" if "s" in page.model.names or "s2" in page.model.names else "s²"


def _statistics(joint: Joint, node: Node) -> tuple[Term, Term]:
    """The mean, and the sum of squares about it."""
    assert isinstance(node.subject, Array)
    terms = list(map(as_term, node.subject.values[: _FEW + 1]))
    if len(terms) <= _FEW and None in map(rational, terms):
        mean = joint.page.exact(summed(joint.page, terms) / len(terms))
        return mean, joint.page.exact(summed(joint.page, ((y - mean) ** 2 for y in terms)))
    values = joint.values.rows(node.subject, node.count)
    average = sum(values, fmpq(0)) / node.count
    return as_term(average), as_term(sum(((y - average) ** 2 for y in values), fmpq(0)))


def take_out_mean(joint: Joint, design: Design, scale: Scale) -> tuple[Residue, Term]:
    """Gives also the ratio of the mean's precisions, before and after."""
    page, node, (mu,) = joint.page, design.data[0].node, design.starts
    assert isinstance(mu, Unknown)
    average, spread = _statistics(joint, node)
    n, centre = joint.letter(node.count, None, "n", "N"), joint.letter(average, None, mean_name(node))
    deviations, s2 = Over("+", (node.subject - centre) ** 2), None
    if not design.priors and is_number(scale.a, 0) and is_number(scale.b, 0):
        s2 = joint.letter(spread / (node.count - 1), deviations / (n - 1), variance_name(page))
    within = joint.letter(spread, deviations, "S", "Q") if s2 is None else (n - 1) * s2
    sentence, between = say("The data enter through their number, their mean and their spread."), n * (centre - mu) ** 2

    def take_out(mean: Term, weight: Term, residue: Residue) -> Node:
        law = joint.conditionals[mu] = member("Normal", mu, mean, sqrt(scale.over(weight)))
        joint.nodes = [*design.others, factor(normal_density(residue.squares, scale.variance, residue.size))]
        joint.divisors.append(law.density)
        return law

    if not design.priors:
        scale.write_joint(joint, sentence, mu, n, within, between)
        take_out(centre, n, residue := Residue(within, n - 1, s2))
        return residue, as_term(0)
    kappa = page.letter(tidied(1 / design.priors[0].spread.constant), "kappa", "k")
    m = page.letter(design.priors[0].response, "m", "m₀")
    prior = Known("Normal", (m, sqrt(scale.over(kappa)))).law
    sentence = sentence.then(say("Given {}, the prior of {} is {}.", scale.shown, mu, prior))
    scale.write_joint(joint, sentence, mu, n + 1, within, between, kappa * (mu - m) ** 2)
    kappa1 = joint.named(kappa + n, "kappa₁", "k₁")
    m1 = joint.named((kappa * m + n * centre) / kappa1, "m₁", "m₂")
    least = joint.named(within + product(kappa, n, (centre - m) ** 2) / kappa1, "S₁", "Q₁")
    law = take_out(m1, kappa1, residue := Residue(least, n)).law
    sentence = say("The squares add up to {}.", least + kappa1 * (mu - m1) ** 2)
    joint.write_law(SQUARE, sentence, joint.given(mu, law, joint.whole / joint.density_left), law)
    return residue, kappa / kappa1
