"""Compares gradients with central differences in float64."""

import numpy as np
from support import host

import strida

STEP = 1e-6


def _outputs(result):
    results = result if isinstance(result, tuple | list) else [result]
    return [array for array in results if array.dtype.kind == "f"]


def _weighted(function):
    """A scalar that depends differently on each element of each floating-point result."""

    def total(*arrays):
        rng = np.random.default_rng(1)
        outputs = _outputs(function(*arrays))
        assert outputs, "there is no floating-point result"
        return sum(strida.sum(output * rng.uniform(0.5, 1.5, output.shape)) for output in outputs)

    return total


def _check_first_derivative(function, inputs, tolerance):
    __tracebackhide__ = True
    total = _weighted(function)
    gradients = strida.grad(total, argnums=range(len(inputs)))(*map(strida.asarray, inputs))
    rng = np.random.default_rng(2)
    for position, (values, gradient) in enumerate(zip(inputs, gradients, strict=True)):
        assert (gradient.shape, gradient.dtype) == (values.shape, values.dtype)
        assert gradient.device == strida.default_device()
        for _ in range(2):
            direction = rng.standard_normal(values.shape)
            ends = []
            for step in (STEP, -STEP):
                moved = [*inputs[:position], values + step * direction, *inputs[position + 1 :]]
                ends.append(total(*map(strida.asarray, moved)).item())
            terms = host(gradient) * direction
            bound = tolerance * np.linalg.norm(terms.ravel()) + 1e-9 * (1 + abs(ends[0]))
            expected = (ends[0] - ends[1]) / (2 * STEP)
            assert abs(terms.sum() - expected) <= bound, f"input {position}: {terms.sum()}, expected {expected}"


def check_gradients(function, *inputs, order=2, tolerance=1e-5):
    """Checks the derivatives of `function` by every input, up to `order`, along random directions."""
    __tracebackhide__ = True
    inputs = [np.asarray(values, np.float64) for values in inputs]
    for _ in range(order):
        _check_first_derivative(function, inputs, tolerance)
        function = strida.grad(_weighted(function), argnums=range(len(inputs)))
