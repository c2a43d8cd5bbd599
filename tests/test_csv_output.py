import numpy as np
import pytest

from pinncli.errors import InputError
from pinncli.storage.csv_output import write_csv
from pinncli.storage.samples import read_samples


def test_writes_shortest_digits_and_empty_cells_in_a_new_folder(tmp_path):
    path = tmp_path / "new" / "out.csv"
    write_csv(path, {"θ": np.array([0.1, 1e-300]), "nan, a": np.array([np.nan, 1 / 3])})
    assert path.read_bytes().decode() == 'θ,"nan, a"\n0.1,\n1e-300,0.3333333333333333\n'


def test_numbers_read_back_exactly_across_blocks(tmp_path):
    x = np.random.default_rng(0).normal(size=50_001) * 1e17
    write_csv(tmp_path / "out.csv", {"x": x})
    np.testing.assert_array_equal(read_samples(tmp_path / "out.csv", ["x"]).coordinates["x"], x)


def test_complex_column_becomes_two(tmp_path):
    write_csv(tmp_path / "out.csv", {"h": np.array([1 - 2j, np.nan])})
    assert (tmp_path / "out.csv").read_text() == "h.re,h.im\n1.0,-2.0\n,\n"


def test_gap_in_a_single_column_keeps_its_row(tmp_path):
    x = np.array([np.nan, 1, np.nan, 2])
    write_csv(tmp_path / "out.csv", {"x": x})
    np.testing.assert_array_equal(read_samples(tmp_path / "out.csv", ["x"], keep_gaps=True).coordinates["x"], x)


def test_unwritable_path_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_csv(tmp_path, {"x": np.zeros(1)})
