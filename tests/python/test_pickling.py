"""Pickles of arrays, which are stored data, and of the functions that programs send to other processes."""

import copy
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
from support import DTYPES, LAYOUTS, Meter, assert_equal, sample, setting, stored

import strida

# Files here are never rewritten: every release must open what the earlier ones wrote.
STORED = Path(__file__).parent / "pickles"
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


def stored_values():
    values = {dtype.name: (np.arange(6).reshape(2, 3) * 37 % 101).astype(dtype) for dtype in DTYPES}
    values["complex128"] = values["complex128"] * (1 - 2j)
    return values | {"fortran": values["int16"].T, "empty": np.zeros((0, 3)), "0-d": np.array(-0.5, "float32")}


def round_trip(x, protocol=5):
    return pickle.loads(pickle.dumps(x, protocol))


@pytest.mark.parametrize("protocol", [2, 5])
def test_stored_pickles_open(protocol):
    loaded = pickle.loads((STORED / f"arrays_protocol{protocol}.pickle").read_bytes())
    assert strida.isscalar(loaded.pop("scalar"))
    assert loaded.keys() == stored_values().keys()
    for name, values in stored_values().items():
        assert (type(loaded[name]), loaded[name].device) == (strida.Array, "cpu")
        assert_equal(loaded[name], values)
    assert loaded["fortran"].flags.fnc


def test_a_stored_pickle_that_holds_a_numpy_array_opens():
    x = pickle.loads((STORED / "array_through_numpy.pickle").read_bytes())
    assert isinstance(x, strida.Array)
    assert_equal(x, stored_values()["int16"].T)


def test_a_pickle_names_one_function_and_no_other_library():
    data = pickle.dumps([strida.asarray(values, device="cpu") for values in stored_values().values()], 3)
    assert {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"} == {
        "strida._pickling restore_array"
    }


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_protocol(dtype, place):
    for shape in [(3, 5), (), (0, 2)]:
        x = strida.asarray(sample(shape, dtype), device=place)
        for protocol in PROTOCOLS:
            other = round_trip(x, protocol)
            assert_equal(other, sample(shape, dtype))
            assert (other.device, other.flags.writeable) == (place, True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_just_its_elements(layout, device):
    values = sample((40, 50))
    x = LAYOUTS[layout](strida, values)
    for view, expected in [(x, values), (x[3], values[3]), (x[:1, ::7], values[:1, ::7]), (x + 1, values + 1)]:
        data = pickle.dumps(view, 5)
        assert len(data) < expected.nbytes + 200
        assert_equal(pickle.loads(data), expected)
    assert round_trip(x).flags.fnc == (layout == "f_order")
    assert_equal(round_trip(strida.broadcast_to(x[0, 0], (3,))), np.full(3, values[0, 0]))
    assert x.flags.writeable


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, round_trip])
def test_a_scalar_stays_one(duplicate):
    assert strida.isscalar(duplicate(strida.ones(3).sum()))
    assert not strida.isscalar(duplicate(strida.ones(())))
    x = strida.ones(3)
    first, second = copy.deepcopy([x, x])
    assert first is second is not x


@pytest.mark.parametrize("order", ["C", "F"])
def test_out_of_band_buffers(order, device):
    values = np.asarray(sample((50, 100)), order=order)
    x, buffers, meter = stored(values), [], Meter()
    data = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert (len(data) < 200, [buffer.raw().nbytes for buffer in buffers]) == (True, [values.nbytes])
    if device == "cpu":
        assert meter.peak_extra_bytes <= values.nbytes, "it holds the array, and no copy"
        assert np.shares_memory(np.asarray(buffers[0]), np.asarray(x))
    assert len(strida.explain(x * 2 + 1)) == 1
    # A receiver's frame may start at any address, and be used again.
    frame = memoryview(bytearray(b"." + bytes(buffers[0].raw())))[1:]
    other = pickle.loads(data, buffers=[frame])
    frame[:] = bytes(len(frame))
    assert_equal(other, values)
    with pytest.raises(ValueError, match=r"^pickle: 19999 bytes are not an array of float32 with shape \(50, 100\)"):
        pickle.loads(data, buffers=[frame[1:]])


def test_an_array_from_a_missing_gpu_opens_on_the_default_device(device):
    data = (STORED / "array_from_gpu_63.pickle").read_bytes()
    with pytest.warns(UserWarning, match=f"^pickle: an array from cuda:63, .* is loaded on {device}"):
        x = pickle.loads(data)
    assert x.device == device
    assert_equal(x, stored_values()["float32"])


def test_an_array_keeps_its_device_whatever_the_default():
    data = pickle.dumps(strida.ones(2, device="cpu"))
    with setting(strida.default_device, strida.set_default_device, "cuda"):
        assert pickle.loads(data).device == "cpu"


def test_functions_pickle_by_name():
    for owner in (strida, strida.linalg, strida.special, strida.nn, strida.distance, strida.Array):
        for name in dir(owner):
            if name[0] != "_" and callable(member := getattr(owner, name)):
                assert round_trip(member) is member, name
    assert b"strida.linalg:solve" in pickle.dumps(strida.linalg.solve)
    assert round_trip(strida.arange(4).sum)() == 6
    assert round_trip(strida.add.reduce)([1, 2]) == 3
