"""Paired and all-pairs distances, against their definitions in float64."""

import numpy as np
import pytest
import scipy.spatial
from support import FLOATS, LAYOUTS, Meter, assert_close, assert_equal, host, no_precompiling, noise, sample, stored

import strida
from strida import distance

pytestmark = pytest.mark.usefixtures("device")

PAIRED = {
    "cityblock": lambda u, v: np.abs(u - v).sum(-1),
    "euclidean": lambda u, v: np.linalg.norm(u - v, axis=-1),
    "sqeuclidean": lambda u, v: ((u - v) ** 2).sum(-1),
    "cosine": lambda u, v: 1 - (u * v).sum(-1) / np.sqrt((u * u).sum(-1) * (v * v).sum(-1)),
    "jaccard": lambda u, v: 1 - np.minimum(u, v).sum(-1) / np.maximum(u, v).sum(-1),
    "hamming": lambda u, v: (u != v).mean(-1),
}
METRICS = PAIRED | {"dot": lambda u, v: (u * v).sum(-1)}


def points(shape, dtype="float32", seed=0):
    """Values that are not negative, as Jaccard's distance needs, and that often coincide, as Hamming's does."""
    return np.abs(sample(shape, dtype, seed))


def check(actual, metric, u, v, axis=-1, dtype=None):
    __tracebackhide__ = True
    wide = (np.moveaxis(x.astype(np.float64), axis, -1) for x in np.broadcast_arrays(u, v))
    expected = np.asarray(METRICS[metric](*wide)).astype(dtype or u.dtype)
    if expected.itemsize == 2:
        assert_close(actual, expected, epsilons=1)
    else:
        assert_close(actual, expected, scale=1)


def test_every_function_is_tested_and_documented():
    assert sorted([*PAIRED, "cdist"]) == distance.__all__
    for name in distance.__all__:
        assert getattr(distance, name).__doc__.endswith(".")


@pytest.mark.parametrize("dtype", FLOATS[2:], ids=str)
@pytest.mark.parametrize("metric", PAIRED)
def test_paired(metric, dtype):
    for shape in [(3, 20), (40, 300)]:
        u, v = points(shape, dtype), points(shape, dtype, seed=1)
        check(getattr(distance, metric)(stored(u), stored(v)), metric, u, v)


@pytest.mark.parametrize("metric", ["cityblock", "cosine"])
@pytest.mark.parametrize(
    ("u_shape", "v_shape", "axis"),
    [((2000,), (2000,), 0), ((40, 50), (50,), -1), ((40, 50), (50,), 0), ((9, 30, 1), (30, 11), 1), ((2000,), (), -1)],
)
def test_broadcasting_and_axes(metric, u_shape, v_shape, axis):
    u, v = points(u_shape) + 1, np.asarray(points(v_shape, seed=1) + 1)
    function = getattr(distance, metric)
    result = function(stored(u), stored(v), axis=axis)
    check(result, metric, u, v, axis)
    assert function(u, v, axis=axis, keepdims=True).shape == np.expand_dims(host(result), axis).shape


@pytest.mark.parametrize("dtype", FLOATS[1:3], ids=str)
@pytest.mark.parametrize("metric", METRICS)
def test_all_pairs(metric, dtype):
    for rows in (2, 45):
        x, y = points((rows, 70), dtype), points((rows + 3, 70), dtype, seed=1)
        check(distance.cdist(stored(x), stored(y), metric), metric, x[:, None], y)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    x, y = points((37, 50)), points((37, 50), seed=1)
    a, b = LAYOUTS[layout](strida, x), stored(y)
    check(distance.jaccard(a, b), "jaccard", x, y)
    check(distance.cdist(a, b), "euclidean", x[:, None], y)
    check(distance.cdist(b, a, metric="dot"), "dot", y[:, None], x)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("left", "right", "result"),
    [("bool", "bool", "float64"), ("uint8", "uint8", "float64"), ("int8", "float32", "float32")],
)
def test_promotion_comes_before_arithmetic(metric, left, right, result):
    x, y = points((30, 50), left), points((30, 50), right, seed=1)
    a, b = (strida.asarray(values, device="cpu") for values in (x, y))
    with no_precompiling():
        check(distance.cdist(a, b, metric), metric, x[:, None], y, dtype=result)
        if metric in PAIRED:
            check(getattr(distance, metric)(a, b), metric, x, y, dtype=result)


@pytest.mark.parametrize(("metric", "dtype"), [*((metric, "float32") for metric in METRICS), ("cityblock", "uint8")])
def test_no_broadcast_temporary(metric, dtype):
    x, y = stored(points((200, 256), dtype)), stored(points((150, 256), dtype, seed=1))
    calls = [lambda: distance.cdist(x, y, metric)]
    if metric in PAIRED and dtype == "float32":
        calls.append(lambda: getattr(distance, metric)(x[:, None], y))
    for call in calls:
        meter = Meter()
        result = call()
        strida.eval(result)
        assert result.shape == (200, 150)
        # Even as bool, the broadcast array would take four times this.
        assert meter.peak_extra_bytes < 200 * 150 * 256 / 4


def test_close_points_far_from_the_origin():
    x = noise((40, 64)) + 1000
    result = distance.cdist(stored(x), stored(x))
    check(result, "euclidean", x[:, None], x)
    assert not host(result).diagonal().any()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("metric", ["cityblock", "sqeuclidean", "jaccard", "hamming"])
def test_all_pairs_over_several_tiles(metric, dtype):
    x, y = points((331, 261), dtype), points((77, 261), dtype, seed=1)
    x[3, 5], y[76, 0] = np.nan, np.nan
    check(distance.cdist(stored(x), stored(y), metric), metric, x[:, None], y)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_large_euclidean_distances_do_not_cancel(dtype):
    """A GPU starts from a matrix product here, so this has pairs that it must redo: a few, and whole tiles."""
    x, y = noise((530, 130), dtype) + 1000, noise((515, 130), dtype, seed=1) + 1000
    x[:100] += 500
    y[101:105] += 500
    y[300:310] = x[400:410]
    y[310:320] = x[400:410] + 0.001
    x[200, 3], x[201, 4], y[2, 5], y[1, 6] = np.nan, np.inf, -np.inf, np.finfo(dtype).max ** 0.5 / 1.1
    x[202] = y[1]
    expected = scipy.spatial.distance.cdist(x, y)
    assert_close(distance.cdist(stored(x), stored(y)), expected.astype(dtype), epsilons=16)


def test_large_distances_between_whole_numbers_are_exact():
    x, y = sample((520, 140), "uint8"), sample((600, 140), "uint8", seed=1)
    assert_equal(distance.cdist(stored(x), stored(y), "sqeuclidean"), scipy.spatial.distance.cdist(x, y, "sqeuclidean"))


def test_special_values():
    assert distance.hamming([2**62, 1], [2**62 + 1, 1]) == 0.5
    assert distance.hamming([np.nan, 0.0], [np.nan, -0.0]) == 0.5
    assert distance.jaccard([0, 0], [0, 0]) == 0
    assert distance.jaccard([True, False, True, False], [True, True, False, False]) == 2 / 3
    assert distance.euclidean([np.inf, 0], [0, 0]) == np.inf
    assert strida.isnan(distance.cosine([0, 0], [1, 2]))
    for metric in PAIRED.keys() - {"hamming"}:
        assert strida.isnan(getattr(distance, metric)([np.nan, 1], [1, 1])), metric
    # Neither a half type's squares nor the product of two squared norms may leave the range.
    assert distance.euclidean(np.float16([3000, 0]), np.float16([0, 4000])) == 5000
    for size in (2.0**-50, 2.0**50):
        assert distance.cosine(np.float32([size, 0]), np.float32([-size, 0])) == 2


def test_cosine_stays_in_its_range():
    x = stored(noise((300, 7)))
    assert host(distance.cosine(x, x)).min() >= 0
    assert host(distance.cdist(x, x, "cosine")).min() >= 0


@pytest.mark.parametrize("metric", METRICS)
def test_empty(metric):
    no_rows, no_columns, full = strida.ones((0, 3)), strida.ones((2, 0)), strida.ones((2, 3))
    value = np.nan if metric in ("cosine", "hamming") else 0.0
    assert_equal(distance.cdist(no_rows, full, metric), np.empty((0, 2)))
    assert_equal(distance.cdist(full, no_rows, metric), np.empty((2, 0)))
    assert_equal(distance.cdist(no_columns, no_columns, metric), np.full((2, 2), value))
    if metric in PAIRED:
        assert_equal(getattr(distance, metric)(no_rows, full[0]), np.empty(0))
        assert_equal(getattr(distance, metric)(no_columns, no_columns), np.full(2, value))


@pytest.mark.parametrize("name", distance.__all__)
def test_bad_arrays(name):
    function, x = getattr(distance, name), strida.ones((2, 3))
    with pytest.raises(ValueError, match=rf"^{name}: .*\(2, 3\).*\(2, 4\)"):
        function(x, strida.ones((2, 4)))
    with pytest.raises(TypeError, match=f"^{name}: .*complex128"):
        function(x, x * 1j)


def test_bad_options():
    x = strida.ones((2, 3))
    with pytest.raises(strida.AxisError, match=r"^cosine: axis 2"):
        distance.cosine(x, x, axis=2)
    with pytest.raises(strida.AxisError, match=r"^hamming: axis -1"):
        distance.hamming(1, 2)
    for other in (x[0], x[None], x[:, :1]):
        with pytest.raises(ValueError, match=r"^cdist: needs two matrices"):
            distance.cdist(x, other)
    with pytest.raises(ValueError, match=r"^cdist: .*'manhattan'"):
        distance.cdist(x, x, "manhattan")
    huge = strida.broadcast_to(x[0], (2**40, 3))
    for metric in METRICS:
        with pytest.raises(ValueError, match=r"^cdist: "):
            distance.cdist(huge, huge, metric)


def test_arrays_on_two_devices(gpu):
    for function in (distance.cosine, distance.cdist):
        with pytest.raises(strida.DeviceError, match=f"^{function.__name__}: "):
            function(strida.ones((2, 3), device="cpu"), strida.ones((2, 3), device=gpu))
