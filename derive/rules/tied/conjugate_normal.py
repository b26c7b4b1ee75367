"""A normal sample or a linear model whose one unknown variance is inverse gamma: the marginals are Student's."""

from typing import Any

from derive.rules.textbook.figures import short
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, say
from derive.rules.textbook.updates import conclude
from derive.rules.tied.closing import at_the_peak, from_a_law, in_letters, write_covariance, write_normal_peak
from derive.rules.tied.design import Design
from derive.rules.tied.forms import ONE, monomial, tidied, unknowns_in
from derive.rules.tied.joint import INTEGRATE, Joint
from derive.rules.tied.linear_model import LinearModel
from derive.rules.tied.marginals import GeneralRules, carriers, write_from_law
from derive.rules.tied.normal_sample import is_a_sample, take_out_mean, variance_name
from derive.rules.tied.scale import conjugate_scale
from derive.rules.tied.spreads import covariances, is_normal, spread_of
from derive.rules.tied.wording import in_words, joined, names
from derive.terms.arithmetic import is_number, is_reciprocal, product, substituted, total
from derive.terms.arrays import Unknown
from derive.terms.core import INFINITY, PI, Call, Question, Term
from derive.terms.functions import gamma, sqrt

RECOGNISE = "Recognise the kernel"


class ConjugateNormal:
    """It begins by taking out the normal unknowns, and raises `NotCovered` if the variance is not conjugate."""

    def __init__(self, joint: Joint, design: Design) -> None:
        self.joint, self.page, self.design = joint, joint.page, design
        self.scale = scale = conjugate_scale(joint, design)
        self.variable = joint.reading.variable_of(scale.x)
        self.is_reference = is_number(scale.a, 0) and is_number(scale.b, 0) and not design.priors
        self.regression = None if is_a_sample(design) else LinearModel(joint, design)
        if self.regression:
            self.residue = self.regression.take_out_scaled(scale)
        else:
            self.residue, self._ratio = take_out_mean(joint, design, scale)
        self.shape = tidied(total([scale.a, self.residue.size / 2]))
        self.size = tidied(total([scale.b, self.residue.squares / 2]))
        self.page.require(self.shape, self.size)

    def write(self, question: Question, general: GeneralRules) -> Any:
        if question.name == "evidence":
            return self._evidence(question)
        if question.name in ("cov", "corr"):
            return self._covariance(question)
        if question.name == "joint_mode":
            return self._joint_mode(question)
        if set(unknowns_in(*map(self.joint.reading.translated, question.parts))) == {self.scale.x}:
            return self._of_the_scale(question, general)
        return from_a_law(self.joint, question, general, self._student)

    def _scale_law(self) -> Known:
        joint, scale, law = self.joint, self.scale, self.scale.law(self.shape, self.size)
        words = " this is a normal kernel, which leaves only its constant."
        left = joint.posterior(scale.density(joint.marginal), [scale.shown])
        right = scale.kernel(self.residue.size, self.residue.squares)
        sentence = joined("In ", in_words(names(self.design.starts)), words)
        self.page.write(INTEGRATE, sentence, left, right, relation="∝", shared=True)
        return conclude(self.page, RECOGNISE, say(f"It is that of {law.a_noun}."), scale.of(self.variable), law)

    def _in_units(self, terms: list[Term]) -> Term:
        """A covariance over the unknown variance, of which it must be a multiple."""
        x, shapes = self.scale.x, map(monomial, terms)
        if any(each.power_of(x) != self.scale.k or len(each.powers) > 1 for each in shapes):
            raise NotCovered
        return in_letters(self.joint, tidied(total(substituted(term, {x: ONE}) for term in terms)), "c", "d")

    def _student(self, subject: Term) -> Known:
        """A sample under the reference prior needs no word on the variance's own law."""
        joint, page, scale = self.joint, self.page, self.scale
        squares, df, s2 = self.residue
        if not self.is_reference:
            a, b = self._scale_law().in_letters(self.page).parameters
            df, s2 = joint.named(2 * a, "nu", "d"), joint.named(b / a, variance_name(page), "v")
            squares = df * s2
        elif self.regression:
            self._scale_law()
        spread = spread_of(joint, own := joint.reading.translated(subject))
        if not is_normal(joint, spread):
            raise NotCovered
        centre, c = in_letters(joint, spread.mean, "M", "A"), self._in_units(covariances(joint, spread, spread))
        if s2 is None:
            s2 = joint.named(squares / df, variance_name(page), "v")
            squares = df * s2
        found, noun = Known("StudentT", (df, centre, sqrt(tidied(product(s2, c))))), scale.law(ONE, ONE).a_noun
        sentence = say(f"In {{}} this is {noun} kernel.", scale.shown)
        if len(page.steps) > 1 or own not in joint.conditionals:
            normal = Known("Normal", (centre, sqrt(tidied(product(scale.variance, c))))).law
            words = f"Given {{}}, {{}} is {{}}. That density, times the density of {{}}, is {noun} kernel."
            sentence = say(words, scale.shown, subject, normal, scale.shown)
        at = own if isinstance(own, Unknown) else Unknown(page.name("x", "w", "u"), -INFINITY, INFINITY)
        above, below = (c.parts[1], squares) if is_reciprocal(c) else (ONE, product(squares, c))
        right = (1 + tidied(product(above, (at - centre) ** 2) / below)) ** -(tidied(df + 1) / 2)
        left = joint.posterior(found.density(at), [at if at is own else subject == at])
        page.write(INTEGRATE, sentence, left, right, relation="∝", shared=True)
        return conclude(page, RECOGNISE, say("It is that of a Student t."), subject, found)

    def _of_the_scale(self, question: Question, general: GeneralRules) -> Any:
        """By the outermost power of it that the question holds: the variance, its reciprocal, or a root."""
        x, power = self.scale.x, abs(self.scale.k)
        for carrier in carriers(question):
            own = monomial(self.joint.reading.translated(carrier))
            k = own.power_of(x) if [base is x for base, _ in own.powers.values()] == [True] else 0
            if is_number(own.constant, 1) and k in (power, -power, 1):
                law = self._scale_law()
                if k == -power:
                    law = law._replace(name=law.facts.images["reciprocal"])
                    conclude(self.page, "Change of variable", say("Take the reciprocal."), carrier, law)
                return write_from_law(self.page, question, carrier, law, general, None if abs(k) == power else power)
        raise NotCovered

    def _evidence(self, question: Question) -> Term:
        page, a, b = self.page, self.scale.a, self.scale.b
        if self.design.flats or not self.joint.keeps_constants:
            raise NotCovered
        a1, b1 = self._scale_law().in_letters(self.page).parameters
        ratio = self.regression.volume() if self.regression else self._ratio
        value = Call("*", (2 * PI) ** -(self.residue.size / 2), sqrt(ratio), gamma(a1) * b**a / (gamma(a) * b1**a1))
        sentence = say("The kernels cancel in prior times likelihood over posterior, and their constants are left.")
        page.write("Marginal likelihood", sentence, page.given(question), value, short(page.exact(value)))
        return value

    def _covariance(self, question: Question) -> Term:
        self.page.require(self.shape - 1)
        if question.name == "corr":  # the variance cancels
            return write_covariance(self.joint, question, self._in_units)
        a, b = self._scale_law().in_letters(self.page).parameters
        self.page.unsaid.append(say("{} is the mean of {}", b / (a - 1), self.scale.variance))
        return write_covariance(self.joint, question, lambda terms: product(b / (a - 1), self._in_units(terms)))

    def _joint_mode(self, question: Question) -> list[Term]:
        page, scale, places = self.page, self.scale, range(len(question.parts))
        own = [place for place in places if question.parts[place] is self.variable]
        found = {place: write_normal_peak(self.joint, question, place) for place in places if place not in own}
        for place in own:
            # Each normal counts as one more value, and the density is that of the variable as it was declared.
            count = tidied(total([2 * scale.a, self.residue.size, len(found), 2 / scale.k]))
            squares = tidied(total([2 * scale.b, self.residue.squares]))
            page.require(count)
            ratio = squares / count if scale.k > 0 else count / squares
            found[place] = (
                ratio if abs(scale.k) == 1 else sqrt(ratio) if abs(scale.k) == 2 else ratio ** (1 / abs(scale.k))
            )
            sentence = say(
                "With the others at their peak, set the slope of the log density in {} to zero.", self.variable
            )
            page.write("Score equation", sentence, at_the_peak(question, place), *page.worked(found[place]))
        return [found[place] for place in places]
