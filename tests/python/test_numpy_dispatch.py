"""NumPy's own functions and ufuncs, called on Strida arrays."""

import collections
import io
import warnings

import numpy as np
import pytest
import scipy.special
from numpy.lib import stride_tricks
from support import assert_equal, assert_matches, host, noise, sample, setting

import strida

pytestmark = pytest.mark.usefixtures("numpy_dispatch")

MODULES = [(np, strida), (np.linalg, strida.linalg), (stride_tricks, strida.lib.stride_tricks)]
SHARED = [
    getattr(theirs, name) for theirs, ours in MODULES for name in ours.__all__ if name in vars(theirs)
]  # fmt: skip
FUNCTIONS = list(dict.fromkeys(function for function in SHARED if isinstance(function, type(np.sum))))
UFUNCS = list(dict.fromkeys(function for function in SHARED if isinstance(function, np.ufunc)))

# A function is called with the first of these that NumPy takes, unless it has arguments of its own below.
USUAL_ARGUMENTS = ["m", "v", "k", "m, m", "v, v", "k, k", "m, 1", "m, k", "m, 0, 1", "v, v, v", "m, b, v"]
ARGUMENTS = {
    "apply_along_axis": "np.sort, 0, m",
    "apply_over_axes": "np.sum, m, [0]",
    "astype": "m, 'float32'",
    "broadcast_to": "v, (2, 3)",
    "can_cast": "m, 'float32'",
    "choose": "k, [v, -v, 2 * v]",
    "clip": "m, 0.5, 2",
    "dsplit": "m[None], 3",
    "einsum": "'ij,j', m, v",
    "multi_dot": "[m, m, v]",
    "piecewise": "v, [b], [np.negative, 0]",
    "polyadd": "v, k",
    "polyfit": "k, v, 1",
    "polysub": "v, k",
    "put_along_axis": "m, k[None], 5, 0",
    "put": "m, k, v",
    "ravel_multi_index": "(k, k), (3, 3)",
    "reshape": "m, -1",
    "roll": "m, 1",
    "select": "[b], [v]",
    "take_along_axis": "m, k[None], 0",
    "tensorinv": "m, 1",
    "unpackbits": "k.astype('uint8')",
    "unravel_index": "k, (2, 2)",
    "where": "b, m, v",
}
# The values of these are not determined, or not all of them are.
SHAPES_ONLY = {"empty_like", "eig", "eigh", "eigvals", "qr", "svd", "partition", "argpartition", "unique_values"}
SAVERS = {"save", "savez", "savez_compressed", "savetxt"}


def inputs():
    m = noise((3, 3), "float64")
    return {"m": m @ m.T + np.eye(3), "v": np.array([0.25, 0.5, 0.875]), "k": np.array([2, 0, 1]), "b": m[0] > 0}


def run(source, convert, **names):
    """The value of `source`, and the inputs afterwards."""
    arrays = {name: convert(x) for name, x in inputs().items()}
    with warnings.catch_warnings(action="ignore"):
        return eval(source, {"np": np, "io": io, **arrays, **names}), list(arrays.values())


def on(place):
    return lambda x: strida.asarray(x, device=place)


def check(source, place, compares_values=True, **names):
    (actual, changed), (expected, reference) = run(source, on(place), **names), run(source, np.array, **names)
    assert_matches(changed, reference, place)
    if expected is None or isinstance(expected, np.dtype):
        assert actual == expected
    elif isinstance(expected, str):
        assert actual.startswith(expected[:-1])
    elif compares_values:
        assert_matches(actual, expected, place)
        assert isinstance(actual, strida.Array) or not isinstance(expected, np.floating)
    else:
        pairs = zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]
        assert all((type(x), x.shape, x.device) == (strida.Array, y.shape, place) for x, y in pairs)


def call_of(function):
    for arguments in [ARGUMENTS[function.__name__]] if function.__name__ in ARGUMENTS else USUAL_ARGUMENTS:
        try:
            run(f"function({arguments})", np.array, function=function)
        except (TypeError, ValueError, IndexError, AttributeError):
            continue
        return f"function({arguments})"
    pytest.fail(f"{function.__name__} needs a row in ARGUMENTS")


@pytest.mark.parametrize("function", FUNCTIONS + UFUNCS, ids=lambda function: function.__name__)
def test_whatever_strida_has_is_done_by_strida(function, place):
    if function.__name__ in SAVERS:
        file = io.BytesIO()
        function(file, on(place)(inputs()["m"]))
        file.seek(0)
        loaded = np.loadtxt(file) if function is np.savetxt else np.load(file)
        assert_equal(loaded if isinstance(loaded, np.ndarray) else loaded["arr_0"], inputs()["m"])
    elif isinstance(function, np.ufunc) and function.signature is None:
        for operands in (["v", "v"], ["k", "k"], ["v", "k"]):
            source = f"function({', '.join(operands[: function.nin])})"
            try:
                run(source, np.array, function=function)
            except TypeError:
                continue
            return check(source, place, function=function)
        pytest.fail("no operands suit it")
    else:
        check(call_of(function), place, function.__name__ not in SHAPES_ONLY, function=function)
    return None


@pytest.mark.parametrize(
    "source",
    [
        "np.add.reduce(m, 1, 'float32', keepdims=True, initial=2, where=b).round(3), np.maximum.reduce(m, axis=None)",
        "np.multiply.accumulate(m, axis=1), np.add.reduceat(v, [0, 2]), np.subtract.outer(v, k)",
        "np.add.reduce(m, out=v) is v, np.add.accumulate(m[0], out=v) is v, np.multiply.outer(v, k, out=m) is m",
        "np.add.at(v, [0, 0, 2], 1), np.negative.at(m, (k, k)), np.maximum.at(v, k, m[0])",
        "np.add(m, 1, out=m, where=b) is m, np.sqrt(k, v, where=np.array([True, False, True])) is v",
        "np.add(np.ones(3), 2, out=v) is v, np.multiply(k, 1.5, out=k, casting='unsafe'), np.add(k, k, dtype='f4')",
        "np.divmod(m, 0.75, out=(None, m)), np.modf(m[0], v, m[1])[0] is v, np.frexp(v)",
        "np.matmul(m, m[0], out=v) is v, np.vecdot(m, m, axis=0), np.ones((2, 3)) @ m",
        "np.sum(m, 0, out=v) is v, np.mean(m, axis=1, where=b), np.concatenate([k[:1], k[1:]], out=v) is v",
        "np.max(m, axis=0, keepdims=np._NoValue), np.clip(m, a_min=1, a_max=None), np.ones(3).clip(v, 0.75)",
        "np.concatenate([np.ones(2), v, [3]]), np.where(np.array([True, False, True]), v, 0), np.dot(np.eye(3), v)",
        "np.select([np.ones(3, bool)], [v]), np.block([[np.eye(3), m]]), np.interp([0.3], v, np.arange(3))",
        "np.einsum('ij,j', np.eye(3), v), np.searchsorted(np.arange(3), v), np.lexsort((np.arange(3), k))",
        "np.zeros_like(m, shape=(2, 4)), np.ones_like(k, 'float32', shape=5), np.full_like(m, 7, shape=())",
        "np.empty_like(m, shape=(0, 2)), np.common_type(m) is np.float64, np.einsum_path('ij,j', m, v)[0][1]",
        "special.erf(v), special.xlogy(k, v), special.psi(v), special.expit(m[0], out=v) is v",
    ],
)
def test_methods_keywords_and_mixed_operands(source, place):
    names = {"special": scipy.special}
    (actual, changed), (expected, reference) = run(source, on(place), **names), run(source, np.array, **names)
    pairs = [(x, y) for x, y in zip(actual, expected, strict=True) if y is not None]
    assert_matches([*changed, *(x for x, _ in pairs)], [*reference, *(y for _, y in pairs)], place, 1e-7)


@pytest.mark.parametrize(
    "call",
    [
        "array([1, 2], ndmin=2,",
        "asarray(np.ones(2), dtype='float32',",
        "asanyarray(v,",
        "ascontiguousarray(np.eye(2).T,",
        "asfortranarray([[1, 2]],",
        "require([1, 2], 'int8',",
        "arange(1, 7, 2,",
        "zeros((2, 3), order='F',",
        "ones(2, 'int8',",
        "full(2, 7,",
        "empty(0,",
        "eye(2, k=1,",
        "identity(2,",
        "tri(2,",
        "frombuffer(bytes(range(4)), 'uint8',",
        "fromiter(range(3), int,",
        "fromfunction(lambda i, j: i - j, (2, 3),",
        "fromstring('1 2', sep=' ',",
        "loadtxt(io.StringIO('1 2'),",
        "genfromtxt(io.StringIO('1,,2'), delimiter=',',",
    ],
    ids=lambda call: call.partition("(")[0],
)
def test_like_gives_the_type_and_the_device(call, place):
    check(f"np.{call} like=m)", place)


def test_like_is_a_default_and_moves_nothing(device):
    x, on_cpu = strida.ones(2), strida.ones(2, device="cpu")
    with setting(strida.default_device, strida.set_default_device, "cuda"):
        assert np.zeros(2, like=on_cpu).device == np.concatenate([on_cpu, np.ones(1)]).device == "cpu"
    assert np.asarray(x, like=on_cpu) is x
    assert np.zeros(2, like=x, device="cpu").device == "cpu"
    with pytest.raises(TypeError, match=r"^zeros: dtype object"):
        np.zeros(2, object, like=x)


@pytest.mark.parametrize(
    "source",
    [
        "np.fft.rfft(v)",
        "np.emath.sqrt(-v)",
        "np.polynomial.polynomial.polyval2d(v, v, np.eye(2))",
        "special.j0(v)",
        "special.erf(v * 1j)",
        "np.frompyfunc(abs, 1, 1)(v)",
        "np.pad(v, 1, lambda *arguments: None)",
        "np.clip(m, 0, 1, dtype='float32')",
        "np.matmul(m, m, axes=[(1, 0), (0, 1), (0, 1)])",
        "np.where(b, 'yes', 'no')",
        "np.full_like(v, None, dtype=object)",
        "k * np.timedelta64(1, 's')",
        "np.concatenate([v, np.ma.array([1.0], mask=True)])",
        "np.add(np.ma.array([1.0, 2, 3], mask=[1, 0, 0]), v)",
        "np.add(v, 1, out=np.zeros(3))",
        "np.sum(m, 0, None, np.zeros(3))",
        "np.copyto(target := np.zeros(3), v) or target",
        "np.put(target := np.zeros(3), k, v) or target",
        "np.putmask(target := np.zeros(3), b, v) or target",
        "np.place(target := np.zeros(3), b, v) or target",
        "np.put_along_axis(target := np.zeros(3), k, v, 0) or target",
        "np.add.at(target := np.zeros(3), k, v) or target",
    ],
)
def test_numpy_does_the_rest_on_the_cpu_and_nothing_on_a_gpu(source, place):
    if place == "cuda":
        with pytest.raises(TypeError, match=r"x\.to_device\('cpu'\)"):
            run(source, on(place), special=scipy.special)
        return
    actual, expected = (run(source, convert, special=scipy.special)[0] for convert in (on(place), np.array))
    assert (type(actual), actual.dtype, actual.tolist()) == (type(expected), expected.dtype, expected.tolist())


def test_numpy_writes_to_a_cpu_array_and_hands_it_back():
    x, out = strida.ones(5000, device="cpu"), strida.zeros(5000, device="cpu")
    earlier = out + 1
    assert scipy.special.j0(x, out=out) is out
    assert np.clip(x, 2, 3, out=out, where=np.arange(5000) > 0) is out
    assert (out[0], out[1], earlier[1]) == (scipy.special.j0(1), 2, 1)
    assert len(strida.explain(out * 2 + x)) == 1, "no export is left"
    assert np.concatenate(collections.deque([x, x])).shape == (10_000,)


def test_numpy_sees_which_memory_is_shared(device):
    x, on_cpu = strida.arange(4), strida.arange(4, device="cpu")
    assert np.shares_memory(on_cpu, np.asarray(on_cpu)[1:])
    assert np.may_share_memory(np.asarray(on_cpu), on_cpu)
    assert np.shares_memory(x, x[::2])
    assert not np.shares_memory(x, host(x))


def test_errors_are_stridas(device):
    x = strida.ones(3)
    with pytest.raises(strida.exceptions.TypeError, match=r"^bitwise_and: "):
        np.bitwise_and(x, x)
    with pytest.raises(strida.exceptions.ValueError, match=r"^reshape: "):
        np.reshape(x, 2)
    with pytest.raises(TypeError, match=r"^empty_like: dtype"):
        np.empty_like(x, dtype=[("value", "float64"), ("index", "int64")])


def test_arrays_on_two_devices_do_not_meet(gpu):
    x, y = strida.ones(3, device=gpu), strida.ones(3, device="cpu")
    for function in (np.add, np.dot, lambda *arrays: np.concatenate(arrays)):
        with pytest.raises(strida.DeviceError):
            function(x, y)
    total = np.zeros(2)
    total += x.sum()
    assert total.tolist() == [3, 3]


def test_another_library_gets_its_turn(device):
    class Other:
        def __array_function__(self, *call):
            return "function"

        def __array_ufunc__(self, *call, **keywords):
            return "ufunc"

    x = strida.ones(3)
    assert (np.concatenate([x, Other()]), np.add(x, Other())) == ("function", "ufunc")
    assert np.add(x, 1, out=Other()) == np.add(x, 1, where=Other()) == "ufunc"


def test_numpy_code_fuses_and_has_gradients(device):
    def loss(x):
        return np.mean(np.where(x > 0, np.square(x), np.clip(x, -1, 0)))

    values = sample(5000, "float64") + 0.125
    x = strida.asarray(values)
    assert len(strida.explain(loss(x))) == 1
    assert_matches(strida.grad(loss)(x), np.where(values > 0, 2 * values, values > -1) / 5000, device)


def test_base_is_the_memory_behind_a_part(device):
    x = strida.arange(5000) * 2
    part = x[10:20].reshape(2, 5)
    assert x.base is x[::-1].base is part.copy().base is x[3].base is None
    assert (x.flags.owndata, part.flags.owndata, part.flags["O"]) == (True, False, False)
    assert_equal(part.base, np.arange(5000) * 2)
    part.base[10] = -1
    assert part[0, 0] == -1
    assert not strida.broadcast_to(x, (2, 5000)).base.flags.writeable
    assert_equal((strida.ones((40, 50)).T * 1j).imag.base, np.tile([0.0, 1.0], 2000))
    assert (strida.zeros((0, 3)).base, x[:0].base.size) == (None, 5000)
