"""Programs at the edges of the planner's rules: each must finish, with few kernels and little memory."""

import numpy as np
import pytest
from support import Meter, assert_close, assert_equal, host, noise, run_python, sample, stored

import strida

pytestmark = pytest.mark.usefixtures("device")


def test_a_wide_reduction_over_a_narrow_one_at_any_row_length():
    # Some lengths fit a row program in the narrow dtype only. Planning them must not recurse without end.
    run_python("""
        import numpy, strida
        for dtype in ("int16", "float32"):
            for length in (3000 << step for step in range(7)):
                expected = (numpy.arange(length) % 7).astype(dtype)
                x = strida.asarray(expected)
                assert int((x == x.max()).sum()) == (expected == expected.max()).sum()
    """)


@pytest.mark.parametrize(("copies", "rounds"), [(2, 10), (16, 3)])
def test_nested_concats_do_not_multiply_their_pieces(copies, rounds):
    def grow(xp, x):
        for _ in range(rounds):
            x = xp.concat([x + copy for copy in range(copies)])
        return x

    start = sample(1100, "int8")
    x = stored(start)
    meter = Meter()
    result = host(grow(strida, x))
    assert meter.launched <= copies * rounds
    assert_equal(result, grow(np, start))


def test_a_costly_grid_that_a_loop_keeps_reading_is_stored():
    def potential(xp, line):
        x, y = line[:, None], line[None]
        return xp.exp(-(x * x + y * y)) * xp.sin(x * y) + xp.tanh(x - y)

    line = noise(300, "float64")
    grid, total = potential(strida, stored(line)), stored(np.zeros((300, 300)))
    for _ in range(16):
        total += grid
    assert strida.explain(grid) == []
    assert_close(total, 16 * potential(np, line), epsilons=64, scale=16)


def heat(xp, u):
    return u + 0.125 * (xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1) - 4 * u)


def life(xp, cells):
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    neighbours = sum(xp.roll(cells, shift, (0, 1)).astype("uint8") for shift in shifts)
    return (neighbours == 3) | (cells & (neighbours == 2))


@pytest.mark.usefixtures("compiler")
@pytest.mark.parametrize(("step", "dtype"), [(heat, "float32"), (life, "bool")])
def test_a_stencil_loop_is_cut_between_its_steps(step, dtype):
    steps, expected = 200, sample((150, 150), dtype)
    state = stored(expected)
    meter = Meter()
    for _ in range(steps):
        state, expected = step(strida, state), step(np, expected)
    assert_equal(state, expected)
    assert meter.launched <= steps
    assert meter.built <= 3


def test_flattening_a_broadcast_result_to_sum_it_stores_nothing():
    points = sample(2000, "int64")
    x = stored(points)
    meter = Meter()
    gaps = x[:, None] - x
    total = int((gaps * gaps).ravel().sum())
    assert meter.peak_extra_bytes < gaps.nbytes / 8
    assert total == ((points[:, None] - points) ** 2).sum()


def test_an_array_too_big_to_store_does_not_fail_other_work():
    run_python("""
        import numpy, strida
        line = strida.asarray(numpy.ones(1_000_000))
        too_big = (line[:, None, None] * line[:, None] * line[:2]).sum(-1)
        sums = [(line[:5000] * factor).sum() for factor in range(40)]
        assert [float(one) for one in sums] == [5000.0 * factor for factor in range(40)]
    """)


def test_a_write_to_a_pending_sibling_of_its_own_source():
    values = sample((4, 5000))
    x = stored(values)
    lowest = x.min(0)
    lowest[...] = x.max(0)
    assert_equal(lowest, values.max(0))


def test_a_written_source_outlives_later_writes_to_the_parts_of_its_destination():
    def program(z):
        written = z.real * 2 + 1
        z.imag[...] = written
        z.real[...] = z.imag[::-1]
        z *= 2
        return written, z

    values = sample(5000, "complex128")
    for actual, expected in zip(program(stored(values)), program(values.copy()), strict=True):
        assert_equal(actual, expected)


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("name", ["sum", "argmax"])
@pytest.mark.parametrize("shape", [(6, 3500), (4200, 5), (30, 700), (21, 1000)])
def test_reducing_a_reshaped_pending_array(shape, name, axis):
    block, line = sample((6, 5, 140, 5), "int32"), sample((140, 1), "int32")
    actual = getattr((stored(block) + stored(line)).reshape(shape), name)(axis=axis, keepdims=True)
    assert_equal(actual, getattr((block + line).reshape(shape), name)(axis=axis, keepdims=True))


def test_batches_that_only_a_pending_sum_holds_are_limited_in_bytes():
    batch_bytes = 96 << 20
    total = strida.zeros(batch_bytes, dtype="uint8")
    meter = Meter()
    for _ in range(10):
        batch = strida.ones(batch_bytes, dtype="uint8")
        strida.eval(batch)
        total = total + batch
    assert int(total.min()) == 10
    assert meter.peak_extra_bytes < 6 * batch_bytes


def test_where_every_step_is_held_only_what_is_read_again_is_stored():
    values = sample(5000, "int64")
    steps = [stored(values)]
    for amount in range(40):
        steps.append(steps[-1] + amount)
    first = steps[-1] * 2
    assert [kernel.outputs for kernel in strida.explain(first)] == [1]
    strida.eval(first)
    second = steps[-1] * 3
    assert [kernel.outputs for kernel in strida.explain(second)] == [2]
    assert_equal(second, (values + 780) * 3)
    assert strida.explain(steps[-1]) == []


def test_held_steps_after_a_reduction_are_later_computed_from_its_stored_result():
    values = sample((40, 500), "int64") % 100
    total = stored(values).sum(axis=1, keepdims=True)
    doubled = total * 2
    shifted = doubled + 1
    result = shifted * 3
    assert [kernel.outputs for kernel in strida.explain(result)] == [2]
    strida.eval(result)
    assert [kernel.kind for kernel in strida.explain(shifted)] == ["map"]
    assert_equal(shifted, values.sum(axis=1, keepdims=True) * 2 + 1)
