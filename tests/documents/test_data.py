"""Models with data and indices."""

import pytest
from click.testing import CliRunner

import derive
from derive.cli.app import app

MODEL = "b[k] ~ Density(1) for k in 1:2\ny[i] ~ Normal(b[1] + b[2]*x[i], sd=1) for i in 1:len(x)\nobserve y\n"
ASKED = r"{{ mean(b[2]) | .2f }} from {{ len(x) | .0f }} rows; ${{ P(b_2 > 1.5) | .1f }}$"
FILLED = "1.50 from 3 rows; $0.5$"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my rows.csv").write_text("x,y\n1,1\n2,2\n3,4\n")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("in.md", f'```derive data="my rows.csv" hide\n{MODEL}```\n'),
        ("in.md", f"```{{derive line hide data='my rows.csv'}}\n```\n```derive from line hide\n{MODEL}```\n"),
        ("in.tex", '% derive data="my rows.csv" hide\n' + "".join(f"% {line}\n" for line in MODEL.splitlines())),
    ],
)
def test_a_block_names_its_data_from_the_documents_folder(folder, name, block):
    (folder / name).write_text(block + ASKED)
    assert derive.render(folder / name).text == FILLED
    with pytest.raises(derive.InputError, match="which is an input"):
        derive.render(folder / name, folder / "my rows.csv")


def test_the_command_gives_data_to_blocks_that_name_none(folder):
    (folder / "in.md").write_text(f"```derive hide\n{MODEL}```\n{ASKED}")
    done = CliRunner().invoke(app, ["render", str(folder / "in.md"), "--data", str(folder / "my rows.csv")])
    assert done.stdout == FILLED


def test_a_file_that_is_not_there_is_named_with_its_line():
    with pytest.raises(derive.InputError, match=r"line 2.*there is no file gone\.json"):
        derive.render_text(f"\n```derive data=gone.json\n{MODEL}```\n")


@pytest.mark.parametrize("statement", [*MODEL.splitlines(), "observe z[g[i]] = y[i] for i in 1:3"])
def test_an_indexed_statement_outside_its_block_is_not_lost(statement):
    with pytest.raises(derive.InputError, match="outside the derive block"):
        derive.render_text(f"% derive\n% t = 1\n% end\n% {statement}\n", "latex")
