"""`loadtxt` reads what NumPy reads, as NumPy does."""

import bz2
import gzip
import io
import lzma
import os
import random
import threading
import warnings

import numpy as np
import pytest
from support import BFLOAT16, DTYPES, assert_equal, run_python, sample, setting, without_sanitizers

import strida

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CSV = {"delimiter": ","}
QUOTED = {"delimiter": ",", "quotechar": '"'}
CASES = [
    ("1 2\n3 4", {}),
    ("7", {}),
    ("7", {"ndmin": 1}),
    ("1 2", {"ndmin": 2}),
    ("1\n2", {"ndmin": 2}),
    ("1 2 3\n4 5 6", {"unpack": True}),
    ("# a\n\n 1\t2 # b\n   \n3\xa04\u2003\n5\x1c6", {}),
    ("1 2 // a\n% b\n3 4 % c // d", {"comments": ["//", b"%"]}),
    ("1#2", {"comments": None, "delimiter": "#"}),
    ("1§2\n3§4", {"delimiter": "§"}),
    ("1e2", {"delimiter": "e"}),
    ("1.2", {"delimiter": "."}),
    ("1,5\n2,500", CSV),
    ("1.234;2.500", {"delimiter": b";"}),
    ("100 200\n300 400", {}),
    ("+1 -0 .5 5. 1E3 1e999 -1e999 1e-999 nan -NaN +inf -Infinity 4.9e-324", {}),
    ("1.00000005960464477539062500001", {"dtype": "float32"}),
    ("-9223372036854775808 +9223372036854775807 007", {"dtype": int}),
    ("18446744073709551615", {"dtype": "uint64"}),
    ("0 1 -3 300", {"dtype": bool}),
    ("(1+2j),1+-2j,1++2j,2j,( 1-2j ),(1),nan+nanj", CSV | {"dtype": complex}),
    ("a\n# b\n1 2\n\n# c\n3 4\nend", {"skiprows": 2, "max_rows": 2}),
    ("1 2 3\n4 5", {"usecols": -1}),
    ("a 1 2\nb 3 4 c", {"usecols": (2, 1, 2)}),
    ("1 2\n3 4", {"usecols": np.arange(1), "ndmin": 2}),
    ("1 2\n3 4", {"usecols": [], "ndmin": 2}),
    ('"1"2,"3\n"\n"4" ,5', QUOTED),
    ('"a,""#\nb",1\nc",2', QUOTED | {"usecols": 1}),
    ('1,"2', QUOTED),
    ("'a b' 1\n c '2'", {"quotechar": "'", "usecols": 1}),
    ("1 2 3", {"converters": {-1: lambda _: 9}}),
    ("1 2 3", {"converters": {2: lambda _: 9, 7: len}, "usecols": (2, 0)}),
    ('x, "y" \n,', CSV | {"converters": len}),
    ("1,2\n  \n3,4", CSV | {"converters": len, "usecols": 0}),
    ("1,5 2,5", {"converters": lambda cell: cell.replace(",", ".")}),
    ("a b", {"converters": {0: lambda _: None, 1: lambda _: np.float32(2)}}),
    ("a", {"converters": lambda _: 2.5, "dtype": int}),
    ("é", {"converters": lambda cell: cell[0], "encoding": "bytes"}),
]


@pytest.mark.parametrize(("text", "options"), CASES)
def test_arguments(device, text, options):
    result = strida.loadtxt(io.StringIO(text), **options)
    assert result.device == strida.default_device()
    with warnings.catch_warnings():
        # NumPy before 2.5 warns that it has changed how `max_rows` counts.
        warnings.filterwarnings("ignore", "Input line .* contained no data")
        assert_equal(result, np.loadtxt(io.StringIO(text), **options))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_comes_back(device, dtype, tmp_path):
    values = sample((7, 3), dtype)
    strida.savetxt(tmp_path / "x.txt", strida.asarray(values), "%d" if dtype.kind in "biu" else "%.18e")
    assert_equal(strida.loadtxt(tmp_path / "x.txt", dtype), values)
    if dtype != BFLOAT16:
        assert_equal(strida.asarray(values), np.loadtxt(tmp_path / "x.txt", dtype))


@pytest.mark.parametrize("options", [{}, {"ndmin": 2}, {"usecols": (0, 1)}, {"skiprows": 9}, {"max_rows": 0}])
def test_no_data_warns(device, options):
    with pytest.warns(UserWarning, match="no data"):
        result = strida.loadtxt(["# a", ""], **options)
    with pytest.warns(UserWarning, match="no data"):
        assert_equal(result, np.loadtxt(["# a", ""], **options))


def test_whatever_numpy_reads_of_random_text():
    generator = random.Random(0)
    words = [
        "1",
        "23",
        "4.5",
        "-6e1",
        "100",
        "1",
        "2",
        " ",
        " ",
        "\t",
        ",",
        ",",
        ";",
        "\n",
        "\n",
        '"',
        "#",
        "x",
        "#N/A",
    ]
    choices = {
        "delimiter": [None, None, ",", "\t", " "],
        "quotechar": [None, '"'],
        "usecols": [None, None, 0, -1, (1, 0)],
        "skiprows": [0, 0, 1],
        "max_rows": [None, None, 1, 2],
        "converters": [None, None, None, len, {0: len}],
    }
    compared = 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(20_000):
            text = "".join(generator.choices(words, k=generator.randrange(12)))
            options = {name: generator.choice(values) for name, values in choices.items()}
            if options["quotechar"] and options["converters"]:
                continue  # they would see that a quote which is never closed takes in a last line end
            try:
                result = strida.loadtxt(io.StringIO(text), ndmin=2, **options)
            except strida.exceptions.ValueError as error:
                result = error
            try:
                expected = np.loadtxt(io.StringIO(text), ndmin=2, **options)
            except ValueError:
                continue
            assert isinstance(result, strida.Array), (text, options, result)
            assert (result.shape, result.tolist()) == (expected.shape, expected.tolist()), (text, options)
            compared += 1
    assert compared > 5000


TEXT = "# é\n1 2\n3 4\n"
TABLE = np.array([[1.0, 2], [3, 4]])


@pytest.mark.parametrize("encoding", [None, "latin-1", "utf_16", "utf-8-sig"])
def test_kinds_of_source(tmp_path, encoding):
    data = TEXT.encode(encoding or "utf-8")
    lines = TEXT.splitlines()
    sources = [io.BytesIO(data), io.StringIO(TEXT), lines, (line.encode(encoding or "utf-8") for line in lines)]
    for suffix, compress in {"txt": bytes, "gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}.items():
        sources.append(tmp_path / f"x.{suffix}")
        sources[-1].write_bytes(compress(data))
    for source in [*sources, str(sources[-1]), np.array(lines)]:
        assert_equal(strida.loadtxt(source, encoding=encoding), TABLE)


def test_gzip_members_are_joined_and_damage_is_refused(tmp_path):
    path, data = tmp_path / "x.gz", gzip.compress(TEXT.encode() * 100_000)
    path.write_bytes(data * 2 + bytes(8))
    assert_equal(strida.loadtxt(path), np.tile(TABLE, (200_000, 1)))
    for damaged, complaint in [(data[:-3], "cut short"), (data[:-5] + bytes(5), "damaged"), (b"1 2\n", "not a gzip")]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=complaint):
            strida.loadtxt(path)


@pytest.mark.parametrize(
    "kind", [io.StringIO, lambda text: io.BytesIO(text.encode()), lambda text: iter(text.split("\n"))]
)
def test_max_rows_leaves_the_rest_for_the_next_call(kind):
    source = kind("Title\nx,y\n1.5,2\n# a\n\n3.5,4\n5 6 7\n8\n")
    assert strida.loadtxt(source, max_rows=2).tolist() == [[1.5, 2], [3.5, 4]]
    assert strida.loadtxt(source, max_rows=1).tolist() == [5, 6, 7]
    assert strida.loadtxt(source).tolist() == 8


@pytest.fixture(scope="module")
def long_table():
    values = np.random.default_rng(0).normal(size=(60_000, 3)).round(5)
    return values, [",".join(map(str, row)) for row in values.tolist()]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " # a\n\n"])
def test_batches_and_pieces(device, tmp_path, long_table, threads, ending):
    values, lines = long_table
    path = tmp_path / "x.csv"
    path.write_bytes(ending.join(lines).encode())
    with setting(strida.num_threads, strida.set_num_threads, threads):
        assert_equal(strida.loadtxt(path), values)
        assert_equal(strida.loadtxt(path, skiprows=0, max_rows=41_234, usecols=(2, 0)), values[:41_234, [2, 0]])
        path.write_bytes(ending.join([*lines[:50_000], "1,x,3", *lines]).encode())
        line = 50_000 * max(ending.count("\n"), 1) + 1
        with pytest.raises(ValueError, match=f"line {line} of .*'x' in column 2.*max_rows=50000"):
            strida.loadtxt(path)
        assert_equal(strida.loadtxt(path, max_rows=50_000), values[:50_000])


def test_quoted_line_breaks_cross_pieces(long_table):
    values, lines = long_table
    text = "".join(f'"a\n7,8,9,10\nb",{line}\n' for line in lines)
    with setting(strida.num_threads, strida.set_num_threads, 3):
        assert_equal(strida.loadtxt(io.StringIO(text), usecols=(1, 2, 3), **QUOTED), values)


def test_rows_longer_than_a_batch():
    values = np.arange(500_000).reshape(2, -1) * 7 % 1001
    assert_equal(strida.loadtxt([" ".join(map(str, row)) for row in values.tolist()], int), values)


def test_a_pipe_that_another_thread_fills(tmp_path):

    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_text, args=(TEXT * 50_000,))
    writer.start()
    assert strida.loadtxt(tmp_path / "pipe").shape == (100_000, 2)
    writer.join()


@without_sanitizers
def test_memory_is_the_results_and_little_more(tmp_path):
    (tmp_path / "x.txt").write_text("1 2 3 4 5 6 7 8 9 0\n" * 1_500_000)
    program = f"""
        import re, strida
        def peak():
            return int(re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0]) * 1024
        before = peak()
        x = strida.loadtxt({str(tmp_path / "x.txt")!r}, device="cpu")
        assert peak() - before < x.nbytes + 40e6, peak() - before
        assert x[0].tolist() == x[700_001].tolist() == x[-1].tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 9, 0]
    """
    run_python(program, {"STRIDA_NUM_THREADS": "2"})


@pytest.mark.parametrize(
    ("source", "options", "error", "complaint"),
    [
        ("missing.txt", {}, FileNotFoundError, "missing.txt"),
        (5, {}, ValueError, "a path, a file or lines"),
        ([5], {}, TypeError, "str or bytes"),
        (["1"], {"dtype": "U3"}, TypeError, "U3"),
        (["1"], {"ndmin": 3}, ValueError, "ndmin"),
        (["1"], {"skiprows": -1}, ValueError, "skiprows"),
        (["1"], {"max_rows": 1.5}, TypeError, "1.5"),
        (["1"], {"usecols": [0.5]}, TypeError, "0.5"),
        (["1"], {"usecols": 2**63 - 1}, ValueError, "usecols has"),
        (["1"], {"delimiter": ", "}, TypeError, "one character"),
        (["1"], {"delimiter": "\n"}, TypeError, "one character"),
        (["1"], {"delimiter": "#"}, TypeError, "comments"),
        (["1"], {"quotechar": " "}, TypeError, "quotechar"),
        (["1"], {"comments": ""}, ValueError, "empty"),
        (["1"], {"decimal": ";"}, ValueError, "decimal"),
        (["1"], {"decimal": ",", "thousands": ","}, ValueError, "thousands"),
        (["1"], {"filling_values": np.nan, "dtype": int}, ValueError, "nan"),
        (["1"], {"converters": {0: 5}}, TypeError, "can be called"),
        (["1"], {"converters": {3: len}}, ValueError, "column 3"),
        (["1"], {"converters": lambda _: 300, "dtype": "uint8"}, ValueError, "line 1.*300"),
        (["1"], {"converters": lambda _: 1j}, ValueError, "line 1.*complex"),
        (["1", "256"], {"dtype": "uint8"}, ValueError, "line 2.*'256'.*does not fit uint8"),
        (["1", "-129"], {"dtype": "int8"}, ValueError, "does not fit int8"),
        (["1", str(2**64)], {"dtype": "uint64"}, ValueError, "does not fit uint64"),
        (["1", "1.5"], {"dtype": int}, ValueError, "does not fit int64"),
        (["1", "nan(1)"], {}, ValueError, "not a number"),
        (["1", "+-1"], {}, ValueError, "not a number"),
    ],
)
def test_errors(source, options, error, complaint):
    with pytest.raises(error, match=f"(?i)loadtxt: .*{complaint}"):
        strida.loadtxt(source, **options)


def test_what_a_converter_or_a_generator_raises_is_kept():
    def fail(error):
        raise error

    with pytest.raises(ValueError, match=r"line 1.*converter.*'a'") as caught:
        strida.loadtxt(["a"], converters=lambda _: fail(KeyError()))
    assert isinstance(caught.value.__cause__, KeyError)
    with pytest.raises(KeyboardInterrupt):
        strida.loadtxt(["a"], converters=lambda _: fail(KeyboardInterrupt()))
    with pytest.raises(KeyError):
        strida.loadtxt(fail(KeyError()) for _ in "a")
