"""Arrays as Python objects: as scalars, as operands of other types, and as things to copy and pickle."""

import copy
import gc
import math
import operator
import pickle
import sys
import weakref

import numpy as np
import pytest
from support import DTYPES, assert_equal, sample

import strida

pytestmark = pytest.mark.usefixtures("device")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_values(dtype):
    values = sample((2, 3), dtype)
    x, expected = strida.asarray(values), values.tolist()
    assert x.tolist() == expected
    assert x.item(4) == x.item(1, 1) == x.item((1, 1)) == x[1, 1].tolist() == x[1:, 1:2].item() == expected[1][1]
    assert (
        type(x.item(0))
        is type(x.tolist()[0][0])
        is {"b": bool, "i": int, "u": int, "c": complex}.get(dtype.kind, float)
    )
    assert complex(x[0, 0]) == expected[0][0]
    assert bool(x[0, 0]) == bool(expected[0][0])


def test_a_0d_result_acts_as_a_scalar():
    total, count = strida.asarray([1.25, 1.25]).sum(), strida.asarray([1, 2]).sum()
    assert (int(total), float(count), round(total), math.floor(total), math.sqrt(count + 1)) == (2, 3.0, 2, 2, 2.0)
    assert_equal(round(total / 3, 2), np.float64(0.83))
    assert (f"{total:7.3f}", f"{count:02d}", f"{total}", str(count)) == ("  2.500", "03", "2.5", "3")
    assert {2.5: "a", 3: "b"}[total] + {3: "b"}[count] == "ab"
    assert hash(total * np.nan) == hash(total * np.nan)
    assert ("abcd"[count], list(range(count)), [0] * count, operator.index(count)) == ("d", [0, 1, 2], [0, 0, 0], 3)
    assert int(strida.asarray(2**64 - 1)) == 2**64 - 1
    assert sorted([count, total])[0] is total
    with pytest.raises(TypeError):
        operator.index(total)


@pytest.mark.parametrize("source", ["x.sum()", "x[0]", "x[0] * 2", "x @ x", "x.max().astype('int8')", "next(iter(x))"])
def test_updating_a_scalar_rebinds_it(source):
    x = strida.asarray([1, 2])
    before = updated = eval(source, {"x": x})
    value = int(before)
    updated += 0.5
    assert (int(before), float(updated), x.tolist()) == (value, value + 0.5, [1, 2])


@pytest.mark.parametrize("source", ["xp.zeros(())", "xp.asarray(x.sum())", "x[0, ...]", "x[:1].reshape(())"])
def test_updating_a_true_0d_array_writes_it(source):
    def run(xp):
        x = xp.asarray([1.0, 2.0])
        before = updated = eval(source, {"xp": xp, "x": x})
        updated += 0.5
        return float(before), x.tolist()

    assert run(strida) == run(np)


def test_an_unknown_operand_gets_its_turn():
    class Other:
        def __radd__(self, left):
            return "radd"

        def __rmatmul__(self, left):
            return "rmatmul"

        def __gt__(self, left):
            return "gt"

    x = strida.ones(3)
    assert (x + Other(), x @ Other(), x < Other(), operator.iadd(x, Other())) == ("radd", "rmatmul", "gt", "radd")
    assert x.__add__("text") is x.__mul__(None) is x.__eq__(np.array(["a"])) is NotImplemented
    assert (x == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="unsupported operand"):
        pow(x, 2, 3)


@pytest.mark.usefixtures("numpy_dispatch")
def test_numpy_on_the_left_gives_a_strida_array(device):
    x, values = strida.ones(3, "float32"), np.arange(3, dtype="int8")
    for result in (values + x, values < x, np.float64(2) * x, np.float32(2) > x, np.exp(x), np.sum(x), np.mean(x)):
        assert isinstance(result, strida.Array)
        assert result.device == device
    assert ((np.float64(2) * x).dtype, (2.0 * x).dtype, (x * np.array(2.0)).dtype) == ("float64", "float32", "float64")
    assert np.add(values, 1, out=x) is x
    assert x.tolist() == [1, 2, 3]


@pytest.mark.usefixtures("numpy_dispatch")
def test_numpy_does_what_strida_cannot_on_the_cpu():
    x = strida.asarray([1.0, 2.0], device="cpu")
    values = alias = np.ones(2)
    values += x
    assert values is alias
    assert values.tolist() == [2, 3]
    assert np.add.accumulate(x).tolist() == [1, 3]
    masked = np.ma.array([1.0, 1.0], mask=[True, False])
    assert (x + masked).tolist() == [None, 3]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_copying_and_pickling(duplicate, dtype):
    x = strida.asarray(sample((4, 5), dtype)).T
    other = duplicate(x)
    x[0] = 0
    assert_equal(other, sample((4, 5), dtype).T)
    assert other.device == x.device


def test_operations_leak_no_references():
    x, values, number = strida.ones(4), np.ones(4), 12345.678
    watched = (x, values, number, x.dtype, strida.Array)
    # Earlier tests' garbage refers to the dtype and the type too.
    gc.collect()
    before = [sys.getrefcount(item) for item in watched]
    for _ in range(20):
        x += values * x[::-1] - number
        x[:2] = [x[0], number]
        strida.eval(strida.add(x, number, out=x), strida.asarray(x), strida.concat([x, values]).sum(dtype=x.dtype))
        x.tolist(), divmod(x, 2), strida.from_dlpack(values), strida.asarray(values, copy=False)
    assert [sys.getrefcount(item) for item in watched] == before
    reference = weakref.ref(x)
    del x, watched
    assert reference() is None


def test_devices(device):
    place = strida.ones(1).device
    assert place == device == strida.Device(device) == pickle.loads(pickle.dumps(place))
    assert (place.kind, place.index, hash(place)) == (device, 0, hash(str(place)))
    assert place not in ("cuda:1", "nonsense", None, 0)
    assert (str(strida.Device("cuda")), repr(strida.Device("cuda:1"))) == ("cuda:0", "Device('cuda:1')")
    assert strida.zeros(1, device=place).device == place
