"""Bad input gets the line, the place, the cause and, where there is one, the mend."""

import pytest
from engine.truth import command

import derive

# The second line of a model, the text that the marker starts at, and words of the message.
BAD = [
    ("z ~ Nromal(0, 1)", "Nromal", "Did you mean Normal?"),
    ("z ~ normal(0, 1)", "normal", "Did you mean Normal?"),
    ("mean(theta)", "theta", "theta is not defined"),
    ("E(x)", "E", "Did you mean mean?"),
    ("mean[x]", "", "round brackets"),
    ("z ~ Normal(0, sd=-1)", "z", "the sd of Normal must be positive, but it is -1"),
    ("z ~ Normal(0.6, 0.25)", "Normal", "Write Normal(0.6, sd=0.25) or Normal(0.6, var=0.25)"),
    ("z ~ Gamma(2, 3)", "Gamma", "Write Gamma(2, rate=3) or Gamma(2, scale=3)."),
    ("z ~ Normal(0, sd=1, var=1)", "Normal", "exactly one of"),
    ("z ~ Normal(0, sigma=1)", "Normal", "Write Normal(mean, sd= | var= | precision=)."),
    ("z ~ Beta(1)", "Beta", "Write Beta(a, b)."),
    ("z ~ 0.5*Normal(0, 1) + 0.4*Point(1)", "z", "must be 1, but it is 0.9"),
    ("z ~ Normal(0, 1) + 1", "Normal", "draw a variable and transform it"),
    ("z ~ Normal(z, 1)", "z", "cannot depend on z itself"),
    ("z ~ Normal(0, sd=x)", "z", "Give x a prior with the right support"),
    ("z ~ Density(z - 1, lower=0, upper=3)", "z", "negative between 0 and 1"),
    ("z ~ Normal(mean(x), 1)", "z", "cannot depend on a question"),
    ("z ~ 3", "z", "write z = ..."),
    ("x ~ Normal(0, 1)", "x", "x is already defined"),
    ("k ~ Poisson(2); observe k = -1", "observe", "impossible"),
    ("k ~ Poisson(2); observe k = 1.5", "observe", "support"),
    ("observe x > 1; observe x < 0", "observe x <", "impossible"),
    ("observe x", "observe", "Write observe y = 1"),
    ("mean(2x)", "x", "To multiply, write *."),
    ("mean(x", "(", "never closed"),
    ("mean(x))", ")", "expected the end of the statement"),
    ("x", "x", "such as mean(x)"),
    ("x > 0", "x", "Ask for P(x > 0)"),
    ("P(x)", "P", "P needs an event"),
    ("mean((x + 1) = 1)", "=", "To compare, write ==."),
    ("exp(x | x > 0)", "|", "A bar stands inside a question"),
    ("P(x > 0 & x < 1)", "&", "Write `and`."),
    ("mean(x) = 0", "=", "write ≈ or ~="),
    ("mean(x) ≈ pi", "pi", "a printed number"),
    ("interval(x, 95)", "interval", "Write 0.95, or 95%."),
    ("interval(x, 0.9) + 1", "interval", "several numbers"),
    ("quantile(x, 0)", "quantile", "above 0"),
    ("mean(log(x))", "mean", "log is undefined for"),
    ("a = 0,5", ",", "decimal with a point"),
    ("1/0", "1", "division by zero"),
    ("E[x]", "E", "round brackets"),
    ("exp{x}", "exp", "round brackets"),
    ("z ~ Bin(4, 0.5)", "Bin", "Did you mean Binomial?"),
    ("z ~ Exp(1)", "Exp", "Did you mean Exponential?"),
    ("z ~ beta(1, 1)", "z", "Did you mean Beta?"),
    ("z ~ N(0, σ²=2)", "N", "there is no parameter σ²"),
    ("z | x ~ Normal(x, 1)", "z", "Leave out the bar"),
    ("z ~ Poisson(p); p ~ Beta(1, 1)", "p", "on line 2, must come before"),
    ("a <- 3", "a", "Define it with ="),
    ("x = 0.3", "x", "write observe x = 0.3."),
    ("observe x = c(1, 2)", "c", "square brackets"),
    ("R = exp(x); observe R = 2", "observe", "cannot be observed\n"),
    ("observe x^2 == 1", "observe", "as in observe x = ..."),
    ("k ~ Poisson(2); observe 2*k = 1", "observe", "impossible"),
    ("Phi_inv(1)", "Phi_inv", "above 0 and below 1"),
    ("1½", "½", "expected the end"),
    ("\\theta", "\\", "without LaTeX"),
]


@pytest.mark.parametrize(("line", "marked", "words"), BAD, ids=[row[0] for row in BAD])
def test_the_message_has_the_place_and_the_mend(line, marked, words):
    ran = command("solve", "-e", f"x ~ Normal(0, 1)\n{line}\nsd(x)")
    assert (ran.status, ran.out) == (2, "")
    head, shown, marker, *_ = ran.err.splitlines()
    assert head.startswith("error: line 2, column ") and words in ran.err
    assert shown.strip() == line and shown[marker.index("^") :].startswith(marked)


def test_a_transform_may_be_observed_where_it_is_flat():
    (result,) = derive.solve("x ~ Uniform(-1, 1); R = max(x, 0); observe R = 0; mean(x)")
    assert result.value == "-0.5"


def test_fractions_and_accents_from_a_paper_are_read():
    (result,) = derive.solve("θ̂ ~ Beta(½, ¾); mean(θ̂)")
    assert result.value == "0.4"
    ran = command("solve", "--format", "latex", "-e", "θ̂₁ ~ N(0, 1); ȳ = 2; mean(θ̂₁ + ȳ)")
    assert r"\hat{\theta}_{1} + \bar{y}" in ran.out


def test_a_name_given_from_python_may_be_typeset_too():
    (result,) = derive.solve("symbol σ₁ > 0; v ~ N(0, sd=σ₁); var(v)", values={"σ₁": 3})
    assert result.value == "9"


def test_the_limit_on_gamma_spares_a_family():
    (result,) = derive.solve("x ~ Gamma(1e20, rate=1); mean(x)", 3)
    assert float(result) == 1e20


def test_in_python_the_parts_are_attributes():
    with pytest.raises(ValueError) as raised:
        derive.solve("theta ~ Normal(0, 1)\r\n\r\nmean(thta)")
    error = raised.value
    assert isinstance(error, derive.InputError) and (error.place.line, error.place.column) == (3, 6)
    assert (error.cause, error.mend) == ("thta is not defined", "Did you mean theta?")


def test_a_long_line_is_cut_around_the_place():
    with pytest.raises(derive.InputError) as raised:
        derive.solve("1 + " * 5000 + "oops")
    _, shown, marker, _ = str(raised.value).splitlines()
    assert len(shown) < 130 and shown[marker.index("^") :] == "oops"
