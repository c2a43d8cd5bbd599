import subprocess
import sys

import h5py
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from pinncli.errors import InputError
from pinncli.storage import contents, text_file
from pinncli.storage.samples import read_samples

X, T = np.array([0.0, 0.5, 1.0]), np.array([10.0, 20.0])
U = X[:, None] + T
SQUARE = X[:, None] + 100 * X


@pytest.fixture
def text(tmp_path):
    def write(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def save(path, **arrays):
    if path.suffix == ".npz":
        np.savez_compressed(path, **arrays)
    elif path.suffix == ".mat":
        scipy.io.savemat(path, arrays)
    else:
        with h5py.File(path, "w") as file:
            file.update(arrays)
    return path


@pytest.fixture
def npz(tmp_path):
    return lambda **arrays: save(tmp_path / "data.npz", **arrays)


def as_lists(samples):
    return {name: column.tolist() for name, column in (samples.coordinates | samples.values).items()}


def refusal(path, *arguments, **options):
    with pytest.raises(InputError) as caught:
        read_samples(path, *arguments, **options)
    assert caught.value.where.source == str(path)
    assert caught.value.remedy
    return str(caught.value)


SPELLINGS = {
    "plain": "x,u\n0.5,-1.25\n2,3\n",
    "no last newline": "x,u\n0.5,-1.25\n2,3",
    "byte-order mark and CRLF": "\ufeffx,u\r\n0.5,-1.25\r\n2,3\r\n",
    "CR": "x,u\r0.5,-1.25\r2,3\r",
    "padded": " x , u \n 0.5 , -1.25 \n2, 3\n",
    "semicolons": "sep=;\nx;u\n0,5;-1,25\n2;3\n",
    "tabs": "x\tu\n0,5\t-1,25\n2\t3\n",
    "aligning tabs": "x\t\tu\n0.5\t-1.25\n2\t\t3\n",
    "spaces": "  x (m)   u @ Re=100\n  0.5   -1.25\n  2  3\n",
    "spaces and decimal commas": "x u\n0,5 -1,25\n2 3\n",
    "quoted": '"x","u"\n"0,5","-1,25"\n"2","3"\n',
    "comments": "# u against x\nx,u\n# first\n0.5,-1.25 # odd\n\n2,3\n# end\n",
    "row commented out": "id,x,u\na,0.5,-1.25\n#b,7,7\nc,2,3\n",
    "savetxt": "# made today\n# x u\n5.0e-01 -1.25e+00\n2 3\n",
    "savetxt with another delimiter": "# x, u\n0.5 -1.25\n2 3\n",
    "remark that looks like a header": "# u x\nx u\n0.5 -1.25\n2 3\n",
    "title": "Run 3: u along x,\nRe,100\n,\nx,u\n0.5,-1.25\n2,3\n",
    "title above a commented header": "Along x\n# x u\n0.5 -1.25\n2 3\n",
    "units row": "x,u\nm,m/s\n0.5,-1.25\n2,3\n",
    "case and suffix": "X [m],U(x,t)\n0.5,-1.25\n2,3\n",
    "unit in a Windows code page": "x,u (°C)\n0.5,-1.25\n2,3\n".encode("cp1252"),
    "spare columns": ',u,note,x\n0,-1.25,"a, b\nc",0.5\n1,3,né,2\n',
    "trailing delimiters": "x,u\n0.5,-1.25,\n2,3,,\n",
    "repeated header": "x,u\n0.5,-1.25\nx,u\n2,3\n",
    "typeset minus and Fortran exponent": "x,u\n5.0D-01,−1.25\n+2,3.\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_reads_the_same_however_it_is_spelt(text, spelling):
    samples = read_samples(text(SPELLINGS[spelling]), ["x"], ["u"])
    assert as_lists(samples) == {"x": [0.5, 2], "u": [-1.25, 3]}
    assert samples.skipped == 0


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x\n1\n", [1]),
        ("x\n0,5\n2\n", [0.5, 2]),
        ("Points\n\nx\n1\n\n2\n", [1, 2]),
        ('x,u\n"1,234.5",0\n2.5,0\n', [1234.5, 2.5]),
        ("x;u\n1.234,5;0\n1,234;0\n", [1234.5, 1.234]),
    ],
)
def test_single_columns_and_thousands(text, content, expected):
    assert as_lists(read_samples(text(content), ["x"])) == {"x": expected}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("x,u\n", "no rows of numbers"),
        ("x,u\n1,\n", "no row has"),
        (b"PK\x03\x04\x00\x00", "not UTF-8 text"),
        ("x,u\n1,2\n\n3,abc\n", ":4: `abc` in column `u` is not a number"),
        ("x,u\n1m,2K\n3,4\n", ":2: `1m`"),
        ("x,u\n1,(5)\n", ":2: `(5)`"),
        ("x,u\n1,2\n#DIV/0!,3\n", ":3: `#DIV/0!`"),
        ("x,u\n1,2\n3,inf\n", ":3: `inf` in column `u` is not finite"),
        ("x,u\n1,2\n3", ":3: the row has 1 cell"),
        ("x,u\n0,5,1,5\n", ":2: the row has 4 cells"),
        ('x,u,note\n1,2,"open\n3,4,b\n', ":2: the row cannot be split"),
        ("x\tu\n1,234\t2\n", ":2: `1,234` could be 1.234 or 1234"),
        ("x;u\n1,5;2\n1.234;2\n", "`1.234` on line 3 has a decimal point"),
        ("1,2\n3,4\n", "`columns: {x: 1, u: 2}`"),
        ("x,speed\n1,2\n", "`columns: {u: speed}`"),
        ("x,u (a),u (b)\n1,2,3\n", '`columns: {u: "u (a)"}`'),
        ("x,u,u\n1,2,3\n", "`columns: {u: 2}`"),
        ("x,u.re\n1,2\n", "none for `u.im`"),
        ("x,u\n1j,2\n", "`x` must be real"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, content, expected):
    assert expected in refusal(text(content), ["x"], ["u"])


def test_missing_file_and_folder(text, tmp_path):
    assert "`data.csv`" in refusal(text("x\n1\n").with_name("date.csv"), ["x"])
    assert "a folder" in refusal(tmp_path, ["x"])


def test_gaps_are_skipped_or_kept(text):
    path = text("x,u,v\n,,\n1,2,\n#N/A,3,4\n\n5,NA,nan\n6,7,8\n")
    samples = read_samples(path, ["x"], ["u", "v"])
    assert samples.skipped == 3
    assert_array_equal(samples.coordinates["x"], [1, 6])
    assert_array_equal(samples.values["v"], [np.nan, 8])
    assert_array_equal(read_samples(path, ["x"], keep_gaps=True).coordinates["x"], [np.nan, 1, np.nan, 5, 6])


def test_exact_case_wins_and_a_tie_is_refused(text):
    assert read_samples(text("T (K),t (s)\n1,2\n"), ["t"], ["T"]).match == {"t": "t (s)", "T": "T (K)"}
    assert "could be `ab` or `AB`" in refusal(text("x,Ab\n1,2\n"), ["x"], ["ab", "AB"])


def test_stated_columns(text):
    path = text("Year,u,noisy\n1,2,3\n")
    assert as_lists(read_samples(path, ["t"], ["u"], {"t": "year", "u": "noisy"})) == {"t": [1], "u": [3]}
    assert "Did you mean `noisy`" in refusal(path, ["t"], ["u"], {"t": "Year", "u": "noisey"})
    assert "names `w`" in refusal(path, ["t"], ["u"], {"w": "noisy"})
    samples = read_samples(text("# no header here at all\n1 2 3\n4 5 6\n"), ["t"], ["u"], {"t": "1", "u": "3"})
    assert as_lists(samples) == {"t": [1, 4], "u": [3, 6]}
    assert samples.match == {"t": "column 1", "u": "column 3"}


def test_optional_and_spare_names(text):
    path = text("x,u,q,kind,w,w\n1,2,3,a,4,5\n")
    samples = read_samples(path, ["x", "t"], ["u", "v"], optional=["t"], spare=["q", "kind", "w", "absent"])
    assert as_lists(samples) == {"x": [1], "u": [2], "q": [3]}


@pytest.mark.parametrize("content", ["x,h.re,h.im\n1,2,-3\n", "x,h\n1,2 - 3i\n", "# x h\n (1+0j)  (2-3j)\n"])
def test_complex_text(text, content):
    samples = read_samples(text(content), ["x"], ["h"])
    assert as_lists(samples) == {"x": [1], "h": [2 - 3j]}
    assert samples.coordinates["x"].dtype == np.float64


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".h5"])
@pytest.mark.parametrize("field", [U, U.T])
def test_grid_with_a_lone_axis_and_a_lone_field(tmp_path, suffix, field):
    path = save(tmp_path / f"data{suffix}", x=X, times=T, solution=field * 1j, nu=0.1)
    samples = read_samples(path, ["x", "t"], ["h"], spare=["nu"])
    assert samples.match == {"x": "x", "t": "times", "h": "solution"}
    assert_array_equal(samples.values["h"], field.ravel() * 1j)
    assert_array_equal(samples.values["h"], (samples.coordinates["x"] + samples.coordinates["t"]) * 1j)


def test_matlab_73_is_transposed(tmp_path):
    path = tmp_path / "data.mat"
    field = np.zeros((3, 3), [("real", "f8"), ("imag", "f8")])
    field["imag"] = SQUARE
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in {"x": X[None], "t": X[None], "u": field}.items():
            file.create_dataset(name, data=array.T).attrs["MATLAB_class"] = np.bytes_("double")
    samples = read_samples(path, ["x", "t"], ["u"], {"u": "u[x, t]"})
    assert_array_equal(samples.values["u"], 1j * (samples.coordinates["x"] + 100 * samples.coordinates["t"]))


def test_square_array_needs_its_order(npz):
    path = npz(x=X, tt=X, usol=SQUARE)
    assert '`columns: {u: "usol[x, t]"}`' in refusal(path, ["x", "t"], ["u"])
    for first, second in ("xt", "tx"):
        samples = read_samples(path, ["x", "t"], ["u"], {"u": f"usol[{first}, {second}]"})
        assert_array_equal(samples.values["u"], samples.coordinates[first] + 100 * samples.coordinates[second])
    assert "not a coordinate" in refusal(path, ["x", "t"], ["u"], {"u": "usol[x, y]"})


def test_each_square_array_has_its_own_order(npz):
    path = npz(x=X, t=X, u=SQUARE, v=SQUARE.T)
    assert 'v: "v[x, t]"' in refusal(path, ["x", "t"], ["u", "v"], {"u": "u[x, t]"})
    samples = read_samples(path, ["x", "t"], ["u", "v"], {"u": "u[x, t]", "v": "v[t, x]"})
    assert_array_equal(samples.values["u"], samples.values["v"])


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": X, "t": 2 * X, "u": 3 * X},
        {"x": X, "t": 4, "u": X + 4},
        {"X": SQUARE, "T": SQUARE.T, "u": SQUARE + SQUARE.T},
        {"x": X, "times": T, "u": U},
    ],
    ids=["columns", "one time", "meshgrid", "optional axis"],
)
def test_other_layouts(npz, arrays):
    samples = read_samples(npz(**arrays), ["x", "t"], ["u"], optional=["t"])
    assert_array_equal(samples.values["u"], arrays["u"].ravel())
    assert_array_equal(samples.values["u"], samples.coordinates["x"] + samples.coordinates["t"])


def test_scattered_points_over_time_with_a_field_of_time_alone(npz):
    samples = read_samples(npz(x=X, y=-X, t=T, u=U, s=2 * T), ["x", "y", "t"], ["u", "s"])
    assert_array_equal(samples.values["u"], samples.coordinates["t"] - samples.coordinates["y"])
    assert_array_equal(samples.values["s"], 2 * samples.coordinates["t"])


def test_points_from_arrays(npz):
    assert as_lists(read_samples(npz(x=T, t=-T), ["x", "t"])) == {"x": [10, 20], "t": [-10, -20]}
    assert as_lists(read_samples(npz(x=X, t=T), ["x", "t"])) == {"x": [0, 0, 0.5, 0.5, 1, 1], "t": [10, 20] * 3}


@pytest.mark.parametrize(
    ("arrays", "expected"),
    [
        ({"x": X, "t": T, "a": U, "b": U}, "`columns: {u: a}` or `columns: {u: b}`"),
        ({"x": X, "a": T, "b": T, "u": U}, "`columns: {t: a}` or `columns: {t: b}`"),
        ({"x": X, "v": X, "u": X}, "no array for `t`"),
        ({"x": X, "t": T, "q": U}, "no array for `u`"),
        ({"x": X, "t": T, "u": SQUARE}, "do not fit together"),
        ({"x": X, "t": T, "u": U * np.inf}, "infinite"),
        ({"x": X, "t": T, "u": np.array([{}])}, "pickled"),
        ({"x": X[:0], "t": X[:0], "u": X[:0]}, "no row has"),
    ],
)
def test_bad_arrays_are_refused_with_their_cause(npz, arrays, expected):
    assert expected in refusal(npz(**arrays), ["x", "t"], ["u"], spare=["q"])


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".h5"])
def test_damaged_array_files(tmp_path, suffix):
    path = save(tmp_path / f"data{suffix}", x=X, t=T, u=U)
    whole = path.read_bytes()
    for content in (whole[:10], whole[:-20], b"x,t,u\n1,2,3\n" * 50):
        path.write_bytes(content)
        assert "cannot be read as" in refusal(path, ["x", "t"], ["u"])


def test_hdf5_groups(tmp_path):
    path = save(tmp_path / "data.h5", **{"mesh/x": X, "a/u": X + 1, "b/u": X + 2})
    assert "`columns: {u: /" in refusal(path, ["x"], ["u"])
    for label in ("b/u", "/b/u"):
        assert as_lists(read_samples(path, ["x"], ["u"], {"u": label})) == {"x": [0, 0.5, 1], "u": [2, 2.5, 3]}


def test_hdf5_never_reads_another_file(tmp_path):
    other = str(save(tmp_path / "other.h5", u=X))
    path = save(tmp_path / "data.h5", x=X, link=h5py.ExternalLink(other, "u"), soft=h5py.SoftLink("/link"))
    with h5py.File(path, "a") as file:
        file["loop"] = file["/"]
        file.create_dataset("stored", (3,), "f8", external=[(other, 0, 24)])
        layout = h5py.VirtualLayout((3,), "f8")
        layout[:] = h5py.VirtualSource(other, "u", (3,))
        file.create_virtual_dataset("virtual", layout)
    for label in ("link", "soft", "stored", "virtual"):
        assert f"`{label}` is not read" in refusal(path, ["x"], ["u"], {"u": label})


def test_huge_grids_are_refused_before_they_are_loaded(tmp_path, npz):
    assert "limit" in refusal(npz(x=np.zeros(10**5), t=np.zeros(10**4)), ["x", "t"])
    with h5py.File(tmp_path / "data.h5", "w") as file:
        for name in "xu":
            file.create_dataset(name, (10**12,), "f8", chunks=(1000,))
    assert "limit" in refusal(tmp_path / "data.h5", ["x"], ["u"])


@pytest.mark.parametrize(
    ("module", "limit"), [(contents, "MAX_ROWS"), (contents, "MAX_NUMBERS"), (text_file, "MAX_TEXT_BYTES")]
)
def test_text_limits(text, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    assert "limit" in refusal(text("x\n1\n2\n3\n"), ["x"])


def test_clean_text_takes_the_fast_path(text, monkeypatch):
    monkeypatch.delattr(text_file, "_cells")
    assert as_lists(read_samples(text('Title\nid,x\n"a, b",1\nc,2\n'), ["x"])) == {"x": [1, 2]}


def test_text_imports_no_heavy_library(text):
    script = (
        "import sys, pathlib; from pinncli.storage.samples import read_samples;"
        "read_samples(pathlib.Path(sys.argv[1]), ['x']);"
        "assert not {'scipy', 'h5py', 'meshio', 'openpyxl', 'torch', 'sympy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, text("x\n1\n")], check=True)
