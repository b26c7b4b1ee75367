"""A group's model text, given to the general solver, has the group's own values."""

import pytest
from click.testing import CliRunner
from groups.reference import FAMILIES

import derive
from derive.cli.app import app

ROWS = "group,y,trials,eta\nother,1,1,0\nSt. Mary's,2,5,-1.25\nSt. Mary's,0,1,3e-1\n"


@pytest.mark.parametrize("sd", ["0.9", "0"])
@pytest.mark.parametrize("name", FAMILIES)
def test_solve_gives_the_same_digits(tmp_path, name, sd):
    path, options = tmp_path / "fit.csv", {**FAMILIES[name], "sd": sd, "interval": "0.9"}
    path.write_text(ROWS)
    words = [f"--{option.replace('_', '-')}={value}" for option, value in options.items()]
    words += ["--p-positive", "--explain", "St. Mary's"]
    text = CliRunner().invoke(app, ["groups", str(path), *words], catch_exceptions=False).stdout
    *solved, interval = (result.to_dict()["value"] for result in derive.solve(text, digits=12))
    result = derive.predict_groups(path, **options, p_positive=True, digits=12)
    assert float(derive.report(text, "b", digits=12).to_dict()["mean"]["value"]) == float(result["mean"][1])
    columns = ["mode", "mean", "sd", "log_evidence", "p_positive", "lower", "upper"]
    assert list(map(float, solved + interval)) == [float(result[column][1]) for column in columns]


def test_two_effects_are_a_model_with_their_values_in_comments(tmp_path):
    (path := tmp_path / "fit.csv").write_text("group,y,eta,z\na,1,0.5,-2\na,0,0,1\n")
    options = {"family": "binomial", "slope": "z", "cov": "2,-0.5;-0.5,1"}
    words = [f"--{option}={value}" for option, value in options.items()]
    text = CliRunner().invoke(app, ["groups", str(path), *words, "--explain", "a"], catch_exceptions=False).stdout
    assert "y1 ~ Bernoulli(expit(b - 2*c + 0.5)); observe y1 = 1" in text
    assert f"#   slope_mean = {derive.predict_groups(path, **options)['slope_mean'][0]}\n" in text
    prior = "\n".join(line for line in text.splitlines() if line.startswith(("b ", "c ")))
    assert [float(each) for each in derive.solve(prior + "\nvar(c); mean(b*c)")] == [1, -0.5]
