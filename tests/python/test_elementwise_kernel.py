"""`strida.cuda.ElementwiseKernel` against NumPy."""

import concurrent.futures
import pickle

import numpy as np
import pytest
from support import COMPLEXES, DTYPES, LAYOUTS, Meter, assert_close, assert_equal, host, noise, on_gpu, sample

import strida
from strida.cuda import CompileError, ElementwiseKernel

# The second is enough for each thread to take several elements, and ends inside a pack.
SIZES = (301, 1_100_003)
SUBTRACT = ElementwiseKernel("T x, T y", "T z", "z = x - y", "subtract")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(gpu, dtype):
    kernel = ElementwiseKernel("T x, T y, T scale", "T z", "T product = x * scale; z = product + y")
    scale = dtype.type(1 if dtype.kind == "b" else 2)
    for size in SIZES:
        x, y = sample(size, dtype, 1), sample(size, dtype, 2)
        assert_equal(kernel(on_gpu(x), on_gpu(y), scale), x * scale + y)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(7, 5, 3), (1100, 1000), (1001, 1101)], ids=str)
def test_every_layout(gpu, layout, shape):
    kernel = ElementwiseKernel("T x, T y", "T z", "z = x - y + i % 7")
    x, y = sample(shape, seed=1), sample(shape, seed=2)
    expected = x - y + (np.arange(x.size) % 7).reshape(shape).astype("float32")
    with strida.cuda.device_scope(gpu):
        result = kernel(LAYOUTS[layout](strida, x), on_gpu(y))
        out = LAYOUTS[layout](strida, np.zeros_like(x))
        assert kernel(LAYOUTS[layout](strida, x), LAYOUTS[layout](strida, y), out) is out
    assert result.flags.c_contiguous
    assert_equal(result, expected)
    assert_equal(out, expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((1100, 1000), (1000,)),
        ((1100, 1), (1000,)),
        ((90, 1, 102), (130, 1)),
        ((), ()),
        ((0, 3), (3,)),
        ((1,) * 32, (2,)),
    ],
    ids=str,
)
def test_broadcasting(gpu, first, second):
    x, y = sample(first, seed=1), sample(second, seed=2)
    assert_equal(SUBTRACT(on_gpu(x), on_gpu(y)), np.asarray(x - y))


def test_more_elements_than_32_bits_count(gpu):
    size = 2**31 + 77
    z = ElementwiseKernel("uint8 x", "uint8 z", "z = x + i % 251")(strida.broadcast_to(on_gpu(np.uint8(1)), (size,)))
    assert_equal(z[-300:], (np.arange(size - 300, size) % 251 + 1).astype("uint8"))
    total = strida.cuda.ReductionKernel("uint8 x", "int64 y", "x", "a + b", "y = a", 0)(z)
    assert int(total) == size // 251 * (251 * 252 // 2) + sum(range(1, size % 251 + 1))


def test_numbers_lists_and_numpy_arrays(gpu):
    x = on_gpu(np.arange(3.0))
    assert_equal(SUBTRACT(x, 1), np.arange(3.0) - 1)
    assert_equal(SUBTRACT([4.0, 4.0, 4.0], x), 4 - np.arange(3.0))
    assert_equal(SUBTRACT(np.arange(3), np.ones(3, int)), np.arange(3) - 1)
    fill = ElementwiseKernel("S value", "S z", "z = value")
    assert_equal(fill(np.int16(3), size=2), np.full(2, 3, "int16"))
    assert_equal(fill(1j, size=2), np.full(2, 1j))


@pytest.mark.parametrize("size", SIZES)
def test_outputs_can_be_read_skipped_and_of_several_types(gpu, size):
    kernel = ElementwiseKernel(
        "X x", "Y total, bool big", "total += x; if (x < 0) continue; if (x < 2) return; big = true"
    )
    x, total, big = sample(size), sample(size, "float64", 1), sample(size, "bool", 2)
    results = kernel(on_gpu(x), on_gpu(total), on_gpu(big))
    assert_equal(results[0], total + x)
    assert_equal(results[1], big | (x >= 2))


@pytest.mark.parametrize("size", SIZES)
def test_raw_arrays(gpu, size):
    x, y = sample(size, seed=1), sample((size, 2), seed=2)
    reverse = ElementwiseKernel("T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]")
    assert_equal(reverse(on_gpu(x), on_gpu(x)), x + x[::-1])
    assert_equal(reverse(on_gpu(x), on_gpu(y).T), x + y.T.ravel()[:size][::-1])
    second = ElementwiseKernel("raw T y", "raw T z", "long long at[] = {i, y.shape()[1] - 1}; z[i] = y[at]")
    assert_equal(second(on_gpu(y), size=size), y[:, 1])
    bins = np.arange(size) % 10
    counts = ElementwiseKernel("int64 bin", "raw int32 counts", "atomicAdd(&counts[bin], 1)")
    assert_equal(counts(on_gpu(bins), strida.zeros(10, "int32", device=gpu)), np.bincount(bins).astype("int32"))


def test_positions_along_each_axis(gpu):
    kernel = ElementwiseKernel("", "int64 z", "z = 100 * _ind.get()[0] + _ind.get()[1]", reduce_dims=False)
    assert_equal(kernel(strida.empty((5, 4), "int64", device=gpu).T), np.add.outer(100 * np.arange(4), np.arange(5)))


def test_code_that_knows_of_threads_has_one_element_in_each(gpu):
    kernel = ElementwiseKernel(
        "",
        "int64 z, raw int32 seen",
        "z = first + threadIdx.x; ++mine",
        loop_prep="long long first = blockIdx.x * blockDim.x; int mine = 0",
        after_loop="atomicAdd(&seen[0], mine)",
    )
    for block_size in (None, 96):
        z, seen = strida.empty(SIZES[1], "int64", device=gpu), strida.zeros(1, "int32", device=gpu)
        kernel(z, seen, block_size=block_size)
        assert_equal(z, np.arange(SIZES[1]))
        assert int(seen[0]) == SIZES[1]


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_functions(gpu, dtype):
    x = (noise(100, "float64", 1) + 1j * noise(100, "float64", 2)).astype(dtype)
    kernel = ElementwiseKernel(
        "T x", "T z", "z = exp(x) / conj(x) + pow(x, 2) * abs(x) + T(arg(x), x.real()) - sqrt(x)"
    )
    expected = np.exp(x) / x.conj() + x**2 * abs(x) + (np.angle(x) + 1j * x.real) - np.sqrt(x)
    assert_close(kernel(on_gpu(x)), expected, scale=20)


def test_preamble_options_and_what_is_returned(gpu):
    x = on_gpu(np.arange(4.0))
    arguments = ("T x", "T z", "z = twice(x) + SHIFT", "exp")
    keywords = {"preamble": "__device__ T twice(T x) { return 2 * x; }", "options": ("-DSHIFT=3",)}
    kernel = pickle.loads(pickle.dumps(ElementwiseKernel(*arguments, **keywords, return_tuple=True)))
    (z,) = kernel(x)
    assert_equal(z, np.arange(4.0) * 2 + 3)
    assert ElementwiseKernel(*arguments, **keywords, no_return=True)(x, x) is None
    assert_equal(x, z)


@pytest.mark.parametrize("size", SIZES)
def test_outputs_may_overlap_inputs(gpu, size):
    values = sample(size)
    x = on_gpu(values)
    SUBTRACT(x[:-1], x[1:], x[1:])
    assert_equal(x[1:], values[:-1] - values[1:])
    x = on_gpu(values)
    ElementwiseKernel("raw T x", "T z", "z = x[_ind.size() - 1 - i]")(x, x)
    assert_equal(x, values[::-1])
    ElementwiseKernel("T x", "T z", "z = 1; z += x")(x, x)
    assert_equal(x, values[::-1] + 1)


def test_pending_arrays_see_the_values_of_their_call(gpu):
    x = strida.arange(5000.0, device=gpu)
    out = strida.ones(5000, device=gpu) * 3
    reader, copy = out + 1, out.copy()
    SUBTRACT(x * 2, x, out)
    assert_equal(out, np.arange(5000.0))
    assert_equal(reader, np.full(5000, 4.0))
    assert_equal(copy, np.full(5000, 3.0))


def test_a_kernel_that_is_defined_again_is_not_built_again(gpu):
    x = on_gpu(np.ones(3))
    ElementwiseKernel("T x", "T z", "z = x + 41")(x)
    meter = Meter()
    ElementwiseKernel("T x", "T z", "z = x + 41")(x)
    assert (meter.launched, meter.built) == (1, 0)


def test_threads_streams_and_every_gpu(gpu):
    kernel = ElementwiseKernel("T x, T step", "T z", "z = x + step")

    def work(step):
        device = f"cuda:{step % strida.cuda.device_count()}"
        stream, x = strida.cuda.Stream(device), strida.zeros(100_000, device=device)
        for turn in range(40):
            x = kernel(x, step, stream=stream if turn % 2 else None)
        assert x.device == device
        return host(x)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for step, result in enumerate(pool.map(work, range(4))):
            assert_equal(result, np.full(100_000, 40.0 * step))


def test_gradients_need_a_rule(gpu):
    square = ElementwiseKernel("T x", "T z", "z = x * x", "my_square")
    x = on_gpu(np.arange(3.0))
    with pytest.raises(TypeError, match="no gradient rule for my_square"):
        strida.grad(lambda x: square(x).sum())(x)
    with pytest.raises(TypeError, match="no gradient rule for my_square"):
        strida.grad(lambda x: square(x, strida.zeros_like(x)).sum())(x)
    assert_equal(strida.grad(lambda x: (x * square(strida.stop_gradient(x))).sum())(x), np.arange(3.0) ** 2)


def test_a_compile_error_shows_the_source_and_writes_nothing(gpu):
    x = on_gpu(np.ones(3))
    with pytest.raises(CompileError, match=r'(?s)^broken: cannot compile.*"missing" is undefined.*\d+ z = missing'):
        ElementwiseKernel("T x", "T z", "z = missing", "broken")(x, x)
    assert_equal(x, np.ones(3))


def test_bad_calls(gpu):
    x, whole = on_gpu(np.ones(3)), on_gpu(np.ones(3, "int8"))
    raw = ElementwiseKernel("T x", "raw T z", "z[i] = x")
    pair = ElementwiseKernel("T x", "Y y, Y z", "y = z = x")
    cases = [
        (TypeError, "expected 2 inputs", lambda: SUBTRACT(x)),
        (TypeError, "but got 2 and 2", lambda: SUBTRACT(x, x, x, x)),
        (TypeError, "'y' must be float64 like the other arrays of type T, but is int8", lambda: SUBTRACT(x, whole)),
        (TypeError, "would lose part", lambda: SUBTRACT(whole, 0.5)),
        (TypeError, "would lose part", lambda: SUBTRACT(x, 1j)),
        (OverflowError, "300", lambda: SUBTRACT(whole, 300)),
        (OverflowError, "300", lambda: SUBTRACT(whole, np.int64(300))),
        (TypeError, "a Strida array", lambda: SUBTRACT(x, x, np.ones(3))),
        (TypeError, "no input has the type Y", lambda: pair(x)),
        (TypeError, "strida.cuda.Stream", lambda: SUBTRACT(x, x, stream=0)),
        (ValueError, "share memory", lambda: pair(1.0, x, x[::-1])),
        (ValueError, "does not broadcast", lambda: SUBTRACT(x, x[:2])),
        (ValueError, r"'z' has shape \(1,\)", lambda: SUBTRACT(x, x, x[:1])),
        (ValueError, "read-only", lambda: SUBTRACT(x, x, strida.broadcast_to(x, (2, 3)))),
        (ValueError, "size can be given only", lambda: SUBTRACT(x, x, size=3)),
        (ValueError, "size must be given", lambda: SUBTRACT(1, 2)),
        (ValueError, "negative", lambda: SUBTRACT(1, 2, size=-1)),
        (ValueError, "more than a GPU can launch", lambda: raw(1.0, x, size=2**62)),
        (ValueError, "block_size", lambda: SUBTRACT(x, x, block_size=0)),
        (ValueError, "'z' is raw", lambda: raw(x)),
    ]
    for error, message, call in cases:
        with pytest.raises(error, match=message):
            call()
    assert_equal(x, np.ones(3))


def test_arrays_on_the_cpu_are_refused():
    with pytest.raises(strida.DeviceError, match=r"subtract: .* on the CPU"):
        SUBTRACT(strida.ones(3, device="cpu"), 1)


@pytest.mark.parametrize(
    ("error", "message", "arguments"),
    [
        (ValueError, "expected a parameter", ("x", "T z", "")),
        (ValueError, "expected a parameter", ("const T x", "T z", "")),
        (ValueError, "expected a parameter", ("T x,, T y", "T z", "")),
        (ValueError, "two parameters", ("T x", "T x", "")),
        (ValueError, "position", ("T i", "T z", "")),
        (ValueError, "reserved", ("T _ind", "T z", "")),
        (ValueError, "not a C identifier", ("T x", "T z", "", "my kernel")),
        (TypeError, "neither a dtype", ("float128 x", "T z", "")),
        (TypeError, "expected a string", ("T x", "T z", None)),
    ],
)
def test_bad_definitions(error, message, arguments):
    with pytest.raises(error, match=message):
        ElementwiseKernel(*arguments)
