import numpy as np
import pandas as pd
import pytest

from derive.draws.chains import read_draws
from derive.errors import InputError


def lists(draws):
    return {name: [chain.tolist() for chain in chains] for name, chains in draws.variables.items()}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="chain.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


ADAPTED = "# Adaptation terminated\n# Step size = 0.5\n# 1.1, 0.9\n"


@pytest.mark.parametrize(
    ("settings", "warmup"),
    [
        ("#   num_warmup = 1000 (Default)\n#   save_warmup = 0 (Default)\n", ADAPTED),
        ("#   num_warmup = 2\n#   save_warmup = 1\n", "-9,1,nan,9\n-9,1,9,9\n" + ADAPTED),
        ("#   num_warmup = 3\n#   save_warmup = true\n#   thin = 2\n", "-9,1,9,9\n-9,1,9,9\n"),
        ("# warmup=1\n# save_warmup=1\n# thin=1\n", "-9,1,9,9\n"),
        ("# num_warmup = 5\n# save_warmup = 1\n# algorithm = fixed_param\n", ""),
        ("# method = variational\n", "0,0,9,9\n"),
        ("# a comment on lp__\n", "-9,1,9,9\n\n" + ADAPTED),
    ],
)
def test_stans_warm_up_rows_are_not_draws(saved, settings, warmup):
    path = saved(f"{settings}lp__,divergent__,b.1,b.2\n{warmup}-1,0,1,2\n-1,1,3,4\n# \n#  Elapsed Time: 1 s\n#\n")
    draws = read_draws([path, path])
    assert lists(draws) == {"b.1": [[1, 3], [1, 3]], "b.2": [[2, 4], [2, 4]]}
    assert "marked 2 of the draws as divergent" in " ".join(draws.notes)
    assert "Two chains are the same" in draws.notes[-1]


@pytest.mark.parametrize(
    "text",
    [
        '"","x",".chain",".iteration",".draw"\n"1",1.5,1,1,1\n"2",2,1,2,2\n"3",3,2,1,3\n"4",4,2,2,4\n',
        "Chain;x;remark\na;1,5;run 1\nb;3;\na;2;\nb;4;odd\n",
        ",Unnamed: 0,chain,draw,x\n0,0,0,1,2\n1,1,1,1,4\n2,2,0,0,1.5\n3,3,1,0,3\n",
    ],
)
def test_exports_with_a_chain_column(saved, text):
    assert lists(read_draws(saved(text))) == {"x": [[1.5, 2], [3, 4]]}


def test_arrays_and_frames(tmp_path):
    array, expected = np.array([[1, 2, 3], [4, 5, 6]]), {"x": [[1, 2, 3], [4, 5, 6]]}
    np.save(tmp_path / "a.npy", array)
    np.savez(tmp_path / "a.npz", x=array)
    frame = pd.DataFrame({"x": array.ravel()}, pd.MultiIndex.from_product([[0, 1], [0, 1, 2]], names=["chain", "draw"]))
    for source in (array, array.tolist(), {"x": array}, tmp_path / "a.npy", tmp_path / "a.npz", frame):
        assert lists(read_draws(source)) == expected
    assert lists(read_draws({"b": np.stack([array, -array], axis=-1)}, ["b[1]"], warmup=2)) == {"b[1]": [[-3], [-6]]}


def test_a_variable_is_chosen_by_either_spelling_or_by_its_stem():
    columns = {"b.1": [1], "b.2": [2], "beta": [3], "lp__": [4]}
    assert list(read_draws(columns, ["b"]).variables) == ["b.1", "b.2"]
    assert list(read_draws(columns, ["b[2]", "lp__"]).variables) == ["b.2", "lp__"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n3,inf\n", "line 3, column y: 'inf' is not a finite number"),
        ("x,y\n1,2\n3", "line 3, column y: an empty cell"),
        ("0.5,1.5\n1,2\n", "begins with numbers"),
        ("x,.log_weight\n1,0\n", "weighted draws"),
        ("# method = optimize\nlp__,x\n1,2\n", "optimizer"),
        ("# num_warmup = 9\n# save_warmup = 1\nlp__,x\n1,2\n", "no draws after its 9 warm-up rows"),
        ("run,iteration,x\n1,1,5\n2,1,6\n", "line 3, column iteration: '1' occurs twice"),
    ],
)
def test_what_is_not_a_file_of_draws_is_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_draws(saved(text))


def test_mismatched_sources_are_refused(saved):
    with pytest.raises(InputError, match="only one has y"):
        read_draws([saved("x\n1\n", "a.csv"), saved("x,y\n1,2\n", "b.csv")])
    with pytest.raises(InputError, match="100 chains of 4"):
        read_draws(np.zeros((100, 4)))
    with pytest.raises(InputError, match="not a NumPy file"):
        read_draws(saved("x\n1\n", "a.npy"))
