"""Terms as arrays of doubles, of the shape (points, rows, columns). A density is kept as its logarithm."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq

from derive.symbolic.numeric import Evaluation, mp
from derive.terms.arrays import Array, Element, Integral, Matrix
from derive.terms.core import INFINITY, PI, Call, Interpreter, Named, Number, Term
from derive.terms.notation import Label, Over, Rounded
from verify import check_time

Block: TypeAlias = Any
INNER_NODES, _PASSES = 31, 3
_SHAKE = 1e-15
_FEW, _MODERATE = 1000, 1000
_SPECIAL = {"Phi": "ndtr", "Phi_inv": "ndtri", "betainc_upper": "betaincc", "gammainc_upper": "gammaincc"}
_SPECIAL |= {name: name for name in ("gamma", "beta", "betainc", "gammainc", "digamma", "logit")}


def _times(a: Block, b: Block) -> Block:
    return a @ b if a.shape[2] == b.shape[1] > 1 else a * b


def _inverse(matrix: Block) -> Block:
    """Scaled to a unit diagonal first. One that is singular in doubles, far out in a tail, gives NaN."""
    scale = np.sqrt(np.diagonal(matrix, axis1=1, axis2=2))
    scale = scale[:, :, None] * scale[:, None, :]
    unit = matrix / scale
    is_sound = np.isfinite(np.linalg.slogdet(unit)[1])[:, None, None]
    return np.where(is_sound, np.linalg.inv(np.where(is_sound, unit, np.eye(matrix.shape[1]))) / scale, np.nan)


_OPERATIONS: dict[str, Callable[..., Block]] = {
    "+": lambda *parts: reduce(np.add, parts),
    "*": lambda *parts: reduce(lambda right, left: _times(left, right), parts[::-1]),
    "min": lambda *parts: reduce(np.minimum, parts),
    "max": lambda *parts: reduce(np.maximum, parts),
    "and": lambda *parts: reduce(np.minimum, parts),
    "or": lambda *parts: reduce(np.maximum, parts),
    "not": lambda event: 1 - event,
    "if": np.where,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    "abs": np.abs,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    **{name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "asin", "atan")},
    "phi": lambda z: np.exp(-z * z / 2) / np.sqrt(2 * np.pi),
    "expit": lambda z: 1 / (1 + np.exp(-z)),
    "transpose": lambda matrix: matrix.swapaxes(1, 2),
    "inverse": _inverse,
    "det": lambda matrix: np.linalg.det(matrix)[:, None, None],
}


def _special(name: str) -> Any:
    import scipy.special

    return getattr(scipy.special, name)


def _log_gamma_or_beta(name: str, *parts: Block) -> Block:
    """For a few moderate arguments, loading SciPy would take longer than all the rest of the check."""
    if not all(part.size <= _FEW and ((part > 0) & (part < _MODERATE)).all() for part in parts):
        return _special(name + "ln")(*parts)
    log_gamma = np.vectorize(math.lgamma, otypes=[float])
    return sum(map(log_gamma, parts)) - (log_gamma(sum(parts)) if name == "beta" else 0)


def _operation(name: str) -> Callable[..., Block]:
    if name in _OPERATIONS:
        return _OPERATIONS[name]
    if name in _SPECIAL:
        return _special(_SPECIAL[name])  # type: ignore[no-any-return]
    return np.vectorize(lambda *parts: float(Evaluation.operations[name](*map(mp.mpf, parts))))


def block(values: Any) -> Block:
    return np.asarray(values, dtype=float).reshape(1, -1, 1)


class Doubles(Interpreter[Block]):
    """`at` holds the unknowns. `outside` gives what is not arithmetic: an array, a question or an integral.

    With `shaking`, each result is moved by a few units in its last place, to show how much rounding can do.
    """

    def __init__(
        self, at: Mapping[Term, Block], outside: Callable[[Term], Block], shaking: np.random.Generator | None = None
    ) -> None:
        super().__init__({PI: block(np.pi), INFINITY: block(np.inf), **at})
        self.at, self.outside, self.shaking = at, outside, shaking

    def compute(self, term: Term) -> Block:
        if isinstance(term, Number):
            return block(float(term.value))
        if isinstance(term, Named | Label | Rounded):
            return self(term.meaning)
        if isinstance(term, Element):
            return (whole := self(term.whole)).reshape(len(whole), -1, 1)[:, term.places]
        if isinstance(term, Over):
            return (np.sum if term.operation == "+" else np.prod)(self(term.body), axis=1, keepdims=True)
        if isinstance(term, Integral) and term.ranges[0].x.index:
            log_scale, value = self._by_rows(term)
            return np.exp(log_scale) * value
        if isinstance(term, Call):
            check_time()
            return self._shaken(np.asarray(_operation(term.name)(*map(self, term.parts)), dtype=float))
        return self.outside(term)

    def _by_rows(self, integral: Integral) -> tuple[Block, Block]:
        """One integral for each row, over a standard normal. Each pass moves the nodes to the mass that it has seen."""
        (z, _, _), centre, spread = integral.ranges[0], block(0), block(1)
        # The nodes run along the columns, so there must not be as many as rows, or `*` would multiply matrices.
        steps, step = np.linspace(-3, 3, INNER_NODES + (z.count == INNER_NODES), retstep=True)
        for _ in range(_PASSES):
            nodes = centre + spread * np.sinh(steps)
            inner = Doubles({**self.at, z: nodes}, self.outside)
            logs = np.nan_to_num(inner.log(integral.density), nan=-np.inf) + np.log(spread * step * np.cosh(steps))
            masses = np.exp(logs - (log_scale := logs.max(axis=2, keepdims=True)))
            shares = masses / masses.sum(axis=2, keepdims=True)
            centre = (shares * nodes).sum(axis=2, keepdims=True)
            spread = np.sqrt((shares * (nodes - centre) ** 2).sum(axis=2, keepdims=True) + (spread * step / 2) ** 2)
        return log_scale, (masses * inner(integral.weight)).sum(axis=2, keepdims=True)

    def _shaken(self, value: Block) -> Block:
        if self.shaking is None:
            return value
        return np.where(value == np.rint(value), value, value * (1 + _SHAKE * self.shaking.normal(size=value.shape)))

    def constants(self, term: Array | Matrix) -> Block:
        if isinstance(term, Matrix):
            bands = [[np.broadcast_to(self(each), (1, height, 1))[0] for each in own] for height, own in term.bands]
            return np.block(bands)[None]
        plain = (each.value if isinstance(each, Number) else each for each in term.values)
        return block([float(each) if isinstance(each, fmpq) else self(each).item() for each in plain])

    def log(self, term: Term) -> Block:
        """Of its magnitude, which may be far outside the range of doubles."""
        if isinstance(term, Named | Label):
            return self.log(term.meaning)
        if isinstance(term, Over) and term.operation == "*":
            return self.log(term.body).sum(axis=1, keepdims=True)
        if isinstance(term, Integral) and term.ranges[0].x.index:
            log_scale, value = self._by_rows(term)
            return log_scale + np.log(value)
        if isinstance(term, Integral):
            return self.outside(Call("log", term))
        return self._shaken(self._log_of_call(term.name, term.parts) if isinstance(term, Call) else _log(self(term)))

    def _log_of_call(self, name: str, parts: tuple[Term, ...]) -> Block:
        if name == "*":
            logs = list(map(self.log, parts))
            return np.where(reduce(np.logical_or, map(np.isneginf, logs)), -np.inf, reduce(np.add, logs))
        if name == "/":
            return self.log(parts[0]) - self.log(parts[1])
        if name in ("^", "sqrt"):
            exponent = self(parts[1]) if parts[1:] else 0.5
            return np.where(exponent == 0, 0, exponent * self.log(parts[0]))
        if name in ("exp", "phi"):
            return self(parts[0]) if name == "exp" else -(self(parts[0]) ** 2 + np.log(2 * np.pi)) / 2
        if name in ("gamma", "beta"):
            return _log_gamma_or_beta(name, *map(self, parts))
        if name == "det":
            return np.linalg.slogdet(self(parts[0]))[1][:, None, None]
        return _log(self(Call(name, *parts)))


def _log(value: Block) -> Block:
    return np.log(np.abs(value))
