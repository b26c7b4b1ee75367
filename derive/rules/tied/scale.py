"""An unknown variance whose prior has the kernel of an inverse gamma, whether the model gave an sd or a precision."""

from typing import NamedTuple

from flint import fmpq

from derive.rules.steps import Phrase
from derive.rules.textbook.known import Known
from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.design import Design
from derive.rules.tied.forms import negated, tidied
from derive.rules.tied.joint import BAYES, Joint
from derive.rules.tied.kernels import kernel_in
from derive.rules.tied.nodes import per
from derive.terms.arithmetic import is_number, rational, total
from derive.terms.arrays import Unknown
from derive.terms.core import INFINITY, Call, Term
from derive.terms.functions import exp


class Scale(NamedTuple):
    """The variance is x^k, and its prior has the kernel of InverseGamma(a, scale=b), which need not be proper."""

    x: Unknown
    k: fmpq
    a: Term
    b: Term

    def of(self, x: Term) -> Term:
        """The variance or, if the model gave one, the precision."""
        return x if abs(self.k) == 1 else x ** abs(self.k)

    @property
    def shown(self) -> Term:
        return self.of(self.x)

    @property
    def variance(self) -> Term:
        return self.shown if self.k > 0 else 1 / self.shown

    def over(self, count: Term) -> Term:
        """The variance of a mean of so many values."""
        return self.shown / count if self.k > 0 else 1 / (count * self.shown)

    def law(self, a: Term, b: Term) -> Known:
        return Known("InverseGamma" if self.k > 0 else "Gamma", (a, b))

    def kernel(self, count: Term, *squares: Term) -> Term:
        """The prior's, times that of so many normal values with these sums of squares."""
        shape = tidied(total([self.a, count / 2]))
        exponent = tidied((negated(shape) if self.k > 0 else shape) - 1)
        return Call("^", self.shown, exponent) * exp(-per(tidied(total([2 * self.b, *squares])), self.variance))

    def density(self, in_x: Term) -> Term:
        """A density in x, as one in the variance or the precision."""
        return in_x / self.x ** (abs(self.k) - 1)

    def write_joint(self, joint: Joint, sentence: Phrase, mean: Term, count: Term, *squares: Term) -> None:
        if not is_number(self.b, 0):
            sentence = sentence.then(say("The prior of {} is {}.", self.shown, self.law(self.a, self.b).law))
        left = joint.posterior(self.density(joint.whole), [mean, self.shown])
        joint.page.write(BAYES, sentence, left, self.kernel(count, *squares), relation="∝", shared=True)


class Residue(NamedTuple):
    """What a block leaves when it is taken out: as if `size` normal values had these `squares`.

    `variance` is their ratio, if that has a name already.
    """

    squares: Term
    size: Term
    variance: Term | None = None


def conjugate_scale(joint: Joint, design: Design) -> Scale:
    """For a design whose rows share one scale."""
    page, spread = joint.page, design.data[0].spread
    if len(design.others) != 1 or len(spread.powers) != 1 or not isinstance(x := design.others[0].subject, Unknown):
        raise NotCovered
    k, prior = spread.power_of(x), kernel_in(x, design.others[0])
    if not k or rational(x.lower) != 0 or x.upper is not INFINITY or x.atoms or x.index:
        raise NotCovered
    if prior.inner not in (0, -k) or not is_number(prior.complement, 0):
        raise NotCovered
    a = tidied(tidied(negated(tidied(prior.exponent + 1)) if k > 0 else prior.exponent + 1) / abs(k))
    if is_number(b := tidied(prior.rate), 0):
        return Scale(x, k, a, b)
    return Scale(x, k, page.letter(a, "a", "a₀", "alpha"), page.letter(b, "b", "b₀", "beta₀"))
