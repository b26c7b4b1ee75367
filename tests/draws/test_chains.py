import numpy as np
import pandas as pd
import pytest
import xarray as xr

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
        "# chain x\n1.1e+01 1.5\n1.1e+01 2\n1.2e+01 3\n1.2e+01 4\n",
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
        ("0,0\n0.5,1.5\n1,2\n", "begins with numbers"),
        ("1,\n2,3\n", "begins with numbers"),
        ("1 2 3\n4 5 6\n", "begins with numbers"),
        ("# three words here\n1,-2\n4,5\n", "begins with numbers, on line 2"),
        ("0\n0.5\n1.5\n", "begins with numbers"),
        ("x,.log_weight\n1,0\n", "weighted draws"),
        ("x,log_weight\n1,0\n2,-1\n", r"weighted draws \(column log_weight\)"),
        ("x,LogWeights\n1,0\n2,-1\n", "weighted draws"),
        ("weight,x\n0.25,1\n0.75,2\n", "weighted draws"),
        ("chain,x\n3,1\n0,2\n0,3\n3,4\n1,5\n", "may number the chains, or be a variable"),
        ("# model = m\nlp__,x\n-1,0.25\n-1,0.2", "line 4: the file is cut off"),
        ("# model = m\nlp__,x,y\n-1,0.25,1\n-1,0.2\n", "line 4: the file is cut off"),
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


@pytest.mark.parametrize("name", ["draw", "iter", "iteration", "chain", "chain_id", "weight"])
def test_stans_variables_may_have_any_name(saved, name):
    rows = "-1,2,0.5\n-1,1,1.5\n-1,3,2.5\n"
    expected = {name: [[2, 1, 3]], "x": [[0.5, 1.5, 2.5]]}
    assert lists(read_draws(saved(f"# model = m\nlp__,{name},x\n{rows}"))) == expected
    assert lists(read_draws({name: np.array([[2, 1, 3]]), "x": np.array([[0.5, 1.5, 2.5]])})) == expected


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("draw", [0.7, 0.1, 0.4, 0.2]),
        ("chain", [0.7, 0.1, 0.4, 0.2]),
        ("iter", [3, 0, 3, 1]),
        ("draw", [5012, 7, 90321, 9]),
        ("weight", [1, -1, 2, 0]),
    ],
)
def test_elsewhere_the_values_tell_a_variable_from_bookkeeping(name, values):
    assert lists(read_draws({name: values, "x": [1, 2, 3, 4]})) == {name: [values], "x": [[1, 2, 3, 4]]}


def test_a_marked_column_leaves_the_plain_name_to_a_variable():
    columns = {"chain": [5, 5, 6, 6], "draw": [2, 1, 4, 3], ".chain": [1] * 4, ".draw": [1, 2, 3, 4]}
    assert lists(read_draws(columns)) == {"chain": [[5, 5, 6, 6]], "draw": [[2, 1, 4, 3]]}


def test_a_column_asked_for_by_name_is_a_variable():
    columns = {"draw": [2, 1], "log_weight": [0, -1]}
    assert lists(read_draws(columns, ["draw", "log_weight"])) == {"draw": [[2, 1]], "log_weight": [[0, -1]]}
    with pytest.raises(InputError, match="weighted draws"):
        read_draws(columns, ["draw"])


def test_the_dimensions_of_an_xarray_are_known_by_their_names():
    values = np.arange(24.0).reshape(2, 4, 3)
    theta = xr.DataArray(values, dims=("chain", "draw", "school"), name="theta")
    stacked = theta.stack(sample=("chain", "draw"))  # as arviz.extract gives it
    shuffled = stacked.isel(sample=[1, 0, 3, 2, 7, 4, 6, 5])
    results = xr.DataTree.from_dict({"posterior": theta.to_dataset()})
    expected = {f"theta[{school}]": values[:, :, school].tolist() for school in range(3)}
    for source in (theta, theta.transpose("school", "draw", "chain"), stacked, shuffled, stacked.to_dataset(), results):
        assert lists(read_draws(source)) == expected
    assert lists(read_draws(theta.isel(chain=1))) == {name: chains[1:] for name, chains in expected.items()}
    assert lists(read_draws(stacked.isel(school=0).to_dataframe())) == {"theta": expected["theta[0]"]}
    with pytest.raises(InputError, match="none of the dimensions of theta holds draws: chain, school"):
        read_draws(theta.mean("draw"))


@pytest.mark.parametrize(("header", "delimiter"), [("a,b", ","), ("a b", " "), ("a, b", " "), ("run 3\na\tb", "\t")])
@pytest.mark.parametrize("form", ["%g", "%.18e"])
def test_numpys_header_is_a_comment(tmp_path, header, delimiter, form):
    np.savetxt(tmp_path / "a.txt", [[0, 1], [0.5, 2]], form, delimiter, header=header)
    assert lists(read_draws(tmp_path / "a.txt")) == {"a": [[0, 0.5]], "b": [[1, 2]]}


def test_columns_without_names_of_their_own(saved):
    assert lists(read_draws(saved("3\n1.5\n2\n"))) == {"x": [[3, 1.5, 2]]}
    assert lists(read_draws(saved("# theta\n0\n1.5\n"))) == {"theta": [[0, 1.5]]}
    assert lists(read_draws(saved(",0,1\n0,0.5,1.5\n1,2.5,3.5\n"))) == {"0": [[0.5, 2.5]], "1": [[1.5, 3.5]]}


def test_letters_are_truth_values_only_if_all_are(saved):
    assert lists(read_draws(saved("sex,hit,p\nF,T,5%\nM,F,10%\n"))) == {"hit": [[1, 0]], "p": [[0.05, 0.1]]}


def test_a_stan_file_that_ends_early_between_rows_says_so(saved):
    draws = read_draws(saved("# num_samples = 10\n# thin = 2\nlp__,x\n-1,1\n-1,2\n"))
    assert "only 2 of the 5 draws" in draws.notes[0]
