"""Sharing memory with other libraries, which may change it at any time."""

import array
import contextlib
import gc
import importlib.util
import io
import threading
import weakref

import numpy as np
import pytest
from support import BFLOAT16, DTYPES, LAYOUTS, Meter, assert_equal, host, run_python, sample, stored

import strida

SIZES = [20, 5000]
NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]


class Producer:
    """Another library's array, as DLPack shows it."""

    def __init__(self, x):
        self.x = x
        self.requests = []

    def __dlpack_device__(self):
        return self.x.__dlpack_device__()

    def __dlpack__(self, **keywords):
        self.requests.append(keywords)
        return self.x.__dlpack__(**keywords)


class LegacyProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.x.__dlpack__(stream=stream)


EXPORTS = {"asarray": np.asarray, "dlpack": np.from_dlpack, "memoryview": lambda x: np.asarray(memoryview(x))}
IMPORTS = {"asarray": lambda x: strida.asarray(x, copy=False), "dlpack": strida.from_dlpack}


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_dtype_and_layout_is_shared_both_ways(dtype, layout):
    values = sample((3, 5), dtype)
    for export in EXPORTS.values():
        x = LAYOUTS[layout](strida, values)
        shared = export(x)
        assert_equal(shared, values)
        assert shared.strides == x.strides
        shared[1] = 1
        assert x[1].tolist() == [1] * 5
    for import_ in IMPORTS.values():
        foreign = LAYOUTS[layout](np, values)
        x = import_(foreign)
        assert_equal(x, values)
        x[1] = 1
        assert foreign[1].tolist() == [1] * 5


def test_bfloat16_is_shared_with_numpy():
    x = strida.ones(3, "bfloat16")
    shared = np.asarray(x)
    shared[0] = 2
    assert (shared.dtype, x.tolist()) == (BFLOAT16, [2, 1, 1])
    assert strida.may_share_memory(strida.asarray(shared, copy=False), x)
    assert not np.shares_memory(np.array(x), shared)
    with pytest.raises(BufferError, match="bfloat16"):
        memoryview(x)


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("size", SIZES)
def test_writes_through_an_export_reach_only_later_operations(export, size):
    values = sample(size)
    x = strida.asarray(values) + 0
    before = x * 2
    shared = EXPORTS[export](x)
    during, total, stretched = x * 3, strida.sum(x), x[:, None] + strida.zeros(4, "float32")
    shared[:] = 1
    after = x * 4
    x += 1
    assert_equal(before, values * 2)
    assert_equal(during, values * 3)
    assert_equal(total, values.sum())
    assert_equal(stretched, values[:, None] + np.zeros(4, "float32"))
    assert_equal(after, np.full(size, 4, "float32"))
    assert_equal(shared, np.full(size, 2, "float32"))


@pytest.mark.parametrize("export", EXPORTS)
def test_deferral_resumes_when_the_export_ends(export):
    x = stored(sample(5000))
    EXPORTS[export](x)
    assert len(strida.explain(x * 2 + 1)) == 1


@pytest.mark.parametrize("import_", IMPORTS)
@pytest.mark.parametrize("size", SIZES)
def test_the_owners_writes_reach_only_later_operations(import_, size):
    foreign = sample(size)
    x = IMPORTS[import_](foreign)
    before, copied = x * 2 + 1, strida.asarray(foreign)
    foreign[:] = 0
    assert_equal(before, sample(size) * 2 + 1)
    assert_equal(copied, sample(size))
    assert_equal(x + 1, np.ones(size, "float32"))


@pytest.mark.parametrize("size", SIZES)
def test_two_imports_of_one_memory_may_overlap_in_a_write(size):
    foreign, expected = sample(size), sample(size)
    strida.from_dlpack(foreign)[1:] += strida.from_dlpack(foreign)[:-1]
    expected[1:] += expected[:-1]
    assert_equal(foreign, expected)


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_keeps_the_memory_until_it_ends(export):
    meter = Meter()
    shared = EXPORTS[export](strida.arange(5000) * 2)
    strida.eval(strida.zeros(5000, "int64"))
    assert_equal(shared, np.arange(5000) * 2)
    del shared
    assert meter.extra_bytes == 0


@pytest.mark.parametrize("import_", IMPORTS)
def test_an_import_keeps_its_owner_until_it_ends_on_any_thread(import_):
    foreign = np.arange(5000)
    owner = weakref.ref(foreign)
    views = [IMPORTS[import_](foreign)[1:]]
    del foreign
    assert owner() is not None
    thread = threading.Thread(target=views.clear)
    thread.start()
    thread.join()
    assert owner() is None


def test_read_only_stays_read_only():
    x = strida.broadcast_to(strida.arange(3), (2, 3))
    for export in EXPORTS.values():
        assert not export(x).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()
    for import_ in IMPORTS.values():
        with pytest.raises(ValueError, match="read-only"):
            import_(np.frombuffer(bytes(16)))[0] = 1


def test_the_buffer_protocol():
    x = strida.arange(6, dtype="int16").reshape(2, 3)
    view = memoryview(x.T)
    assert (view.format, view.shape, view.strides, view.tolist()) == ("h", (3, 2), (2, 6), x.T.tolist())
    assert io.BytesIO(bytes(12)).readinto(x) == 12
    assert not x.any()
    with pytest.raises(BufferError, match="contiguous"):
        io.BytesIO().write(x[:, ::2])
    owner = array.array("d", [1, 2])
    strida.asarray(owner, copy=False)[0] = 5
    assert owner[0] == 5
    assert np.asarray(strida.zeros((0, 3))).shape == (0, 3)
    assert np.asarray(strida.asarray(2.5)).shape == ()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_dlpack_round_trip(dtype, device):
    x = strida.asarray(sample((4, 6), dtype))[::-1, 1::2]
    producer = Producer(x)
    shared = strida.from_dlpack(producer)
    assert producer.requests == [{"max_version": (1, 0)} | ({} if device == "cpu" else {"stream": 1})]
    assert x.__dlpack_device__() == (1 if device == "cpu" else 2, 0)
    assert (shared.device, shared.strides) == (device, x.strides)
    shared[0] = 1
    assert_equal(shared, x)
    assert x[0].tolist() == [1] * 3


@pytest.mark.usefixtures("device")
def test_legacy_dlpack():
    x = strida.arange(5)
    shared = strida.from_dlpack(LegacyProducer(x))
    x += 1
    assert (shared.tolist(), shared.flags.writeable) == ([1, 2, 3, 4, 5], False)
    assert '"dltensor"' in repr(x.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(x.__dlpack__(max_version=(1, 3)))


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("max_version", [None, (1, 0)], ids=str)
def test_a_capsule_is_used_once_or_frees_itself(max_version):
    meter = Meter()
    unused, used = (strida.ones(5000).__dlpack__(max_version=max_version) for _ in range(2))
    x = strida.from_dlpack(used)
    with pytest.raises(BufferError, match="used"):
        strida.from_dlpack(used)
    del unused, used
    assert x.sum() == 5000
    del x
    assert meter.extra_bytes == 0


def test_dlpack_copies_as_told(device):
    x = strida.arange(5)
    copies = [
        strida.from_dlpack(Producer(x), copy=True),
        strida.asarray(Producer(x)),
        np.from_dlpack(x, device="cpu", copy=True),
    ]
    x[:] = 0
    for copied in copies:
        assert copied.tolist() == [0, 1, 2, 3, 4]
    assert strida.from_dlpack(np.ones(2), device=device).device == device
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=-5)
    with pytest.raises(BufferError, match="type 10"):
        x.__dlpack__(dl_device=(10, 0))
    with pytest.raises(TypeError, match="from_dlpack"):
        strida.from_dlpack([1, 2])


def test_a_gpu_array_never_reaches_the_host_unasked(gpu):
    x = strida.arange(5000, device=gpu) * 2
    for convert in (np.asarray, np.array, memoryview):
        with pytest.raises((TypeError, BufferError), match="to_device"):
            convert(x)
    with pytest.raises(BufferError, match="copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    assert_equal(np.asarray(x.to_device("cpu")), np.arange(5000) * 2)
    for stream in (None, -1, 1, 2):
        assert_equal(strida.from_dlpack(x.__dlpack__(stream=stream)), x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_moving_between_devices(gpu, layout):
    values = sample((50, 70))
    there = LAYOUTS[layout](strida, values).to_device(gpu)
    assert there.device == gpu
    assert_equal((there + 1)[::-1, ::2].T.to_device("cpu"), (values + 1)[::-1, ::2].T)


@pytest.mark.parametrize("size", SIZES)
def test_borrowed_memory_is_fused_and_settled_at_the_end(size, device):
    owner = sample(size) if device == "cpu" else strida.asarray(sample(size))
    with strida.borrow(Producer(owner)) as x:
        meter = Meter()
        result = abs(x * 2 + 1) - x
        if size > 1024:
            assert (meter.launched, meter.extra_bytes, len(strida.explain(result))) == (0, 0, 1)
    later = x + 0
    owner[:] = 0
    assert_equal(result, abs(sample(size) * 2 + 1) - sample(size))
    assert_equal(later, sample(size))


def test_a_borrow_ends_on_an_exception_and_may_be_written():
    foreign = np.ones(5000)
    with pytest.raises(KeyError), strida.borrow(foreign) as x:
        x += 1
        result = x * 2
        raise KeyError
    assert foreign[0] == 2
    foreign[:] = 0
    assert_equal(result, np.full(5000, 4.0))
    with pytest.raises(ValueError, match="copy"), strida.borrow([1, 2]):
        pass


@pytest.mark.parametrize("start", [0, 1500, 9000, 18000])
def test_a_write_settles_the_readers_of_every_borrow_that_shares_its_memory(start):
    values = np.arange(20000.0)
    foreign = values.copy()
    windows = [slice(None), slice(0, 2000), slice(1999, 9001), slice(10999, 13000), slice(17000, None)]
    with contextlib.ExitStack() as scopes:
        results = [scopes.enter_context(strida.borrow(foreign[window])) + 1 for window in windows]
        strida.from_dlpack(foreign[start : start + 2000])[...] = -1
        for result, window in zip(results, windows, strict=True):
            assert_equal(result, values[window] + 1)


def test_an_abandoned_borrow_ends_too():
    foreign = np.ones(5000)
    scope = strida.borrow(foreign)
    result = scope.__enter__() * 2
    del scope
    gc.collect()
    foreign[:] = 0
    assert host(result).min() == 2


@pytest.mark.skipif(importlib.util.find_spec("jax") is None, reason="JAX is not installed")
def test_jax_arrays():
    # In a process of its own, since JAX's threads would make later forks unsafe.
    program = """
        import jax.numpy as jnp, strida
        theirs = jnp.arange(6, dtype=jnp.bfloat16).reshape(2, 3)
        ours = strida.from_dlpack(theirs) * 2
        assert ours.dtype == strida.bfloat16
        assert jnp.from_dlpack(ours).tolist() == ours.tolist() == [[0, 2, 4], [6, 8, 10]]
    """
    run_python(program, {"JAX_PLATFORMS": "cpu"})


@pytest.mark.usefixtures("device")
def test_shared_memory_may_outlive_the_interpreter():
    program = """
        import ctypes, numpy, strida
        imported = [strida.from_dlpack(numpy.ones(5000)), strida.asarray(numpy.ones(5000), copy=False)]
        exported = [numpy.asarray(imported[1]), strida.ones(5000).__dlpack__(), strida.ones(5000) * 2]
        imported.append(imported)
        scope = strida.borrow(numpy.ones(5000))
        pending = scope.__enter__() + 1
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(strida.from_dlpack(numpy.ones(5))))
    """
    assert run_python(program).stderr == ""
