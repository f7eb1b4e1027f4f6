"""`.npy` files and bare elements: NumPy reads ours, we read NumPy's, and damaged files are refused."""

import errno
import gzip
import io
import os
import pickle

import numpy as np
import pytest
from file_support import BLOCK_BYTES, Trickle, npy_bytes, refused, written
from support import BFLOAT16, DTYPES, LAYOUTS, Meter, assert_equal, host, sample, stored

import strida

pytestmark = pytest.mark.usefixtures("device")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "données.npy"


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != BFLOAT16], ids=str)
@pytest.mark.parametrize("byte_order", "<>")
def test_dtypes(path, dtype, byte_order, device):
    x = sample((30, 50), dtype)
    np.save(path, x.astype(dtype.newbyteorder(byte_order)))
    assert_equal(strida.load(path), x)
    assert strida.load(str(path)).device == device


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,), (2, 3, 4), (700, 900)], ids=str)
@pytest.mark.parametrize("order", "CF")
def test_shapes_and_orders(path, shape, order):
    x = np.asarray(sample(shape), order=order)
    np.save(path, x)
    loaded = strida.load(path)
    assert_equal(loaded, x)
    assert loaded.flags.f_contiguous == x.flags.f_contiguous


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)], ids=str)
def test_format_versions(path, version):
    x = np.array([3, -4, 2**50])
    with path.open("wb") as file:
        np.lib.format.write_array(file, x, version)
    assert_equal(strida.load(path), x)


def test_a_file_cut_short_anywhere_is_refused(path):
    np.save(path, np.arange(4))
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(strida.exceptions.ValueError, match=r"^load"):
            strida.load(path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"NUMPY", b"NUMPX"),
        (b"<i8", b"<U2"),
        (b"<i8'", b"|O' "),
        (b"(4,)", b"(-4)"),
        (b"False", b"\xff\xfe123"),
        (b"(4,), }" + b" " * 20, b"(%d, 9), }   " % 2**62),
    ],
)
def test_a_damaged_header_is_refused(path, old, new):
    np.save(path, np.arange(4))
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(strida.Error, match=r"^load"):
        strida.load(path)


def test_a_missing_file_is_the_usual_error(path):
    with pytest.raises(FileNotFoundError, match=path.name) as caught:
        strida.load(path)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, strida.Error)
        assert isinstance(error, FileNotFoundError)
        assert error.errno == errno.ENOENT


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_saving_gives_the_bytes_that_numpy_does(dtype):
    for shape in [(), (0,), (3, 0), (1,), (7, 5), (1,) * 32, (12345, 0, 10**9)]:
        x = sample(shape, dtype)
        contents = written(strida.save, strida.asarray(x))
        assert contents == written(np.save, x)
        assert_equal(strida.load(io.BytesIO(contents)), x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_saving_any_layout(path, layout):
    x = sample((30, 4, 50))
    strida.save(path, LAYOUTS[layout](strida, x))
    assert path.read_bytes() == written(np.save, LAYOUTS[layout](np, x))


def test_views_are_saved_as_their_values(path):
    strida.save(path, strida.broadcast_to(strida.asarray([7, 8, 9]), (5, 3)))
    assert strida.load(path).tolist() == [[7, 8, 9]] * 5
    strida.save(path, strida.arange(24).reshape(4, 6)[::-2, 1::2])
    assert strida.load(path).tolist() == [[19, 21, 23], [7, 9, 11]]


@pytest.mark.parametrize("value", [[[1, 2], [3, 4]], 2.5, np.float16(3), np.arange(6.0)[::2]], ids=repr)
def test_saving_what_is_not_a_strida_array(value):
    assert written(strida.save, value) == written(np.save, value)


def test_a_pending_array_is_saved_and_stays_usable(path):
    x = sample((70, 90))
    pending = (stored(x) * 2 + 1).T[::2]
    strida.save(path, pending)
    assert_equal(np.load(path), (x * 2 + 1).T[::2])
    assert_equal(pending, (x * 2 + 1).T[::2])


LARGE_VIEWS = {
    "whole": lambda xp, x: x,
    "transposed": lambda xp, x: x.reshape(6, -1).T,
    "reversed": lambda xp, x: x[::-1],
    "rows_longer_than_a_block": lambda xp, x: x.reshape(2, -1)[::-1],
    "cut_on_an_inner_axis": lambda xp, x: x.reshape(1, 2, 3, -1)[:, ::-1, :, 1:],
    "broadcast": lambda xp, x: xp.broadcast_to(x[:1000], (5, 1001, 1000)),
}


@pytest.mark.parametrize("view", LARGE_VIEWS)
def test_large_arrays_pass_in_blocks(path, view):
    x = np.arange(6 * (BLOCK_BYTES // 20 + 7))
    array = LARGE_VIEWS[view](strida, stored(x))
    meter = Meter()
    strida.save(path, array)
    assert meter.peak_extra_bytes <= BLOCK_BYTES < array.nbytes / 2
    assert np.array_equal(np.load(path), LARGE_VIEWS[view](np, x))


def test_a_large_pending_array_is_stored_only_if_the_planner_would(path):
    x = np.arange(2100.0)
    vector = stored(x)
    meter = Meter()
    strida.save(path, vector[:, None] * vector)
    assert meter.peak_extra_bytes < 1.1 * BLOCK_BYTES
    assert np.array_equal(np.load(path), np.outer(x, x))

    matrix = strida.load(path)
    centred = matrix - matrix.mean(axis=0)
    meter = Meter()
    strida.save(path, centred)
    assert meter.peak_extra_bytes < centred.nbytes + 1.1 * BLOCK_BYTES
    assert np.array_equal(np.load(path), host(centred))


@pytest.mark.parametrize("descr", ["<f8", ">c8"])
@pytest.mark.parametrize("source", ["path", "stream"])
def test_a_large_array_is_loaded_in_place(path, descr, source):
    x = np.arange(2 * BLOCK_BYTES // 8 + 3).astype(descr)
    np.save(path, x)
    meter = Meter()
    loaded = strida.load(path if source == "path" else Trickle(path.read_bytes(), 999_999))
    assert x.nbytes <= meter.peak_extra_bytes < x.nbytes + 4096
    assert np.array_equal(host(loaded), x)


def test_the_device_can_be_chosen(path, device):
    np.save(path, np.arange(3))
    assert strida.load(path, device="cpu").device == "cpu"
    assert strida.load(path, device=device).device == device


@pytest.mark.parametrize("descr", ["<V2", "|V2", "bfloat16"])
def test_spellings_of_bfloat16(descr):
    x = sample(5, BFLOAT16)
    assert_equal(strida.load(io.BytesIO(npy_bytes(descr, (5,), x.tobytes()))), x)


def test_several_arrays_in_one_stream(path):
    arrays = [sample((3, 4)), sample(0), sample((), "int8"), sample(30_000, "float64")]
    with path.open("wb") as file:
        for x in arrays:
            strida.save(file, strida.asarray(x))
        contents = path.read_bytes()
    assert contents == b"".join(written(np.save, x) for x in arrays)
    with path.open("rb") as buffered, path.open("rb", buffering=0) as raw:
        zipped = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(contents)))
        for file in (buffered, raw, zipped, io.BytesIO(contents), Trickle(contents, 7)):
            for x in arrays:
                assert_equal(strida.load(file), x)
            with pytest.raises(EOFError, match="no data is left"):
                strida.load(file)
    assert_equal(strida.load(path), arrays[0])


@pytest.mark.parametrize("opened", [io.BytesIO, Trickle])
def test_a_lying_header_is_refused_before_allocating(opened):
    with refused("needs 8000000000000 bytes, but 100000 are left"):
        strida.load(opened(npy_bytes("<f8", (10**12,), bytes(100_000))))
    with refused("more than 32 axes"):
        strida.load(opened(npy_bytes("<f8", (1,) * 33, bytes(8))))
    with refused("is 80 bytes, but max_bytes is 79"):
        strida.load(opened(npy_bytes("<f8", (10,), bytes(80))), max_bytes=79)
    assert strida.load(opened(npy_bytes("<f8", (10,), bytes(80))), max_bytes=80).shape == (10,)
    with pytest.raises(ValueError, match="needs 80 bytes, but 79 are left"):
        strida.load(opened(npy_bytes("<f8", (10,), bytes(79))))


def test_nothing_is_unpickled(path, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    for contents in (written(np.save, np.array([MakesFolder()])), pickle.dumps(MakesFolder())):
        path.write_bytes(contents)
        with refused("never unpickles"):
            strida.load(path, allow_pickle=True)
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("order", "CF")
def test_mapping(path, order):
    x = np.asarray(sample((300, 50)), order=order)
    np.save(path, x)
    read_only, private, shared = (strida.load(path, mode, device="cpu") for mode in ("r", "c", "r+"))
    assert_equal(read_only, x)
    with pytest.raises(ValueError, match="read-only"):
        read_only[0] = 1
    private[1] = 100
    before = shared + 0
    shared[0] = 200
    assert_equal(before, x)
    x[0] = 200
    assert_equal(np.load(path), x)
    assert_equal(read_only, x)
    # A save makes a new file, so a mapping of the old one stays valid.
    strida.save(path, read_only[:2] * 2)
    assert_equal(read_only, x)
    assert_equal(np.load(path), x[:2] * 2)
    del read_only, private, shared
    with open("/proc/self/maps") as mappings:
        assert str(path) not in mappings.read()


def test_what_cannot_be_mapped_is_read(path, device):
    x = np.arange(5, dtype=">i4" if device == "cpu" else "<i4")
    np.save(path, x)
    unaligned = path.with_name("unaligned.npy")
    unaligned.write_bytes(npy_bytes("<i4", (5,), x.astype("<i4").tobytes()))
    for source in (lambda: path, lambda: unaligned, lambda: io.BytesIO(path.read_bytes())):
        for mode in "rc":
            loaded = strida.load(source(), mode)
            assert (loaded.tolist(), loaded.device, loaded.flags.writeable) == (x.tolist(), device, mode == "c")
        with refused("cannot map"):
            strida.load(source(), "r+")
    with refused("mmap_mode must be"):
        strida.load(path, "w+")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_bare_elements(path, dtype, device):
    x = sample((6, 7), dtype)
    strida.asarray(x).T.tofile(path)
    assert path.read_bytes() == x.T.tobytes()
    assert_equal(strida.fromfile(path, dtype), x.T.ravel())
    assert strida.fromfile(path, dtype.name).device == device


@pytest.mark.parametrize("dtype", ["<i2", ">i4", ">c16"])
@pytest.mark.parametrize(("count", "offset"), [(-1, 0), (-1, 3), (0, 0), (4, 5), (10**6, 1), (-1, 200_001)])
def test_fromfile_is_as_numpys(path, dtype, count, offset):
    contents = sample(200_001, "uint8").tobytes()
    path.write_bytes(contents)
    expected = np.fromfile(path, dtype, count, offset=offset).astype(dtype[1:])
    for file in (path, io.BytesIO(contents), Trickle(contents, 5000)):
        assert_equal(strida.fromfile(file, dtype, count, offset=offset), expected)


def test_fromfile_goes_on_from_the_position_and_refuses_a_bad_offset():
    file = io.BytesIO(bytes(range(10)))
    assert [strida.fromfile(file, "u1", 2, offset=1).tolist() for _ in range(2)] == [[1, 2], [4, 5]]
    for offset in (-1, 5):
        with pytest.raises(ValueError, match=f"^fromfile: the offset.* {offset}"):
            strida.fromfile(file, offset=offset)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize("format", ["%s", "%8s"])
def test_bare_elements_as_text(path, tmp_path, dtype, format):
    x = (sample((3, 4), dtype) / 3).astype(dtype)
    x.tofile(tmp_path / "numpy.txt", ", ", format)
    strida.asarray(x).tofile(path, ", ", format)
    assert path.read_text() == (tmp_path / "numpy.txt").read_text()
    if x.dtype.kind != "c":
        assert_equal(strida.fromfile(path, dtype, sep=","), x.ravel())
