"""Integrals against a weight on some regions, of any function of their variables."""

from collections.abc import Container, Sequence

from flint import arb

from verify.algebra.expr import ONE, Ball, Expr, Variable, add, factors_of
from verify.algebra.values import ball, defined, sign
from verify.analysis.segments import guards
from verify.cubature.charts import Chart, charts_for
from verify.cubature.coordinates import Located, shears
from verify.cubature.cutting import Signs, smooth_parts
from verify.cubature.factors import whole
from verify.cubature.integrals import Integrals, Wanted
from verify.cubature.regions import Part, Region
from verify.cubature.tails import Unbounded
from verify.errors import Divergent, Unsupported
from verify.proof import Theorem, by


class Weight:
    def __init__(self, regions: Sequence[Region], signs: Signs) -> None:
        self._signs, self._uncut = signs, regions
        self._cuts_afresh = False  # once the parts, cut again, have proved too curved to integrate
        self.regions = [part.region for region in regions for part in smooth_parts(Part(region, ONE), signs)]
        self._located: dict[tuple[Region, tuple[Chart, ...]], Located] = {}
        self._eager: set[object] = set()  # the regions whose first charts did not do
        self._integrals: dict[tuple[Located, object], Integrals] = {}

    def integral(self, g: Expr, bits: int, floor: arb | None = None, size: arb | None = None) -> Expr:
        """To so many bits of the integral of its modulus, or of `floor` if that is larger. Raises `Divergent`.

        `size` is a bound on |g|, if one is known.
        """
        if not (self._cuts_afresh and g.kinked):
            try:
                return self._sum(self.regions, g, bits, floor, size)
            except Unsupported:
                if not (g.kinked and any(each.slopes for each in self.regions)):
                    raise
                self._cuts_afresh = True
        return self._sum(self._uncut, g, bits, floor, size)

    def _sum(self, regions: Sequence[Region], g: Expr, bits: int, floor: arb | None, size: arb | None) -> Expr:
        values, infinite = [], set()
        for region in regions:
            own = region.placed(g)
            for part in smooth_parts(Part(region, own, self._poles(region, own)), self._signs):
                part = part._replace(sources=()) if region.is_kinked else part  # a kinked whole has no box to lend
                try:
                    values.append(self._of_part(region, part, Wanted(bits, floor, size)))
                    found = ball(values[-1]).abs_lower()
                    floor = found if floor is None or found > floor else floor
                except Divergent as divergent:
                    infinite.add(divergent.sign)
        if infinite:
            raise Divergent(infinite.pop() if len(infinite) == 1 else 0)
        return add(values)

    def _poles(self, region: Region, g: Expr) -> Expr:
        """An expression with a kink wherever g may be singular."""
        bases = {base: None for guard, _ in guards(g) for base, _ in factors_of(guard) if base.free and not base.kinked}
        return add(abs(base) for base in bases if self._signs(region.ranges, base) >= {-1, 1})

    def _of_part(self, whole_region: Region, part: Part, wanted: Wanted) -> Expr:
        region, g = part[:2]
        if not region.ranges:
            return defined(whole(region.factors) * g)
        scale, g = (g, ONE) if not g.free else (ONE, g)
        wanted = wanted._replace(floor=None if wanted.floor is None else wanted.floor / abs(ball(scale)))
        try:
            found = self._in_some_charts(whole_region, part._replace(g=g), wanted)
        except Divergent as infinite:
            raise Divergent(infinite.sign * sign(scale)) from None
        proof = frozenset().union(g.proof, *(each.expr.proof for each in region.factors))
        return scale * Ball(found, proof | by(Theorem.CUBATURE))

    def _in_some_charts(self, whole_region: Region, part: Part, wanted: Wanted) -> arb:
        region, g, _, cut, sources, targets, _ = part

        def integrals(own: Region, first: Variable | None = None) -> Integrals:
            located = self.located(own, g)
            if sources:
                located.inherit(self._whole_for(whole_region, located, dict(sources)), dict(sources), dict(targets))
            if (key := (located, shears(located, first))) not in self._integrals:
                self._integrals[key] = Integrals(*key)
            return self._integrals[key]

        try:
            if cut and g == ONE:
                new, old = region.range_of(cut[1]), cut[0].range_of(cut[1])
                lower, upper = (None if end == own else end for end, own in zip(new[1:3], old[1:3], strict=True))
                if (found := integrals(*cut).between(cut[1], lower, upper, wanted)) is not None:
                    return found
            return integrals(region).of(g, wanted)
        except Unbounded:
            if region in self._eager or self._charts(region, g) == self._charts(region, g, True):
                raise
            self._eager |= {region, *(cut or ())[:1]}
            return self._in_some_charts(whole_region, part, wanted)

    def _whole_for(self, region: Region, part: Located, sources: Container[Variable]) -> Located:
        """Its box must keep clear of any end that the part sends to infinity."""
        own = self.located(region)
        pairs = zip(own.charts, part.charts, strict=True)
        is_short = any(b.is_logarithmic > a.is_logarithmic and a.variable not in sources for a, b in pairs)
        return self.located(region, is_eager=True) if is_short else own

    def _charts(self, region: Region, g: Expr, is_eager: bool = False) -> tuple[Chart, ...]:
        return charts_for(region.ranges, [g, *(each.expr for each in region.factors)], is_eager)

    def located(self, region: Region, g: Expr = ONE, is_eager: bool = False) -> Located:
        if (key := (region, self._charts(region, g, is_eager or region in self._eager))) not in self._located:
            self._located[key] = Located(region.factors, key[1])
        return self._located[key]
