"""Integrals against a weight on some regions, of any function of their variables."""

from collections.abc import Sequence

from flint import arb

from verify.algebra.expr import ONE, Ball, Expr, Variable, add, factors_of, product
from verify.algebra.values import ball, defined
from verify.analysis.segments import guards
from verify.cubature.charts import Chart, charts_for
from verify.cubature.coordinates import Located, shears
from verify.cubature.factors import whole
from verify.cubature.integrals import Integrals
from verify.cubature.regions import Part, Region, Signs, smooth_parts
from verify.errors import Divergent
from verify.proof import Theorem, by


class Weight:
    def __init__(self, regions: Sequence[Region], signs: Signs) -> None:
        self._signs = signs
        self.regions = [part.region for region in regions for part in smooth_parts(Part(region, ONE), signs)]
        self._located: dict[tuple[Region, tuple[Chart, ...]], Located] = {}
        self._integrals: dict[tuple[Located, object], Integrals] = {}

    def integral(self, g: Expr, bits: int, floor: arb | None = None) -> Expr:
        """To so many bits of the integral of its modulus, or of `floor` if that is larger. Raises `Divergent`."""
        values, infinite = [], set()
        for region in self.regions:
            own = region.placed(g)
            for part in smooth_parts(Part(region, own, self._poles(region, own)), self._signs):
                try:
                    values.append(self._of_part(part, bits, floor))
                    size = ball(values[-1]).abs_lower()
                    floor = size if floor is None or size > floor else floor
                except Divergent as found:
                    infinite.add(found.sign)
        if infinite:
            raise Divergent(infinite.pop() if len(infinite) == 1 else 0)
        return add(values)

    def _poles(self, region: Region, g: Expr) -> Expr:
        """An expression with a kink wherever g may be singular."""
        bases = {base: None for guard, _ in guards(g) for base, _ in factors_of(guard) if base.free and not base.kinked}
        return add(abs(base) for base in bases if self._signs(region.ranges, base) >= {-1, 1})

    def _of_part(self, part: Part, bits: int, floor: arb | None) -> Expr:
        region, g, _, cut = part
        if not region.ranges:
            return defined(whole(region.factors) * g)
        scale, g = (g, ONE) if not g.free else (ONE, g)
        floor = None if floor is None else floor / abs(ball(scale))
        found = self._clipped(region, *cut, bits, floor) if cut and g == ONE else None
        try:
            found = self.integrals(region, g).of(g, bits, floor) if found is None else found
        except Divergent as infinite:
            raise Divergent(infinite.sign if ball(scale) > 0 else -infinite.sign if ball(scale) < 0 else 0) from None
        proof = product([g, *(each.expr for each in region.factors if each.expr.proof)]).proof
        return scale * Ball(found, proof | by(Theorem.CUBATURE))

    def _clipped(self, part: Region, source: Region, x: Variable, bits: int, floor: arb | None) -> arb | None:
        new, old = part.range_of(x), source.range_of(x)
        lower, upper = (None if end == own else end for end, own in zip(new[1:3], old[1:3], strict=True))
        return self.integrals(source, ONE, x).between(x, lower, upper, bits, floor)

    def located(self, region: Region, g: Expr = ONE) -> Located:
        key = region, charts_for(region.ranges, [g, *(each.expr for each in region.factors)])
        if key not in self._located:
            self._located[key] = Located(region.factors, key[1])
        return self._located[key]

    def integrals(self, region: Region, g: Expr, first: Variable | None = None) -> Integrals:
        located = self.located(region, g)
        if (key := (located, own := shears(located, first))) not in self._integrals:
            self._integrals[key] = Integrals(located, own)
        return self._integrals[key]
