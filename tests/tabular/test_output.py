import csv
import io

import numpy as np
import pytest

from derive.tabular.atomic import text_output, write_all
from derive.tabular.writing import write_csv


def test_labels_stay_text_and_numbers_stay_numbers():
    labels = ["=1+1", "@a", "-a", " +b", "-1+1", "-1", "+1.5e-3", "-inf", 'a,"b"', None]
    stream = io.StringIO()
    write_csv({"-f(x)": labels, "x": np.full(len(labels), -0.1)}, stream)
    header, *rows = csv.reader(io.StringIO(stream.getvalue()))
    assert header == ["'-f(x)", "x"]
    assert [row[0] for row in rows] == ["'=1+1", "'@a", "'-a", "' +b", "'-1+1", "-1", "+1.5e-3", "-inf", 'a,"b"', ""]
    assert {row[1] for row in rows} == {"-0.1"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), text_output(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_links_and_permissions_survive(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    write_all({link: b"new"})
    assert (path.read_text(), link.is_symlink(), path.stat().st_mode & 0o777) == ("new", True, 0o600)


def test_a_missing_folder_is_reported_by_the_name_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/out\.csv"):
        write_all({tmp_path / "nowhere" / "out.csv": b""})
