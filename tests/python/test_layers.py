"""Normalisation, cross-entropy and dropout, against NumPy formulas, finite differences and PyTorch."""

import itertools

import numpy as np
import pytest
import scipy.special
from gradient_check import check_gradients
from support import LAYOUTS, Meter, assert_close, assert_equal, host, noise, stored

import strida
from strida import nn


def close(actual, expected, dtype="float64"):
    __tracebackhide__ = True
    expected = np.asarray(expected)
    assert_close(actual, expected.astype(dtype), epsilons=64, scale=np.nanmax(np.abs(expected), initial=1))


def pulled_back(function, gy, *inputs):
    total = strida.grad(lambda *inputs: strida.sum(function(*inputs) * gy), argnums=range(len(inputs)))
    return total(*map(strida.asarray, inputs))


def normalized(x, gamma, beta, gy, reduced, shared, eps):
    """The result and the three gradients. The parameters are the same along the axes `shared`."""
    x, gy = x.astype("float64"), gy.astype("float64")
    gamma, beta = np.expand_dims(gamma, shared), np.expand_dims(beta, shared)
    deviation = np.sqrt(x.var(reduced, keepdims=True) + eps)
    unit = (x - x.mean(reduced, keepdims=True)) / deviation
    scaled = gy * gamma
    gx = (
        scaled - scaled.mean(reduced, keepdims=True) - unit * (scaled * unit).mean(reduced, keepdims=True)
    ) / deviation
    return gamma * unit + beta, gx, (gy * unit).sum(shared), gy.sum(shared)


def arrays_for(shape, shared, dtype):
    along = tuple(length for axis, length in enumerate(shape) if axis not in shared)
    return noise(shape, dtype) + 3, noise(along, dtype, 1), noise(along, dtype, 2), noise(shape, dtype, 3)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype", "layout"),
    [
        *(((6, 5, 7, 9), None, "float32", layout) for layout in LAYOUTS),
        ((300, 7), None, "float64", "c_order"),
        ((4, 3, 2, 3, 4), None, "float64", "c_order"),
        ((40, 6, 7), (0,), "float64", "c_order"),
        ((6, 7, 8, 5), (0, 1, 2), "float64", "c_order"),
        ((3, 500), (1,), "float64", "c_order"),
    ],
)
def test_batch_norm(device, shape, axis, dtype, layout):
    reduced = axis or (0, *range(2, len(shape)))
    x, gamma, beta, gy = arrays_for(shape, reduced, dtype)
    y, *gradients = normalized(x, gamma, beta, gy, reduced, reduced, 2e-5)
    wide = x.astype("float64")
    x, gy = LAYOUTS[layout](strida, x), LAYOUTS[layout](strida, gy)
    running_mean, running_var, mean, inv_std = (strida.full(gamma.shape, 2, dtype) for _ in range(4))

    close(nn.batch_norm(x, gamma, beta, running_mean, running_var, mean, inv_std, axis=axis), y, dtype)
    close(running_mean, 1.8 + 0.1 * wide.mean(reduced), dtype)
    close(running_var, 1.8 + 0.1 * wide.var(reduced, ddof=1), dtype)
    close(mean, wide.mean(reduced), dtype)
    close(inv_std, (wide.var(reduced) + 2e-5) ** -0.5, dtype)
    close(nn.fixed_batch_norm(x, gamma, beta, wide.mean(reduced), wide.var(reduced), axis=axis), y, dtype)
    for found in (
        nn.batch_norm_backward(x, gamma, gy, axis=axis),
        nn.batch_norm_backward(x, gamma, gy, mean, inv_std, eps=1, axis=axis),
        pulled_back(lambda *inputs: nn.batch_norm(*inputs, axis=axis), gy, x, gamma, beta),
    ):
        for actual, expected in zip(found, gradients, strict=True):
            close(actual, expected, dtype)


@pytest.mark.parametrize(
    ("shape", "axis", "dtype", "layout"),
    [
        ((30, 70), (1,), "float32", "c_order"),
        ((30, 70), (1,), "float32", "f_order"),
        ((4, 5, 6), (1, 2), "float64", "stepped"),
        ((4, 50, 6), (1,), "float64", "c_order"),
        ((9,), (0,), "float64", "reversed"),
    ],
)
def test_layer_norm(device, shape, axis, dtype, layout):
    shared = tuple(set(range(len(shape))) - set(axis))
    x, gamma, beta, gy = arrays_for(shape, shared, dtype)
    y, *gradients = normalized(x, gamma, beta, gy, axis, shared, 1e-5)
    plain, *plain_gradients = normalized(x, np.ones_like(gamma), np.zeros_like(beta), gy, axis, shared, 1e-5)
    x = LAYOUTS[layout](strida, x)
    close(nn.layer_norm(x, gamma, beta, axis=axis), y, dtype)
    close(nn.layer_norm(x, axis=axis), plain, dtype)
    for found, wanted in (
        (nn.layer_norm_backward(x, gamma, gy, axis=axis), gradients),
        (pulled_back(lambda *inputs: nn.layer_norm(*inputs, axis=axis), gy, x, gamma, beta), gradients),
        (nn.layer_norm_backward(x, None, gy, axis=axis), plain_gradients),
    ):
        for actual, expected in zip(found, wanted, strict=True):
            close(actual, expected, dtype)


def test_normalisation_by_finite_differences(device):
    x, gamma, beta, gy = arrays_for((4, 3, 5), (0, 2), "float64")
    order = 3 if device == "cpu" else 2
    check_gradients(lambda *inputs: nn.batch_norm(*inputs) ** 2, x, gamma, beta, order=order)
    check_gradients(lambda *inputs: nn.layer_norm(*inputs, axis=1) ** 2, x, gamma, beta)
    check_gradients(lambda x: nn.layer_norm(x) ** 3, x)
    check_gradients(nn.fixed_batch_norm, x, gamma, beta, beta, gamma**2 + 1, order=1)
    check_gradients(nn.batch_norm_backward, x, gamma, gy, order=1)
    check_gradients(lambda *inputs: nn.layer_norm_backward(*inputs, axis=1), x, gamma, gy, order=1)

    def with_saved_statistics(x, gamma, gy):
        mean, inv_std = strida.empty(3), strida.empty(3)
        nn.batch_norm(x, gamma, beta, mean=mean, inv_std=inv_std, eps=0.5)
        return nn.batch_norm_backward(x, gamma, gy, mean, inv_std)

    check_gradients(with_saved_statistics, x, gamma, gy, order=1)


def test_running_statistics_carry_no_gradient(device):
    def loss(x, running):
        nn.batch_norm(x, np.ones(3), np.zeros(3), running)
        return running.sum()

    for gradient in strida.grad(loss, argnums=(0, 1))(stored(noise((4, 3), "float64")), strida.ones(3)):
        assert not gradient.any()


def test_batch_norm_of_one_sample_or_none(device):
    ones = np.ones(3)
    running_mean, running_var = strida.ones(3), strida.ones(3)
    assert nn.batch_norm(strida.zeros((0, 3)), ones, ones, running_mean, running_var).shape == (0, 3)
    assert_equal(running_mean, ones)
    assert_equal(nn.batch_norm_backward(strida.zeros((0, 3)), ones, strida.zeros((0, 3)))[1], 0 * ones)
    assert_equal(nn.batch_norm(strida.full((1, 3), 3.0), ones, ones, running_mean, running_var, decay=0.5), ones[None])
    assert_equal(running_mean, 2 * ones)
    assert_equal(running_var, ones / 2)


def test_batch_norm_keeps_its_accuracy_far_from_zero(device):
    x = noise((2000, 2)) + 1000
    y = nn.batch_norm(x, np.ones((1, 2), "float32"), np.zeros((1, 2), "float32"))
    np.testing.assert_allclose(host(y).std(0), 1, rtol=1e-4)


@pytest.mark.parametrize("offset", [3, 1000])
def test_the_rounding_of_a_batchs_mean_does_not_add_up_in_gammas_gradient(device, offset):
    rng = np.random.default_rng(0)
    x, gy = (rng.normal(centre, 1, (100_000, 4)).astype("float32") for centre in (offset, 1))
    wide = x.astype("float64")
    expected = (gy * (wide - wide.mean(0))).sum(0) / np.sqrt(wide.var(0) + 2e-5)
    gamma = strida.ones(4, "float32")
    close(nn.batch_norm_backward(x, gamma, gy)[1], expected, "float32")
    pull_back = strida.vjp(lambda gamma: nn.batch_norm(x, gamma, strida.zeros(4, "float32")), gamma)[1]
    close(pull_back(strida.asarray(gy))[0], expected, "float32")


@pytest.mark.parametrize("has_bias", [False, True])
def test_a_block_keeps_one_large_array_and_takes_few_kernels(device, has_bias):
    x, gamma, beta = map(stored, arrays_for((40, 8, 32, 32), (0, 2, 3), "float32")[:3])
    gy, running = stored(noise((40, 8, 16, 16))), [strida.zeros_like(gamma), strida.ones_like(gamma)]

    def block(x, gamma, beta):
        x = x * 2
        strida.eval(x)  # in the place of a convolution
        if has_bias:
            x = x + 1
        return nn.max_pool(nn.relu(nn.batch_norm(x, gamma, beta, *running)), 2)

    meter = Meter()
    # A long pending expression, as an optimiser leaves one.
    gamma = x.mean(axis=(0, 2, 3))
    for _ in range(20):
        gamma = gamma * 0.99 + 0.01
    y, pull_back = strida.vjp(block, x, gamma, beta)
    assert meter.extra_bytes < 1.1 * x.nbytes + y.nbytes
    assert meter.peak_extra_bytes < 2.1 * x.nbytes + y.nbytes
    assert len(strida.explain(*pull_back(gy))) <= 3


def test_cross_entropy_takes_few_kernels(device):
    x, labels = stored(noise((2000, 40))), stored(np.arange(2000) % 40)
    loss, gradient = strida.value_and_grad(nn.cross_entropy)(x, labels)
    assert len(strida.explain(loss)) <= 2
    assert len(strida.explain(gradient)) <= 2


def test_layer_norm_takes_one_kernel_each_way(device):
    x, gamma, beta, gy = map(stored, arrays_for((2000, 256), (0,), "float32"))
    assert len(strida.explain(nn.layer_norm(x, gamma, beta))) == 1
    assert len(strida.explain(nn.layer_norm_backward(x, gamma, gy)[0])) == 1


def test_half_types_are_computed_in_float32(device):
    x, gamma, beta, _ = arrays_for((50, 3), (0,), "float16")
    x *= 500
    wide = [array.astype("float32") for array in (x, gamma, beta)]
    assert_close(nn.batch_norm(x, gamma, beta), nn.batch_norm(*wide).astype("float16"), epsilons=1)
    assert_close(nn.layer_norm(x), nn.layer_norm(wide[0]).astype("float16"), epsilons=1)
    labels = np.arange(50) % 3
    assert_close(nn.cross_entropy(x, labels), nn.cross_entropy(wide[0], labels).astype("float16"), epsilons=1)


def test_a_refused_batch_norm_writes_nothing(device):
    running, ones = strida.zeros(3), np.ones(3)
    for arguments in ({"running_var": strida.zeros(4)}, {"out": strida.zeros(3)}, {"out": strida.zeros((2, 3), int)}):
        with pytest.raises((ValueError, TypeError)):
            nn.batch_norm(strida.ones((2, 3)), ones, ones, running, **arguments)
    assert not running.any()


@pytest.mark.parametrize("axis", [-1, 0, None])
def test_softmax_backward(device, axis):
    x, gy = noise((6, 7), "float64"), noise((6, 7), "float64", 1)
    for forward, backward in ((nn.softmax, nn.softmax_backward), (nn.log_softmax, nn.log_softmax_backward)):
        (expected,) = pulled_back(lambda x, forward=forward: forward(x, axis), gy, x)
        close(backward(forward(x, axis), gy, axis), host(expected))
        check_gradients(lambda y, gy, backward=backward: backward(y, gy, axis), x, gy, order=1)


def loss_cases(shape):
    """The target and the options of each combination."""
    rng = np.random.default_rng(0)
    axis = min(1, len(shape) - 1)
    labels = np.asarray(rng.integers(0, shape[axis], shape[:axis] + shape[axis + 1 :]))
    probabilities = scipy.special.softmax(rng.normal(size=shape), axis)
    targets = [(labels, -100), (probabilities, -100)]
    if labels.ndim:
        targets += [(labels, 1), (np.where(labels == 0, -100, labels), -100)]
    extras = [(None, 0.0), (rng.uniform(1, 2, shape[axis]), 0.2)]
    for (target, ignored), (weight, smoothing), reduction in itertools.product(
        targets, extras, ("none", "mean", "sum")
    ):
        yield target, {"weight": weight, "ignore_index": ignored, "reduction": reduction, "label_smoothing": smoothing}


def reference_loss(x, target, weight, ignore_index, reduction, label_smoothing):
    axis = min(1, x.ndim - 1)
    surprise = -np.moveaxis(scipy.special.log_softmax(x, axis), axis, -1)
    classes = surprise.shape[-1]
    weight = np.ones(classes) if weight is None else weight
    if target.dtype.kind == "f":
        chances, counted, total = np.moveaxis(target, axis, -1), True, x.size / classes
    else:
        counted = target != ignore_index
        chances = np.eye(classes)[target * counted]
        total = (weight[target * counted] * counted).sum()
    losses = counted * (((1 - label_smoothing) * chances + label_smoothing / classes) * weight * surprise).sum(-1)
    return {"none": losses, "sum": losses.sum(), "mean": losses.sum() / total}[reduction]


LOGIT_SHAPES = [(5,), (130, 10), (3, 4, 5, 2)]


@pytest.mark.parametrize("shape", LOGIT_SHAPES)
def test_cross_entropy(device, shape):
    x = 5 * noise(shape, "float64")
    for target, options in loss_cases(shape):
        found = nn.cross_entropy(LAYOUTS["stepped"](strida, x), strida.asarray(target), **options)
        close(found, reference_loss(x, target, **options))


def test_cross_entropy_by_finite_differences(device):
    x, weight, labels = noise((6, 4), "float64"), [1, 2, 3, 0.5], [0, 3, -100, 2, 2, 1]
    check_gradients(lambda x: nn.cross_entropy(x, labels), x)
    check_gradients(lambda x, weight: nn.cross_entropy(x, labels, weight, label_smoothing=0.1), x, weight)
    check_gradients(lambda *inputs: nn.cross_entropy(*inputs, reduction="none"), x, np.maximum(x[::-1], 0), weight)


def test_cross_entropy_at_the_extremes(device):
    x = strida.asarray([[1e30, 0, -np.inf], [0, -np.inf, 0]])
    close(nn.cross_entropy(x, [0, 2], reduction="none"), [0, np.log(2)])
    close(strida.grad(nn.cross_entropy)(x, [1, 2]), [[0.5, -0.5, 0], [0.25, 0, -0.25]])
    assert nn.cross_entropy(x, [2, 0]) == np.inf
    assert strida.isnan(nn.cross_entropy(x, [-100, -100]))
    assert not strida.grad(nn.cross_entropy)(x, [-100, -100]).any()
    assert nn.cross_entropy(x[:0], np.zeros(0, int), reduction="sum") == 0


@pytest.mark.parametrize(("dtype", "label"), [("int64", 3), ("int8", -1), ("uint8", 156), ("uint64", 2**64 - 100)])
def test_labels_out_of_range(device, dtype, label):
    x, labels = strida.zeros((2, 3)), np.array([1, label], dtype)
    for target in (labels, strida.asarray(labels)):
        with pytest.raises(IndexError, match=f"cross_entropy: label {label} is out of bounds for 3 classes"):
            nn.cross_entropy(x, target)
        close(nn.cross_entropy(x, target, reduction="none", check_labels=False), [np.log(3), np.nan])
    assert strida.isnan(strida.grad(nn.cross_entropy)(x, labels, check_labels=False)[1]).all()


def test_labels_that_need_no_check_run_nothing(device):
    x, narrow, wide = stored(noise((2000, 1100))), strida.zeros(2000, "uint8"), strida.zeros(2000, "int64")
    meter = Meter()
    losses = nn.cross_entropy(x, narrow), nn.cross_entropy(x, wide, check_labels=False)
    assert meter.launched == 0
    assert_close(*losses)


def test_against_pytorch(device):
    torch = pytest.importorskip("torch")
    functional = torch.nn.functional

    def tensor(value):
        return torch.tensor(value) if isinstance(value, np.ndarray) else value

    def compare(ours, theirs, *inputs):
        tensors = [torch.tensor(values, requires_grad=True) for values in inputs]
        y = theirs(*tensors)
        gy = np.asarray(noise(tuple(y.shape), "float64", 5))
        y.backward(torch.tensor(gy))
        inputs = [LAYOUTS["f_order"](strida, values) for values in inputs]
        result, pull_back = strida.vjp(ours, *inputs)
        close(result, y.detach().numpy())
        for actual, expected in zip(pull_back(strida.asarray(gy)), tensors, strict=True):
            close(actual, expected.grad.numpy())

    inputs = arrays_for((6, 5, 7, 5), (0, 2, 3), "float64")[:3]
    ours, theirs = [strida.ones(5), strida.ones(5)], [tensor(np.ones(5)), tensor(np.ones(5))]
    compare(
        lambda *inputs: nn.batch_norm(*inputs, *ours, eps=1e-5),
        lambda x, *parameters: functional.batch_norm(x, *theirs, *parameters, training=True),
        *inputs,
    )
    compare(
        lambda *inputs: nn.fixed_batch_norm(*inputs, *ours, eps=1e-5),
        lambda x, *parameters: functional.batch_norm(x, *theirs, *parameters),
        *inputs,
    )
    compare(nn.layer_norm, lambda x, *parameters: functional.layer_norm(x, [5], *parameters), *inputs)

    def compare_loss(x, target, options):
        converted = {name: tensor(value) for name, value in options.items()}
        compare(
            lambda x: nn.cross_entropy(x, target, **options),
            lambda x: functional.cross_entropy(x, tensor(target), **converted),
            x,
        )

    for shape in LOGIT_SHAPES if device == "cpu" else LOGIT_SHAPES[1:2]:
        for case in loss_cases(shape):
            compare_loss(noise(shape, "float64"), *case)


@pytest.mark.parametrize("p", [0.1, 0.75])
def test_dropout(device, p):
    x = stored(noise((100, 200)))

    def dropped(x):
        return nn.dropout(x, p, generator=strida.random.default_rng(3))

    kept = host(dropped(x)) != 0
    assert abs(kept.mean() - (1 - p)) < 5 * np.sqrt(p * (1 - p) / x.size)
    assert_close(dropped(x), kept * host(x) / np.float32(1 - p))
    assert_close(strida.grad(lambda x: dropped(x).sum())(x), kept / np.float32(1 - p))


def test_dropout_at_its_limits(device):
    x, generator = strida.asarray([1.0, np.inf, np.nan]), strida.random.default_rng(0)
    state = generator.state
    for y in (nn.dropout(x, 0, generator=generator), nn.dropout(x, training=False, generator=generator)):
        assert_equal(y, x)
        y[0] = 2
        assert x[0] == 1
    assert generator.state == state
    assert_equal(nn.dropout(x, 1, generator=generator), np.zeros(3))


def test_dropout_without_a_generator_follows_the_shared_seed(device):
    x = strida.ones(100)
    strida.random.seed(1)
    first, second = nn.dropout(x), nn.dropout(x)
    strida.random.seed(1)
    assert_equal(nn.dropout(x), first)
    assert (first != second).any()


X, C = np.zeros((2, 3, 4)), np.ones(3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.batch_norm(C, C, C), ValueError, r"batch_norm: .*channel axis.*\(3,\)"),
        (lambda: nn.batch_norm(X, C[:2], C), ValueError, r"\(2, 3, 4\), so gamma needs shape \(3,\).*\(2,\)"),
        (lambda: nn.batch_norm(X, C, C, axis=0), ValueError, r"gamma needs shape \(3, 4\)"),
        (lambda: nn.batch_norm(X, C, C, axis=3), ValueError, "batch_norm: axis 3"),
        (lambda: nn.batch_norm(X, C, C, eps=-1), ValueError, "eps must not be negative"),
        (lambda: nn.batch_norm(X, C, C, decay=2), ValueError, "decay must be from 0 to 1"),
        (lambda: nn.batch_norm(X, C, C, C), TypeError, "a Strida array"),
        (lambda: nn.batch_norm(X, C, C, strida.zeros(3, int)), TypeError, "running_mean needs a floating-point"),
        (lambda: nn.batch_norm(X, C, C, strida.broadcast_to(strida.zeros(1), 3)), ValueError, "read-only"),
        (lambda: nn.batch_norm(X + 0j, C, C), TypeError, "needs real numbers"),
        (lambda: nn.batch_norm_backward(X, C, X[0]), ValueError, r"gy needs shape \(2, 3, 4\)"),
        (lambda: nn.fixed_batch_norm(X, C, C, C, X), ValueError, "fixed_batch_norm: .*var needs shape"),
        (lambda: nn.layer_norm(X, C), ValueError, r"layer_norm: .*gamma needs shape \(4,\)"),
        (lambda: nn.softmax_backward(X, C), ValueError, "softmax_backward: gy needs shape"),
        (lambda: nn.log_softmax_backward(X, X, 3), ValueError, "log_softmax_backward: axis 3"),
        (lambda: nn.cross_entropy(1.0, 0), ValueError, "an axis of classes"),
        (lambda: nn.cross_entropy(X, [0, 1]), ValueError, r"labels of shape \(2, 4\).*int64 of shape \(2,\)"),
        (lambda: nn.cross_entropy(X, X[:, 0]), ValueError, r"float64 of shape \(2, 4\)"),
        (lambda: nn.cross_entropy(C, True), TypeError, "got bool"),
        (lambda: nn.cross_entropy(X, X, C[:2]), ValueError, r"weight needs shape \(3,\)"),
        (lambda: nn.cross_entropy(X, X, label_smoothing=2), ValueError, "label_smoothing must be"),
        (lambda: nn.cross_entropy(X, X, reduction="max"), ValueError, "expected 'none', 'mean' or 'sum'"),
        (lambda: nn.dropout(X, np.nan), ValueError, "dropout: p must be from 0 to 1"),
        (lambda: nn.dropout(X, generator=1), TypeError, "dropout: .*Generator"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()
