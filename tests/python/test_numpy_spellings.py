"""NumPy's Python-level conveniences, attributes and types, and the Array API's inspection functions."""

import copy
import pickle
import sys
import warnings

import ml_dtypes
import numpy as np
import pytest
from support import assert_equal, host, no_precompiling, sample
from tables import check, evaluate

import strida


def inputs():
    return {"m": sample((4, 5)), "v": sample(5, "int32", 1), "c": sample((2, 3, 4), "float64", 2), "s": sample(())}


ARRAYS = [
    "xp.r_[v, 0, 1:4, [7, 8]]",
    "xp.r_[m[0], 0.5]",
    "xp.r_[-1:1:5j, :3]",
    "xp.r_['1', m, m]",
    "xp.r_['0,2', v, v]",
    "xp.r_['0,2,0', v, v]",
    "xp.r_['1,3,1', v, v]",
    "xp.r_['0,3,-2', m, m]",
    "xp.c_[v, v, m.T]",
    "xp.c_[1:4, 4:7]",
    "xp.c_[m[:1], 0, 0]",
    "xp.mgrid[0:3, 1:8:3]",
    "xp.mgrid[-1:1:5j, :2]",
    "xp.mgrid[0:1:0.25]",
    "xp.mgrid[0:1:3j]",
    "xp.ogrid[:3, 0:1:0.5, 2:3:1j]",
    "m[xp.s_[1:, ::2]]",
    "xp.fromfunction(lambda i, j: i * 10 + j, (3, 4))",
    "xp.fromfunction(lambda i, j, k: i + k, (2, 3), dtype=int, k=5)",
    "xp.fromiter((x * x for x in v), 'float32')",
    "xp.fromiter(range(9), int, count=3)",
    "xp.frombuffer(b'\\1\\2\\3\\4\\5', 'u2', offset=1)",
    "xp.ndarray((2,), 'uint8', b'abc', 1)",
    "xp.asanyarray([1, 2], float)",
    "xp.asarray_chkfinite(m)",
    "xp.require(m.T, 'float64', ['C', 'W'])",
    "xp.arange(stop=3)",
    "xp.eye(2, 3, order='F')",
    "xp.zeros_like(m, int, 'C', True, (2, 1))",
    "m.astype(int, 'C', 'unsafe', True, False)",
    "xp.clip(m, a_min=-1, a_max=2)",
    "xp.clip(m, min=0, max=v)",
    "xp.apply_along_axis(xp.sum, 1, c)",
    "xp.apply_along_axis(lambda x, k: xp.outer(x, x) + k, -2, c, k=1)",
    "xp.apply_along_axis(lambda x: [x[0], 2], 0, m)",
    "xp.apply_along_axis(len, 0, v)",
    "xp.apply_over_axes(xp.sum, c, [0, -1])",
    "xp.piecewise(m, [m < 0, m > 2], [lambda x: -x, 7, xp.square])",
    "xp.piecewise(v, v > 0, [1])",
    "xp.piecewise(2.5, [False, True], [1, lambda x: x * 2])",
    "xp.vectorize(lambda a, b: a - b if a > b else 0.5, otypes=[float])(m, v)",
    "xp.vectorize(lambda a: xp.abs(a) + 1)(v)",
    "xp.vectorize(divmod)(v, 3)",
    "xp.vectorize(lambda p, x: p.sum() * x, excluded={0})(v, x=[1, 2])",
    "xp.vectorize(signature='(n),(n)->()')(lambda a, b: a @ b)(m, v)",
    "xp.real_if_close(m + 1e-20j)",
    "xp.real_if_close(m + 1j)",
    "m.T.flat[7]",
    "m.flat[-1]",
    "m.T.flat[2:11:3]",
    "m.T.flat[[[0, 19], [3, 3]]]",
    "s.flat[0]",
    "list(m[::-1, ::2].flat)",
    "xp.asarray(c.T.flat)",
    "m.T.flat > 0",
    "[value for _, value in xp.ndenumerate(m.T)]",
    "list(xp.broadcast(m[:2, :1], v))",
    "list(xp.nditer(m.T)), list(xp.nditer(m.T, order='C')), list(xp.nditer([m, v])), list(xp.nditer(s))",
    "xp.mask_indices(3, xp.triu, 1)",
    "xp.array([1.5, 1e10], 'float32'), xp.array((1, -(2**63))), xp.array([1, 2**63]), xp.array([1, 2.5, True])",
    "xp.sum(a=m, axis=0), xp.flip(m=m), xp.zeros_like(a=v), xp.roll(a=v, shift=1), xp.array(object=[1])",
    "xp.ones((2, 3), order=None), xp.full(2, 7, order=None), xp.eye(2, order=None), xp.empty_like(m[:0])",
    "[xp.amax(m, 0), xp.amin(m), *xp.atleast_3d(s, v, m), *xp.broadcast_arrays(m, v, subok=True), (m > 0).conj()]",
    "xp.float64(m)",
    "xp.uint8([[1, 2]])",
    "xp.int16(m.sum())",
    "xp.bool(v)",
]

ANSWERS = [
    "xp.shape(m), xp.shape(3), xp.shape([v, v]), xp.shape(['a', 'b'])",
    "xp.ndim(c), xp.ndim([[1]]), xp.size(c), xp.size(c, -1), xp.size(2.0)",
    "[xp.isscalar(x) for x in (1, 'a', m.sum(), m[0, 0], s, m, [1], None)]",
    "[xp.iscomplexobj(x) for x in (1j, m, m * 1j, [v, v], 'a')], xp.isrealobj(m)",
    "xp.isfortran(m), xp.isfortran(m.T), xp.isfortran(v)",
    "xp.array_equiv(v, [v, v]), xp.array_equiv(v, m), xp.array_equiv(v, c)",
    "xp.min_scalar_type(300), xp.min_scalar_type(v), xp.min_scalar_type(v.max())",
    "xp.min_scalar_type(xp.asarray(65504, 'float16'))",
    "list(xp.ndindex(*m.shape)), [index for index, _ in xp.ndenumerate(c)]",
    "len(m.flat), m.flat.coords, xp.broadcast(m, v, 1).shape, xp.broadcast(m, v).size",
    "xp.ndarray((2, 3)).dtype, xp.ndarray((2, 3), 'int8', order='F').strides, isinstance(m, xp.ndarray)",
    "[m.T.flags[key] for key in ('C', 'F_CONTIGUOUS', 'W', 'A', 'FORC', 'FNC')], m.flags.contiguous",
    "[isinstance(x, t) for x in (v.sum(), v[0], m.max(), v.any(), s, m, 1, 1.0, xp.int32(1))"
    " for t in (xp.integer, xp.int32, xp.floating, xp.float32, xp.bool_, xp.number, xp.generic)]",
    "[xp.issubdtype(a, b) for a in (m.dtype, v.dtype, bool, xp.uint8, xp.floating)"
    " for b in (xp.floating, xp.integer, xp.number, xp.float32, m.dtype, np.inexact)]",
    "issubclass(v.dtype.type, xp.signedinteger), m.dtype.type == xp.single, m.dtype == xp.float32, xp.intp is xp.int64",
    "{xp.float32: 1}[m.dtype.type], xp.float32 != xp.float64, xp.dtype(xp.double), xp.float32.__name__",
    "xp.int64(4), type(xp.float32('1.5')), xp.complex128(1, 2), xp.uint8(), xp.float32(3) * xp.int8(2)",
    "xp.finfo(xp.float32).eps, xp.finfo(float).tiny, xp.finfo('complex64').max",
    "xp.iinfo(xp.int8).min, xp.iinfo(int).max",
    "[xp.isdtype(d, k) for d in (m.dtype, xp.uint8, xp.bool) for k in ('integral', 'numeric', ('bool', xp.float32))]",
    "xp.array2string(m, precision=1, separator=', ', formatter={'float': '{:+.1f}'.format})",
    "xp.array_str(c / 3, 30, 2), xp.array_repr(v)",
    "xp.asarray(m, order='C') is m, xp.ascontiguousarray(m) is m, xp.ascontiguousarray(s).shape",
    "v[0].is_integer(), (m.max() + 0.1).is_integer(), __import__('math').trunc(c.min())",
    "[(it.multi_index, it.index) for it in [xp.nditer(c.T, ['multi_index', 'c_index'])] for _ in it]",
    "str(xp.poly1d([1.5, 0, -2])), repr(xp.poly1d([0, 1])), len(xp.poly1d([3, 2, 1])), xp.poly1d(v) in [xp.poly1d(v)]",
    "np.asarray([v.sum(), m.max()]).tolist(), np.float32(m.sum())",
]


@pytest.mark.parametrize("source", ARRAYS)
def test_arrays(source, device):
    with no_precompiling():
        check(source, inputs())


@pytest.mark.parametrize("source", ANSWERS)
def test_answers(source, device):
    with no_precompiling():
        assert repr(evaluate(source, strida, inputs())) == repr(evaluate(source, np, inputs()))


@pytest.mark.parametrize("layout", ["m", "m.T", "m[::-1, 1::2]"])
@pytest.mark.parametrize(
    "statement",
    [
        "x.flat[3] = 9",
        "x.flat[::3] = 1",
        "x.flat[::3] += 1",
        "x.flat[1:6] = [1, 2]",
        "x.flat[[5, -1]] = v[:2]",
        "x.flat[x.ravel() > 0] = 0",
        "x.flat = v",
        "x.flat = 2",
        "x.flat = []",
        "x.flat[:] = (2 * x).T.flat",
        "for element in xp.nditer(x, op_flags=['readwrite']): element[...] *= 2",
        "it = xp.nditer(x, ['multi_index'], ['writeonly'])\n"
        "while not it.finished: it[0] = it.multi_index[0]; it.iternext()",
        "x.shape = (1, *x.shape); x[0, 1] = 0",
    ],
)
def test_writes_reach_the_array(statement, layout, device):
    results = []
    for xp in (np, strida):
        names = {name: xp.asarray(x) for name, x in inputs().items()}
        with no_precompiling(), warnings.catch_warnings(action="ignore"):
            exec(f"x = {layout}\n{statement}", names | {"xp": xp})
        results.append(names["m"])
    assert_equal(*results[::-1])


def test_a_shape_is_assigned_in_place_or_refused(device):
    x = alias = strida.arange(2000) + 1
    view, doubled = x[:], x * 2
    x.shape = -1, 40
    assert (alias.shape, view.shape, doubled.shape, int(x[1, 0])) == ((50, 40), (2000,), (2000,), 41)
    with pytest.raises(ValueError, match="cannot"):
        x.shape = 7
    with pytest.raises(AttributeError, match=r"^shape: "):
        x.T.shape = 2000
    with pytest.raises(IndexError, match=r"^flat: "):
        x.flat[2000]


def test_an_array_changes_size_in_place(device):
    for order in "CF":
        ours, theirs = strida.array([[1, 2], [3, 4]], order=order), np.array([[1, 2], [3, 4]], order=order)
        for shape in [(2, 3), (3, 2), (1, 2), (0,)]:
            ours.resize(shape)
            theirs.resize(shape, refcheck=False)
            assert_equal(ours, theirs)
    with pytest.raises(ValueError, match=r"^resize: "):
        strida.ones(4)[::2].resize(3)


def test_writes_are_forbidden_and_allowed_again(device):
    x = strida.zeros(4)
    earlier = x[:]
    x.flags.writeable = False
    for target in (x, x[1:]):
        with pytest.raises(ValueError, match="read-only"):
            target += 1
    earlier[0] = 5
    x.shape = 2, 2
    x.setflags(write=True)
    x[1] = 1
    assert earlier.tolist() == [5, 0, 1, 1]
    with pytest.raises(ValueError, match=r"^setflags: "):
        strida.broadcast_to(x, (3, 2, 2)).flags["W"] = True


@pytest.mark.parametrize("stored", [[0, 2, 0], [4, 1], [0, 0]])
def test_any_and_all_take_any_non_zero_byte_as_true(stored, device):
    x = strida.array(stored, "uint8").view(bool)
    assert [int(result.view("uint8")) for result in (x.any(), x.all())] == [any(stored), all(stored)]


def test_a_writable_buffer_is_shared_on_the_cpu():
    memory = bytearray(8)
    strida.frombuffer(memory, "uint8")[1] = 7
    strida.ndarray((2, 2), "uint8", memory, 4)[1, 1] = 9
    assert list(memory) == [0, 7, 0, 0, 0, 0, 0, 9]
    assert strida.arange(3, dtype="uint8").data.tobytes() == b"\0\1\2"


@pytest.mark.parametrize(
    "options",
    [
        {"precision": 2, "suppress": True},
        {"threshold": sys.maxsize, "linewidth": 200},
        {"threshold": 5, "edgeitems": 1},
        {"threshold": 5, "edgeitems": 0},
        {"formatter": {"float": "{:.1f}".format}},
        {"floatmode": "fixed", "sign": " ", "precision": 3},
    ],
    ids=" ".join,
)
def test_print_options(options, device):
    values = sample((3, 12), "float64") / 7000
    x, before = strida.asarray(values), str(values)
    with strida.printoptions(**options):
        assert str(x) == f"{x}" == str(values) != before
        assert repr(x.to_device("cpu")) == repr(values)
        assert ("cuda" in repr(x)) == (device == "cuda")
    assert str(x) == before


def test_floating_point_states_change_nothing(device):
    with strida.errstate(all="raise"):
        assert (strida.ones(1) / 0).tolist() == [np.inf]


def test_assertions_take_arrays_on_any_device(device):
    x = strida.linspace(0, 1, 5)
    strida.testing.assert_allclose(x, desired=host(x) + 1e-9, atol=1e-8)
    strida.testing.assert_equal({"a": [x, x.sum()]}, {"a": [host(x), 2.5]})
    for assertion in (strida.testing.assert_array_equal, strida.testing.assert_almost_equal):
        with pytest.raises(AssertionError, match="Mismatched elements: 4 / 5"):
            assertion(x, x * 2)


def test_types_serve_numpy_and_annotations():
    assert np.zeros(2, strida.float32).dtype.type is np.float32
    assert pickle.loads(pickle.dumps(strida.float32)) is copy.deepcopy(strida.float32) is strida.float32
    assert (strida.typing.NDArray[strida.float64] | None) != strida.ndarray[int, strida.dtype[strida.float64]]
    assert strida.finfo(strida.ones(1, "bfloat16")).eps == 2**-7
    assert strida.issubdtype(ml_dtypes.bfloat16, strida.floating)
    assert strida.isdtype(np.dtype(ml_dtypes.bfloat16), "real floating")
    for function, argument in [(strida.finfo, int), (strida.iinfo, float), (lambda k: strida.isdtype(int, k), "real")]:
        with pytest.raises(strida.exceptions.ValueError):
            function(argument)


def test_the_standards_inspection(device):
    x = strida.ones(2)
    assert x.__array_namespace__() is x.__array_namespace__(api_version=strida.__array_api_version__) is strida
    with pytest.raises(ValueError, match=r"^__array_namespace__: "):
        x.__array_namespace__(api_version="2019.01")
    info = strida.__array_namespace_info__()
    assert x.device == info.default_device() in info.devices()
    assert strida.ones((1,) * info.capabilities()["max dimensions"]).ndim == 32
    assert info.default_dtypes(device=device)["indexing"] == x.argmax().dtype
    assert list(info.dtypes(kind=("bool", "real floating"))) == ["bool", "float32", "float64"]
    assert len(info.dtypes()) == 13
