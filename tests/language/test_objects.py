"""The vocabulary as typed Python objects."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import derive
from derive import Bernoulli, Beta, Density, Model, Normal, P, Phi, Point, mean, sqrt
from derive.families import DISTRIBUTIONS
from derive.terms.functions import FUNCTIONS
from derive.terms.questions import QUESTIONS


def values(model, *questions):
    for question in questions:
        model.ask(question)
    return [result.value for result in derive.solve(model)]


def test_objects_and_text_give_the_same_record():
    model = Model()
    b = model.random("b", Normal(0, var=model.define("t", (1 + sqrt(5)) / 2)))
    model.observe(model.random("y", Bernoulli(Phi(b))), 1)
    model.ask(mean(b), about="0.798")
    text = "t = (1 + sqrt(5))/2; b ~ Normal(0, var=t); y ~ Bernoulli(Phi(b)); observe y = 1; mean(b) ≈ 0.798"
    (ours,), (parsed,) = derive.solve(model), derive.solve(text)
    assert ours.to_dict() == parsed.to_dict() and ours.value == "0.797884560802865"


def test_the_whole_vocabulary_is_exported():
    renamed = {"min": "minimum", "max": "maximum"}
    for name, meaning in {**DISTRIBUTIONS, **FUNCTIONS, **QUESTIONS}.items():
        assert name == "abs" or getattr(derive, renamed.get(name, name)) is meaning


@pytest.mark.parametrize("tenth", [0.1, np.float64(0.1), np.float32(0.1), Fraction(1, 10), Decimal("0.10")], ids=repr)
def test_a_float_means_the_decimal_it_prints_as(tenth):
    model = Model()
    assert values(model, mean(model.random("x", Point(tenth))) * 10 - 1) == ["0"]


def test_mixtures_events_and_densities():
    model = Model()
    x = model.random("x", 0.25 * Point(0) + 0.75 * Density(lambda x: x, 0, 2))
    assert values(model, mean(x), P((x > 0) & (x <= 1)), P(~(x > 0) | (x > 1)), P(x == 0)) == [
        "1",
        "0.1875",
        "0.8125",
        "0.25",
    ]


def test_an_array_is_a_list_of_repeats():
    model = Model()
    p = model.random("p", Beta(1, 1))
    model.observe(model.random("y", Bernoulli(p)), np.array([1, 0, 1]))
    assert values(model, mean(p)) == ["0.6"]


def test_symbols_and_their_values():
    model = Model()
    model.ask(derive.var(model.random("x", Normal(0, sd=model.symbol("s", lower=0)))))
    assert (derive.solve(model)[0].exact, derive.solve(model, values={"s": 0.3})[0].value) == ("s^2", "0.09")


def test_a_parsed_model_can_be_continued():
    model = derive.parse("x ~ Uniform(0, 4)")
    model.observe(model.names["x"] > 1)
    assert values(model, mean(model.names["x"])) == ["2.5"]


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda model, x: P(0 < x < 1), "no truth value"),
        (lambda model, x: Normal(0.6, 0.25), "sd= or var="),
        (lambda model, x: Normal("0", 1), "not a str"),
        (lambda model, x: Point(float("nan")), "not a number"),
        (lambda model, x: Model().ask(mean(x)), "another model"),
        (lambda model, x: model.ask(mean(x), about=0.5), "is a string"),
        (lambda model, x: model.observe(x, []), "at least one value"),
        (lambda model, x: derive.solve(b"1"), "model text or a Model"),
        (lambda model, x: derive.solve("a", values={"a": float("inf")}), "finite number"),
    ],
)
def test_misuse_is_an_input_error(misuse, words):
    model = Model()
    with pytest.raises(derive.InputError, match=words):
        misuse(model, model.random("x", Normal(0, 1)))
