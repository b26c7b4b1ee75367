"""A normal sample or a linear model whose one unknown variance is inverse gamma: the marginals are Student's."""

from typing import Any, NamedTuple

from flint import fmpq

from derive.rules.steps import Phrase
from derive.rules.textbook.facts import Known
from derive.rules.textbook.figures import short
from derive.rules.textbook.page import NotCovered, say
from derive.rules.textbook.updates import conclude
from derive.rules.tied.closing import from_a_law, in_letters, write_covariance
from derive.rules.tied.design import Design
from derive.rules.tied.forms import ONE, ZERO, monomial, tidied, unknowns_in
from derive.rules.tied.joint import BAYES, INTEGRATE, Joint
from derive.rules.tied.kernels import kernel_in
from derive.rules.tied.linear_model import SQUARE, take_out_scaled_block, volume
from derive.rules.tied.marginals import GeneralRules, carriers, write_from_law
from derive.rules.tied.nodes import factor, joint_density, member, normal_density, per
from derive.rules.tied.preparing import mean_name
from derive.rules.tied.spreads import covariances, is_normal, spread_of
from derive.rules.tied.wording import names
from derive.terms.arithmetic import is_call, is_number, product, rational, substituted, total
from derive.terms.arrays import Unknown
from derive.terms.core import INFINITY, PI, Call, Question, Term, as_term
from derive.terms.functions import exp, gamma, sqrt
from derive.terms.notation import Law, Over

RECOGNISE = "Recognise the kernel"


class Scale(NamedTuple):
    """The variance is x^k, and its prior has the kernel of InverseGamma(a, scale=b), which need not be proper."""

    x: Unknown
    k: fmpq
    a: fmpq
    b: fmpq

    def of(self, x: Term) -> Term:
        """The variance or, if the model gave one, the precision."""
        return x if abs(self.k) == 1 else x ** abs(self.k)

    @property
    def variance(self) -> Term:
        return self.of(self.x) if self.k > 0 else 1 / self.of(self.x)

    def law(self, a: Term, b: Term) -> Known:
        return Known("InverseGamma" if self.k > 0 else "Gamma", (a, b))

    def kernel(self, shape: Term, squares: Term) -> Term:
        exponent = total([*(-part for part in _addends(shape)), -1]) if self.k > 0 else shape - 1
        return Call("^", self.of(self.x), tidied(exponent)) * exp(-per(squares, self.variance))

    def density(self, of_x: Term) -> Term:
        """A density in x, as one in the variance or the precision."""
        return of_x / self.x ** (abs(self.k) - 1)


def _addends(term: Term) -> tuple[Term, ...]:
    return term.parts if isinstance(term, Call) and term.name == "+" else (term,)


def conjugate_scale(joint: Joint, design: Design) -> Scale:
    """For a design whose rows share one scale."""
    spread = design.data[0].spread
    if len(design.others) != 1 or len(spread.powers) != 1 or not isinstance(x := design.others[0].subject, Unknown):
        raise NotCovered
    k, prior = spread.power_of(x), kernel_in(x, design.others[0])
    if not k or rational(x.lower) != 0 or x.upper is not INFINITY or x.atoms or x.index:
        raise NotCovered
    if prior.inner not in (0, -k) or not is_number(prior.complement, 0):
        raise NotCovered
    return Scale(x, k, -(joint.values.one(prior.exponent) + 1) / k, joint.values.one(prior.rate))


class ConjugateNormal:
    def __init__(self, joint: Joint, design: Design, scale: Scale) -> None:
        self.joint, self.page, self.design, self.scale = joint, joint.page, design, scale
        self.variable = next(variable for variable, meaning in joint.reading.meanings.items() if meaning is scale.x)
        self.is_reference = not (scale.a or scale.b or design.priors)
        self.a, self.b = (
            self.page.letter(value, name, name + "₀") if value and scale.b else as_term(value)
            for name, value in zip("ab", scale[2:], strict=True)
        )
        self.page.require(
            as_term(scale.a + fmpq(design.height - design.flats, 2)), as_term(2 * scale.b + design.solution.squares)
        )
        rows = design.data[0]
        is_even = (
            is_number(rows.columns[0], 1) and is_number(rows.spread.constant, 1) and rows.response is rows.node.subject
        )
        self.is_sample = design.size == 1 and not design.data[1:] and is_even and rows.node.count > 1
        self.s2: Term | None = None
        self.posterior: Known | None = None
        self.ratio = ONE  # of the precisions of the mean, before and after
        self.squares, self.spare = self._sample() if self.is_sample else take_out_scaled_block(joint, design)

    def _sample(self) -> tuple[Term, Term]:
        joint, page, scale, node = self.joint, self.page, self.scale, self.design.data[0].node
        (mu,), values, v = self.design.starts, joint.values.rows(node.subject, node.count), scale.variance
        assert isinstance(mu, Unknown)
        n = joint.letter(fmpq(node.count), None, "n", "N")
        centre = joint.letter(average := sum(values, fmpq(0)) / node.count, None, mean_name(node))
        deviations, spread = Over("+", (node.subject - centre) ** 2), sum((y - average) ** 2 for y in values)
        if self.is_reference and not {"s", "s2"} & set(page.model.names):
            self.s2 = joint.letter(fmpq(spread) / (node.count - 1), deviations / (n - 1), "s²")
            within = (n - 1) * self.s2
        else:
            within = joint.letter(fmpq(spread), deviations, "S", "Q")
        squares, kappa, m = [within, n * (centre - mu) ** 2], ZERO, ZERO
        words = say("The data enter through their number, their mean and their spread.")
        if self.design.priors:
            kappa = page.letter(1 / joint.values.one(self.design.priors[0].spread.constant), "kappa", "k")
            m = page.letter(self.design.prior_mean[0], "m", "m₀")
            squares.append(kappa * (mu - m) ** 2)
            words = words.then(say("The prior of {} is {}.", mu, Known("Normal", (m, sqrt(tidied(v / kappa)))).law))
        if scale.b:
            words = words.then(say("That of {} is {}.", scale.of(scale.x), scale.law(self.a, self.b).law))
        shape = total([self.a, (n + 1) / 2 if self.design.priors else n / 2])
        left = joint.posterior(scale.density(joint_density(joint.declared)), [mu, scale.of(scale.x)])
        right = scale.kernel(shape, tidied(total([2 * self.b, *squares])))
        page.write(BAYES, words, left, right, relation="∝", shared=True)
        if not self.design.priors:
            self._take_out(mu, centre, n, within, n - 1)
            return within, n - 1
        kappa1 = joint.named(kappa + n, "kappa₁", "k₁")
        m1, self.ratio = joint.named((kappa * m + n * centre) / kappa1, "m₁", "m₂"), kappa / kappa1
        least = joint.named(within + product(kappa, n, (centre - m) ** 2) / kappa1, "S₁", "Q₁")
        sentence = say("The squares add up to {}.", least + kappa1 * (mu - m1) ** 2)
        law = self._take_out(mu, m1, kappa1, least, n)
        density = joint_density(joint.declared) / joint.density_left
        joint.write_law(SQUARE, sentence, joint.given(mu, law, density), law)
        return least, n

    def _take_out(self, mu: Unknown, centre: Term, kappa: Term, squares: Term, spare: Term) -> Law:
        joint, v = self.joint, self.scale.variance
        law = member("Normal", mu, centre, sqrt(v / kappa if self.scale.k > 0 else 1 / (kappa * v.parts[1])))
        joint.conditionals[mu], joint.nodes = law, [*self.design.others, factor(normal_density(squares, v, spare))]
        joint.divisors.append(law.density)
        return law.law

    def _scale_law(self, is_wanted: bool = True) -> Known:
        """Written once."""
        joint, scale = self.joint, self.scale
        shape = tidied(total([self.a, self.spare / 2]))
        law = scale.law(shape, tidied(total([self.b, self.squares / 2])))
        gone = names(self.design.starts)[0] if self.is_sample else None
        sentence = (
            say("In {} this is a normal kernel.", gone) if gone else say("The normal kernel leaves its constant.")
        )
        left = joint.posterior(scale.density(joint.marginal), [scale.of(scale.x)])
        right = scale.kernel(shape, tidied(total([2 * self.b, self.squares])))
        self.page.write(INTEGRATE, sentence, left, right, relation="∝", shared=True)
        sentence = say(f"It is that of {law.a_noun}.")
        return conclude(self.page, RECOGNISE, sentence, scale.of(self.variable), law, is_wanted)

    def _in_units(self, terms: list[Term]) -> Term:
        """A covariance over the unknown variance, of which it must be a multiple."""
        if any(
            monomial(term).power_of(self.scale.x) != self.scale.k or len(monomial(term).powers) > 1 for term in terms
        ):
            raise NotCovered
        return in_letters(self.joint, tidied(total(substituted(term, {self.scale.x: ONE}) for term in terms)), "c", "d")

    def _student(self, subject: Term) -> Known:
        joint, page, v = self.joint, self.page, self.scale.variance
        is_direct = self.is_reference and self.is_sample
        law = None if is_direct else self._scale_law(not self.is_reference)
        spread = spread_of(joint, own := joint.reading.translated(subject))
        if not is_normal(joint, spread):
            raise NotCovered
        centre, c = in_letters(joint, spread.mean, "M", "A"), self._in_units(covariances(joint, spread, spread))
        if law is None or self.is_reference:
            s2 = (
                self.s2
                if self.s2 is not None
                else joint.named(
                    self.squares / self.spare, "s²" if not {"s", "s2"} & set(page.model.names) else "v", "w"
                )
            )
            df, squares = self.spare, self.squares
        else:
            df, s2, squares = 2 * law.parameters[0], law.parameters[1] / law.parameters[0], 2 * law.parameters[1]
        found = Known("StudentT", (df, centre, sqrt(tidied(product(s2, c)))))
        at = (
            own
            if isinstance(own, Unknown) and not own.index
            else Unknown(page.name("x", "w", "u"), -INFINITY, INFINITY)
        )
        is_plain = is_direct and own in joint.conditionals
        normal = Known("Normal", (centre, sqrt(tidied(product(v, c))))).law
        sentence = (
            say("Given {}, {} is {}.", self.scale.of(self.scale.x), subject, normal) if not is_plain else Phrase("")
        )
        noun = self.scale.law(ONE, ONE).a_noun
        words = (
            f"In {{}} this is {noun} kernel."
            if is_plain
            else f"Its density times that of {{}} is {noun} kernel in {{}}."
        )
        sentence = sentence.then(say(words, *[self.scale.of(self.scale.x)] * (2 - is_plain)))
        left = joint.posterior(found.density(at), [at if at is own else subject == at])
        exponent = tidied(df + 1) / 2
        is_reciprocal = is_call(c, "/") and is_number(c.parts[0], 1)
        above, below = (c.parts[1], squares) if is_reciprocal else (ONE, product(squares, c))
        right = (1 + tidied(product(above, (at - centre) ** 2) / below)) ** -exponent
        page.write(INTEGRATE, sentence, left, right, relation="∝", shared=True)
        return conclude(page, RECOGNISE, say("It is that of a Student t."), subject, found, name_them=False)

    def _of_the_scale(self, question: Question, general: GeneralRules) -> Any:
        power = abs(self.scale.k)
        for carrier in carriers(question):
            own = monomial(self.joint.reading.translated(carrier))
            if len(own.powers) == 1 and is_number(own.constant, 1) and own.power_of(self.scale.x) == power:
                return write_from_law(self.page, question, carrier, self._scale_law(), general)
        if power == 1 or self.variable not in set(carriers(question)):
            raise NotCovered
        return write_from_law(self.page, question, self.variable, self._scale_law(), general, power)

    def _evidence(self, question: Question) -> Term:
        if self.design.flats or self.scale.a <= 0 or self.scale.b <= 0:
            raise NotCovered
        (a1, b1), a, b, n = self._scale_law().parameters, self.a, self.b, self.spare
        ratio = self.ratio if self.is_sample else volume(self.joint, self.design)
        value = Call("*", (2 * PI) ** -(n / 2), sqrt(ratio), gamma(a1) * b**a / (gamma(a) * b1**a1))
        sentence = say("It is the ratio of the constants of the posterior and of the prior, times the likelihood's.")
        self.page.write(
            "Marginal likelihood", sentence, self.page.given(question), value, short(self.page.exact(value))
        )
        return value

    def _covariance(self, question: Question) -> Term:
        if question.name == "corr":  # the variance cancels
            self.page.require(as_term(2 * self.scale.a + self.design.height - self.design.flats - 2))
            return write_covariance(self.joint, question, self._in_units)
        a, b = self._scale_law().parameters
        self.page.require(a - 1)
        self.page.unsaid.append(say("{} is the mean of {}", b / (a - 1), self.scale.variance))
        return write_covariance(self.joint, question, lambda terms: product(b / (a - 1), self._in_units(terms)))

    def write(self, question: Question, general: GeneralRules) -> Any:
        if question.name == "evidence":
            return self._evidence(question)
        if question.name in ("cov", "corr"):
            return self._covariance(question)
        if set(unknowns_in(*map(self.joint.reading.translated, question.parts))) == {self.scale.x}:
            return self._of_the_scale(question, general)
        return from_a_law(self.joint, question, general, self._student)
