"""Softmax three ways: built in, from a ReductionKernel and an ElementwiseKernel, and as a RawKernel. Needs a GPU."""

import sys

import strida
from strida import Array, cuda

# One pass keeps each row's largest element, and the sum of exponentials scaled by it.
log_sum_exp = cuda.ReductionKernel(
    "T x",
    "T y",
    map_expr="Sum{x, 1}",
    reduce_expr="merge(a, b)",
    post_map_expr="y = a.largest + log(a.scaled)",
    identity="Sum{-1e30, 0}",
    name="log_sum_exp",
    reduce_type="Sum",
    preamble="""
    struct Sum { T largest, scaled; };
    __device__ Sum merge(Sum a, Sum b) {
      const T largest = max(a.largest, b.largest);
      return {largest, a.scaled * exp(a.largest - largest) + b.scaled * exp(b.largest - largest)};
    }
    """,
)
exp_of_difference = cuda.ElementwiseKernel("T x, T shift", "T y", "y = exp(x - shift)", "exp_of_difference")

row_for_each_warp = cuda.RawKernel(
    """
    extern "C" __global__ void softmax(const float* x, float* y, int length) {
      x += blockIdx.x * (long long)length;
      y += blockIdx.x * (long long)length;
      float largest = -1e30f, sum = 0;
      for (int i = threadIdx.x; i < length; i += 32) largest = max(largest, x[i]);
      for (int lane = 16; lane > 0; lane /= 2) largest = max(largest, __shfl_xor_sync(~0u, largest, lane));
      for (int i = threadIdx.x; i < length; i += 32) sum += exp(x[i] - largest);
      for (int lane = 16; lane > 0; lane /= 2) sum += __shfl_xor_sync(~0u, sum, lane);
      for (int i = threadIdx.x; i < length; i += 32) y[i] = exp(x[i] - largest) / sum;
    }
    """,
    "softmax",
)


@strida.custom_vjp
def generated_softmax(x: Array) -> Array:
    y: Array = exp_of_difference(x, log_sum_exp(x, axis=-1, keepdims=True))
    return y


def forward(x: Array) -> tuple[Array, Array]:
    y = generated_softmax(x)
    return y, y


generated_softmax.defvjp(forward, lambda y, gradient: (y * (gradient - (gradient * y).sum(axis=-1, keepdims=True)),))


def raw_softmax(x: Array) -> Array:
    # A raw kernel gets only an address, so the layout and the dtype are the caller's to ensure.
    x = strida.ascontiguousarray(x, "float32")
    y = strida.empty_like(x)
    row_for_each_warp(x.shape[0], 32, (x, y, x.shape[1]))
    return y


def main() -> int:
    if not cuda.is_available():
        sys.exit(cuda.unavailable_reason())
    x = strida.random.default_rng(0).standard_normal((2000, 1000), dtype="float32", device="cuda")
    pairs = {
        "ReductionKernel and ElementwiseKernel": (generated_softmax(x), strida.nn.softmax(x)),
        "RawKernel": (raw_softmax(x), strida.nn.softmax(x)),
        "the gradient through custom_vjp": (
            strida.grad(lambda x: generated_softmax(x)[:, 0].sum())(x),
            strida.grad(lambda x: strida.nn.softmax(x)[:, 0].sum())(x),
        ),
    }
    errors = {name: float(abs(custom / built_in - 1).max()) for name, (custom, built_in) in pairs.items()}
    for name, error in errors.items():
        print(f"{name}: {'matches' if error < 1e-5 else 'differs from'} the built-in result, to {error:.1e}")
    return 0 if all(error < 1e-5 for error in errors.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
