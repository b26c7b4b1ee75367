"""Whatever is typed, only our own errors come out, and none of it runs as code."""

import ast
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
import verify
from derive.engine import formats
from derive.engine.confirmation import Disagreement
from derive.families import DISTRIBUTIONS
from derive.terms.functions import FUNCTIONS
from derive.terms.questions import QUESTIONS


def seeded(examples):
    return settings(derandomize=True, database=None, deadline=None, max_examples=examples)


SIGNS = [*"()[]{},:;\n~=≈<>+-*/^%#|√²≤−", "==", "**", "observe", "symbol", "and", "or", "not", "sd=", "rate="]
LEAVES = ["x", "k", "s", "0", "1", "2", "-1", "0.5", "1e-9", "pi", "inf"]
MODEL = "x ~ Normal(0, 1); k ~ Poisson(2); symbol s > 0; "


def grown(parts):
    calls = st.sampled_from([*FUNCTIONS, *QUESTIONS, *DISTRIBUTIONS])
    signs = st.sampled_from(["+", "-", "*", "/", "^", "<", "==", "and"])
    return st.one_of(
        st.builds("{}({})".format, calls, parts),
        st.builds("{}({}, {})".format, calls, parts, parts),
        st.builds("({} {} {})".format, parts, signs, parts),
        st.builds("[{}]".format, parts),
        st.builds("{{{}: {}}}".format, parts, parts),
    )


anything = st.recursive(st.sampled_from(LEAVES), grown, max_leaves=4)
arithmetic = st.recursive(
    st.sampled_from(LEAVES),
    lambda parts: (
        st.builds("{}({})".format, st.sampled_from(["exp", "log", "sqrt", "abs", "Phi", "gamma", "logit"]), parts)
        | st.builds("({} {} {})".format, parts, st.sampled_from("+-*/^<"), parts)
        | st.builds("max({}, {})".format, parts, parts)
    ),
    max_leaves=3,
)
STATEMENTS = ["{}", "a = {}; a", "z ~ {}; mean(z)", "observe {}; mean(x)", "observe k = {}; evidence()", "{} ≈ 1"]
SUMMARIES = ["mean({})", "sd({})", "median({})", "modes({})", "P({} > 1)", "hpd({}, 0.5)", "pdf({}, 1)"]
SUMMARIES += ["z ~ Normal({}, 1); mean(z)", "z ~ Poisson({}); observe z = 1; mean(x)", "z ~ Uniform(0, {}); mode(z)"]


def attempt(text, seconds=0.1):
    """A disagreement is one of our errors, but it means that a rule or the verifier is wrong."""
    try:
        for result in derive.solve(text, 5, seconds=seconds):
            assert result.to_dict() and formats.as_text(result, True) and formats.as_latex(result, True)
    except derive.DeriveError as error:
        assert not isinstance(error, Disagreement), error


@seeded(300)
@given(st.text(max_size=30))
def test_any_characters(text):
    attempt(text)


@seeded(600)
@given(st.lists(st.sampled_from([*SIGNS, *LEAVES, "mean", "P", "Normal", "Atoms", "Φ"]), max_size=9))
def test_any_tokens(tokens):
    attempt(MODEL + " ".join(tokens))


@seeded(500)
@given(st.sampled_from(STATEMENTS), anything)
def test_any_value_in_any_place(statement, value):
    attempt(MODEL + statement.format(value))


@seeded(200)
@given(st.sampled_from(SUMMARIES), arithmetic)
def test_any_question_of_any_expression(summary, expression):
    attempt(MODEL + summary.format(expression))


@pytest.mark.parametrize(
    "text",
    [
        "Phi_inv(1)",
        "u ~ Uniform(0, 1); pdf(gammainc(1e-9, u), 1)",
        "z ~ Uniform(0, log(s*0)); mode(z)",
        "P(max(1e-9/x, 1) > 1)",
        "skewness(x*(2 == s))",
        "mean(max(exp(x), log(s)))",
    ],
)
def test_what_fuzzing_once_found(text):
    attempt(MODEL + text, seconds=20)


@pytest.mark.parametrize("text", ["open('made', 'w')", "__import__(os)", "pi.__class__", "exec(1)", "print(1)"])
def test_python_is_not_the_language(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(derive.InputError):
        derive.solve(text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["lambda", "I", "E", "S", "oo", "exit", "__class__"])
def test_a_name_that_python_or_sympy_knows_is_just_a_name(name):
    (result,) = derive.solve(f"symbol {name}; x ~ Normal({name}, 1); mean(x^2) - 1")
    assert result.exact == f"{name}^2"


def test_no_source_file_evaluates_text():
    for package in (derive, verify):
        for path in Path(package.__file__).parent.rglob("*.py"):
            calls = [node.func for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
            assert not {getattr(call, "id", None) for call in calls} & {"eval", "exec", "compile"}, path
            names = {getattr(call, "id", None) or getattr(call, "attr", None) for call in calls}
            assert not names & {"sympify", "parse_expr", "lambdify"}, path
