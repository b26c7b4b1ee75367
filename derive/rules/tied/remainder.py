"""The density of the unknowns that are left, and the integral of it that a question comes to."""

from collections.abc import Callable

from derive.rules.steps import Phrase
from derive.rules.textbook.figures import as_typed
from derive.rules.textbook.known import Known
from derive.rules.textbook.maps import Span, peeled, solved, span_of
from derive.rules.textbook.page import NotCovered, say
from derive.rules.tied.forms import ONE, mentions, tidied, unknowns_in
from derive.rules.tied.joint import INTEGRATE, Joint
from derive.rules.tied.nodes import kernel
from derive.rules.tied.spreads import covariances, law_given, spread_of
from derive.rules.tied.wording import density_of, in_words, joined, names, slots
from derive.terms.arithmetic import holds, is_call, is_number, product, rational, substituted, total
from derive.terms.arrays import Integral, Peak, Range, Unknown
from derive.terms.core import INFINITY, Question, Symbol, Term, as_term
from derive.terms.functions import Phi, sqrt
from derive.terms.notation import Item, Label
from derive.terms.questions import P, mean, median, pdf, sd

RULE = "The integral"
_LONGEST = 130  # characters of a density that is written out for its own sake
_MOST_DIMENSIONS, _MOST_TERMS = 3, 5000


def write_density(joint: Joint, whole: bool = False) -> None:
    """With `whole`, it keeps its constants, as the evidence needs."""
    page, left, right = joint.page, names(joint.unknowns), kernel(joint.nodes, whole)
    gone = names([*joint.conditionals, *(joint.block.members if joint.block else ())])
    if gone:
        rule = INTEGRATE
        is_exact = all(node.name for node in joint.conditionals.values())
        what = "the constant of each kernel" if is_exact else "a likelihood for each group"
        sentence = joined("Taking out ", in_words(gone), f" leaves {what}.")
    elif len(page.spelt(right)) > _LONGEST and not whole:
        return  # the families' names say it better
    else:
        rule, sentence = (
            "The density",
            Phrase("Write the densities out" + ("." if whole else ", without their constants.")),
        )
    if whole:
        page.write(rule, sentence, density_of(page, joint.marginal, [*left, *page.conditions]), right, shared=True)
    else:
        page.write(rule, sentence, joint.posterior(joint.marginal, left), right, relation="∝", shared=True)


class Remainder:
    def __init__(self, joint: Joint) -> None:
        self.joint, self.page, self.unknowns = joint, joint.page, joint.unknowns
        self.continuous = [x for x in self.unknowns if not x.atoms]
        terms = product(*(len(x.atoms) for x in self.unknowns if x.atoms))
        if len(self.continuous) > _MOST_DIMENSIONS or any(x.index for x in self.unknowns):
            raise NotCovered
        if (rational(terms) or 0) > _MOST_TERMS:
            raise NotCovered
        self.kernel = kernel(joint.nodes)
        self.mass = Integral(ONE, self.kernel, self._ranges())
        self.density = joint.posterior(self.kernel / self.mass, names(self.unknowns))

    def _ranges(self, *cut: Range) -> list[Range]:
        own = {each.x: each for each in cut}
        return [own.get(x, Range(x, x.lower, x.upper)) for x in sorted(self.unknowns, key=lambda x: not x.atoms)]

    def average(self, weight: Term, *cut: Range) -> Term:
        return Integral(weight, self.density, self._ranges(*cut))

    def write(self, question: Question) -> None:
        writers: dict[str, Callable[[Question], None]] = {
            **dict.fromkeys(("var", "sd", "cov", "corr"), self._spread),
            **dict.fromkeys(("median", "quantile", "interval"), self._quantiles),
            **dict.fromkeys(("mode", "joint_mode"), self._peak),
            **dict.fromkeys(("pdf", "modes", "hpd"), self._height),
            "mean": self._mean,
            "P": self._probability,
            "evidence": self._evidence,
            "skewness": self._skewness,
        }
        if question.name not in writers:
            raise NotCovered
        writers[question.name](question)

    def _own(self, term: Term) -> Term:
        return self.joint.reading.translated(term)

    def _is_left(self, term: Term) -> bool:
        return not mentions(self._own(term), self.joint.hidden)

    @property
    def _given(self) -> Phrase:
        return joined("Given ", in_words(names(self.unknowns)), ",")

    def _finish(self, sentence: Phrase, left: Term, *sides: Term) -> None:
        sentence = sentence if sentence.words else Phrase("Average over that density, scaled so that its total is 1.")
        self.page.write(RULE if self.continuous else "The sum", sentence, left, *sides)

    def _mean(self, question: Question) -> None:
        value, sentence = spread_of(self.joint, self._own(subject := question.parts[0])).mean, Phrase("")
        if not self._is_left(subject):
            value = self._short(value, "M", "A")
            sentence = self._given.then(say("the mean of {} is {}.", subject, value))
        self._finish(sentence, self.page.given(question), self.average(value))

    def _short(self, term: Term, *wishes: str) -> Term:
        return self.joint.named(term, *wishes) if len(self.page.spelt(term)) > 12 else term

    def _spread(self, question: Question) -> None:
        page, subjects = self.page, question.parts
        spreads = [spread_of(self.joint, self._own(each)) for each in subjects]
        within = tidied(total(covariances(self.joint, spreads[0], spreads[-1])))
        sentence, means = Phrase(""), [each.mean for each in spreads]
        if not all(map(self._is_left, subjects)):
            marks = ["₁", "₂"] if subjects[1:] else [""]
            means = [self._short(each, "M" + mark, "A" + mark) for each, mark in zip(means, marks, strict=True)]
            within = self._short(within, "W", "C", "U")
            words = (
                "the means are {} and {}, and the covariance is {}."
                if subjects[1:]
                else "the mean is {} and the variance {}."
            )
            sentence = self._given.then(say(words, *means, within))
        gaps = [each - page.given(mean(subject)) for each, subject in zip(means, subjects, strict=True)]
        between = product(*gaps) if subjects[1:] else gaps[0] ** 2
        if not all(map(unknowns_in, means)):
            between = as_term(0)
        elif not is_number(within, 0):
            sentence = sentence.then(
                Phrase(f"Add the {'co' * len(subjects[1:])}variance of the mean{'s' * len(subjects[1:])}.")
            )
        value = self.average(total([within, between]))
        if question.name == "corr":
            value = value / product(*(page.given(sd(subject)) for subject in subjects))
        self._finish(sentence, page.given(question), sqrt(value) if question.name == "sd" else value)

    def _skewness(self, question: Question) -> None:
        if not self._is_left(subject := question.parts[0]):
            raise NotCovered
        z = (self._own(subject) - self.page.given(mean(subject))) / self.page.given(sd(subject))
        self._finish(Phrase(""), self.page.given(question), self.average(z**3))

    def _evidence(self, question: Question) -> None:
        both = density_of(self.page, kernel(self.joint.nodes, True), [*names(self.unknowns), *self.page.conditions])
        sentence = Phrase("The evidence is the constant that Bayes' rule divides by.")
        self._finish(sentence, self.page.given(question), Integral(ONE, both, self._ranges()))

    def _law(self, subject: Term) -> tuple[Phrase, Known]:
        law = law_given(self.joint, self._own(subject))
        if law.form.is_normal:
            centre, spread = self._short(law.parameters[0], "M", "A"), law.parameters[1]
            spread = sqrt(self._short(spread.parts[0], "W", "C", "U")) if is_call(spread, "sqrt") else spread
            law = Known("Normal", (centre, spread))
        return self._given.then(say("{} is {}.", subject, law.law)), law

    def _chance(self, span: Span, law: Known | None) -> Term:
        """The ends lie inside the support."""
        lower, upper, x = span.lower, span.upper, self._own(span.subject)
        if law is None:
            if isinstance(x, Unknown) and not x.atoms and not span.is_point:
                return self.average(
                    ONE, Range(x, x.lower if lower is None else lower, x.upper if upper is None else upper)
                )
            return self.average(span._replace(subject=x).event)
        if span.is_point:
            if not law.lattice or lower is None:
                raise NotCovered
            return self.average(law.density(lower))
        if law.form.is_normal and lower is not None and upper is None:
            return self.average(Phi(tidied((law.parameters[0] - lower) / law.parameters[1])))
        if lower is None:
            assert upper is not None
            return self.average(tidied(law.tail(upper, False)))
        return self.average(
            tidied(law.tail(lower, True) if upper is None else law.tail(upper, False) - law.tail(lower, False))
        )

    def _require_inside(self, ends: list[Term], support: tuple[Term, Term], below: int = 0, above: int = 0) -> None:
        """A count may come to the ends of its support, and so has some slack `below` and `above`."""
        if unknowns_in(*support):
            raise NotCovered
        for end in ends:
            self.page.require(*[end - support[0] + below] * (not holds(support[0], INFINITY)))
            self.page.require(*[support[1] - end + above] * (support[1] is not INFINITY))

    def _probability(self, question: Question) -> None:
        event, asked = question.parts[0], self.page.given(question)
        try:
            span = solved(self.page, span_of(self.page, event))[0]
            sentence, law = (Phrase(""), None) if self._is_left(event) else self._law(span.subject)
            if law and law.lattice and not span.is_point:
                span = _between_counts(span)
            ends = [end for end in (span.lower, span.upper) if end is not None]
            if law:
                self._require_inside(ends, law.support, law.lattice, law.lattice and span.is_point)
            elif isinstance(x := self._own(span.subject), Unknown):
                self._require_inside(ends, (x.lower, x.upper))
            value = self._chance(span, law)
        except NotCovered:
            if not self._is_left(event):
                raise
            sentence, value = Phrase(""), self.average(self._own(event))
        self._finish(sentence, asked, value)

    def _quantiles(self, question: Question) -> None:
        page, subject = self.page, question.parts[0]
        level = as_typed(question.parts[1]) if question.parts[1:] else ONE / 2
        change = peeled(page, subject)
        sentence, law = (Phrase(""), None) if self._is_left(subject) else self._law(change.inner)
        if law.lattice if law else any(x.atoms for x in unknowns_in(self._own(subject))):
            raise NotCovered
        if law and unknowns_in(*law.support):
            raise NotCovered
        is_interval = question.name == "interval"
        levels = [page.exact((1 + side * level) / 2) for side in (-1, 1)] if is_interval else [level]
        for place, p in enumerate(levels):
            q = Label(
                Item(question, place) if is_interval else question,
                "{}",
                Symbol(page.name("q" + "₁₂"[place] * is_interval, "c")),
            )
            ends = (None, change.inverse(q)) if change.rising else (change.inverse(q), None)
            below = self._chance(Span(change.inner, ends[0], ends[1], (True, True)), law)
            which = ("lower end", "upper end")[place] if is_interval else question.name
            solves = say(f"The {which} {{}} solves this equation.", q)
            left = Label(p, "{}", page.given(P(subject <= q)))
            page.write(RULE, solves if place else sentence.then(solves), left, below, tidied(p))

    def _peak(self, question: Question) -> None:
        own = list(map(self._own, question.parts))
        if set(own) != set(self.unknowns) or len(own) != len(self.unknowns):
            self._height(question)
            return
        peak = Peak(self.joint.posterior(self.kernel, names(own)), unknowns_in(*own))
        shown = [*question.parts, *self.page.conditions]
        left = Label(question, f"mode({slots(question.parts)} | {slots(self.page.conditions)})", *shown)
        self.page.write("The peak", Phrase("It is where this density is highest."), left, peak)

    def _height(self, question: Question) -> None:
        """The density of one quantity. For its peaks and regions, that is checked at its median."""
        page, subject = self.page, question.parts[0]
        if question.name == "joint_mode":
            raise NotCovered
        is_asked = question.name == "pdf"
        at = as_typed(question.parts[1]) if is_asked else Label(median(subject), "{}", Symbol(page.name("x", "c", "w")))
        if isinstance(x := self._own(subject), Unknown) and self._is_left(subject):
            rest = [each for each in self._ranges() if each.x is not x]
            if not rest and not is_asked:
                return  # the density has just been shown
            self._require_inside([at] * is_asked, (x.lower, x.upper))
            point = [x == at if each is x else each for each in self.unknowns]
            height = self.joint.posterior(substituted(self.kernel, {x: at}) / self.mass, point)
            sentence = Phrase("Integrate out the others." if rest else "Divide the kernel above by its integral.")
            value = Integral(ONE, height, rest) if rest else self._normalised(x, at)
        else:
            sentence, law = self._law(subject)
            self._require_inside([at] * is_asked, law.support)
            sentence, value = sentence.then(Phrase("Average its density.")), self.average(law.density(at))
        if not is_asked:
            what = (
                "region is where this density is above a level"
                if question.name == "hpd"
                else "peaks are this density's"
            )
            sentence = sentence.then(Phrase(f"The {what}."))
        page.write(RULE, sentence, page.given(pdf(subject, at)), value)

    def _normalised(self, x: Unknown, at: Term) -> Term:
        call = self.page.name("f", "h", "g") + "({})"
        self.page.unsaid.append(say("{} is that kernel", f := Label(self.kernel, call, x)))
        return Label(substituted(self.kernel, {x: at}), call, at) / Integral(ONE, f, self._ranges())


def _between_counts(span: Span) -> Span:
    """The same event of a count, as above one whole number and at most another."""

    def edge(end: Term | None, is_less: bool) -> Term | None:
        if end is None:
            return None
        if (value := rational(end)) is None:
            raise NotCovered
        return as_term(int(value.ceil() - 1 if is_less else value.floor()))

    return Span(span.subject, edge(span.lower, span.closed[0]), edge(span.upper, not span.closed[1]), (False, True))
