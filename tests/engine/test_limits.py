"""The stated limits, the time limit, Ctrl-C and threads."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import mpmath
import pytest
from engine.truth import Phi, answer, assert_rounded, command, mp

import derive
from derive import limits

DERIVE = Path(sys.executable).with_name("derive")
ENDLESS = "x ~ Normal(0, 1); mean(abs(x)*sin(1/x)^2)"
LONGEST = limits.NUMBER_LENGTH
PAST = {
    "REPEATS": [f"sum(i for i in 0:{limits.REPEATS})", f"sum(sum(1 for j in 1:{limits.REPEATS}) for i in 1:2)"],
    "ENTRIES": [f"x[i] = sum(i for j in 1:{limits.ENTRIES // 100 + 1}) for i in 1:100"],
    "TEXT_LENGTH": ["1" + " " * limits.TEXT_LENGTH],
    "NESTING": [
        "(" * 10**4 + "1" + ")" * 10**4,
        "-" * 10**4 + "1",
        "1^" * 10**4 + "1",
        "P(" + "not " * 10**4 + "1 < 2)",
        "a0 = 1; " + "".join(f"a{k + 1} = sin(a{k}); " for k in range(200)),
    ],
    "TERMS": ["a0 = pi; " + "".join(f"a{k + 1} = a{k}*a{k}; " for k in range(30))],
    "NUMBER_LENGTH": ["1" * (LONGEST + 1), f"1e{LONGEST + 1}", f"1e-{LONGEST + 1}", "1e" + "9" * 5000],
    "EXACT_BITS": [f"a0 = 1e{LONGEST} + 1; " + "".join(f"a{k + 1} = a{k}*a{k}; " for k in range(12)) + "a12"],
    "MAGNITUDE": ["9^9^9^9", "exp(exp(exp(100)))", "0.5^(10^19)", "gamma(1e99999)"],
}


def test_every_limit_has_a_test():
    assert {name for name in vars(limits) if name.isupper()} == {*PAST, "DIGITS", "SECONDS"}


@pytest.mark.parametrize(("name", "index"), [(name, index) for name in PAST for index in range(len(PAST[name]))])
def test_past_a_limit_the_refusal_names_it(name, index):
    with pytest.raises(derive.InputError) as raised:
        derive.solve(PAST[name][index])
    assert any(format(getattr(limits, name), spec) in raised.value.cause for spec in ("d", ".0e"))
    assert len(str(raised.value)) < 500


def test_just_inside_the_limits():
    depth = limits.NESTING - 1
    assert answer("abs(" * depth + "2" + ")" * depth).value == "2"
    assert answer(f"1e{LONGEST}/1e{LONGEST - 1}").value == "10"
    assert_rounded(answer("9^9^9").value, mp.mpf(9) ** 9**9)


def test_long_data_are_no_deep_nesting():
    assert answer(" + ".join(["1"] * 5000)).value == "5000"
    assert answer(f"p ~ Beta(1, 1); y ~ Bernoulli(p); observe y = {[1, 0, 0, 0] * 2000}; mode(p)").value == "0.25"


@pytest.mark.parametrize("digits", [0, -1, limits.DIGITS + 1, 2.5, True, "15"])
def test_digits_out_of_range(digits):
    with pytest.raises(derive.InputError, match="from 1 to 10000"):
        derive.solve("pi", digits)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_tower_of_powers_is_refused_in_little_memory():
    words = ["sh", "-c", 'ulimit -v 1000000 && exec "$0" solve -e "9^9^9; 9^9^9^9"', DERIVE]
    ran = subprocess.run(words, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 2 and "e369693099" in ran.stdout
    assert "which is the limit" in ran.stderr and "Traceback" not in ran.stderr


def test_the_time_limit_ends_one_question_and_not_the_next():
    ran = command("solve", "-e", f"{ENDLESS}; sd(x)", "--seconds", 0.5)
    assert ran.status == 3 and "limit of 0.5 s" in ran.err and ran.out.startswith("sd(x) = 1 ")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_cleanly():
    def as_from_a_terminal():  # a background job would pass on SIGINT as ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([DERIVE, "solve", "-e", f"1 + 1; {ENDLESS}"], preexec_fn=as_from_a_terminal, **pipes) as run:
        assert run.stdout.readline().startswith("1 + 1 = 2")
        run.send_signal(signal.SIGINT)
        _, error = run.communicate(timeout=30)
    assert run.returncode == 130 and "Traceback" not in error


@pytest.fixture
def callers_precision(monkeypatch):
    monkeypatch.setattr(flint.ctx, "prec", 77)
    with mpmath.workprec(66):
        cap = flint.ctx.cap
        yield
        assert (mpmath.mp.prec, flint.ctx.prec, flint.ctx.cap) == (66, 77, cap)


def test_threads_get_right_answers_at_their_own_precisions(callers_precision):
    def work(k):
        result = answer(f"x ~ Normal({k}, sd=4); P(x > 0)", 5 + 3 * k)
        return result.value, f"{result:.45g}"

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(work, range(1, 13)))
    finally:
        sys.setswitchinterval(interval)
    for k, (value, longer) in enumerate(found, 1):
        assert_rounded(value, Phi(k / 4), 5 + 3 * k)
        assert_rounded(longer, Phi(k / 4), 45)


@pytest.mark.parametrize("text", [ENDLESS, "x ~ Normal(0, sd=-1); mean(x)"])
def test_an_error_leaves_the_callers_precision_too(callers_precision, text):
    with pytest.raises(derive.DeriveError):
        derive.solve(text, 40, seconds=0.05)
