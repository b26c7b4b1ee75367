"""The normal linear model. Given its variances, its coefficients are jointly normal."""

from derive.rules.steps import Phrase
from derive.rules.textbook.figures import short
from derive.rules.textbook.page import say
from derive.rules.tied.blocks import NormalBlock, Numbers, inverted, transposed
from derive.rules.tied.design import Design
from derive.rules.tied.forms import ONE, tidied, unknowns_in
from derive.rules.tied.joint import BAYES, Joint
from derive.rules.tied.matrices import Notation, Part
from derive.rules.tied.nodes import Node, factor, kernel, normal_density, per, power
from derive.rules.tied.wording import MOST_LISTED, equation, figures, names
from derive.terms.arithmetic import is_call, is_number, product, total
from derive.terms.core import PI, Call, Named, Term, as_term
from derive.terms.functions import exp, sqrt
from derive.terms.lettering import GREEK
from derive.terms.notation import Law

SQUARE = "Complete the square"
_HAT = "\N{COMBINING CIRCUMFLEX ACCENT}"


def _over(term: Term, variance: Term) -> Term:
    if is_number(variance, 1) or is_number(term, 0):
        return term
    return (
        product(variance.parts[1], term)
        if is_call(variance, "/") and is_number(variance.parts[0], 1)
        else term / variance
    )


def _likelihood(parts: list[Part], at: Term, shares_a_scale: bool) -> Term:
    """With the priors of the block."""
    if shares_a_scale:
        count, v = tidied(total(part.count for part in parts)), parts[0].variance
        return product(power(v, -(count / 2)), exp(-per(total(part.squares(at) for part in parts), v)))
    scales = (power(part.variance, tidied(-(part.count / 2))) for part in parts if unknowns_in(part.variance))
    return product(*scales, exp(total(-per(part.squares(at), part.variance) for part in parts)))


def _write_joint(joint: Joint, design: Design, own: Notation, shares_a_scale: bool) -> None:
    left = [x for x in joint.unknowns if x not in design.starts]
    subjects = [own.vector, *names(left)]
    right = kernel([*design.others, factor(_likelihood(own.parts, own.vector, shares_a_scale))])
    words = "Multiply the priors by the likelihood, in matrix form." + " A flat prior adds no factor." * bool(
        design.flats
    )
    joint.page.write(BAYES, Phrase(words), joint.posterior(own.density, subjects), right, relation="∝", shared=True)


def _take_out(
    joint: Joint, design: Design, own: Notation, block: NormalBlock, sentence: Phrase, left: list[Node]
) -> None:
    spread = tidied(product(block.scale, block.spread))
    law = Law("MultivariateNormal", ("", block.centre), ("cov", spread))
    gap = own.vector - block.centre
    density = exp(-Call("*", transposed(gap), inverted(spread), gap) / 2) / sqrt(Call("det", 2 * PI * spread))
    joint.nodes, joint.block, joint.whole = [*design.others, *left], block, own.density
    joint.divisors.append(density)
    joint.write_law(SQUARE, sentence, joint.given(own.vector, law, own.density / joint.density_left), law)


def _numbers(design: Design) -> Numbers:
    return Numbers(design.solution.mean, design.solution.entry)


def _define_mean(joint: Joint, centre: Named, numbers: Numbers | None) -> None:
    if numbers and len(numbers.mean) <= MOST_LISTED:
        joint.page.unsaid.append(equation(centre, centre.meaning, figures(numbers.mean)))
    else:
        joint.page.unsaid.append(say("{}", Call("==", centre, centre.meaning)))


def take_out_block(joint: Joint, design: Design, in_numbers: bool) -> Notation:
    """Whatever the variances turn on. `in_numbers` works out the mean and the covariance, which must be constants."""
    page, own = joint.page, Notation(joint, design, False)
    _write_joint(joint, design, own, False)
    spread = Named(page.name("V", "C"), inverted(total(_over(part.precision, part.variance) for part in own.parts)))
    centre = Named(page.name("m", "c"), spread * total(_over(part.pull, part.variance) for part in own.parts))
    numbers = _numbers(design) if in_numbers else None
    page.unsaid.append(say("{}", Call("==", spread, spread.meaning)))
    _define_mean(joint, centre, numbers)
    block = NormalBlock(joint, design.starts, design.place, design.size, centre, spread, ONE, numbers)
    peak = product(sqrt(Call("det", spread)), _likelihood(own.parts, centre, False))
    joint.keeps_constants = False
    _take_out(
        joint,
        design,
        own,
        block,
        say("The exponent is quadratic in {}, and precisions add.", own.vector),
        [factor(peak)],
    )
    return own


def take_out_scaled_block(joint: Joint, design: Design) -> tuple[Term, Term]:
    """Every variance is a multiple of one unknown scale. Gives the sum of squares and its degrees of freedom."""
    page, own = joint.page, Notation(joint, design, True)
    numbers, scale = _numbers(design), design.data[0].spread.scale
    _write_joint(joint, design, own, True)
    spread = Named(page.name("V", "C"), inverted(total(part.precision for part in own.parts)))
    name = page.name("m", "c") if design.priors else page.name(GREEK.get(own.vector.name, own.vector.name)[0] + _HAT)
    centre = Named(name, spread * total(part.pull for part in own.parts))
    page.unsaid.append(say("{}", Call("==", spread, spread.meaning)))
    _define_mean(joint, centre, numbers)
    squares = joint.letter(design.solution.squares, total(part.squares(centre) for part in own.parts), "S", "Q")
    spare = own.data[0].count
    if design.flats:
        spare = spare - (k := page.result(as_term(design.flats), "k", "d", "p"))
        page.unsaid.append(say("{} is the number of flat coefficients", Call("==", k, design.flats)))
    gap = own.vector - centre
    words = "The sum of squares is {}, where {} is its least value."
    sentence = say(words, squares + Call("*", transposed(gap), inverted(spread), gap), squares)
    block = NormalBlock(joint, design.starts, design.place, design.size, centre, spread, scale, numbers)
    joint.keeps_constants = False
    _take_out(joint, design, own, block, sentence, [factor(normal_density(squares, scale, spare))])
    return squares, spare


def write_evidence(joint: Joint, design: Design, own: Notation, asked: Term) -> Term:
    """With known variances and a proper prior."""
    block = joint.block
    assert isinstance(block, NormalBlock)
    n = joint.page.letter(design.height, "n", "N")
    formula = total(_over(part.squares(block.centre), part.variance) for part in own.parts)
    squares = joint.letter(design.solution.squares, formula, "S", "Q")
    value = (2 * PI) ** -(n / 2) * sqrt(volume(joint, design)) * exp(-(squares / 2))
    sentence = say("Divide prior times likelihood by the posterior density, at {}.", block.centre)
    joint.page.write("Marginal likelihood", sentence, asked, value, short(joint.page.exact(value)))
    return value


def volume(joint: Joint, design: Design) -> Term:
    d = joint.letter(design.solution.volume, None, "D", "G")
    joint.page.unsaid.append(
        say(
            "{} is the product of the precisions of the rows and of the prior, times {}",
            d,
            Call("det", getattr(joint.block, "spread", d)),
        )
    )
    return d
