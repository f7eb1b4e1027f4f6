"""Kinds of fault that users of other array libraries have met. Each program must give what NumPy gives."""

import numpy as np
import pytest
from support import assert_close, assert_same_as_numpy, sample

pytestmark = pytest.mark.usefixtures("device")

PROGRAMS = []


def program(function):
    PROGRAMS.append(function)
    return function


def data(xp, shape, dtype="float64"):
    return xp.asarray(sample(shape, dtype))


@program
def flipping_back_and_forth_keeps_the_origin(xp, n):
    views = [data(xp, (n + 1, n))]
    while len(views) < 6:
        views.append(views[-1][::-1])
    return [view - 2 for view in views]


@program
def an_expression_fills_all_of_a_backward_slice(xp, n):
    target = xp.full(n * n, 4, dtype="float32")
    target[::-1] += 2 - data(xp, n * n, "float32")[::-1] * 5
    return target


@program
def an_offset_survives_reshaping(xp, n):
    return -xp.arange(4 * n * n + 7)[7:].reshape(4, n, n)[2:, 1:, :-2]


@program
def a_sliced_axis_is_summed_over_its_slice_only(xp, n):
    return data(xp, (3, n, 4, 6))[:, 2:-1].sum(axis=1)


@program
def updates_to_column_major_blocks_land_in_them(xp, n):
    matrix = data(xp, (n + 2, n), "float32").T
    matrix[:, 3:] *= -2
    matrix[:, :3] += 9
    return matrix


@program
def subtracting_the_transpose_in_place_is_antisymmetric(xp, n):
    matrix = data(xp, (3 * n + 1, 3 * n + 1))
    matrix -= matrix.T
    return matrix, matrix + matrix.T


@program
def a_product_may_replace_its_own_operand(xp, n):
    batch = data(xp, (4, n, n))
    return xp.matmul(batch, batch, out=batch), batch


@program
def a_result_from_reinterpreted_bytes_ignores_later_writes(xp, n):
    words = data(xp, (n, n), "int32")
    halves = words.view("int16") - 3
    halves *= 5
    words[2:, :-1] = 1000
    return halves, words


@program
def a_loop_may_gather_more_inputs_than_a_kernel_takes(xp, n):
    field = data(xp, (3, n * n))
    velocity, position = xp.zeros(n * n), xp.zeros(n * n)
    for step in range(500):
        velocity = velocity + xp.min(field - step, axis=0)
        position += velocity
    return position, velocity


@program
def constants_are_not_shortened(xp, n):
    return (data(xp, n * n, "float32") - 3) * (1 / 7), (data(xp, n * n) - 3) * (1.1 * 1.1)


@program
def infinity_is_a_constant_like_any_other(xp, n):
    x = data(xp, n)
    below = x[None, :] - x[:, None]
    return xp.max(xp.where(below < 0, below, -np.inf), axis=1)


@program
def an_empty_view_can_be_flattened_and_summed(xp, n):
    nothing = data(xp, (n, n), "uint8")[n:].reshape(-1)
    return nothing, nothing.sum()


@program
def a_product_over_nothing_is_zero_even_in_reused_memory(xp, n):
    (xp.ones((3, n, n), "float32") + 6).tolist()
    return xp.ones((3, n, 0), "float32") @ xp.ones((3, 0, n), "float32")


@program
def the_position_in_a_single_element_is_zero(xp, n):
    return xp.full((1, 1), 2.5).argmin(), data(xp, (n * n, 1)).argmax(axis=1)


@program
def a_remainder_has_the_divisors_sign(xp, n):
    return data(xp, (n * n, 1)) % xp.asarray([3.0, -3.0, 0.75])


@program
def narrow_integers_widen_before_they_accumulate(xp, n):
    signed, unsigned = xp.full(n * n, 120, dtype="int8"), xp.full(n * n, 128, dtype="uint8")
    return signed.sum(), unsigned.sum(), signed[:7].prod(), unsigned.any()


@program
def alternate_axes_of_a_high_rank_can_be_reduced(xp, n):
    return data(xp, (2, 2, 3, n, 2, 2, 3, 2), "float32").sum(axis=(1, 3, 4, 6), keepdims=True)


@program
def a_product_of_blocks_uses_the_parents_row_length(xp, n):
    parent = data(xp, (n + 1, n + 3), "float32")
    return parent[2:, :n] @ parent[1:, -1:]


@program
def a_product_can_be_written_to_one_column(xp, n):
    table = xp.ones((n, 4))
    xp.matmul(data(xp, (n, 3)), data(xp, (3, 1)), out=table[:, 2:3])
    return table


@program
def roll_counts_axes_from_the_end(xp, n):
    return [xp.roll(data(xp, (3, n, n + 1)), shift, axis=axis) for shift, axis in [(3, -1), (-n - 2, -2), (0, -3)]]


@program
def a_window_that_overhangs_is_averaged_over_what_is_there(xp, n):
    x = data(xp, (n * n, 10))
    return xp.stack([x[:, start : start + 4].mean(axis=1) for start in (0, 4, 8)], axis=-1)


@pytest.mark.parametrize("length", [6, 70], ids=["small", "large"])
@pytest.mark.parametrize("function", PROGRAMS)
def test_same_as_numpy(function, length):
    assert_same_as_numpy(lambda xp: function(xp, length))


def test_close_large_values_keep_their_variance():
    x = np.array([[8000.25, 8000.75], [-6000.5, -6001]], np.float32)
    assert_same_as_numpy(lambda xp, x: (x.var(axis=1), xp.std(x, axis=1, correction=1)), x, compare=assert_close)


def test_a_float32_count_goes_past_2_to_the_24():
    assert_same_as_numpy(lambda xp: xp.broadcast_to(xp.ones((), "float32"), (2**24 + 2**21,)).sum())


# A compiler can fold each into a negation or an absolute value of 16 bits.
NEGATIONS = [
    "-x",
    "abs(x)",
    "(f > f) - x",
    "~x + (x == x)",
    "x * ((x != x).astype(x.dtype) - (x == x))",
    "(-x.astype('int32')).astype(x.dtype)",
    "abs(x.astype('int32'))",
    "abs(x.astype('int64')).astype(x.dtype)",
]


@pytest.mark.parametrize("dtype", ["int8", "int16"])
@pytest.mark.parametrize("source", NEGATIONS)
def test_later_steps_see_that_the_lowest_integer_wraps(source, dtype):
    lowest = np.iinfo(dtype).min
    x = np.resize(np.array([lowest, lowest + 1, -1, 0, 5, -lowest - 1, lowest], dtype), 3003)
    for use in [
        "y.astype('int64')",
        "y >> (x == x)",
        "y < (f > f)",
        "xp.roll(f // y, 3)",
        "(y * (f > 0)).reshape(-1, 7).sum(1)",
    ]:
        program = f"(lambda y: {use})({source})"
        assert_same_as_numpy(
            lambda xp, x, f, text=program: eval(text, {"xp": xp, "x": x, "f": f}), x, np.full(3003, 0.5)
        )


def test_a_wrapped_int8_keeps_its_sign_in_a_product_of_rows():
    def compute(xp, x, factors, f):
        return (factors * ((f > f) - x)).astype("int64").prod(axis=1)

    x = np.resize(np.int8([-128, 3, 1]), (258, 8))
    assert_same_as_numpy(compute, x, np.full(x.shape, 2, np.uint8), np.ones(x.shape))
