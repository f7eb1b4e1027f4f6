"""The random stream: its values, seeds and state, and that no device, layout or fusion changes it."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import FLOATS, INTEGERS, Meter, assert_close, assert_equal, fusion, host, no_precompiling, setting
from test_any_argument import call_at_random

import strida
from strida.random import Generator, RandomState, default_rng

MASK = np.uint64(2**32 - 1)


def philox(words, key):
    """Philox4x32-10 in NumPy, on four arrays of words."""
    a, b, c, d = (np.asarray(word, np.uint64) for word in words)
    for step in range(10):
        low, high = (key + step * 0x9E3779B9) % 2**32, ((key >> 32) + step * 0xBB67AE85) % 2**32
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = (second >> 32) ^ b ^ low, second & MASK, (first >> 32) ^ d ^ high, first & MASK
    return a, b, c, d


def at(position, key=0x0123456789ABCDEF):
    rng = Generator(0)
    rng.state |= {"key": key, "position": position}
    return rng


def blocks(rng, count, per_block, purpose):
    """The block that each of the next elements reads, and its place in it."""
    counters = np.uint64(rng.state["position"]) + np.arange(count, dtype=np.uint64)
    numbers = counters // per_block
    words = philox((numbers & MASK, numbers >> 32, 0 * numbers, 0 * numbers + purpose), rng.state["key"])
    return np.array(words), (counters % per_block).astype(int)


def test_the_reference_gives_the_published_vector():
    words = philox((0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344), 0x299F31D0A4093822)
    assert list(words) == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


# Every place in a block, a carry into the counter's second word, and the end of the stream.
@pytest.mark.parametrize("position", [0, 1, 2, 3, 2**34 - 1001, 2**64 - 1002])
@pytest.mark.parametrize("count", [1, 7, 700, 40_003])
def test_uniforms_and_integers_are_philox(device, position, count):
    index = np.arange(count)
    words, place = blocks(at(position), count, 4, purpose=2)
    assert_equal(at(position).random(count, "float32"), ((words[place, index] >> 8) / 2**24).astype("float32"))
    words, place = blocks(at(position), count, 2, purpose=3)
    low, high = words[2 * place, index], words[2 * place + 1, index]
    assert_equal(at(position).random(count), ((high >> 5) * 2**26 + (low >> 6)) / 2**53)
    words, place = blocks(at(position), count, 2, purpose=1)
    low, high = words[2 * place, index], words[2 * place + 1, index]
    assert_equal(at(position).integers(2**64, size=count, dtype="uint64"), high << 32 | low)
    words, place = blocks(at(position), count, 4, purpose=0)
    assert_equal(at(position).integers(256, size=count, dtype="uint8"), (words[place, index] >> 24).astype("uint8"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normals_are_the_box_muller_transform(device, dtype):
    count = 100_001
    index = np.arange(count)
    if dtype == "float32":
        words, place = blocks(at(1), count, 4, purpose=4)
        low, high = words[place // 2 * 2, index], words[place // 2 * 2 + 1, index]
        uniform = np.float32(high) / np.float64(2**32) + ((low >> 23) + 0.5) / 2**41
        turn = (low & 0x7FFFFF | 1) / 2**23 - 0.5
    else:
        (low, high, *angle), place = blocks(at(1), count, 2, purpose=5)
        uniform = (high >> 1) / 2**31 + ((low >> 1) + 0.5) / 2**62
        turn = ((angle[1] << 32 | angle[0]) >> 12 | 1) / 2**52 - 0.5
    radius = np.sqrt(-2 * np.log(uniform.astype(dtype).astype(float))) * np.where(low & 1, -1, 1)
    expected = radius * np.sin(np.pi * np.where(place % 2, turn, 0.5 - abs(turn)))
    assert_close(at(1).standard_normal(count, dtype), expected.astype(dtype), epsilons=5)


DRAWS = {
    "random32": lambda rng, size, **where: rng.random(size, "float32", **where),
    "random16": lambda rng, size, **where: rng.random(size, "float16", **where),
    "uniform": lambda rng, size, **where: rng.uniform(-2, 5, size, **where),
    "normal32": lambda rng, size, **where: rng.standard_normal(size, "float32", **where),
    "normal64": lambda rng, size, **where: rng.normal(1, 3, size, **where),
    "exponential32": lambda rng, size, **where: rng.exponential(2, size, dtype="float32", **where),
    "dice": lambda rng, size, **where: rng.integers(1, 7, size, "int8", **where),
    "often_rejected": lambda rng, size, **where: rng.integers(2**63 + 2**61, size=size, dtype="uint64", **where),
    "gamma": lambda rng, size, **where: rng.gamma(2.5, 2, size, **where),
    "binomial": lambda rng, size, **where: rng.binomial(100, 0.7, size, **where),
}


@pytest.mark.parametrize("name", DRAWS)
def test_the_stream_is_the_same_in_any_pieces_on_any_device(device, name):
    lengths = [1, 2, 0, 33_002, 5, 1100, 33_001, 33_001]
    with no_precompiling():
        whole = DRAWS[name](default_rng(3), sum(lengths), device="cpu")
    rng = default_rng(3)
    pieces = [DRAWS[name](rng, length) for length in lengths]
    assert all(piece.device == device for piece in pieces)
    assert_equal(np.concatenate([host(piece) for piece in pieces]), whole)
    assert rng.state["position"] - default_rng(3).state["position"] == sum(lengths)


USES = [
    "x.T + 0",
    "x[::-1, ::-1] * 1",
    "x[1:, 3:] * 1",
    "x[:, ::3] * 1",
    "x.reshape(-1) * 1",
    "xp.roll(x, 5, 1)",
    "x.astype('float64')",
    "x > 0.5",
    "x.T + xp.asarray(np.ones((203, 198), 'float32'))",
    "x.max(0)",
    "x.argmax(1)",
    "x.min()",
    "x - x.max(1, keepdims=True)",
    "x[:1] + x",
    "x[:, :196] * 1",
    "x[:, :196] + xp.asarray(np.arange(198, dtype='float32'))[:, None]",
    "xp.stack([x, x], -1)",
]


@pytest.mark.parametrize("use", USES)
def test_the_kernel_that_reads_a_draw_does_not_change_it(device, use):
    def draw():
        return at(5).standard_normal((198, 203), "float32")

    assert_equal(eval(use, {"xp": strida, "np": np, "x": draw()}), eval(use, {"xp": np, "np": np, "x": host(draw())}))


@pytest.mark.parametrize("name", DRAWS)
def test_fusion_and_threads_do_not_change_it(name):
    def draw():
        return host(DRAWS[name](default_rng(4), (301, 503)))

    with no_precompiling():
        expected = draw()
        with fusion(False):
            assert_equal(draw(), expected)
        for threads in (1, 5):
            with setting(strida.num_threads, strida.set_num_threads, threads):
                assert_equal(draw(), expected)


def test_draws_fuse(device):
    rng, count = default_rng(0), 50_000
    meter = Meter()
    inside = (rng.random(count) ** 2 + rng.random(count) ** 2 < 1).mean()
    assert abs(4 * float(inside) - np.pi) < 0.03
    assert meter.launched <= 2  # The CPU divides by the count apart.
    assert meter.peak_extra_bytes < count

    x = strida.ones((250, 200), "float32")
    meter = Meter()
    x += 0.1 * rng.standard_normal(x.shape, "float32") * rng.bernoulli(0.9, x.shape)
    strida.eval(x)
    assert meter.launched == 1


def test_costly_draws_are_not_repeated(device):
    def operations(*arrays):
        return [str(kernel) for kernel in strida.explain(*arrays)]

    rng = default_rng(0)
    first, second = operations(strida.ones((300, 1)) + rng.random(2000))
    assert ("random_uniform" in first, "random" in second) == (True, False)
    x = rng.gamma(2, 3, 5000)
    float(x.sum())
    assert not any("random" in kernel for kernel in operations(x + 1))


def test_seeds():
    def key(seed):
        return default_rng(seed).state["key"]

    same = [5, np.uint8(5), [5], (5,), np.array([5]), strida.asarray([5]), strida.asarray(5), range(5, 6)]
    assert len({key(seed) for seed in same}) == 1
    different = [0, 1, [], [0, 0], [1, 2], [2, 1], 2**32, 2**64, 2**200, 2**200 + 1, None, None]
    different += strida.random.SeedSequence(0).spawn(2)
    assert len({key(seed) for seed in different}) == len(different)
    rng = default_rng(1)
    assert default_rng(rng) is rng
    assert all(default_rng(seed).state["position"] % 4 == 0 for seed in different)  # where a GPU is fastest
    for seed in (-1, [1, -1]):
        with pytest.raises(ValueError, match=r"^default_rng: .*-1"):
            default_rng(seed)
    nested = []
    nested.append(nested)
    for seed in (1.5, "1", [1.0], np.ones(2), {}, nested):
        with pytest.raises(TypeError, match=r"^default_rng: "):
            default_rng(seed)


def test_children_are_independent_and_repeatable():
    rng = default_rng(0)
    family = [rng, *rng.spawn(20), *rng.spawn(20), *rng.spawn(1)[0].spawn(5), *map(default_rng, range(1, 20))]
    with no_precompiling():
        rows = [host(member.standard_normal(20_000)) for member in [*family, rng]]
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 4.5 / np.sqrt(20_000)
    assert default_rng(0).spawn(21)[20].state["key"] == family[21].state["key"]
    with pytest.raises(ValueError, match=r"^spawn: "):
        rng.spawn(-1)


def test_different_distributions_share_no_bits():
    with no_precompiling():
        rows = [abs(host(draw(default_rng(0), 20_000)).astype(float)) for draw in list(DRAWS.values())[1:]]
    assert np.abs(np.corrcoef(rows) - np.eye(len(rows))).max() < 4 / np.sqrt(20_000)


@pytest.mark.parametrize("kind", [Generator, RandomState])
@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng, 0))])
def test_copies_continue_by_themselves(kind, clone):
    rng = kind(1)
    rng.random(3), rng.spawn(2)
    twin = clone(rng)
    assert type(twin) is kind
    assert_equal(twin.random(5), rng.random(5))
    assert twin.spawn(1)[0].state == rng.spawn(1)[0].state


def test_state():
    rng = default_rng(1)
    saved = rng.bit_generator.state
    first = rng.random(5)
    rng.bit_generator.state = saved
    rng.advance(2)
    assert_equal(rng.random(3), first[2:])
    for wrong in ({}, saved | {"version": 2}, saved | {"key": -1}, np.random.default_rng().bit_generator.state):
        with pytest.raises(ValueError, match=r"^state: "):
            rng.state = wrong


def test_the_first_release_s_pickles_load():
    rng = pickle.loads(
        b"cstrida._pickling\nrestore_generator\n(cstrida.random\nGenerator\n(dVbit_generator\nVPhilox4x32-10\ns"
        b"Vversion\nI1\nsVkey\nI7\nsVposition\nI9\nsVspawned\nI0\nstR."
    )
    assert_equal(rng.random(4), at(9, key=7).random(4))


def test_threads_share_out_the_stream():
    rng = default_rng(0)
    with no_precompiling(), ThreadPoolExecutor(4) as pool:
        pieces = pool.map(lambda length: host(rng.random(length)), [3, 2000] * 100)
        assert_equal(np.sort(np.concatenate(list(pieces))), np.sort(host(default_rng(0).random(200_300))))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_reach_both_ends_of_every_dtype(device, dtype):
    rng, low, high = default_rng(0), int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    assert set(rng.integers(low, low + 3, 200, dtype).tolist()) == {low, low + 1, low + 2}
    assert set(rng.integers(high - 1, high + 1, 200, dtype).tolist()) == {high - 1, high}
    whole = rng.integers(low, high, 200, dtype, endpoint=True)
    assert whole.dtype == dtype
    assert 70 < sum(value > (low + high) // 2 for value in whole.tolist()) < 130
    for bounds in ((low - 1, high), (low, high + 2)):
        with pytest.raises(ValueError, match=f"^integers: .*range of {dtype}"):
            rng.integers(*bounds, dtype=dtype)


def test_integers_with_arrays_of_bounds(device):
    rng = default_rng(0)
    low, high = np.array([[-(2**63)], [-5]]), np.array([-4, 0, 2**63 - 1])
    values = host(rng.integers(low, high, (400, 2, 3)))
    assert ((values >= low) & (values < high)).all()
    assert set(values[:, 1, 1]) == {-5, -4, -3, -2, -1}
    assert set(host(rng.integers([2], size=100, endpoint=True))) == {0, 1, 2}
    assert rng.integers(np.array([2**64 - 1], "uint64"), 2**64, dtype="uint64").tolist() == [2**64 - 1]
    assert set(rng.integers(2, size=100, dtype=bool).tolist()) == {False, True}
    with pytest.raises(ValueError, match=r"^integers: low must be below high, but got 4 and 3"):
        rng.integers([1, 4], 3)
    with pytest.raises(ValueError, match=r"^integers: .*range of int8, but got 0 and 129"):
        rng.integers([128, 129], dtype="int8")


# A remainder, or a product without rejection, would favour the first third or every third value.
@pytest.mark.parametrize("count", [3 * 2**62, 3 * 2**30])
def test_integers_are_unbiased(device, count):
    values = host(default_rng(0).integers(count, size=30_000, dtype="uint64"))
    for classes in (values // (count // 3), values % 3):
        assert np.abs(np.bincount(classes.astype(int)) - 10_000).max() < 350


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_uniforms_stay_below_their_end(device, dtype):
    rng = default_rng(0)
    values = host(rng.random(30_000, dtype))
    assert values.dtype == dtype
    assert (values.min() >= 0, values.max() < 1, abs(values.astype(float).mean() - 0.5) < 0.01) == (True,) * 3
    end = float(np.nextafter(np.array(1, dtype), np.array(2, dtype)))
    assert set(rng.uniform(1, end, 100, dtype=dtype).tolist()) == {1}


def test_out(device):
    out = strida.zeros((4, 6), "float32")[:, ::2]
    assert default_rng(0).standard_normal(out=out) is out
    assert_equal(out, default_rng(0).standard_normal((4, 3), "float32"))
    with pytest.raises(ValueError, match=r"^random: size is"):
        default_rng(0).random(12, out=out)
    with pytest.raises(TypeError, match=r"^standard_gamma: "):
        default_rng(0).standard_gamma(2, dtype="float64", out=out)


def test_lists_follow_the_device_argument(gpu):
    rng = default_rng(0)
    assert rng.normal([1, 2], device=gpu).device == gpu
    assert rng.normal([1, 2], strida.ones(2, device=gpu)).device == gpu
    with pytest.raises(strida.DeviceError, match=r"^normal: "):
        rng.normal(strida.ones(2, device="cpu"), device=gpu)


def test_the_older_interface(device):
    legacy, rng = strida.random, default_rng(7)
    legacy.seed(7)
    assert_equal(legacy.rand(2, 3), rng.random((2, 3)))
    assert_equal(legacy.randn(), rng.standard_normal())
    assert_equal(legacy.randint(3, 9, 4), rng.integers(3, 9, 4))
    assert_equal(legacy.random_sample(2), rng.random(2))
    assert_equal(legacy.uniform(5, 1, 3), rng.uniform(1, 5, 3))
    assert_equal(legacy.uniform([5, 0], 1), rng.uniform([1, 0], [5, 1]))
    state = legacy.get_state()
    expected = legacy.normal(1, 2, 3)
    legacy.set_state(state)
    assert_equal(legacy.normal(1, 2, 3), expected)
    assert_equal(RandomState(7).rand(2), default_rng(7).random(2))
    assert range(5)[legacy.randint(5)] in range(5)


def test_numpy_s_names_exist_and_have_help():
    assert {name for name in dir(np.random.Generator) if name[0] != "_"} <= set(dir(Generator))
    assert strida.random.SeedSequence is np.random.SeedSequence
    for name in set(strida.random.__all__) - {"SeedSequence"}:
        assert getattr(strida.random, name).__doc__.rstrip().endswith("."), name


@pytest.mark.parametrize(
    "name", [name for name, value in vars(Generator).items() if callable(value) and name[0] != "_"]
)
def test_no_argument_crashes(name):
    call_at_random(name, lambda _, values: getattr(default_rng(0), name)(*values))
