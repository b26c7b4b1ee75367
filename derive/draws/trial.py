"""A sampler's draws, tried against a model: each variable, and then pairs of them."""

from typing import NamedTuple

from derive.draws.against import Verdict, compare, compare_pair
from derive.draws.chains import Draws
from derive.draws.dependence import Joint, Sampled, pairs_of
from derive.draws.matching import matched
from derive.draws.posterior import exact_posterior
from derive.engine.session import Session
from derive.language.model import Model
from derive.tabular.progress import Activity


class Trial(NamedTuple):
    """A pair is found under its first variable, and then its second."""

    variables: dict[str, Verdict]
    pairs: dict[str, dict[str, Verdict]]
    notes: list[str]


def tried(draws: Draws, model: Model, false_alarm: float) -> Trial:
    """If there are pairs to test, they have half of the false-alarm rate."""
    terms, session = matched(model, list(draws.variables), draws.headings), Session(model, tails=True)
    variables, joint, tallies = [], Joint(session), {}
    with Activity() as activity:
        for done, (name, term) in enumerate(terms.items()):
            activity.now(f"the exact posterior of {name}", done, len(terms))
            variables.append(Sampled(name, term, exact_posterior(session, term), draws.variables[name]))
        for done, (x, y) in enumerate(chosen := pairs_of(variables)):
            activity.now(f"the exact joint posterior of {x.name} and {y.name}", done, len(chosen))
            tallies[x.name, y.name] = joint.tallies(x, y)
    usable = {pair: found for pair, found in tallies.items() if found}
    shares = len(variables) * (2 if usable else 1)
    trial = Trial({x.name: compare(x.name, x.chains, x.exact, false_alarm, shares) for x in variables}, {}, [])
    for (first, second), found in usable.items():
        marginals = trial.variables[first], trial.variables[second]
        trial.pairs.setdefault(first, {})[second] = compare_pair(found, marginals, 2 * len(usable))
    if (possible := len(variables) * (len(variables) - 1) // 2) > len(chosen):
        trial.notes.append(f"Of {possible:,} pairs of variables, {len(chosen):,} were chosen to test dependence.")
    if refused := [" and ".join(pair) for pair, found in tallies.items() if found is None]:
        others = f", or of {len(refused) - 1:,} more pairs" * (len(refused) > 1)
        trial.notes.append(
            f"No joint probability of {refused[0]} was established{others}, so dependence is not tested there."
        )
    return trial
