"""Which unknowns are jointly normal given the others, and the model's density as rows in them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from verify.algebra.expr import ONE, Expr, Variable, log
from verify.algebra.rewrite import substitute
from verify.algebra.values import sign
from verify.errors import Impossible
from verify.precision import check_time
from verify.probability.definition import Sample
from verify.probability.distribution import Distribution
from verify.probability.gaussian.rows import Affine, Normal, Row, affine, as_normal, is_flat, monomials, row, split
from verify.probability.joint import Joint


@dataclass
class Block:
    """The `rows` and `factors` are the joint density of the `unknowns` and of all observations that depend on them.

    `others` are the remaining observations. `rescaled` gives declared unknowns in terms of those that replace them.
    """

    unknowns: dict[Variable, None]
    rows: list[Row] = field(default_factory=list)
    factors: list[Expr] = field(default_factory=list)
    others: list[Sample] = field(default_factory=list)
    rescaled: dict[Variable, Expr] = field(default_factory=dict)


def find_block(joint: Joint, samples: Sequence[Sample], in_events: Set[Variable]) -> Block | None:
    """The ancestors of a variable that stays also stay, so that it keeps its own prior."""
    seen = [(sample, as_normal(sample.law)) for sample in samples]
    relevant = joint.ancestry(frozenset().union(*(sample.law.parents for sample in samples)))
    laws = [joint.law_of(x) for x in (*joint.roots, *joint.children) if x in relevant]
    priors = {law.x: normal for law in laws if (normal := as_normal(law)) and not normal.logged}
    candidates = {law.x for law in laws if law.x in priors or is_flat(law)}
    normals = [*priors.values(), *(normal for _, normal in seen if normal)]
    staying = {*in_events, *(relevant - candidates), *(x for normal in normals for x in normal.variance.free)}
    staying.update(x for sample, normal in seen if not normal for x in sample.law.parents)
    candidates -= joint.ancestry(staying)
    while candidates and (obstacle := _least_linear([normal.mean for normal in normals], candidates)):
        candidates -= joint.ancestry({obstacle})
    if not candidates:
        return None
    block = Block(dict.fromkeys(law.x for law in laws if law.x in candidates))
    for sample, normal in seen:
        if normal and not normal.mean.free.isdisjoint(candidates):
            block.rows += _observed(sample.values, normal, block)
        else:
            block.others.append(sample)
    own = {x: row(_line(x - normal.mean, block), normal.variance) for x, normal in priors.items() if x in candidates}
    _rescale(block, own, joint)
    return block


def _least_linear(means: Sequence[Expr], candidates: Set[Variable]) -> Variable | None:
    """One that stands inside a function; or else the one that most often multiplies another."""
    products: Counter[Variable] = Counter()
    for mean in means:
        check_time()
        for term, _ in monomials(mean, candidates):
            if isinstance(term, Variable):
                continue
            held = sorted((u for u in term.free if u in candidates), key=repr)
            if inside := [u for u in held if u in (term / u).free]:
                return inside[0]
            products.update(held if len(held) > 1 else ())
    return max(products, key=products.__getitem__, default=None)


def _line(expr: Expr, block: Block) -> Affine:
    line = affine(expr, {u for u in expr.free if u in block.unknowns})
    assert line
    return line


def _observed(values: Sequence[Expr], normal: Normal, block: Block) -> Iterator[Row]:
    (slopes, rest), scale, shape = row(_line(normal.mean, block), normal.variance)
    for value in values:
        check_time()
        if normal.logged:
            if sign(value) <= 0:
                raise Impossible
            block.factors.append(1 / value)
        yield Row(Affine(slopes, rest - (log(value) if normal.logged else value)), scale, shape)


def _rescale(block: Block, priors: dict[Variable, Row], joint: Joint) -> None:
    """Where z only ever stands as τ z, make τ z the unknown. A non-centred model then has the centred one's rows."""
    shapes: dict[Variable, set[Expr]] = {}
    for owner, each in [*priors.items(), *((None, each) for each in block.rows)]:
        for u, slope in each.line.slopes.items():
            if u != owner:
                shapes.setdefault(u, set()).add(split(slope)[1])
    scales: dict[Variable, tuple[Variable, Expr]] = {}
    for u, (shape, *others) in shapes.items():
        if shape != ONE and not others and u in priors and len(priors[u].line.slopes) == 1:
            if 0 not in joint.support.signs(shape):
                scales[u] = Variable(f"⟨{u} scaled⟩"), shape
    for u, (new, shape) in scales.items():
        prior = priors[u]
        priors[u] = row(Affine({new: ONE}, prior.line.rest * shape), prior.variance * shape**2)
        block.rescaled[u] = new / shape
    block.unknowns = {scales[u][0] if u in scales else u: None for u in block.unknowns}

    def renamed(each: Row) -> Row:
        slopes = each.line.slopes.items()
        pairs = ((scales[u][0], slope / scales[u][1]) if u in scales else (u, slope) for u, slope in slopes)
        return each._replace(line=Affine(dict(pairs), each.line.rest))

    block.rows = [*priors.values(), *block.rows]
    block.rows = list(map(renamed, block.rows)) if scales else block.rows


def in_unknowns(expr: Expr, rescaled: Mapping[Variable, Expr]) -> Expr:
    return substitute(expr, {x: rescaled[x] for x in expr.free if x in rescaled})


def prediction(law: Distribution, block: Block, normal: Set[Variable], barred: Set[Variable]) -> Row | None:
    """An unobserved variable as one more row, if it is normal about a line in variables that are `normal`."""
    found = as_normal(law)
    if not found or found.logged or any(x in barred for x in law.parents):
        return None
    mean, variance = (in_unknowns(part, block.rescaled) for part in found[:2])
    line = affine(law.x - mean, {law.x, *(x for x in mean.free if x in normal)})
    return row(line, variance) if line and variance.free.isdisjoint(normal) else None
