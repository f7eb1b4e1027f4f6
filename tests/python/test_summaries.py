"""Reductions of magnitudes, entropy, first and last positions, and agreement, against their definitions."""

import numpy as np
import pytest
import scipy.special
import scipy.stats
from support import BFLOAT16, LAYOUTS, Meter, assert_close, assert_equal, no_precompiling, noise, sample, stored
from tables import VARIANTS

import strida

pytestmark = pytest.mark.usefixtures("device")

inf, nan = np.inf, np.nan


def magnitudes(x):
    return np.abs(x.astype(np.int64) if x.dtype.kind == "i" else x)


def in_float64(formula):
    def compute(x, **options):
        dtype = np.abs(x).dtype if x.dtype.kind in "fc" else np.float64
        return formula(x.astype(np.promote_types(x.dtype, np.float64)), **options).astype(dtype)

    return compute


def first_index(x, **options):
    return np.where(np.any(x, **options), np.argmax(x != 0, **options), -1)


def last_index(x, axis, keepdims):
    from_end = first_index(np.flip(x, axis), axis=axis, keepdims=keepdims)
    return np.where(from_end < 0, -1, np.size(x, axis) - 1 - from_end)


DEFINITIONS = {
    "abs_max": lambda x, **options: magnitudes(x).max(**options),
    "abs_min": lambda x, **options: magnitudes(x).min(**options),
    "abs_sum": lambda x, **options: magnitudes(x).sum(**options),
    "abs_mean": in_float64(lambda x, **options: np.abs(x).mean(**options)),
    "abs_argmax": lambda x, **options: magnitudes(x).argmax(**options),
    "abs_argmin": lambda x, **options: magnitudes(x).argmin(**options),
    "rms": in_float64(lambda x, **options: np.sqrt(np.mean(np.abs(x) ** 2, **options))),
    "first_index": first_index,
    "last_index": last_index,
}


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_values(name, axis):
    x = noise((70, 90)) * (noise((70, 90), seed=1) > (2 if "index" in name else -9))
    options = {"axis": axis, "keepdims": axis == 0}
    assert_close(getattr(strida, name)(stored(x), **options), np.asarray(DEFINITIONS[name](x, **options)))


@pytest.mark.parametrize("name", DEFINITIONS)
def test_dtypes_and_layouts(name):
    for dtype, layout in VARIANTS:
        for shape, axis in [((4, 5), None), ((30, 6, 8), 1), ((30, 6, 8), None)]:
            x = sample(shape, dtype) + (np.complex64(1 / 3 + 1j / 7) if dtype == "complex64" else False)
            with no_precompiling():
                actual = getattr(strida, name)(LAYOUTS[layout](strida, x).to_device("cpu"), axis)
                assert_close(actual, np.asarray(DEFINITIONS[name](x, axis=axis, keepdims=False)))


@pytest.mark.parametrize("name", [*DEFINITIONS, "aminmax", "minmax", "entropy"])
def test_one_kernel_and_no_temporary(name):
    x = stored(noise((300, 512)))
    meter = Meter()
    strida.eval(getattr(strida, name)(x * 2, axis=1))
    assert meter.launched <= (2 if name == "last_index" else 1)  # The CPU first stores one row of positions.
    assert meter.peak_extra_bytes < x.nbytes / 4


@pytest.mark.parametrize("name", [*DEFINITIONS, "aminmax", "minmax", "entropy"])
def test_errors_name_the_function(name):
    with pytest.raises(strida.AxisError, match=f"^{name}: axis 2"):
        getattr(strida, name)(strida.ones((2, 3)), axis=2)


def test_extremes():
    lowest = strida.asarray([5, -128, 127], "int8")
    assert [int(f(lowest)) for f in (strida.abs_max, strida.abs_min, strida.abs_sum)] == [128, 5, 260]
    assert strida.abs_argmax([2**63 - 1, -(2**63)]) == 1
    assert strida.abs_argmin([3, nan, 0]) == 1
    assert_equal(strida.rms(strida.full(9, 300, "float16")), np.float16(300))
    assert_equal(strida.abs_mean(strida.full(3000, -3, BFLOAT16)), np.array(3, BFLOAT16))
    x = noise((9, 200))
    assert_equal(strida.stack(strida.aminmax(stored(x), axis=1)), np.stack([x.min(1), x.max(1)]))


@pytest.mark.parametrize(("initial", "starts"), [(0.25, (0.25, 0.25)), ((-0.5, 0.75), (-0.5, 0.75))])
def test_minmax_with_a_mask_and_initial_values(initial, starts):
    x = noise((300, 6))
    options = {"axis": 1, "keepdims": True, "where": noise((300, 6), seed=1) > 0}
    expected = [x.min(initial=starts[0], **options), x.max(initial=starts[1], **options)]
    assert_equal(strida.stack(strida.minmax(stored(x), initial=initial, **options)), np.stack(expected))


def test_minmax_writes_both_outputs_or_neither():
    x = noise((3, 2000))
    array = strida.asarray(x)
    with pytest.raises(ValueError, match=r"^minmax: an output has shape \(3,\)"):
        strida.minmax(array, 0, (array[0], array[:, 0]))
    with pytest.raises(TypeError, match=r"^minmax: expected one initial value or a tuple of two"):
        strida.minmax(array, initial=(1, 2, 3))
    assert_equal(array, x)
    out = (array[0], array[1])
    lowest, highest = strida.minmax(array, 0, out)
    assert (lowest is out[0], highest is out[1]) == (True, True)
    assert_equal(array, np.stack([x.min(0), x.max(0), x[2]]))


def test_empty_and_zero_dimensional():
    empty = strida.zeros((2, 0))
    for find in (strida.first_index, strida.last_index):
        assert (find(empty, axis=1).tolist(), find(empty).tolist(), find(empty, axis=0).tolist()) == ([-1, -1], -1, [])
        assert (find(True), find(0.0)) == (0, -1)
    assert strida.abs_sum(empty) == strida.entropy(empty) == strida.count_not_close(empty, 1) == 0
    with pytest.raises(ValueError, match=r"^abs_max: "):
        strida.abs_max(empty)


def test_entropy():
    p = np.abs(sample((40, 60), "float64"))
    p /= p.sum(axis=1, keepdims=True)
    assert_close(strida.entropy(stored(p), axis=1), scipy.stats.entropy(p, axis=1))
    assert_close(strida.entropy(stored(p), axis=1, base=2), scipy.stats.entropy(p, axis=1, base=2))
    assert_close(strida.entropy(stored(p / 3)), scipy.special.entr(p / 3).sum())
    assert_equal(strida.entropy(strida.full(4, 0.25, "float16"), base=2), np.float16(2))
    for base in (1, 0, nan):
        with pytest.raises(ValueError, match=r"^entropy: the base"):
            strida.entropy([0.5], base=base)


def test_cosine_similarity():
    u, v = noise((30, 1, 50)), noise((40, 50), seed=1)
    expected = np.vecdot(u, v) / np.linalg.norm(u, axis=-1) / np.linalg.norm(v, axis=-1)
    assert_close(strida.cosine_similarity(stored(u), stored(v)), expected, scale=1)
    pairs = strida.cosine_similarity([[1, 0, 3], [1e-20, 0, 4]], [[0], [2]], axis=0, keepdims=True)
    assert_close(pairs, np.array([[1e-20, nan, 0.8]]))
    with pytest.raises(TypeError, match=r"^cosine_similarity: "):
        strida.cosine_similarity([1j], [1])


def test_count_not_close():
    pairs = [(0, 9e-6), (1e6, 1e6 + 9), (inf, inf), (0, 2e-5), (1e6, 1e6 + 11), (inf, -inf), (inf, 1), (nan, nan)]
    a, b = (stored(np.tile(column, (200, 1))) for column in zip(*pairs, strict=True))
    assert_equal(strida.count_not_close(a, b, axis=0), np.array([0] * 3 + [200] * 5))
    assert strida.count_not_close(a, b, 1e-3) == 600
    assert strida.count_not_close([2**60], [2**60 + 1], eps=0) == 1
    with pytest.raises(ValueError, match=r"^count_not_close: eps"):
        strida.count_not_close(a, b, -1)
