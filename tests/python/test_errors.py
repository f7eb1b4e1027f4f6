"""Bad input raises at the call, with NumPy's type, the operation's name and the offending values."""

import re

import numpy as np
import pytest
from support import assert_equal, no_precompiling, sample

import strida

AxisError = np.exceptions.AxisError

# With x a (30, 40) float32 array, k an int8 one, and r a read-only view of x.
ERRORS = [
    ("x + x.T", ValueError, "add", "(30, 40)", "(40, 30)"),
    ("xp.where(x > 0, x[0, :3], 1)", ValueError, "where", "(3,)"),
    ("x[0] += x", ValueError, "add", "(30, 40)"),
    ("x[0] = x[:, 0]", ValueError, "", "(30,)", "(40,)"),
    ("k += 1.5", TypeError, "add", "float64", "int8"),
    ("k /= 2", TypeError, "divide", "int8"),
    ("k + 300", OverflowError, "add", "300", "int8"),
    ("k[0] = 300", OverflowError, "", "300", "int8"),
    ("k ** -1", ValueError, "pow", "negative"),
    ("k **= k", ValueError, "pow", "negative"),
    ("x & x", TypeError, "bitwise_and", "float32"),
    ("-(x > 0)", TypeError, "negative", "bool"),
    ("r[0] = 1", ValueError, "", "read-only"),
    ("r += 1", ValueError, "add", "read-only"),
    ("xp.sum(x, axis=0, out=r[0])", ValueError, "", "read-only"),
    ("x[30]", IndexError, "index", "30"),
    ("x[0, -41] = 1", IndexError, "", "-41", "40"),
    ("x[2**70]", IndexError, "index"),
    ("x[0, 0, 0]", IndexError, "index", "3"),
    ("x[..., ...]", IndexError, "index", "ellipsis"),
    ("x[1.0]", IndexError, "index", "1.0"),
    ("x['name']", IndexError, "index", "name"),
    ("x[(None,) * 31]", IndexError, "index"),
    ("x[(None,) * 500]", IndexError, "index", "500"),
    ("x[::0]", ValueError, "index", "step"),
    ("x[1.5:]", TypeError, "index", "1.5"),
    ("del x[0]", ValueError, "index", "deleted"),
    ("xp.sum(x, axis=2)", AxisError, "sum", "2"),
    ("x.argmax(-3)", AxisError, "argmax", "-3"),
    ("x.mean(axis=2**40)", AxisError, "mean", str(2**40)),
    ("x.max(axis=(0, -2))", ValueError, "max"),
    ("x.sum(axis=1.5)", TypeError, "sum", "1.5"),
    ("x.sum(axis=0, out=x[0, :5])", ValueError, "sum", "(5,)", "(40,)"),
    ("x.var(ddof=1, correction=1)", ValueError, "var", "ddof"),
    ("x.reshape(7, -1)", ValueError, "reshape", "(7, -1)"),
    ("x.reshape(-1, -1)", ValueError, "reshape"),
    ("x.reshape(2**62, 2**62, -1)", ValueError, "reshape"),
    ("x.transpose(0, 0)", ValueError, "transpose"),
    ("x.squeeze(0)", ValueError, "squeeze", "30"),
    ("x[0].mT", ValueError, "matrix_transpose"),
    ("x.T.view('int8')", ValueError, "view"),
    ("xp.broadcast_to(x, (40,))", ValueError, "broadcast_to", "(30, 40)", "(40,)"),
    ("xp.roll(x, 1, axis=5)", AxisError, "roll", "5"),
    ("xp.concat([x, x.T])", ValueError, "concat", "(40, 30)"),
    ("xp.concat([])", ValueError, "concat"),
    ("xp.concat(5)", TypeError, "concat", "5"),
    ("xp.stack([x, x[0]])", ValueError, "stack", "(40,)"),
    ("x @ x", ValueError, "matmul", "(30, 40)"),
    ("x @ 2", ValueError, "matmul"),
    ("x @= x.T", ValueError, "matmul", "(30, 30)"),
    ("xp.zeros(-1)", ValueError, "zeros", "-1"),
    ("xp.zeros((2**40, 2**40))", ValueError, "zeros", str(2**40)),
    ("xp.zeros(2**70)", ValueError, "zeros", str(2**70)),
    ("xp.zeros((1,) * 33)", ValueError, "zeros", "33"),
    ("xp.zeros((2, 2.5))", TypeError, "zeros", "2.5"),
    ("xp.zeros(2, 'float33')", TypeError, "zeros", "float33"),
    ("xp.zeros(2, order='Z')", ValueError, "zeros", "Z"),
    ("xp.zeros(2, device=0)", TypeError, "zeros", "device"),
    ("xp.zeros(2, device='tpu')", ValueError, "", "tpu"),
    ("xp.arange(0, np.inf)", ValueError, "arange"),
    ("xp.linspace(0, 1, -1)", ValueError, "linspace", "-1"),
    ("xp.asarray(['text'])", TypeError, "asarray", "<U4"),
    ("xp.asarray(None)", TypeError, "asarray", "object"),
    ("xp.asarray(np.zeros(2, 'longdouble'))", TypeError, "asarray", "float128"),
    ("xp.asarray(np.longdouble(2))", TypeError, "asarray", "float128"),
    ("xp.add(x, np.timedelta64(1, 's'))", TypeError, "add", "timedelta64"),
    ("xp.asarray(np.zeros((1,) * 33))", ValueError, "asarray", "33"),
    ("loop = [x]; loop.insert(0, loop); xp.asarray(loop)", ValueError, "asarray", "nested"),
    ("loop = [x[0, 0]]; loop.append(loop); xp.asarray(loop)", ValueError, "asarray", "nested"),
    ("x.astype('int8', casting='safe')", TypeError, "astype", "float32", "int8"),
    ("xp.exp(x, x, x)", TypeError, "exp", "3"),
    ("xp.exp(x, colour=1)", TypeError, "exp", "colour"),
    ("xp.exp(x, out=np.zeros(3))", TypeError, "exp", "ndarray"),
    ("xp.exp(object())", TypeError, "exp", "object"),
    ("xp.eval(x, 1)", TypeError, "eval", "1"),
    ("bool(x)", ValueError, "", "(30, 40)"),
    ("float(x)", TypeError, "float", "(30, 40)"),
    ("float(x[0, 0] + 1j)", TypeError, "float", "complex"),
    ("x.item()", ValueError, "item"),
    ("len(x[0, 0])", TypeError, "len", "0-d"),
    ("iter(x[0, 0])", TypeError, "iter", "0-d"),
    ("hash(x)", TypeError, "hash", "unhashable"),
    ("format(x, '.2f')", TypeError, "format", "(30, 40)"),
    ("xp.Array.reshape(5, 1)", TypeError, "reshape", "5"),
    ("xp.set_num_threads(-1)", ValueError, "set_num_threads", "-1"),
]


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize("case", ERRORS, ids=lambda case: case[0])
def test_bad_input_is_named_and_changes_nothing(case):
    statement, expected_type, operation, *values = case
    floats, integers = sample((30, 40)), sample((30, 40), "int8")
    x, k = strida.asarray(floats), strida.asarray(integers)
    with pytest.raises(expected_type) as caught:
        exec(statement, {"xp": strida, "np": np, "x": x, "k": k, "r": strida.broadcast_to(x, x.shape)})
    assert isinstance(caught.value, strida.Error)
    assert re.match(rf"{operation or r'[A-Za-z_]+'}: ", str(caught.value))
    for value in values:
        assert value in str(caught.value)
    assert_equal(x, floats)
    assert_equal(k, integers)


@pytest.mark.usefixtures("device")
def test_out_of_memory_leaves_everything_working():
    x = strida.asarray(sample(4096))
    pending = x * 2
    with pytest.raises(MemoryError) as caught, no_precompiling():
        strida.eval(strida.broadcast_to(x, (2**44, 4096)) + pending)
    assert isinstance(caught.value, strida.OutOfMemoryError)
    assert_equal(pending + x, sample(4096) * 3)


def test_operands_on_different_devices(gpu):
    x, y = strida.ones((2, 2), device="cpu"), strida.ones((2, 2), device=gpu)
    for statement in ("x + y", "y += x", "y[...] = x", "x @ y", "xp.concat([x, y])", "xp.asarray([x, y])"):
        with pytest.raises(strida.DeviceError, match=r"(?=.*cpu)(?=.*cuda:0)"):
            exec(statement, {"xp": strida, "x": x, "y": y})


def test_a_missing_gpu_is_explained():
    with pytest.raises(strida.DeviceError, match="cuda") as caught:
        strida.zeros(3, device=f"cuda:{strida.cuda.device_count()}")
    assert strida.cuda.is_available() == (strida.cuda.unavailable_reason() == "")
    assert strida.cuda.unavailable_reason() in str(caught.value)


@pytest.mark.parametrize(
    "call",
    [
        "xp.load('a.npy', device=1.5)",
        "xp.fromfile('a.bin', count=None)",
        "xp.apply_along_axis(sum, 'first', x)",
        "xp.apply_along_axis(sum, None, x)",
        "xp.lib.stride_tricks.as_strided(x, 'long')",
        "xp.lib.stride_tricks.sliding_window_view(x, None)",
        "xp.cuda.set_tf32_enabled('yes')",
        "xp.cuda.set_tf32_enabled(None)",
        "xp.cuda.set_sync_warnings_enabled(None)",
        "xp.cuda.device_attribute(None)",
    ],
)
def test_an_error_names_the_public_function_and_not_what_it_wraps(call):
    name = call.partition("(")[0].rpartition(".")[2]
    with pytest.raises(TypeError, match=f"^{name}: expected"):
        eval(call, {"xp": strida, "x": strida.arange(4)})
