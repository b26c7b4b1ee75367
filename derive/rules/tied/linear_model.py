"""The normal linear model. Given its variances, its coefficients are jointly normal."""

from flint import fmpq_mat

from derive.rules.steps import Phrase
from derive.rules.textbook.figures import short
from derive.rules.textbook.page import say
from derive.rules.tied.blocks import NormalBlock, Numbers
from derive.rules.tied.design import Design
from derive.rules.tied.forms import ONE, tidied, unknowns_in
from derive.rules.tied.joint import BAYES, SQUARE, Joint
from derive.rules.tied.matrices import Notation, weighted_square
from derive.rules.tied.nodes import divided, factor, kernel, normal_density, per, power
from derive.rules.tied.scale import Residue, Scale
from derive.rules.tied.wording import MOST_LISTED, equation, figures, names, table
from derive.terms.arithmetic import is_number, product, total
from derive.terms.arrays import determinant, inverted, multinormal_density
from derive.terms.core import PI, Call, Named, Term, as_term
from derive.terms.functions import exp, sqrt
from derive.terms.lettering import GREEK
from derive.terms.notation import Label, Law, Over

_MOST_ROWS = 3  # of a matrix that is written out
_HAT = "\N{COMBINING CIRCUMFLEX ACCENT}"


class LinearModel:
    """Once the block is taken out, `centre` is its mean, and `spread` its covariance or a multiple of it."""

    centre: Named
    spread: Named

    def __init__(self, joint: Joint, design: Design) -> None:
        self.joint, self.page, self.design = joint, joint.page, design
        self.notation = Notation(joint, design)
        self.vector, self.parts = self.notation.vector, self.notation.parts
        joint.whole = self.notation.density
        words = "Multiply the priors by the likelihood, in matrix form."
        self._opening = Phrase(words + " A flat prior adds no factor." * bool(design.flats))

    def _name_of_the_mean(self) -> str:
        """In LaTeX, its entry m[1] and a variable m1 look alike."""
        return self.page.name(*(name for name in "mcu" if name + "1" not in self.page.model.names), "M")

    def _write_joint(self, likelihood: Term) -> None:
        left = names(x for x in self.joint.unknowns if x not in self.design.starts)
        density, right = self.joint.posterior(self.joint.whole, [self.vector, *left]), factor(likelihood)
        self.page.write(BAYES, self._opening, density, kernel([*self.design.others, right]), relation="∝", shared=True)

    def _likelihood(self, at: Term) -> Term:
        """With the priors of the block."""
        scales = (power(part.variance, -(part.height / 2)) for part in self.parts if unknowns_in(part.variance))
        return product(*scales, exp(total(-per(part.squares(at), part.variance) for part in self.parts)))

    def _define(self, name: str, variances: list[Term], in_numbers: bool) -> Numbers | None:
        pairs = list(zip(self.parts, variances, strict=True))
        self.spread = Named(self.page.name("V", "C"), inverted(total(divided(part.precision, v) for part, v in pairs)))
        pull = total(divided(part.pull, v) for part, v in pairs)
        self.centre = Named(name, product(self.spread, pull))
        numbers = Numbers(self.design.solution.mean, self.design.solution.entry) if in_numbers else None
        self.joint.values.is_exact &= self.design.values.is_exact
        inverse, precision = inverted(self.spread), self.spread.meaning.parts[0]
        if numbers and len(numbers.mean) <= _MOST_ROWS:
            entries = self.design.solution.covariance.inv()
            pulled = (entries * fmpq_mat(len(numbers.mean), 1, numbers.mean)).entries()
            self.page.unsaid += [
                equation(inverse, precision, table(entries.table())),
                equation(pull, None, figures(pulled)),
            ]
        else:
            self.page.unsaid.append(say("{}", Call("==", inverse, precision)))
        if numbers and len(numbers.mean) <= MOST_LISTED:
            self.page.unsaid.append(equation(self.centre, self.centre.meaning, figures(numbers.mean)))
        else:
            self.page.unsaid.append(say("{}", Call("==", self.centre, self.centre.meaning)))
        return numbers

    def _take_out(self, sentence: Phrase, scale: Term, numbers: Numbers | None, left: Term) -> None:
        joint, design, spread = self.joint, self.design, tidied(product(scale, self.spread))
        joint.block = NormalBlock(
            joint, design.starts, design.place, design.size, self.centre, self.spread, scale, numbers
        )
        joint.nodes = [*design.others, factor(left)]
        joint.divisors.append(multinormal_density(self.vector, self.centre, spread))
        law = Law("MultivariateNormal", ("", self.centre), ("cov", spread))
        law = Law("Normal", ("", self.centre), ("var", spread)) if design.size == 1 else law
        joint.write_law(SQUARE, sentence, joint.given(self.vector, law, joint.whole / joint.density_left), law)

    def take_out(self, in_numbers: bool) -> None:
        """Whatever the variances turn on. `in_numbers` works out the mean and the covariance, which are constants."""
        self._write_joint(self._likelihood(self.vector))
        numbers = self._define(self._name_of_the_mean(), [part.variance for part in self.parts], in_numbers)
        left = product(sqrt(determinant(self.spread)), self._likelihood(self.centre))
        self._take_out(say("The exponent is quadratic in {}, and precisions add.", self.vector), ONE, numbers, left)

    def take_out_scaled(self, prior: Scale | None) -> Residue:
        """Every variance is a multiple of one unknown scale, whose `prior` may be conjugate."""
        page, design, scale = self.page, self.design, self.design.data[0].spread.scale
        count, squares = tidied(total(part.height for part in self.parts)), self._squares(self.vector)
        if prior:
            prior.write_joint(self.joint, self._opening, self.vector, count, squares)
        else:
            self._write_joint(normal_density(squares, scale, count))
        hatted = GREEK.get(self.vector.name, self.vector.name)[0] + _HAT
        numbers = self._define(
            self._name_of_the_mean() if design.priors else page.name(hatted), [ONE] * len(self.parts), True
        )
        least, spare = (
            self.joint.letter(design.solution.squares, self._squares(self.centre), "S", "Q"),
            self.parts[0].height,
        )
        if design.flats:
            spare = spare - (k := page.result(as_term(design.flats), "k", "d", "p"))
            page.unsaid.append(
                say(f"{{}} counts the {'flat ' * bool(design.priors)}coefficients", Call("==", k, design.flats))
            )
        gap = self.vector - self.centre
        whole = least + weighted_square(gap, [inverted(self.spread)], design.size == 1)
        sentence = say("The sum of squares is {}, where {} is its least value.", whole, least)
        self._take_out(sentence, scale, numbers, normal_density(least, scale, spare))
        return Residue(least, spare)

    def _squares(self, at: Term) -> Term:
        return total(part.squares(at) for part in self.parts)

    def volume(self) -> Term:
        """What the determinants come to in the evidence, where there is at most one scale."""
        known = [part for part in self.notation.data if not unknowns_in(part.variance)]
        weights = [Label(Over("*", w), "{}", determinant(w)) for part in self.notation.data for w in part.weight]
        above = product(
            determinant(self.spread), *(determinant(part.weight[0]) for part in self.notation.priors), *weights
        )
        below = tidied(product(*(part.variance**part.height for part in known)))
        return self.joint.letter(self.design.solution.volume, above if is_number(below, 1) else above / below, "D", "G")

    def keep_constants(self) -> None:
        """Those that `take_out` has dropped, under one name."""
        own = (rows.node.over_rows(rows.spread.constant) for rows in self.design.rows)
        constant = Named(self.page.name("K", "G"), 1 / sqrt(product((2 * PI) ** self.design.height, *own)))
        self.page.unsaid.append(say("{} gathers the constants of the normal densities", constant))
        self.joint.nodes.append(factor(constant))

    def write_evidence(self, asked: Term) -> Term:
        """With known variances and a proper prior."""
        joint, n = self.joint, self.page.letter(self.design.height, "n", "N")
        formula = total(divided(part.squares(self.centre), part.variance) for part in self.parts)
        squares = joint.letter(self.design.solution.squares, formula, "S", "Q")
        value = product((2 * PI) ** -(n / 2), sqrt(self.volume()), exp(-(squares / 2)))
        sentence = say("Divide prior times likelihood by the posterior density, at {}.", self.centre)
        self.page.write("Marginal likelihood", sentence, asked, value, short(self.page.exact(value)))
        return value
