"""Faults planted in the verifier. Each must be caught by a check of consistency, the closed form, or a refusal."""

import pkgutil
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import pytest
from flint import arb
from random_models.consistency import level, rewritten, slope

from verify.algebra.expr import Ball
from verify.analysis.rays import Cell

SECONDS = 2
HEAVY = "x ~ Cauchy(0, 1); y ~ StudentT(2, x, 1); observe y = 3"  # it has no closed form


def same(text, respelled=None):
    return lambda: list(rewritten(text, SECONDS, respelled))


def identity(check, *arguments):
    return lambda: [check(*arguments, SECONDS)]


def no_tail(_, density, start, way, origin, degree):
    return [arb(0)] * (degree + 1)


def no_last_cell(real, ray, low, high):
    return real(ray, low, high) if high.is_finite() else Cell(low, high, arb(0))


def moved_node(real, count, precision):
    (first, _, *nodes), weights = real(count, precision)
    return [first - 1e-4, 1e-4 - first, *nodes], weights


def without_proof(real, *arguments):
    return Ball(real(*arguments).value)


# A fault is the name of a function and a stand-in, which is given the real one first.
FAULTS = {
    "the planner drops a tail": (
        "verify.factors.density:Density.tail",
        no_tail,
        same(f"{HEAVY}; var(x)"),
        ("wrong", "with_bystander"),
    ),
    "the quadrature drops a tail": (
        "verify.analysis.rays:Ray.open",
        no_last_cell,
        same("x ~ Gamma(3, rate=1); mean(x)"),
        ("disagreement", "with_bystander"),
    ),
    "a sum drops its tail": (
        "verify.analysis.rays:Ray.open",
        no_last_cell,
        same("k ~ Poisson(3); mean(k^2)"),
        ("disagreement", "as written"),
    ),
    "a factor's bound is too small": (
        "verify.factors.density:Density.ceiling",
        lambda real, *ellipse: real(*ellipse) - 35,  # in the logarithm; a result has some 25 nats to spare
        same(f"{HEAVY}; mean(x)"),
        ("wrong", "with_bystander"),
    ),
    "a disc's bound is too small": (
        "verify.analysis.gauss:log_bound",
        lambda real, *arguments: real(*arguments) - 30,
        same(f"{HEAVY}; mean(x)"),
        ("wrong", "with_bystander"),
    ),
    "the trapezoid's bound is too small": (
        "verify.factors.effect:Effect.majorant",
        lambda real, *strip: (real(*strip)[0], real(*strip)[1] - 60),
        same("x ~ Normal(0, sd=1); y ~ Binomial(9, Phi(x)); observe y = 7; mean(x)"),
        ("wrong", "with_bystander"),
    ),
    "a node of the planner is wrong": (
        "verify.factors.panels:gauss_legendre",
        moved_node,
        same("x ~ Gamma(3, rate=1); mean(x)"),
        ("disagreement", "as written"),
    ),
    "a node of the quadrature is wrong": (
        "verify.analysis.patches:gauss_legendre",
        moved_node,
        same(f"{HEAVY}; mean(x)"),
        ("wrong", "with_bystander"),
    ),
    "an operation loses its gap": (
        "verify.problem.operations:Operation.exclude",
        lambda *_: None,
        same(f"{HEAVY}; mean(sqrt(x)^2)", f"{HEAVY}; mean(sqrt(x)*sqrt(x + x^3)/sqrt(1 + x^2))"),
        ("wrong", "respelled"),
    ),
    "the planner loses a gap": (
        "verify.planning.conditions:Conditions.require",
        lambda *_: None,
        same(f"{HEAVY}; mean(sqrt(x)^2)"),
        ("wrong", "with_bystander"),
    ),
    "a cut is lost": (
        "verify.analysis.segments:cuts",
        lambda real, *arguments: real(*arguments)[1:],
        same(f"{HEAVY}; P(x^2 > 2)"),
        ("wrong", "with_bystander"),
    ),
    "the planner loses a cut": (
        "verify.planning.templates:at_most",
        lambda *_: True,
        same(f"{HEAVY}; mean(abs(x))"),
        ("wrong", "with_bystander"),
    ),
    "a density loses a branch": (
        "verify.probability.transformed:monotone_parts",
        lambda real, *arguments: list(real(*arguments))[1:],
        identity(slope, HEAVY, "x^2", "0.5"),
        ("wrong", "slope"),
    ),
    "a bracket misses its quantile": (
        "verify.factors.quantiles:crossing_between",
        lambda real, *arguments: real(*arguments) + 1e-8,
        identity(level, HEAVY, "x", "0.3"),
        ("wrong", "level"),
    ),
    "a falling transform is taken to rise": (
        "verify.planning.planner:direction",
        lambda real, *arguments: abs(real(*arguments)),
        identity(level, HEAVY, "exp(-x)", "0.3"),
        ("wrong", "level"),
    ),
    "a plate loses a row": (
        "verify:Plate",
        lambda real, *plate: real(*plate[:3], {slot: entries[1:] for slot, entries in plate[3].items()}),
        same("x ~ Cauchy(0, 1); y ~ Logistic(x, 1); observe y = [1, 2, 0, 3, 1, 5]; mean(x)"),
        ("wrong", "with_bystander"),
    ),
    "a table takes the wrong tail": (
        "verify.planning.integrals:Integrals._share",
        lambda real, *arguments: 1 - real(*arguments),
        same("x ~ Gamma(3, rate=1); P(x > 2)"),
        ("wrong", "table"),
    ),
    "the planner gives a ball without a proof": (
        "verify.planning.planner:stated",
        without_proof,
        same(f"{HEAVY}; mean(x)"),
        ("refused", "as written"),
    ),
    "the quadrature gives a ball without a proof": (
        "verify.analysis.quadrature:total",
        without_proof,
        same(f"{HEAVY}; entropy(x)"),
        ("refused", "as written"),
    ),
}


@contextmanager
def planted(name, stand_in):
    faulty = partial(stand_in, pkgutil.resolve_name(name))
    with patch(name.replace(":", "."), lambda *arguments: faulty(*arguments)):  # a function, so that it can be a method
        yield


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault):
    name, stand_in, check, alarm = FAULTS[fault]
    assert {found.verdict for found in check()} <= {"right", "input error"}
    with planted(name, stand_in):
        assert alarm in [(found.verdict, found.check) for found in check()]
