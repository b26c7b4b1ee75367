"""Files: writing, checking and failing."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

import derive
from derive.cli.app import app

SOURCE = b"```derive\r\nx ~ Normal(2, sd=3)\r\n```\r\ncaf\xe9 {{ var(x) | .1f }}\r\nno end"


@pytest.fixture
def paths(tmp_path):
    (tmp_path / "in.md").write_bytes(SOURCE)
    return tmp_path / "in.md", tmp_path / "out.md"


def render(source, output, *words):
    return CliRunner().invoke(app, ["render", str(source), "-o", str(output), *words])


def test_all_other_bytes_are_kept(paths):
    assert render(*paths).exit_code == 0
    assert paths[1].read_bytes() == SOURCE.replace(b"{{ var(x) | .1f }}", b"9.0")
    assert CliRunner().invoke(app, ["render", str(paths[0])]).stdout_bytes == paths[1].read_bytes()


def test_a_check_writes_nothing_and_shows_the_difference(paths):
    source, output = paths
    assert render(*paths, "--check").exit_code == 1 and not output.exists()
    render(*paths)
    assert render(*paths, "--check").exit_code == 0
    old = output.read_bytes()
    source.write_bytes(SOURCE.replace(b"sd=3", b"sd=4"))
    stale = render(*paths, "--check")
    assert stale.exit_code == 1 and "-caf\ufffd 9.0\n" in stale.stdout and "+caf\ufffd 16.0\n" in stale.stdout
    assert output.read_bytes() == old
    source.write_bytes(SOURCE.replace(b"\r", b""))
    assert "line ends" in render(*paths, "--check").stdout


@pytest.mark.parametrize(("slip", "status"), [("{{ mean(y) }}", 2), ("{{ mean(x) ~= 2.1 }}", 1)])
def test_a_failure_names_the_line_and_leaves_the_old_files(paths, slip, status):
    source, output = paths
    output.write_text("old")
    source.write_bytes(SOURCE + b"\r\n{{ x | figure a.svg }}\r\n" + slip.encode())
    with pytest.raises(derive.DeriveError, match=r"in\.md, line 7, column") as raised:
        derive.render(source, output)
    assert raised.value.exit_status == status
    assert output.read_text() == "old" and sorted(source.parent.iterdir()) == [source, output]


@pytest.mark.parametrize("name", ["a.svg", "deep/a b.png", "a.pdf"])
def test_a_figure_is_reproducible_and_is_checked(paths, name):
    source, output = paths
    text = '```derive hide\nx ~ Normal(2, sd=3)\n```\n{{ x | figure "NAME" null=0 }}'.replace("NAME", name)
    source.write_text(text)
    derive.render(source, output)
    assert output.read_text() == f"![Posterior of x]({name.replace(' ', '%20')})"
    first = (output.parent / name).read_bytes()
    derive.render(source, output)
    assert (output.parent / name).read_bytes() == first
    assert not derive.render(source, output, check=True).stale
    source.write_text(text.replace("sd=3", "sd=4"))
    assert derive.render(source, output, check=True).stale == f"{output.parent / name} shows an earlier model\n"


def test_a_figure_can_show_the_prior_and_other_priors(paths):
    source, output = paths
    text = "```derive hide\np ~ Beta(2, 3); y ~ Binomial(20, p); observe y = 7\n```\n{{ p | figure p.svg OPTIONS }}"
    drawn = {}
    for options in ("", "show_prior", 'prior="Beta(8, 2)" prior="Beta(1, 1)"'):
        source.write_text(text.replace("OPTIONS", options))
        assert derive.render(source, output, check=True).stale
        derive.render(source, output)
        drawn[options[:4]] = (output.parent / "p.svg").read_text()
    assert ["Likelihood" in each for each in drawn.values()] == [False, True, True]
    assert "Beta(8, 2)" in drawn["prio"] and "Beta(1, 1)" in drawn["prio"]
    for options, words in (("show_prior=no", "takes no value"), ('prior="Poisson(2)"', "only a prior with a density")):
        source.write_text(text.replace("OPTIONS", options))
        with pytest.raises(derive.InputError, match=words) as raised:
            derive.render(source, output)
        assert "line 4" in str(raised.value)


def test_the_source_is_safe_and_utf16_is_refused(paths):
    source, output = paths
    with pytest.raises(derive.InputError, match="would replace"):
        derive.render(source, source.parent / "." / source.name)
    source.write_text("{{ 1 | .1f }}", encoding="utf-16")
    with pytest.raises(derive.InputError, match="UTF-8"):
        derive.render(source, output)


def test_the_suffix_says_latex(tmp_path):
    (source := tmp_path / "a.tex.in").write_text("% derive\n% p = 1/4\n{{ p | percent }}")
    assert derive.render(source).text.endswith(r"25.0\%")


def test_plain_numbers_load_no_heavy_library(paths):
    code = "import sys, derive; derive.render(sys.argv[1]); print({'sympy', 'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, paths[0]], text=True).strip() == "set()"
