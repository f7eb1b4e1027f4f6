"""The main speed workloads, written once against a NumPy-like namespace `xp`.

`n` scales the arrays: 8192 on the GPU, 4096 on the CPU.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

Namespace: TypeAlias = Any
Array: TypeAlias = Any
HostArray: TypeAlias = NDArray[Any]
Spec: TypeAlias = tuple[tuple[int, ...], str]


@dataclass(frozen=True)
class Workload:
    name: str
    group: str  # single, composite, shape, small, library, operation, variant or application
    run: Callable[..., Any]
    # The shape and dtype of each random input, or a function that makes the inputs.
    inputs: Sequence[Spec] | Callable[[], list[HostArray]]
    floor_bytes: int = 0  # the fewest bytes that it must move
    flops: int = 0
    near_ties: bool = False  # whether rounding may change a few of the indices that it returns
    reference: Callable[..., Any] | None = None  # a quicker way for NumPy to get the same answer
    verify: Callable[[HostArray], str] | None = None  # says what is wrong with an output that has no one right answer


def gelu(xp: Namespace, x: Array) -> Array:
    return 0.5 * x * (1.0 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def black_scholes(xp: Namespace, s: Array, k: Array, t: Array) -> Array:
    def cdf(d: Array) -> Array:
        u = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
        poly = u * (0.31938153 + u * (-0.356563782 + u * (1.781477937 + u * (-1.821255978 + u * 1.330274429))))
        tail = 0.3989422804 * xp.exp(-0.5 * d * d) * poly
        return xp.where(d > 0, 1.0 - tail, tail)

    vol = 0.3 * xp.sqrt(t)
    d1 = (xp.log(s / k) + 0.065 * t) / vol
    return s * cdf(d1) - k * xp.exp(-0.02 * t) * cdf(d1 - vol)


def adam(xp: Namespace, p: Array, g: Array, m: Array, v: Array) -> tuple[Array, Array, Array]:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    return p - 1e-3 * m / (xp.sqrt(v) + 1e-8), m, v


def softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: Namespace, x: Array, w: Array, b: Array) -> Array:
    d = x - xp.mean(x, axis=-1, keepdims=True)
    return d / xp.sqrt(xp.mean(d * d, axis=-1, keepdims=True) + 1e-5) * w + b


def stencil(xp: Namespace, u: Array) -> Array:
    return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def row_cosine(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.sum(x * y, axis=1) / xp.sqrt(xp.sum(x * x, axis=1) * xp.sum(y * y, axis=1))


def nearest_centre(xp: Namespace, x: Array, c: Array) -> Array:
    return xp.argmin(xp.sum((x[:, None, :] - c[None, :, :]) ** 2, axis=2), axis=1)


def small_steps(xp: Namespace, x: Array, y: Array) -> tuple[Array, Array]:
    for _ in range(100):
        x = x * 0.99 + xp.sin(y) * 0.01
        y = y - 0.01 * x
    return x, y


def workloads(n: int) -> list[Workload]:
    f, size = "float32", n * n * 4
    sq, row = ((n, n), f), ((n,), f)
    points = n * n // 256
    return [
        Workload("add", "single", lambda xp, a, b: a + b, [sq, sq], 3 * size),
        Workload("add_row", "single", lambda xp, a, b: a + b, [sq, row], 2 * size),
        Workload("add_transposed", "single", lambda xp, a, b: a + b.T, [sq, sq], 3 * size),
        Workload("add_float16", "single", lambda xp, a, b: a + b, [((n, n), "float16")] * 2, 3 * size // 2),
        Workload("exp", "single", lambda xp, a: xp.exp(a), [sq], 2 * size),
        Workload("sum", "single", lambda xp, a: xp.sum(a), [sq], size),
        Workload("sum_rows", "single", lambda xp, a: xp.sum(a, axis=1), [sq], size),
        Workload("sum_columns", "single", lambda xp, a: xp.sum(a, axis=0), [sq], size),
        Workload("sum_short_rows", "single", lambda xp, a: xp.sum(a, axis=1), [((n * n // 4, 4), f)], size * 5 // 4),
        Workload("sum_few_columns", "single", lambda xp, a: xp.sum(a, axis=0), [((n * n // 4, 4), f)], size),
        Workload("argmax_rows", "single", lambda xp, a: xp.argmax(a, axis=1), [sq], size),
        Workload("variance", "single", lambda xp, a: xp.var(a), [sq], size),
        Workload("concat_columns", "shape", lambda xp, a, b: xp.concat([a, b], axis=1), [sq, sq], 4 * size),
        Workload("stack_last", "shape", lambda xp, a, b: xp.stack([a, b], axis=-1), [sq, sq], 4 * size),
        Workload("roll", "shape", lambda xp, a: xp.roll(a, (3, 5), axis=(0, 1)), [sq], 2 * size),
        Workload("transpose_copy", "shape", lambda xp, a: xp.reshape(a.T, (-1,)), [sq], 2 * size),
        Workload("gelu", "composite", gelu, [sq], 2 * size),
        Workload("black_scholes", "composite", black_scholes, [sq] * 3, 4 * size),
        Workload("adam", "composite", adam, [sq] * 4, 7 * size),
        Workload("squared_error", "composite", lambda xp, a, b: xp.sum((a - b) ** 2), [sq, sq], 2 * size),
        Workload("row_cosine", "composite", row_cosine, [sq, sq], 2 * size),
        Workload("softmax", "composite", softmax, [sq], 2 * size),
        Workload("layer_norm", "composite", layer_norm, [sq, row, row], 2 * size),
        Workload("stencil", "composite", stencil, [sq], 2 * size),
        Workload(
            "nearest_centre",
            "composite",
            nearest_centre,
            [((points, 16), f), ((64, 16), f)],
            points * 72,
            near_ties=True,
        ),
        Workload("small_steps", "small", small_steps, [((1000,), f)] * 2),
        Workload("matmul", "library", lambda xp, a, b: a @ b, [((n // 2, n // 2), f)] * 2, flops=2 * (n // 2) ** 3),
    ]
