"""Pooling, unfold and fold, against window-by-window references and PyTorch."""

import itertools
import math

import numpy as np
import pytest
from gradient_check import check_gradients
from support import LAYOUTS, Meter, assert_close, assert_equal, host, noise, sample, stored

import strida
from strida import nn

# The shape, kernel, stride, padding and dilation.
WINDOWS = [
    ((3, 2, 11), 2, 2, 0, 1),
    ((3, 2, 11), 3, 1, 1, 1),
    ((2, 2, 13), 3, 2, 1, 2),
    ((2, 2, 700), 300, 100, 0, 1),
    ((2, 2, 700), 300, 100, 7, 1),
    ((1, 2, 5000), 4, 3, 2, 1),
    ((5, 7, 14, 14), 2, 2, 0, 1),
    ((2, 3, 4, 36), 2, 2, 0, 1),
    ((2, 3, 6, 2), 2, 2, 0, 1),
    ((2, 3, 7, 9), 2, 2, 0, 1),
    ((2, 3, 8, 8), 2, 2, 1, 1),
    ((9, 11, 9, 8), 3, 2, 1, 1),
    ((2, 3, 9, 8), (3, 2), (1, 3), (1, 0), (2, 1)),
    ((2, 3, 9, 8), 1, (2, 3), 0, 1),
    ((2, 3, 7, 7), 7, 7, 0, 1),
    ((2, 3, 12, 13), 6, (2, 3), 0, (2, 1)),
    ((2, 3, 1, 1), 3, 1, 1, 1),
    ((2, 2, 4, 6, 4), 2, 2, 0, 1),
    ((2, 2, 3, 6, 4), (1, 2, 2), (1, 2, 2), 0, 1),
    ((2, 2, 3, 6, 4), (1, 2, 2), (2, 2, 2), 0, 1),
    ((2, 2, 5, 6, 7), (3, 2, 3), (2, 1, 2), (1, 1, 0), (1, 2, 2)),
    ((2, 2, 1, 3, 3), 3, 1, 1, 1),
]
each_window = pytest.mark.parametrize("case", WINDOWS, ids=str)
SMALL = [WINDOWS[i] for i in (2, 8, 12, 15, 20)]


class Reference:
    """`taps` has the flat position of each tap of each window, or that of a spare element for the padding."""

    def __init__(self, shape, kernel, stride, padding, dilation):
        self.shape, self.size = shape, math.prod(shape[2:])
        kernel, stride, padding, dilation = (
            np.broadcast_to(option, len(shape) - 2) for option in (kernel, stride, padding, dilation)
        )
        positions = np.arange(self.size).reshape(shape[2:])
        positions = np.pad(positions, [(width, width) for width in padding], constant_values=self.size)
        windows = np.lib.stride_tricks.sliding_window_view(positions, tuple((kernel - 1) * dilation + 1))
        windows = windows[tuple(slice(None, None, step) for step in (*stride, *dilation))]
        self.pooled = (*shape[:2], *windows.shape[: len(kernel)])
        self.taps = windows.reshape(-1, math.prod(kernel)).T
        self.inside = self.taps < self.size

    def gather(self, x, padding=0):
        flat = x.reshape(*self.shape[:2], -1)
        return np.pad(flat, [(0, 0), (0, 0), (0, 1)], constant_values=padding)[..., self.taps]

    def scatter(self, values):
        result = np.zeros((*self.shape[:2], self.size + 1), values.dtype)
        np.add.at(result, (slice(None), slice(None), self.taps), values)
        return result[..., :-1].reshape(self.shape)

    def max(self, x, gy):
        values = self.gather(x, -np.inf)
        y = values.max(axis=2, keepdims=True)
        winners = (((values == y) | np.isnan(values)) & self.inside).argmax(axis=2, keepdims=True)
        wins = winners == np.arange(len(self.taps))[:, None]
        return y.reshape(self.pooled), self.scatter(np.where(wins, gy.reshape(y.shape), 0))

    def average(self, x, gy, counts_padding):
        counts = np.asarray(len(self.taps) if counts_padding else self.inside.sum(axis=0), x.dtype)
        y = self.gather(x).sum(axis=2, keepdims=True) / counts
        return y.reshape(self.pooled), self.scatter(gy.reshape(y.shape) / counts)


def pulled_back(function, x, gy):
    return strida.grad(lambda x: strida.sum(function(x) * gy))(x)


def check_max(case, x, layout=LAYOUTS["c_order"]):
    reference = Reference(*case)
    gy = sample(reference.pooled, x.dtype, seed=1)
    y, gx = reference.max(x, gy)
    x, gy = layout(strida, x), layout(strida, gy)
    assert_equal(nn.max_pool(x, *case[1:]), y)
    assert_equal(nn.max_pool_backward(x, y, gy, *case[1:]), gx)
    assert_equal(pulled_back(lambda x: nn.max_pool(x, *case[1:]), x, gy), gx)


def check_average(case, x, counts_padding, layout=LAYOUTS["c_order"]):
    reference = Reference(*case[:4], 1)
    gy = noise(reference.pooled, x.dtype, seed=1)
    y, gx = reference.average(x, gy, counts_padding)
    x, gy = layout(strida, x), layout(strida, gy)
    options = dict(zip(("kernel", "stride", "padding"), case[1:4], strict=True), count_include_pad=counts_padding)
    assert_close(nn.avg_pool(x, **options), y, scale=1)
    assert_close(nn.avg_pool_backward(x, y, gy, **options), gx, scale=1)
    assert_close(pulled_back(lambda x: nn.avg_pool(x, **options), x, gy), gx, scale=1)


def check_folds(case, x, layout=LAYOUTS["c_order"]):
    reference = Reference(*case)
    taps = reference.gather(x)
    columns = taps.reshape(len(x), -1, taps.shape[-1])
    assert_equal(nn.unfold(layout(strida, x), *case[1:]), columns)
    values = sample(taps.shape, x.dtype, seed=1)
    folded = nn.fold(layout(strida, values.reshape(columns.shape)), x.shape[2:], *case[1:])
    assert_equal(folded, reference.scatter(values))


@each_window
def test_max_pool_with_ties(device, case):
    check_max(case, sample(case[0]))


@each_window
def test_max_pool_with_nan_and_infinities(device, case):
    chances = [0.8, 0.1, 0.05, 0.05]
    x = np.random.default_rng(0).choice(np.float32([-np.inf, 1, np.inf, np.nan]), case[0], p=chances)
    x[0, 0] = -np.inf
    check_max(case, x)


@each_window
def test_avg_pool(device, case):
    for counts_padding in (False, True):
        check_average(case, noise(case[0]), counts_padding)


@each_window
def test_unfold_and_fold(device, case):
    check_folds(case, sample(case[0]))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("case", [WINDOWS[7], WINDOWS[12], WINDOWS[14]], ids=str)
def test_layouts_in_float64(device, case, layout):
    x = sample(case[0], "float64")
    check_max(case, x, LAYOUTS[layout])
    check_average(case, x, False, LAYOUTS[layout])
    check_folds(case, x, LAYOUTS[layout])


def test_contiguous_image_at_an_odd_address(device):
    case = WINDOWS[7]
    check_max(case, sample(case[0]), lambda xp, x: xp.asarray(np.append(x.flat[0], x))[1:].reshape(x.shape))


@pytest.mark.parametrize("case", [WINDOWS[6], WINDOWS[11]], ids=str)
def test_enough_planes_for_several_threads(device, case):
    case = ((37, 13, *case[0][2:]), *case[1:])
    check_max(case, sample(case[0]))
    check_average(case, noise(case[0]), False)


def test_window_that_lies_wholly_in_the_padding(device):
    x = strida.ones((1, 1, 2))
    assert_equal(nn.max_pool(x, 2, padding=1, dilation=3), np.full((1, 1, 1), -np.inf))
    assert_equal(nn.max_pool_backward(x, [[[0]]], [[[1.0]]], 2, padding=1, dilation=3), np.zeros((1, 1, 2)))


@pytest.mark.parametrize("case", SMALL, ids=str)
def test_finite_differences(device, case):
    shape, *window = case
    x = noise(shape, "float64")
    check_gradients(lambda x: nn.max_pool(x, *window) ** 3, x)
    check_gradients(lambda x: nn.avg_pool(x, *window[:3]) ** 3, x)
    check_gradients(lambda x: nn.fold(nn.unfold(x, *window) ** 2, shape[2:], *window) ** 2, x)
    gy = noise(Reference(*case).pooled, "float64", seed=1)
    check_gradients(lambda x, gy: x * nn.max_pool_backward(x, gy, gy, *window) ** 2, x, gy)
    gy = noise(Reference(*case[:4], 1).pooled, "float64", seed=1)
    check_gradients(lambda gy: nn.avg_pool_backward(x, gy, gy, *window[:3]) ** 3, gy)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_against_pytorch(device, rank):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional
    x = sample((2, 3, *(9, 8, 7)[:rank]), "float64")

    def compare(ours, theirs, values=x):
        tensor = torch.tensor(values, requires_grad=True)
        y = theirs(tensor)
        gy = noise(tuple(y.shape), "float64")
        y.backward(torch.tensor(gy))
        strided = LAYOUTS["f_order"](strida, values)
        assert_close(ours(strided), y.detach().numpy(), scale=1)
        assert_close(pulled_back(ours, strided, gy), tensor.grad.numpy(), epsilons=32, scale=1)

    def compare_all(kernel, stride, padding, dilation):
        window = kernel, stride, padding
        compare(
            lambda x: nn.max_pool(x, *window, dilation),
            lambda x: getattr(functional, f"max_pool{rank}d")(x, *window, dilation),
        )
        counted = dilation == 1
        compare(
            lambda x: nn.avg_pool(x, *window, count_include_pad=counted),
            lambda x: getattr(functional, f"avg_pool{rank}d")(x, *window, count_include_pad=counted),
        )
        if rank == 2:
            steps = {"stride": stride, "padding": padding, "dilation": dilation}
            compare(lambda x: nn.unfold(x, kernel, **steps), lambda x: functional.unfold(x, kernel, **steps))
            compare(
                lambda x: nn.fold(x, (9, 8), kernel, **steps),
                lambda x: functional.fold(x, (9, 8), kernel, **steps),
                host(nn.unfold(x, kernel, **steps)),
            )

    for window in itertools.product((2, 3), (1, 2, 3), (0, 1), (1, 2)):
        compare_all(*window)


def test_dtypes(device):
    x = sample((2, 2, 4, 4))
    for function in (nn.max_pool, nn.avg_pool):
        assert_equal(function(x.astype("float16"), 2), host(function(x, 2)).astype("float16"))
        assert_equal(function(x.astype("int8"), 2), function(x.astype("int8").astype("float64"), 2))
    for dtype in ("bool", "int16", "complex64"):
        assert_equal(
            nn.unfold(x.astype(dtype), 2, padding=1), nn.unfold(x.astype(dtype).real + 0.0, 2, padding=1).astype(dtype)
        )
    half = strida.asarray(x.astype("float16"))
    assert_equal(strida.grad(lambda x: nn.unfold(x, 2, 2).sum())(half), np.ones(x.shape, "float16"))


@pytest.mark.parametrize("shape", [(0, 3, 8, 8), (2, 0, 8, 8)])
@pytest.mark.parametrize("kernel", [2, 8])
def test_empty_batches(device, shape, kernel):
    x = strida.zeros(shape)
    for function in (nn.max_pool, nn.avg_pool):
        assert function(x, kernel).shape == (*shape[:2], 8 // kernel, 8 // kernel)
        assert pulled_back(lambda x, function=function: function(x, kernel), x, 1).shape == shape
    assert nn.fold(nn.unfold(x, kernel), (8, 8), kernel).shape == shape


def test_out(device):
    x = stored(sample((2, 2, 4, 4)))
    expected = host(nn.max_pool(x, 3, 1, 1))
    assert nn.max_pool(x, 3, 1, 1, out=x) is x
    assert_equal(x, expected)


def test_max_pool_takes_one_kernel_each_way_and_keeps_a_byte_for_each_window(device):
    x, gy = stored(noise((8, 8, 16, 16))), stored(noise((8, 8, 8, 8)))
    meter = Meter()
    y, pull_back = strida.vjp(lambda x: nn.max_pool(x, 2), x)
    assert (meter.launched, meter.extra_bytes) == (1, y.nbytes + y.size)
    pull_back(gy)
    assert meter.launched == 2


IMAGES = np.zeros((2, 3, 4, 5))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.max_pool(IMAGES[0, 0], 2), ValueError, r"max_pool: .*\(4, 5\).*spatial axes"),
        (lambda: nn.max_pool(IMAGES[None, None], 1), ValueError, "spatial axes"),
        (lambda: nn.max_pool(IMAGES, 5), ValueError, r"\(2, 3, 4, 5\).*axis 2 the window spans 5.*only 4"),
        (lambda: nn.max_pool(IMAGES, 2, dilation=4), ValueError, "spans 5"),
        (lambda: nn.max_pool(IMAGES, (2, 2, 2)), ValueError, "the kernel needs one value"),
        (lambda: nn.max_pool(IMAGES, ()), ValueError, "the kernel needs one value"),
        (lambda: nn.avg_pool(IMAGES, 0), ValueError, "avg_pool: .*the kernel must be from 1"),
        (lambda: nn.avg_pool(IMAGES, 2, 0), ValueError, "stride must be from 1"),
        (lambda: nn.avg_pool(IMAGES, 2, 2**62), ValueError, "stride must be from 1"),
        (lambda: nn.avg_pool(IMAGES, 2, padding=-1), ValueError, "padding must be from 0"),
        (lambda: nn.avg_pool(IMAGES, 3, padding=2), ValueError, "at most half the kernel"),
        (lambda: nn.avg_pool(IMAGES, 2**20, padding=2**19), ValueError, "a window may have at most"),
        (lambda: nn.avg_pool(IMAGES[..., :0], 2, padding=1), ValueError, "the images are empty"),
        (lambda: nn.avg_pool(IMAGES + 0j, 2), TypeError, "avg_pool: needs real numbers"),
        (lambda: nn.max_pool_backward(IMAGES, IMAGES, IMAGES, 2), ValueError, r"y needs shape \(2, 3, 2, 2\)"),
        (lambda: nn.avg_pool_backward(IMAGES, IMAGES, IMAGES[0], 1), ValueError, r"gy needs shape \(2, 3, 4, 5\)"),
        (lambda: nn.unfold(IMAGES, 2, padding=2**31 - 1), ValueError, "unfold: "),
        (lambda: nn.fold(IMAGES, (4, 5), 2), ValueError, r"three axes.*\(2, 3, 4, 5\)"),
        (lambda: nn.fold(IMAGES[0], (4, 5), 2), ValueError, r"12 columns.*multiple of 4.*\(3, 4, 5\)"),
        (lambda: nn.fold(IMAGES[0], 7, 3), ValueError, "multiple of 3"),
        (lambda: nn.fold(IMAGES[0], -1, 1, padding=3), ValueError, "fold: "),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
