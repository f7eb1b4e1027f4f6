"""The gradient of every operation against finite differences, and at the points where a formula changes."""

import numpy as np
import pytest
import scipy.special
from gradient_check import check_gradients
from gradient_table import CHECKED, EXCUSED, NOT_FLOATING, REFUSED, ZERO, public_operations, uniform
from support import Meter, host, stored

import strida
from strida import distance, linalg, nn, special

inf, nan = np.inf, np.nan


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=[row.name for row in rows])


def results_of(function, *arrays):
    result = function(*arrays)
    return list(result) if isinstance(result, tuple | list) else [result]


def gradients_of(function, *inputs):
    """Those of the sum of every floating-point result."""

    def total(*arrays):
        results = [result for result in results_of(function, *arrays) if isinstance(result, strida.Array)]
        return sum((result.sum() for result in results if result.dtype.kind in "fV"), strida.zeros(()))

    return [host(gradient) for gradient in strida.grad(total, range(len(inputs)))(*map(strida.asarray, inputs))]


def test_every_operation_has_a_check_or_a_reason():
    public = public_operations()
    tested = {row.name for row in CHECKED + ZERO + NOT_FLOATING + REFUSED}
    assert len(public) > 600
    assert sorted(public - tested - EXCUSED.keys()) == []
    assert sorted(EXCUSED.keys() - (public - tested)) == []


@each(CHECKED)
def test_against_finite_differences(device, row):
    check_gradients(row.function, *row.inputs, order=2 if device == "cpu" else 1)


@each(ZERO)
def test_zero_gradients(row):
    if row.name not in ("stop_gradient", "Array.byteswap"):
        check_gradients(row.function, *row.inputs, order=1)
    assert not any(gradient.any() for gradient in gradients_of(row.function, *row.inputs))


@each(NOT_FLOATING)
def test_results_that_are_not_floating_point(row):
    def function(*arrays):
        assert all(strida.asarray(result).dtype.kind in "biu" for result in results_of(row.function, *arrays))
        return arrays[0]

    assert (gradients_of(function, *row.inputs)[0] == 1).all()


@each(REFUSED)
def test_a_missing_gradient_is_an_error(row):
    results_of(row.function, *map(strida.asarray, row.inputs))
    with pytest.raises(TypeError, match=r"gradient|differentiate"):
        gradients_of(row.function, *row.inputs)


def test_fromiter_warns():
    with pytest.warns(UserWarning, match="no gradient"):
        gradients_of(lambda x: strida.fromiter(x, float), uniform(2))


SELU = 1.0507009873554805
EXTREMES = [-inf, -1e30, -800, 0, 800, 1e30, inf]


@pytest.mark.parametrize(
    ("function", "below", "at_zero", "above"),
    [
        (nn.relu, 0, 0, 1),
        (nn.relu6, 0, 0, 0),
        (nn.leaky_relu, 0.01, 1, 1),
        (nn.elu, 0, 1, 1),
        (nn.selu, 0, SELU * 1.6732632423543773, SELU),
        (nn.sigmoid, 0, 0.25, 0),
        (special.expit, 0, 0.25, 0),
        (nn.logsigmoid, 1, 0.5, 0),
        (nn.silu, 0, 0.5, 1),
        (nn.gelu, 0, 0.5, 1),
        (lambda x: nn.gelu(x, approximate="tanh"), 0, 0.5, 1),
        (lambda x: nn.gelu(x, approximate="sigmoid"), 0, 0.5, 1),
        (nn.softplus, 0, 0.5, 1),
        (nn.softsign, 0, 1, 0),
        (nn.mish, 0, 0.6, 1),
        (nn.hardtanh, 0, 1, 0),
        (nn.hardsigmoid, 0, 1 / 6, 0),
        (nn.scaled_tanh, 0, 1, 0),
        (nn.rational_tanh, 0, 1.7159 * 2 / 3, 0),
        (nn.rectified_tanh, 0, 0, 0),
        (lambda x: strida.logaddexp(x, 0), 0, 0.5, 1),
    ],
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_activations_at_zero_and_far_out(device, function, below, at_zero, above, dtype):
    (gradient,) = gradients_of(function, np.array(EXTREMES, dtype))
    np.testing.assert_allclose(gradient, [below] * 3 + [at_zero] + [above] * 3, atol=2e-6)


def updated(ufunc, x, indices, values):
    x = x.copy()
    ufunc.at(x, indices, values)
    return x


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (nn.relu6, [6], [0]),
        (nn.hardtanh, [-1, 1], [1, 1]),
        (lambda x: nn.hardsigmoid(x, slope=0.2), [-2.5, 2.5], [0.2, 0.2]),
        (lambda x: strida.clip(x.astype("float32"), -0.1, 0.1), [-0.1, 0.1, 0.2], [1, 1, 0]),
        (lambda x: nn.softmax(x)[0], [0, 0, -inf], [0.25, -0.25, 0]),
        (lambda x: nn.log_softmax(x)[0], [1e300, 1e300, -inf], [0.5, -0.5, 0]),
        (special.logsumexp, [1e300, 1e300, -inf], [0.5, 0.5, 0]),
        (special.logsumexp, [inf, 0, inf], [0.5, 0, 0.5]),
        (special.logsumexp, [-inf, -inf], [0, 0]),
        (lambda x: special.logsumexp(x, b=[1.0, 0]), [0, 1e4], [1, 0]),
        (lambda x: strida.logaddexp(x[0], x[1]), [-inf, -inf], [0.5, 0.5]),
        (strida.logaddexp.accumulate, [-inf, -inf, 0, 0], [0, 0, 1.5, 0.5]),
        (special.logit, [1e-300, 0.5], [1e300, 4]),
        (special.log_ndtr, [-1e8, 0, 50, inf], [1e8, np.sqrt(2 / np.pi), 0, 0]),
        (lambda x: special.xlogy(x, x), [0, 1], [0, 1]),
        (lambda x: special.xlog1py(0, x), [-1], [0]),
        (strida.entropy, [0, 1], [0, -1]),
        (strida.sinc, [0, 1e-10], [0, -1e-10 * np.pi**2 / 3]),
        (lambda x: strida.divide_no_nan(x[0], x[1]), [1, 0], [0, 0]),
        (lambda x: strida.relative_error(x, 0), [0], [0]),
        (lambda x: strida.atan2(x[0], x[1]), [0, 0], [0, 0]),
        (linalg.norm, [0, 0], [0, 0]),
        (lambda x: linalg.norm(x, 3), [0, 0], [0, 0]),
        (lambda x: linalg.norm(x, 0.5), [0, 4], [0, 1]),
        (strida.rms, [0, 0], [0, 0]),
        (strida.std, [2, 2], [0, 0]),
        (strida.nanstd, [2, nan, 2], [0, 0, 0]),
        (lambda x: strida.nansum(strida.nanmean(x, axis=1)), [[nan, nan], [1, nan]], [[0, 0], [1, 0]]),
        (lambda x: strida.nansum(strida.nanstd(x, axis=1)), [[nan, nan], [1, 3]], [[0, 0], [-0.5, 0.5]]),
        (lambda x: distance.euclidean(x, [1.0, 2.0]), [1, 2], [0, 0]),
        (lambda x: distance.jaccard(x, [0.0, 0.0]), [0, 0], [0, 0]),
        (lambda x: distance.cdist(x, [[1.0, 2.0], [4.0, 6.0]]), [[1, 2]], [[-0.6, -0.8]]),
        (lambda x: strida.interp(x, [0, 1, 2], [0, 3, 4]), [-inf, 0, 1, 2, 5], [0, 3, 1, 0, 0]),
        (strida.maximum.accumulate, [1, 1, 0, nan, 5], [1, 2, 0, 2, 0]),
        (lambda x: updated(strida.maximum, x[:1], [0, 0], x[1:]), [2, 2, 1], [0.5, 0.5, 0]),
        (linalg.det, np.zeros((2, 2)), np.zeros((2, 2))),
        (lambda x: linalg.slogdet(x)[1], np.ones((2, 2)), np.full((2, 2), nan)),
        (linalg.eigvalsh, np.eye(2), np.eye(2)),
        (lambda x: abs(linalg.eigh(x)[1][0, 2]), np.diag([2.0, 1, 1]), np.zeros((3, 3))),
    ],
)
def test_special_points(device, function, x, expected):
    np.testing.assert_allclose(gradients_of(function, np.array(x, float))[0], expected, rtol=1e-12, atol=1e-300)


def test_vectors_of_equal_eigenvalues_have_no_finite_gradient():
    assert not np.isfinite(gradients_of(lambda a: linalg.eigh(a)[1], np.eye(2))[0]).all()


def erfcx_slope(x):
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workdps(60):
        return [
            float(2 * v * mpmath.exp(v * v) * mpmath.erfc(v) - 2 / mpmath.sqrt(mpmath.pi)) for v in map(mpmath.mpf, x)
        ]


@pytest.mark.parametrize(
    ("function", "x", "slope"),
    [
        (special.digamma, [1e-100, 1e-5, 0.5, 12, 1e5, 1e200, inf], lambda x: scipy.special.polygamma(1, x)),
        (
            special.digamma,
            [-0.25, -3.5, -1e6 - 0.25],
            lambda x: (np.pi / np.sin(np.pi * (x % 1))) ** 2 - scipy.special.polygamma(1, 1 - x),
        ),
        (special.i0, [-700, -30, 0, 1e-200, 1, 100, 700], scipy.special.i1),
        (special.i0, [-800, 800], lambda x: x * inf),
        (special.erfcx, [-26, -1, 0, 5.9, 6.1, 30, 1e8], erfcx_slope),
        (special.erfcx, [1e200, inf], np.zeros_like),
        (lambda x: special.gammainc(1, x), [0, 1e-300, 700, inf], lambda x: np.exp(-x)),
        (lambda x: special.gammaincc(3, x), [0, 1e-100, 600], lambda x: -x * x * np.exp(-x) / 2),
        (lambda x: special.gammainc(3, x), [inf], np.zeros_like),
        (lambda x: special.betainc(1, 3, x), [0, 1e-300, 1 - 1e-12, 1], lambda x: 3 * (1 - x) ** 2),
    ],
)
def test_tails_of_special_functions(device, function, x, slope):
    x = np.array(x, float)
    np.testing.assert_allclose(gradients_of(function, x)[0], slope(x), rtol=1e-12)


INDICES = np.random.default_rng(0).integers(0, 50, 5000)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lambda x: x[INDICES], [(50, 3)]),
        (lambda x, y: updated(strida.add, x, INDICES, y), [(50,), (5000,)]),
        (lambda x, y: (z := x.copy(), z.put(INDICES, y))[0], [(50,), (5000,)]),
        (lambda x: x[INDICES > 20], [(5000,)]),
        (lambda x: strida.cumprod(1 + x / 100, axis=0), [(2501, 2)]),
        (lambda x: strida.maximum.accumulate(x, axis=1), [(100, 50)]),
        (lambda x: strida.median(x, axis=0), [(50, 100)]),
        (distance.cdist, [(70, 33), (40, 33)]),
        (strida.convolve, [(5000,), (7,)]),
    ],
)
def test_arrays_large_enough_to_be_deferred(device, function, shapes):
    check_gradients(function, *(uniform(*shape) for shape in shapes), order=1, tolerance=1e-4)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    "function",
    [lambda x: x[INDICES % 3], strida.cumprod, strida.sort, strida.maximum.accumulate, nn.gelu, nn.log_softmax],
)
def test_narrow_dtypes(device, function, dtype):
    x = np.array([0.5, -1.25, 2], dtype)
    (gradient,) = gradients_of(function, x)
    assert gradient.dtype == dtype
    np.testing.assert_allclose(gradient, gradients_of(function, x.astype(float))[0], rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("length", [12, 64])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "jaccard"])
def test_the_gradient_of_cdist_stores_no_differences(device, metric, length):
    x, y = (stored(uniform(300, length, low=0)) for _ in range(2))
    meter = Meter()
    strida.eval(*strida.grad(lambda x, y: (distance.cdist(x, y, metric) ** 2).sum(), (0, 1))(x, y))
    assert meter.peak_extra_bytes < 8 * 300 * 300 * 8


def test_the_gradient_of_convolve_stores_no_windows(device):
    signal, taps = stored(uniform(4000)), stored(uniform(500))
    meter = Meter()
    strida.eval(*strida.grad(lambda a, v: (strida.convolve(a, v) ** 2).sum(), (0, 1))(signal, taps))
    assert meter.peak_extra_bytes < 50 * signal.nbytes
