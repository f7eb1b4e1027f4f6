"""`nn.conv`, `nn.conv_transpose` and `nn.conv_grad_w`, against their definitions in NumPy and against PyTorch."""

import dataclasses
import itertools
import math

import numpy as np
import pytest
from gradient_check import check_gradients
from support import (
    FLOATS,
    LAYOUTS,
    Meter,
    assert_close,
    assert_equal,
    epsilon,
    host,
    noise,
    run_python,
    sample,
    setting,
    stored,
)

import strida
from strida import nn


@dataclasses.dataclass(frozen=True)
class Case:
    x: tuple
    w: tuple
    stride: object = 1
    padding: object = 0
    dilation: object = 1
    groups: int = 1

    def __str__(self):
        return "-".join(str(value).replace(" ", "") for value in dataclasses.astuple(self))

    @property
    def options(self):
        return {"stride": self.stride, "padding": self.padding, "dilation": self.dilation, "groups": self.groups}

    def per_axis(self, value):
        return np.broadcast_to(value, len(self.x) - 2)

    @property
    def slack(self):
        """How far the window can move along each axis."""
        extent = (np.array(self.w[2:]) - 1) * self.per_axis(self.dilation) + 1
        return self.x[2:] + 2 * self.per_axis(self.padding) - extent

    @property
    def y(self):
        return (self.x[0], self.w[0], *(self.slack // self.per_axis(self.stride) + 1).tolist())

    def arrays(self, dtype="float64", values=noise):
        return [values(shape, dtype, seed) for seed, shape in enumerate((self.x, self.w, self.y))]

    def expected(self, x, w, gy):
        """The output and the gradients by the image and the weight, in float64, one tap at a time."""
        padding, stride, dilation = map(self.per_axis, (self.padding, self.stride, self.dilation))
        x = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *((width, width) for width in padding)])
        x = x.reshape(len(x), self.groups, self.w[1], *x.shape[2:])
        w = w.astype(np.float64).reshape(self.groups, -1, *self.w[1:])
        gy = gy.astype(np.float64).reshape(len(x), *w.shape[:2], -1)
        y, gx, gw = np.zeros_like(gy), np.zeros_like(x), np.zeros_like(w)
        for tap in np.ndindex(self.w[2:]):
            first = tap * dilation
            under = (..., *map(slice, first, first + stride * (np.array(self.y[2:]) - 1) + 1, stride))
            patch = x[under].reshape(*x.shape[:3], -1)
            y += w[..., *tap] @ patch
            gx[under] += (w[..., *tap].mT @ gy).reshape(x[under].shape)
            gw[..., *tap] = (gy @ patch.mT).sum(axis=0)
        inside = (..., *map(slice, padding, padding + self.x[2:]))
        return y.reshape(self.y), gx[inside].reshape(self.x), gw.reshape(self.w)

    def actual(self, x, w, gy):
        return (
            nn.conv(x, w, **self.options),
            nn.conv_transpose(gy, w, out_size=self.x[2:], **self.options),
            nn.conv_grad_w(x, gy, self.w, **self.options),
        )


def grid(x, window):
    for stride, padding, dilation, groups in itertools.product((1, 2), (0, 2), (1, 2), (1, 2)):
        yield Case(x, (6, x[1] // groups, *window), stride, padding, dilation, groups)


GRID = [*grid((3, 4, 17), (3,)), *grid((2, 4, 9, 8), (3, 2)), *grid((2, 4, 5, 6, 7), (2, 3, 2))]
UNEVEN = [
    Case((2, 3, 9, 11), (5, 3, 2, 4), (3, 1), (0, 3), (2, 1)),
    Case((2, 2, 4, 5, 6), (4, 1, 3, 1, 2), (1, 2, 3), (1, 0, 2), (1, 3, 2), groups=2),
    Case((2, 3, 4, 4), (2, 3, 2, 2), padding=5),
    Case((2, 3, 2, 2), (2, 3, 5, 5), padding=2),
    Case((2, 3, 10, 10), (2, 3, 2, 2), stride=4),
    Case((2, 3, 5, 5), (4, 3, 5, 5)),
    Case((1, 1, 1), (1, 1, 1)),
    Case((1, 2, 1, 1, 6), (3, 2, 1, 1, 3)),
    Case((3, 2, 6, 1), (1, 2, 3, 1), padding=(1, 0)),
    Case((2, 2, 1, 1), (2, 2, 1, 1), stride=2, padding=1),
    Case((2, 4, 6, 6), (3, 4, 1, 1), stride=2),
    Case((2, 2, 4, 4, 4), (3, 2, 3, 3, 3), padding=1),
]
# On the CPU these cross the limits of a tile in each direction, and each way of sharing the work.
LARGER = [
    Case((37, 1, 28, 28), (8, 1, 3, 3), padding=1),
    Case((7, 40, 10, 10), (24, 40, 3, 3), padding=1),
    Case((2, 3, 75, 71), (5, 3, 3, 3), padding=1),
    Case((1, 3, 150, 141), (4, 3, 7, 7), stride=2, padding=3),
    Case((1, 80, 5, 5), (300, 80, 3, 3)),
    Case((2, 2, 5000), (3, 2, 700), padding=40),
    Case((2, 330, 23, 23), (20, 330, 1, 1)),
    Case((27, 20, 7, 7), (260, 10, 1, 1), groups=2),
    Case((5, 12, 40, 40), (12, 1, 3, 3), padding=1, groups=12),
    Case((3, 6, 70, 70), (12, 1, 5, 5), stride=(1, 2), padding=2, groups=6),
    Case((2, 14, 9, 10, 11), (6, 14, 3, 3, 3), padding=1),
]
# On a GPU these reach both tiles of Strida's own kernel for the weight's gradient, with ragged edges.
LARGER += [
    Case((5, 3, 61, 59), (70, 3, 7, 7), stride=2, padding=3),
    Case((9, 70, 27, 29), (67, 70, 3, 3), stride=2, padding=1),
    Case((3, 5, 9, 12, 11), (40, 5, 3, 2, 3), stride=(2, 1, 2), padding=1, dilation=(1, 2, 1)),
]
FEW = [GRID[15], GRID[20], GRID[31], GRID[37], UNEVEN[1]]


def channels_last(xp, x):
    return xp.moveaxis(xp.asarray(np.moveaxis(x, 1, -1).copy()), -1, 1)


def assert_near(actual, expected, dtype):
    """Within a rounding to `dtype`, and the error of long sums in float32 or float64."""
    __tracebackhide__ = True
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    sums = 64 * min(epsilon(dtype), epsilon("float32")) * np.abs(expected).max()
    np.testing.assert_allclose(host(actual).astype(np.float64), expected, epsilon(dtype), sums)


def check(case, dtype, layout=LAYOUTS["c_order"]):
    __tracebackhide__ = True
    arrays = case.arrays(dtype)
    results = case.actual(*(layout(strida, array) for array in arrays))
    for actual, expected in zip(results, case.expected(*arrays), strict=True):
        assert actual.device == strida.default_device()
        assert_near(actual, expected, dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", GRID + UNEVEN + LARGER, ids=str)
def test_matches_the_definition(device, case, dtype):
    check(case, dtype)


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
@pytest.mark.parametrize("case", GRID[::3] + UNEVEN + LARGER[:4] + LARGER[6:], ids=str)
def test_half_types_are_summed_in_float32(device, case, dtype):
    check(case, dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", FEW[::2], ids=str)
def test_any_strides(device, case, layout):
    check(case, "float32", LAYOUTS[layout])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("case", [*FEW, LARGER[1], LARGER[6], LARGER[8]], ids=str)
def test_channels_last(device, case, dtype):
    check(case, dtype, channels_last)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "x", [(2, 2050, 3, 3), (1, 2050, 3, 5), (7, 2050, 1, 1), (1, 2050, 1), (1, 1, 9, 300)], ids=str
)
def test_windows_of_one_tap(device, x, dtype):
    for layout in (LAYOUTS["c_order"], channels_last):
        check(Case(x, (22, x[1]) + (1,) * (len(x) - 2)), dtype, layout)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_dense_arrays_at_odd_addresses(device, dtype):
    def shifted(xp, x):
        return xp.asarray(np.concatenate([x.ravel()[:1], x.ravel()]))[1:].reshape(x.shape)

    for layout in (LAYOUTS["c_order"], shifted):
        check(Case((4, 16, 8, 8), (16, 16, 3, 3), padding=1), dtype, layout)


def test_channels_last_is_not_copied_on_a_gpu(gpu):
    with setting(strida.default_device, strida.set_default_device, gpu):
        x, w, _ = (channels_last(strida, array) for array in LARGER[1].arrays("float16"))
        meter = Meter()
        y = nn.conv(x, w, padding=1)
        assert meter.launched == 1
        assert strida.moveaxis(y, 1, -1).flags.c_contiguous


@pytest.mark.parametrize(
    "case",
    [
        Case((40, 64, 56, 55), (128, 64, 3, 3), stride=2, padding=1),
        Case((20, 64, 61, 40), (80, 64, 5, 4), stride=(2, 1), padding=(6, 0)),
        Case((44, 256, 28, 28), (1024, 256, 1, 1), stride=2),
        Case((22, 256, 14, 14), (1024, 256, 1, 1)),
        Case((20, 128, 14, 13), (270, 128, 3, 3), padding=2, dilation=2),
        Case((78, 3, 224, 223), (16, 3, 7, 7), stride=2, padding=3),  # more columns than fit in one part
    ],
    ids=str,
)
def test_large_transposes_on_a_gpu(gpu, case):
    x, w, gy = case.arrays("float32")
    actual = nn.conv_transpose(strida.asarray(gy, device=gpu), w, out_size=case.x[2:], **case.options)
    assert_near(actual, case.expected(x, w, gy)[1], "float32")


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_large_colour_images_in_half_types_on_a_gpu(gpu, dtype):
    with setting(strida.default_device, strida.set_default_device, gpu):
        check(Case((10, 3, 224, 222), (64, 3, 7, 7), stride=2, padding=3), dtype)


def test_broadcast_and_pending_operands(device):
    case = GRID[20]
    x, w, gy = case.arrays()
    x, gy = np.broadcast_to(x[:1], case.x), np.broadcast_to(gy[..., :1], case.y)
    results = case.actual(
        strida.broadcast_to(stored(x[:1]), case.x), stored(w / 2) * 2, strida.broadcast_to(stored(gy[..., :1]), case.y)
    )
    for actual, expected in zip(results, case.expected(x, w, gy), strict=True):
        assert_near(actual, expected, "float64")


def test_the_bias_fuses_with_what_follows(device):
    case = LARGER[1]
    x, w, gy = case.arrays("float32")
    y, gx, _ = case.expected(x, w, gy)
    x, w, gy = map(stored, (x, w, gy))
    for function, first, plain in ((nn.conv, x, y), (nn.conv_transpose, gy, gx)):
        bias = noise(plain.shape[1])
        on_device = stored(bias)
        meter = Meter()
        result = nn.relu(function(first, w, on_device, padding=1))
        strida.eval(result)
        assert meter.launched == 2
        assert_near(result, np.maximum(plain + bias[:, None, None], 0), "float32")


@pytest.mark.parametrize(
    ("x", "w", "bias", "result"),
    [
        ("int32", "uint8", "int8", "float64"),
        ("bool", "float32", "float16", "float32"),
        ("float32", "float32", "float64", "float64"),
    ],
)
def test_promotion(device, x, w, bias, result):
    case = GRID[0]
    x, w, bias = sample(case.x, x), sample(case.w, w), sample(6, bias)
    expected = case.expected(x, w, np.zeros(case.y))[0] + bias[:, None]
    assert_near(nn.conv(strida.asarray(x), w, bias), expected, result)


def test_out(device):
    case = Case((2, 3, 3, 3), (2, 3, 3, 3), padding=1)
    arrays = case.arrays()
    y, gx, gw = case.expected(*arrays)
    x, w, gy = map(strida.asarray, arrays)
    out = strida.empty(case.y[::-1], dtype="float32").T
    assert nn.conv(x, w, padding=1, out=out) is out
    assert_near(out, y, "float32")
    assert_near(nn.conv_transpose(gy, w, padding=1, out=strida.empty(case.x)), gx, "float64")
    assert nn.conv_grad_w(x, gy, case.w, padding=1, out=x) is x
    assert_near(x, gw, "float64")
    with pytest.raises(ValueError, match="conv"):
        nn.conv(x, w, out=out[0])


@pytest.mark.parametrize(
    ("x", "w", "y"),
    [
        ((0, 2, 5), (3, 2, 3), (0, 3, 7)),
        ((2, 0, 5), (3, 0, 3), (2, 3, 7)),
        ((2, 2, 5), (0, 2, 3), (2, 0, 7)),
        ((2, 2, 0), (3, 2, 3), (2, 3, 2)),
    ],
)
def test_empty_arrays(device, x, w, y):
    image, weight = strida.ones(x), strida.ones(w)
    assert_equal(nn.conv(image, weight, strida.ones(w[0]), padding=2), np.ones(y))
    assert_equal(nn.conv_grad_w(image, strida.ones(y), w, padding=2), np.zeros(w))
    if x[2] > 0:
        assert_equal(nn.conv_transpose(strida.ones(y), weight, padding=2), np.zeros(x))
    gradients = strida.grad(lambda x, w: nn.conv(x, w, padding=2).sum(), argnums=(0, 1))(image, weight)
    for gradient, shape in zip(gradients, (x, w), strict=True):
        assert_equal(gradient, np.zeros(shape))


def test_sizes_of_the_transpose(device):
    x, w = strida.asarray([[[1.0, 2.0]]]), strida.asarray([[[1.0, 10.0]]])
    for options, expected in [
        ({}, [1, 12, 20]),
        ({"stride": 3}, [1, 10, 0, 2, 20]),
        ({"stride": 3, "padding": 1}, [10, 0, 2]),
        ({"stride": 3, "padding": 1, "output_padding": 2}, [10, 0, 2, 20, 0]),
        ({"stride": 3, "padding": 1, "out_size": 4}, [10, 0, 2, 20]),
        ({"dilation": 3, "padding": 1, "output_padding": 2}, [2, 0, 10, 20, 0]),
    ]:
        assert_close(nn.conv_transpose(x, w, **options), np.array([[expected]], float), scale=20)


def test_nan_reaches_only_the_windows_that_hold_it():
    case = Case((2, 2, 6, 6), (3, 2, 3, 3), padding=1)
    x, w, gy = case.arrays()
    x[0, 0, 2, 5] = gy[1, 1, 3, 0] = np.nan
    for actual, expected in zip(case.actual(x, w, gy), case.expected(x, w, gy), strict=True):
        assert_close(actual, expected, 64, scale=10)


@pytest.mark.parametrize("case", LARGER, ids=str)
def test_results_repeat_at_any_thread_count(device, case):
    arrays = [stored(array) for array in case.arrays("float32")]
    runs = []
    for threads in (1, 2, 5):
        with setting(strida.num_threads, strida.set_num_threads, threads):
            runs.append([host(result) for result in case.actual(*arrays)])
    for run in runs[1:]:
        for actual, expected in zip(run, runs[0], strict=True):
            assert_equal(actual, expected)


def test_works_in_a_forked_child():
    source = """
        import os, strida
        x, w = strida.ones((16, 8, 30, 30)), strida.ones((8, 8, 3, 3))
        total = strida.nn.conv(x, w).sum().item()
        strida.eval(strida.ones((300, 300)) @ strida.ones((300, 300)))
        if (child := os.fork()) == 0:
            os._exit(strida.nn.conv(x, w).sum().item() != total)
        assert os.waitpid(child, 0)[1] == 0
    """
    run_python(source, {"STRIDA_DEVICE": "cpu", "STRIDA_NUM_THREADS": "3"})


@pytest.mark.parametrize("case", FEW, ids=str)
def test_gradients_match_finite_differences(device, case):
    x, w, gy = case.arrays()
    biases = noise(case.w[0]), noise(case.x[1])
    check_gradients(lambda x, w, b: nn.conv(x, w, b, **case.options), x, w, biases[0])
    check_gradients(lambda y, w, b: nn.conv_transpose(y, w, b, out_size=case.x[2:], **case.options), gy, w, biases[1])
    check_gradients(lambda x, gy: nn.conv_grad_w(x, gy, case.w, **case.options), x, gy)


def test_gradients_of_unusual_calls(device):
    x, w = noise((2, 2, 4)), noise((2, 2, 4), seed=1)
    check_gradients(lambda x, w: nn.conv_transpose(x, w, dilation=3, output_padding=2), x, w)
    check_gradients(lambda x: nn.conv(x, x, padding=1) ** 2, x, order=3)
    check_gradients(lambda x: nn.conv(x.mT, strida.asarray(w).mT), x)
    check_gradients(lambda w: nn.conv(strida.asarray(x), w[..., ::-2]), w)


@pytest.mark.parametrize("argnums", [(0,), (1,), (0, 1)])
def test_only_the_gradients_asked_for_are_computed(device, argnums):
    x, w, gy = map(stored, LARGER[1].arrays("float32"))

    def function(*chosen):
        arrays = {0: x, 1: w} | dict(zip(argnums, chosen, strict=True))
        return nn.conv(arrays[0], arrays[1], padding=1)

    result, pullback = strida.vjp(function, *((x, w)[position] for position in argnums))
    strida.eval(result)
    meter = Meter()
    pullback(gy)
    assert meter.launched == len(argnums)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("case", GRID + UNEVEN, ids=str)
def test_matches_pytorch_forward_and_backward(device, case, transposed):
    torch = pytest.importorskip("torch")
    x, w, gy = case.arrays()
    options, name = case.options, "conv"
    if transposed:
        x, gy, name = gy, x, "conv_transpose"
        options["output_padding"] = (case.slack % case.per_axis(case.stride)).tolist()
    turn = sum(case.y) + sum(case.per_axis(case.padding))
    inputs = [x, w, noise(gy.shape[1], "float64")][: 2 + turn % 2]
    layout = [*LAYOUTS.values(), channels_last][turn // 2 % 6]

    tensors = [torch.tensor(array, requires_grad=True) for array in inputs]
    theirs = getattr(torch.nn.functional, f"{name}{x.ndim - 2}d")(*tensors, **options)
    theirs.backward(torch.tensor(gy))
    arrays = [layout(strida, array) if array.ndim > 1 else strida.asarray(array) for array in inputs]
    ours, pullback = strida.vjp(lambda *arrays: getattr(nn, name)(*arrays, **options), *arrays)
    assert_near(ours, theirs.detach().numpy(), "float64")
    for gradient, tensor in zip(pullback(layout(strida, gy)), tensors, strict=True):
        assert_near(gradient, tensor.grad.numpy(), "float64")


def test_tf32_is_used_only_when_asked_for(gpu):
    case = Case((16, 64, 32, 32), (64, 64, 3, 3), padding=1)
    arrays, matrix = case.arrays("float32"), noise((512, 512))
    expected = [*case.expected(*arrays), matrix.astype(np.float64) @ matrix]

    def errors():
        square = strida.asarray(matrix, device=gpu)
        results = [*case.actual(*(strida.asarray(array, device=gpu) for array in arrays)), square @ square]
        return [math.sqrt(np.mean((host(a) - b) ** 2) / np.mean(b**2)) for a, b in zip(results, expected, strict=True)]

    with setting(strida.cuda.tf32_enabled, strida.cuda.set_tf32_enabled, True):
        rounded = errors()
    assert max(errors()) < 1e-5
    assert max(rounded) < 1e-3
    if any(name in strida.cuda.device_name() for name in ("A100", "H100", "H200")):
        assert min(rounded) > 1e-4


def test_the_tf32_switch():
    assert not strida.cuda.tf32_enabled()
    with setting(strida.cuda.tf32_enabled, strida.cuda.set_tf32_enabled, True):
        assert strida.cuda.tf32_enabled()
    run_python("import strida; assert strida.cuda.tf32_enabled()", {"STRIDA_TF32": "1"})


@pytest.mark.parametrize(
    ("function", "x", "w", "options", "reason"),
    [
        ("conv", (4, 5), (4, 5), {}, "1, 2 or 3 spatial axes"),
        ("conv", (1,) * 6, (1,) * 6, {}, "1, 2 or 3 spatial axes"),
        ("conv", (1, 2, 5, 5), (3, 2, 3), {}, "same number of axes"),
        ("conv", (1, 2, 5), (3, 4, 3), {}, "takes 4 channels, not 2"),
        ("conv", (1, 4, 5), (4, 4, 3), {"groups": 2}, "takes 8 channels, not 4"),
        ("conv", (1, 4, 5), (3, 2, 3), {"groups": 2}, "divisor of 3, but is 2"),
        ("conv", (1, 4, 5), (3, 2, 3), {"groups": 0}, "divisor of 3, but is 0"),
        ("conv", (1, 2, 5), (3, 2, 0), {}, "the window is empty"),
        ("conv", (1, 2, 5, 5), (3, 2, 3, 4), {"dilation": 2}, "axis 3 the window spans 7 elements, .* only 5"),
        ("conv", (1, 2, 5), (3, 2, 3), {"stride": 0}, "stride must be from 1"),
        ("conv", (1, 2, 5), (3, 2, 3), {"padding": -1}, "padding must be from 0"),
        ("conv", (1, 2, 5), (3, 2, 3), {"padding": 2**62}, "padding must be from 0"),
        ("conv", (1, 2, 5), (3, 2, 3), {"dilation": (1, 1)}, "dilation needs one value"),
        ("conv", (1, 2, 5), (3, 2, 3), {"stride": ()}, "stride needs one value"),
        ("conv", (1, 2, 5), (3, 2, 3), {"bias": [0, 0]}, r"bias needs shape \(3,\), but has shape \(2,\)"),
        ("conv_transpose", (1, 2, 5), (3, 2, 3), {}, "takes 3 channels, not 2"),
        ("conv_transpose", (1, 3, 0), (3, 2, 3), {}, "axis 2 of x is empty"),
        ("conv_transpose", (1, 3, 5), (3, 2, 3), {"padding": 4}, "leaves nothing"),
        ("conv_transpose", (1, 3, 5), (3, 2, 3), {"stride": 2, "out_size": 13}, "from 11 to 12"),
        ("conv_transpose", (1, 3, 5), (3, 2, 3), {"stride": 2, "output_padding": 2}, "below the stride"),
        ("conv_transpose", (1, 3, 5), (3, 2, 3), {"stride": 2, "output_padding": 1, "out_size": 12}, "not both"),
        ("conv_transpose", (1, 3, 5), (3, 2, 3), {"bias": [0, 0, 0]}, r"bias needs shape \(2,\)"),
    ],
)
def test_errors_give_the_shapes(function, x, w, options, reason):
    with pytest.raises(ValueError, match=reason) as error:
        getattr(nn, function)(strida.ones(x), strida.ones(w), **options)
    assert str(error.value).startswith(f"{function}: x has shape {x} and the weight has shape {w}: ")


def test_other_errors():
    x = strida.ones((1, 2, 5))
    with pytest.raises(ValueError, match=r"conv_grad_w: .* gy needs shape \(1, 3, 3\), but has shape \(1, 2, 5\)"):
        nn.conv_grad_w(x, x, (3, 2, 3))
    with pytest.raises(ValueError, match="conv_grad_w"):
        nn.conv_grad_w(x, x, (-2, 2, 1))
    with pytest.raises(TypeError, match="conv: needs real numbers"):
        nn.conv(x, x * 1j)
    with pytest.raises(ValueError, match="conv: "):
        nn.conv(x[..., None, None], x[..., None, None], padding=2**30)
