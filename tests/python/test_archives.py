"""`.npz` and `.safetensors` files, against NumPy, `zipfile` and the safetensors package."""

import gc
import io
import json
import multiprocessing
import os
import pickle
import struct
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors
import safetensors.numpy
from file_support import BLOCK_BYTES, Trickle, npy_bytes, refused, written
from support import BFLOAT16, DTYPES, LAYOUTS, assert_equal, host, noise, sample

import strida

ARRAYS = {str(dtype): sample((3, 5), dtype) for dtype in DTYPES if dtype not in (BFLOAT16, "complex128")} | {
    "0-d": sample(()),
    "empty": sample((0, 3)),
    'layer/naïve "größe".npy': noise(300_001),
}
SAVERS = {
    "savez": lambda file, arrays: strida.savez(file, **arrays),
    "savez_compressed": lambda file, arrays: strida.savez_compressed(file, **arrays),
    "save_safetensors": strida.save_safetensors,
}
each_format = pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "arrays.npz"


def on_device(arrays):
    return {name: strida.asarray(x) for name, x in arrays.items()}


def assert_holds(archive, arrays):
    assert sorted(archive) == sorted(arrays)
    for name, x in arrays.items():
        assert_equal(archive[name], x)


def zip_of(members, method=zipfile.ZIP_STORED, zip64=False):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, contents in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(contents)
    return file.getvalue()


def safetensors_of(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return io.BytesIO(struct.pack("<Q", len(text)) + text + data)


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_npz_both_ways(path, name, device):
    arrays = ARRAYS | {"complex128": sample(4, "complex128"), "fortran": sample((4, 5)).T}
    getattr(np, name)(path, **arrays, big_endian=np.arange(3, dtype=">i2"))
    assert_holds(strida.load(path), arrays | {"big_endian": np.arange(3, dtype="i2")})
    assert strida.load(path)["fortran"].device == device
    assert strida.load(path, device="cpu")["fortran"].device == "cpu"

    getattr(strida, name)(path, **on_device(arrays))
    for contents in (path.read_bytes(), written(getattr(strida, name), **on_device(arrays))):
        assert_holds(np.load(io.BytesIO(contents)), arrays)
        assert_holds(strida.load(io.BytesIO(contents)), arrays)
        methods = {member.compress_type for member in zipfile.ZipFile(io.BytesIO(contents)).infolist()}
        assert methods == {zipfile.ZIP_STORED if name == "savez" else zipfile.ZIP_DEFLATED}


def test_a_local_header_in_a_file_has_the_sizes(path):
    strida.savez_compressed(path, small=np.arange(3), large=noise(100_000))
    for member in zipfile.ZipFile(path).infolist():
        fields = struct.unpack_from("<3I", path.read_bytes(), member.header_offset + 14)
        assert fields == (member.CRC, member.compress_size, member.file_size)


def test_safetensors_both_ways(tmp_path, device):
    path, metadata = tmp_path / "model.safetensors", {"format": "np", "note": 'ü "\n\0'}
    safetensors.numpy.save_file(ARRAYS, path, metadata)
    archive = strida.load(path)
    assert_holds(archive, ARRAYS)
    assert (archive.metadata, archive["0-d"].device) == (metadata, device)

    strida.save_safetensors(path, on_device(ARRAYS), metadata)
    assert_holds(safetensors.numpy.load_file(path), ARRAYS)
    assert safetensors.safe_open(path, "np").metadata() == metadata
    contents = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", contents)[0]
    header = json.loads(contents[8:start])
    assert all((start + header[name]["data_offsets"][0]) % x.itemsize == 0 for name, x in ARRAYS.items())

    strida.save(path, {"x": [1, 2]})
    assert_holds(safetensors.numpy.load_file(path), {"x": np.array([1, 2])})


def test_bfloat16_in_safetensors(device):
    x = sample((4, 3), BFLOAT16)
    [(name, tensor)] = safetensors.deserialize(written(strida.save_safetensors, on_device({"x": x})))
    assert (name, tensor["dtype"], tensor["shape"], bytes(tensor["data"])) == ("x", "BF16", [4, 3], x.tobytes())
    assert_equal(strida.load(io.BytesIO(safetensors.numpy.save({"x": x})))["x"], x)


@each_format
def test_layouts_and_sources(path, save, device):
    x = sample((20, 30), BFLOAT16)
    save(path, {name: layout(strida, x) for name, layout in LAYOUTS.items()})
    after_a_prefix = io.BytesIO(b"prefix" + path.read_bytes())
    after_a_prefix.seek(6)
    with path.open("rb") as opened:
        for file in (os.fsencode(path), opened, after_a_prefix, Trickle(path.read_bytes(), 100)):
            archive = strida.load(file, mmap_mode="r")
            assert archive.files == list(LAYOUTS)
            assert_holds(archive, dict.fromkeys(LAYOUTS, x))


@each_format
def test_an_array_of_several_blocks(path, save, device):
    x = np.repeat(np.arange(1025.0), BLOCK_BYTES // 8 // 1024)
    save(path, {"x": strida.asarray(x)[::-1]})
    assert np.array_equal(host(strida.load(path)["x"]), x[::-1])


@each_format
def test_no_arrays(path, save):
    save(path, {})
    assert len(strida.load(path)) == 0
    assert len((safetensors.numpy.load_file if save is strida.save_safetensors else np.load)(path)) == 0


def test_the_mapping(path):
    strida.savez(path, [1], [2], weights=[3], allow_pickle=False)
    descriptors = len(os.listdir("/proc/self/fd"))
    with strida.load(path) as archive:
        assert isinstance(archive, Mapping)
        assert isinstance(archive, strida.Archive)
        assert archive.files == ["weights", "arr_0", "arr_1"]
        assert {name: x.tolist() for name, x in archive.items()} == {"weights": [3], "arr_0": [1], "arr_1": [2]}
        assert archive["weights.npy"].tolist() == archive.f.weights.tolist() == [3]
        assert ("arr_0" in archive, "arr_2" in archive, 0 in archive) == (True, False, False)
        assert (archive.get("other"), archive.metadata, hasattr(archive.f, "other")) == (None, {}, False)
        assert "weights, arr_0" in repr(archive)
        archive["weights"][0] = 7
        kept = archive["weights"]
        with pytest.raises(KeyError, match="other"):
            archive["other"]
        with pytest.raises(TypeError, match=r"dict\(archive\)"):
            pickle.dumps(archive)
    assert len(os.listdir("/proc/self/fd")) <= descriptors
    assert kept.tolist() == [3]
    with refused("is closed"):
        archive["weights"]


def test_an_archive_outlives_its_name_and_its_caller(path):
    strida.savez(path, x=[1])
    archives = [strida.load(path), strida.load(io.BytesIO(path.read_bytes()))]
    strida.savez(path, **archives[0], y=[2])
    gc.collect()
    assert [archive["x"].tolist() for archive in archives] == [[1], [1]]
    assert strida.load(path).files == ["x", "y"]
    truncated = strida.load(path)
    os.truncate(path, 10)
    with refused("shrank"):
        truncated["y"]


@each_format
def test_threads_share_an_archive(path, save):
    arrays = {str(seed): sample(20_000, seed=seed) for seed in range(6)}
    save(path, arrays)
    with ThreadPoolExecutor(4) as pool:
        for archive in (strida.load(path), strida.load(io.BytesIO(path.read_bytes()))):
            list(pool.map(assert_holds, [archive] * 8, [arrays] * 8))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_children_share_an_archive(path):
    strida.savez(path, **ARRAYS)
    archive = strida.load(path)
    context = multiprocessing.get_context("fork")
    children = [context.Process(target=assert_holds, args=(archive, ARRAYS)) for _ in range(3)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0, 0]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("limit", [zipfile.ZIP64_LIMIT, 0], ids=["local", "everywhere"])
def test_zip64_records(method, limit, monkeypatch, device):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)
    members = {
        "first.npy": npy_bytes("<i4", (300,), struct.pack("<300i", *[4] * 300)),
        "second.npy": npy_bytes("<f8", (2, 2), struct.pack("<4d", 0.5, -1.5, 2.5, 8.0)),
        "third.npy": npy_bytes("|u1", (3,), bytes([9, 200, 31])),
    }
    archive = strida.load(io.BytesIO(zip_of(members, method, zip64=True)))
    values = [archive[name].tolist() for name in ("second", "first", "third")]
    assert values == [[[0.5, -1.5], [2.5, 8.0]], [4] * 300, [9, 200, 31]]


def test_a_member_over_4_gib(path):
    class Sparse:
        """Leaves a hole in the file for each large write, since those are all zeros."""

        def write(self, data):
            file.seek(len(data), os.SEEK_CUR) if len(data) > 100_000 else file.write(data)

    size = 2**32 + 2**20
    with path.open("wb") as file:
        strida.savez(Sparse(), large=strida.broadcast_to(strida.zeros(1), (size // 8,)), after=[1, 2])
    large, after = zipfile.ZipFile(path).infolist()
    assert large.file_size == large.compress_size == size + 128 < after.header_offset
    archive = strida.load(path, max_bytes=100)
    assert archive["after"].tolist() == np.load(path)["after"].tolist() == [1, 2]
    with refused(f"is {size} bytes, but max_bytes"):
        archive["large"]
    if os.environ.get("STRIDA_TEST_LARGE"):
        assert strida.load(path)["large"].nbytes == np.load(path)["large"].nbytes == size


def test_more_members_than_a_plain_zip_file_counts():
    contents = written(strida.savez, *[strida.asarray(7)] * 65_536)
    assert len(zipfile.ZipFile(io.BytesIO(contents)).namelist()) == 65_536
    assert strida.load(io.BytesIO(contents))["arr_65535"] == 7
    # Writers without zip64 give the most that the field holds, or let the count wrap round.
    plain = bytearray(contents[: contents.rindex(b"PK\6\6")] + contents[contents.rindex(b"PK\5\6") :])
    for count in (65_535, 0):
        struct.pack_into("<2H", plain, len(plain) - 14, count, count)
        assert len(strida.load(io.BytesIO(plain))) == 65_536


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_what_other_tools_put_in_a_zip_file(path):
    np.savez(path, x=[1], words=["text"], objects=np.array([{}]))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("x.npy", written(np.save, [2]))
        archive.writestr("folder/", b"")
        archive.writestr("notes.txt", b"not an array")
        archive.writestr("bzip2.npy", written(np.save, [3]), zipfile.ZIP_BZIP2)
        archive.comment = b"c" * 65_535
    archive = strida.load(path, allow_pickle=True)
    assert (archive.files, archive["x"].tolist()) == (["x", "words", "objects", "notes.txt", "bzip2"], [2])
    reasons = {"words": "'<U4'", "objects": "never unpickles", "notes.txt": "not a .npy", "bzip2": "method 12"}
    for name, reason in reasons.items():
        with refused(f"'{name}.*' in .*{reason}"):
            archive[name]


@each_format
def test_every_truncation_is_refused_and_damage_never_passes_unseen(save):
    arrays = {"first": np.arange(5), "second": sample((2, 2))}
    whole = written(save, arrays)
    for position in range(len(whole)):
        with refused(""):
            dict(strida.load(io.BytesIO(whole[:position])))
        for byte in (whole[position] ^ 1, 0xFF):
            try:
                loaded = dict(strida.load(io.BytesIO(whole[:position] + bytes([byte]) + whole[position + 1 :])))
            except strida.exceptions.ValueError:
                continue
            # The other format has no checksum.
            if save is not strida.save_safetensors:
                assert_holds(loaded, arrays)


@pytest.mark.parametrize("field", ["name", "extra field", "comment", "directory"])
def test_a_damaged_length_cannot_hide_a_member(field):
    contents = bytearray(written(strida.savez, a=[1], b=[2]))
    first, second, end = contents.index(b"PK\1\2"), contents.rindex(b"PK\1\2"), contents.rindex(b"PK\5\6")
    if field == "directory":
        contents[end + 12] -= second - first
    else:
        contents[first + {"name": 28, "extra field": 30, "comment": 32}[field]] += end - second
    with refused("lists 1 members, but should list 2"):
        strida.load(io.BytesIO(contents))


def with_sizes(contents, size, packed_size=None):
    """A zip file of one member, whose directory now claims these sizes."""
    changed, record = bytearray(contents), contents.rindex(b"PK\1\2")
    struct.pack_into("<I", changed, record + 24, size)
    if packed_size is not None:
        struct.pack_into("<I", changed, record + 20, packed_size)
    return io.BytesIO(changed)


def test_lying_sizes_are_refused_before_allocating(device):
    header = npy_bytes("|u1", (10**9,))
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        contents = zip_of({"x.npy": header + bytes(100)}, method)
        with refused("needs 1000000000 bytes, but 100 are left"):
            strida.load(io.BytesIO(contents))["x"]
        with refused("cannot unpack to"):
            strida.load(with_sizes(contents, len(header) + 10**9))["x"]
        with refused("outside the file"):
            strida.load(with_sizes(contents, len(header) + 10**9, len(header) + 10**9))
    # This much noise could be a gigabyte, so only inflating it can tell.
    contents = zip_of({"x.npy": header + np.random.default_rng(0).bytes(10**6)}, zipfile.ZIP_DEFLATED)
    with refused("needs 1000000000 bytes, but 1000000 are left"):
        strida.load(with_sizes(contents, len(header) + 10**9))["x"]


def test_zip_bombs_are_refused():
    contents = zip_of({"x.npy": npy_bytes("|u1", (1,), bytes(10**6))}, zipfile.ZIP_DEFLATED)
    with refused("needs 1 bytes, but 1000000 are left"):
        strida.load(io.BytesIO(contents))["x"]

    contents = written(strida.savez_compressed, x=np.zeros(10**5))
    with refused("max_bytes is 1000"):
        strida.load(io.BytesIO(contents), max_bytes=1000)["x"]
    start, end = contents.rindex(b"PK\1\2"), contents.rindex(b"PK\5\6")
    records = contents[start:end] + contents[start:end].replace(b"x.npy", b"y.npy")
    sharing = contents[:start] + records + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 2, 2, len(records), start, 0)
    with refused("overlaps"):
        strida.load(io.BytesIO(sharing))


def tensor(dtype="U8", shape=(4,), offsets=(0, 4), **more):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets, **more}


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        ({"x": tensor(shape=[10**12], offsets=[0, 10**12])}, "cut short"),
        ({"x": tensor(shape=[10**12])}, "does not take 4 bytes"),
        ({"x": tensor(shape=[2**62, 2**62])}, "too big"),
        ({"x": tensor(shape=[1] * 33)}, "more than 32"),
        ({"x": tensor(), "y": tensor()}, "before it end at 4"),
        ({"x": tensor(shape=[2], offsets=[2, 4])}, "before it end at 0"),
        ({"x": tensor(shape=[2], offsets=[0, 2])}, "need 2 bytes, but 4"),
        ({"x": tensor(offsets=[0, 4, 8])}, "two 'data_offsets'"),
        *(({"x": tensor(shape=shape)}, "wrong kind") for shape in ([-4], [4.0], [2**63], [[4]], 4, None, {}, "4")),
        ({"x": tensor(dtype=["U8"])}, "wrong kind"),
        ({"x": {"dtype": "U8"}}, "lacks"),
        ({"x": []}, "not an object"),
        ({"x": tensor(), "__metadata__": {"step": 1}}, "wrong kind of value in 'step'"),
        (b'{"x": {"dtype": "U8", "dtype": "I8"}}', "'dtype' twice"),
        (b'{"__metadata__": {}, "__metadata__": {}}', "comes twice"),
        (b'{"x": {"more": ' + b"[" * 1000, "too deeply"),
        (b'{"\xff": {}}', "not JSON"),
        (b"{} {}", "not JSON"),
        (json.dumps({"x": tensor()}).encode() + b"\0{}", "not JSON at byte 61"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_safetensors_headers(header, reason):
    with refused(reason):
        strida.load(safetensors_of(header, bytes(4)))


def test_safetensors_header_limits_and_extensions():
    with refused("the limit is 100000000"):
        strida.load(io.BytesIO(struct.pack("<Q", 10**8 + 1) + b"{}"))
    with refused("needs 100000000 bytes, but 2 are left"):
        strida.load(io.BytesIO(struct.pack("<Q", 10**8) + b"{}"))
    header = {"__metadata__": None, "x": tensor(more=[{"shape": [-1]}]), "y": tensor("F8_E4M3", offsets=[4, 8])}
    archive = strida.load(safetensors_of(header, bytes(range(8))))
    assert archive["x"].tolist() == [0, 1, 2, 3]
    with refused("'F8_E4M3', which is not supported"):
        archive["y"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda file: strida.savez(file, [1], arr_0=[2]), ValueError, "savez: two arrays have the name 'arr_0'"),
        (lambda file: strida.savez(file, **{"a\0b": 1}), ValueError, "null character"),
        (lambda file: strida.savez(file, **{"a" * 65_532: 1}), ValueError, "more than 65531"),
        (lambda file: strida.savez(file, **{"\udcff": 1}), ValueError, "not UTF-8"),
        (lambda file: strida.savez_compressed(file, x=[1], y=["text"]), TypeError, "savez_compressed"),
        (lambda file: strida.save(file, {"x": [1]}), TypeError, "savez or save_safetensors"),
        (lambda file: strida.save_safetensors(file, {"x": [1], "z": 1j}), TypeError, "'z' is complex128"),
        (lambda file: strida.save_safetensors(file, {"__metadata__": 1}), ValueError, "reserves"),
        (lambda file: strida.save_safetensors(file, {1: 1}), TypeError, "a string"),
        (lambda file: strida.save_safetensors(file, [1]), TypeError, "a mapping"),
        (lambda file: strida.save_safetensors(file, {}, {"step": 1}), TypeError, "a string"),
        (lambda file: strida.save_safetensors(file, {}, {"step": "\udcff"}), ValueError, "not UTF-8"),
    ],
)
def test_bad_arguments_write_nothing(call, error, message):
    with pytest.raises(error, match=message):
        call(file := io.BytesIO())
    assert file.getvalue() == b""
