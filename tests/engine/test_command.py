"""`derive solve`: its input, its four formats and its exit statuses."""

import gzip
import json
import shutil
import subprocess
import sys

import pytest
from engine.truth import command

import derive

MODEL = "θ ~ Normal(-0.2, sd=0.18)\nrisk_ratio = exp(θ)  # a comment\nP(risk_ratio < 1)\nmode(risk_ratio) ≈ 79.3%\n"


def solve(*words):
    return command("solve", "-e", MODEL, "--digits", 6, *words)


def test_text():
    ran = solve()
    assert (ran.status, ran.err) == (0, "")
    assert " ".join(ran.out.splitlines()[0].split()) == "P(risk_ratio < 1) = Φ(10/9) = 0.866740 proven"
    assert "✓" not in ran.out and solve("--steps").out.count("✓") == 2


def test_json_is_the_list_of_records():
    assert json.loads(solve("--format", "json").out) == [result.to_dict() for result in derive.solve(MODEL, 6)]


def test_markdown():
    out = solve("--format", "markdown", "--steps").out
    assert out.startswith("$$P(") and "= 0.866740$$" in out and out.count("$") % 2 == 0
    assert r"\Phi" in out and "erf" not in out


def test_latex_escapes_what_the_user_wrote():
    out = solve("--format", "latex", "--steps").out
    assert not set("θΦ≈") & set(out) and r"79.3\%" in out and "risk_ratio" not in out and "erf" not in out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(tmp_path):
    more = "b ~ Normal(0, var=3); y ~ Bernoulli(Phi(b)); observe y = 0; mean(b); mode(b); hpd(b, 0.9); mean(1/b)"
    body = command("solve", "-e", MODEL + more, "--format", "latex", "--steps", "--digits", 6).out
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page)
    ran = subprocess.run(["pdflatex", "-halt-on-error", "page.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert body.count(r"\emph{Proven.}") == 6 and ran.returncode == 0, ran.stdout[-800:]


@pytest.mark.parametrize(
    "saved",
    [
        MODEL.encode(),
        MODEL.encode("utf-8-sig"),
        MODEL.replace("\n", "\r\n").encode(),
        MODEL.replace("\n", "\r").encode(),
        MODEL.replace("\n", " \t\n\n").encode(),
        MODEL.replace(" ", "\u00a0").rstrip().encode(),
        MODEL.encode("utf-16"),
        b"\xfe\xff" + MODEL.encode("utf-16-be"),
        gzip.compress(MODEL.encode(), mtime=0),
        MODEL.replace("-", "\u2011").replace("Normal(", "Normal（").encode(),
    ],
    ids=[
        "plain",
        "mark",
        "crlf",
        "cr",
        "blank lines",
        "no-break spaces",
        "UTF-16",
        "big-endian",
        "gzip",
        "other signs",
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "model.txt").write_bytes(saved)
    assert command("solve", tmp_path / "model.txt", "--digits", 6) == solve()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_short_model_dense_with_signs_keeps_them(tmp_path, encoding):
    (tmp_path / "model.txt").write_bytes("µ=½;é=3²;µ×é–1 # “Genève”".encode(encoding))
    ran = command("solve", tmp_path / "model.txt", "--format", "json")
    assert [(record["question"], record["exact"]) for record in json.loads(ran.out)] == [("µ×é–1", "7/2")]


def test_a_name_is_the_same_with_its_accent_composed_or_apart():
    assert derive.solve("dur\u00e9e = 3; 2*dure\u0301e")[0].exact == "6"


@pytest.mark.parametrize(
    ("saved", "message"),
    [(rb"{\rtf1 mean(x)}", "rich-text"), (b"PK\x03\x04\x14", "Word document"), (b"\x81\x8d", "Save it as UTF-8")],
)
def test_a_file_that_is_not_text_is_named_for_what_it_is(tmp_path, saved, message):
    (tmp_path / "model.txt").write_bytes(saved)
    ran = command("solve", tmp_path / "model.txt")
    assert ran.status == 2 and message in ran.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give a model once"),
        (["model.txt", "-e", "1"], "give a model once"),
        (["no-such-model.txt"], "no-such-model.txt"),
        (["-e", "x ~ Normal(0, 1)"], "asks no question"),
        (["-e", "1", "--digits", "0"], "from 1 to 10000"),
        (["-e", "1", "--format", "pdf"], "pdf"),
    ],
)
def test_bad_arguments_exit_2(words, message):
    ran = command("solve", *words)
    assert (ran.status, ran.out) == (2, "") and message in ran.err


def test_a_refusal_exits_3_and_the_other_answers_stand():
    text = "".join(f"{x} ~ Normal(1, 1); " for x in "abcd") + "mean(expit(a*b*c*d + 1)); mean(c) ≈ 2"
    ran = command("solve", "-e", text, "--format", "json")
    assert ran.status == 3 and "4 unknowns remain" in ran.err
    assert [record["question"] for record in json.loads(ran.out)] == ["mean(c)"]


def fresh(*words, **options):
    """The modules that a new process has loaded at its end come last on stderr."""
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    script += "from derive.cli.app import main; main()"
    return subprocess.run([sys.executable, "-c", script, *words], capture_output=True, encoding="utf-8", **options)


def test_help_loads_no_heavy_library():
    ran = fresh("--help")
    assert "solve" in ran.stdout and "click" in ran.stderr.split()
    assert not {"sympy", "numpy", "mpmath", "scipy", "matplotlib", "polars", "rich"} & set(ran.stderr.split())


def test_a_model_on_standard_input_and_no_library_for_arrays():
    ran = fresh("solve", "-", "--digits", "6", input=MODEL)
    assert (ran.returncode, ran.stdout) == (0, solve().out)
    assert not {"numpy", "scipy", "matplotlib", "polars", "rich"} & set(ran.stderr.split())
