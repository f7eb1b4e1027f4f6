"""`savetxt` writes the bytes that NumPy writes, and replaces a file whole or not at all."""

import bz2
import gzip
import io
import itertools
import lzma

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, noise, sample, setting

import strida


def written(library, values, *arguments, **options):
    file = io.StringIO()
    library.savetxt(file, values, *arguments, **options)
    return file.getvalue()


def check(values, *arguments, **options):
    expected = written(np, values, *arguments, **options)
    assert written(strida, strida.asarray(values), *arguments, **options) == expected, arguments


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dtypes(device, dtype):
    for fmt in ["%.18e", "%g", "%s", "%r", "%8.3f", "%d"]:
        check(sample((5, 3), dtype), fmt)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(device, layout):
    values = sample((6, 4))
    x, expected = LAYOUTS[layout](strida, values), LAYOUTS[layout](np, values)
    assert written(strida, x) == written(np, expected)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (2, 0), (1,), (4,), (1, 5000)])
def test_shapes(device, shape):
    check(sample(shape), header="a")


def test_every_flag_width_and_precision():
    reals = np.array([0, -0.0, 0.5, -2.5, 1e-5, 0.0001, 99999.95, 123456789, 1e22, -1.7e308, 5e-324])
    special = np.array([np.nan, -np.nan, np.inf, -np.inf])
    integers = np.array([0, 7, -255, 2**63 - 1, -(2**63)])
    kinds = [(reals, "eEfFgGdis"), (special, "eFgs"), (integers, "duoxXes"), (np.array([2**64 - 1], "uint64"), "dx")]
    flags = ["", "-", "+", " ", "#", "0", "+0#", "-0", " +"]
    for (values, types), flag, width, precision in itertools.product(kinds, flags, ["", "12"], ["", ".", ".1", ".20"]):
        for kind in types:
            check(values, f"%{flag}{width}{precision}{kind}")
    check(np.array([65, 0xE9, 0x20AC, 0x1F600]), "%3c")


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (float, {"fmt": "x=%ld, y=%.2f", "delimiter": "ignored"}),
        (float, {"fmt": ["%d%%", "%5.1f"], "delimiter": " µ ", "newline": "\r\n"}),
        (float, {"header": "a\nb", "footer": "c\n", "comments": "// ", "newline": ";"}),
        (float, {"header": "x,y", "comments": "", "delimiter": ","}),
        (complex, {"fmt": "%.1f%+.1fj %g+%gj"}),
        (complex, {"fmt": ("%g%+gj", "(%g, %g)"), "header": "+-"}),
    ],
)
def test_options(device, dtype, options):
    check(sample((4, 2), dtype), **options)


def test_batches_and_pieces(device):
    with setting(strida.num_threads, strida.set_num_threads, 3):
        check(noise((90_001, 3), "float64"), "%.3f")


@pytest.mark.parametrize("encoding", [None, "latin-1", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("suffix", ["txt", "gz", "bz2", "xz"])
def test_encodings_and_compression(tmp_path, encoding, suffix):
    values = noise((3000, 3), "float64")
    strida.savetxt(tmp_path / f"x.{suffix}", values, header="é", encoding=encoding)
    np.savetxt(tmp_path / "expected", values, header="é", encoding=encoding or "utf-8")
    decompress = {"txt": bytes, "gz": gzip.decompress, "bz2": bz2.decompress, "xz": lzma.decompress}[suffix]
    assert decompress((tmp_path / f"x.{suffix}").read_bytes()) == (tmp_path / "expected").read_bytes()


def test_a_binary_file_gets_latin_1():
    file = io.BytesIO()
    strida.savetxt(file, [[1, 2]], "%d", header="é")
    assert file.getvalue() == b"# \xe9\n1 2\n"


@pytest.mark.parametrize(
    ("values", "options", "error"),
    [
        (1.0, {}, ValueError),
        (np.ones((1, 1, 1)), {}, ValueError),
        (np.ones((1, 3)), {"fmt": "%d %d"}, ValueError),
        (np.ones((1, 3)), {"fmt": ["%d"]}, ValueError),
        (np.ones((1, 1)), {"fmt": ["%d %d"]}, TypeError),
        (np.ones(1), {"fmt": 5}, ValueError),
        (np.ones(1), {"fmt": "%"}, ValueError),
        (np.ones(1), {"fmt": "%y"}, ValueError),
        (np.ones(1), {"fmt": "%99999999999d"}, ValueError),
        (np.ones(1), {"fmt": "%x"}, TypeError),
        (np.r_[np.ones(300_000), np.nan], {"fmt": "%d"}, ValueError),
        (np.r_[1, np.inf], {"fmt": "%d"}, OverflowError),
        (np.ones(1), {"footer": "é", "encoding": "ascii"}, UnicodeEncodeError),
    ],
)
def test_a_failure_leaves_the_old_file(tmp_path, values, options, error):
    path = tmp_path / "x.txt"
    path.write_text("old")
    with pytest.raises(error):
        strida.savetxt(path, values, **options)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
