"""The factorisations of strida.linalg. Results that are not unique are checked by their defining equations."""

import contextlib
import math

import numpy as np
import pytest
from support import LAYOUTS, Meter, assert_close, assert_equal, epsilon, host, no_precompiling, noise, sample
from test_any_argument import arrays, call_at_random

import strida
from strida import linalg

pytestmark = pytest.mark.usefixtures("device")

DTYPES = ["float32", "float64", "complex64", "complex128"]
# One matrix and many, on each side of the sizes at which a device changes routine.
SQUARES = [(1, 1), (12, 12), (13, 13), (130, 130), (2, 3, 4, 4), (300, 3, 3), (3, 32, 32), (3, 33, 33), (2, 100, 100)]
RECTANGLES = [(7, 1), (3, 8), (140, 70), (2, 3, 6, 4), (300, 2, 3), (40, 50, 9), (2, 40, 90)]


@pytest.fixture(autouse=True)
def _precompile_one_of_each(request):
    """The other tests vary dtypes and shapes, for each of which the same kernels would be compiled again."""
    with contextlib.nullcontext() if request.function is test_expressions else no_precompiling():
        yield


def matrices(shape, dtype="float64", seed=0):
    values = noise(shape, "float64", seed)
    return (values + 1j * noise(shape, "float64", seed + 100) if "complex" in dtype else values).astype(dtype)


def adjoint(a):
    return a.conj().mT


def well_conditioned(shape, dtype="float64"):
    """With singular values from 1 to 2, and rows that need exchanging."""
    q = np.linalg.qr(matrices(shape, dtype)).Q
    return (q * np.linspace(1, 2, shape[-1])).astype(dtype)


def low_rank(shape, rank, dtype="float64"):
    """Its elements are exact, so it has just this rank."""
    return sample((*shape[:-1], rank), dtype) @ sample((*shape[:-2], rank, shape[-1]), dtype, 1)


def assert_near(actual, expected, epsilons=100):
    """To a precision that is relative to the largest element."""
    __tracebackhide__ = True
    if isinstance(actual, strida.Array):
        assert actual.device == strida.default_device()
    expected = np.asarray(expected)
    assert_close(actual, expected, epsilons, scale=float(np.abs(expected).max(initial=0)))


def assert_orthonormal(q):
    __tracebackhide__ = True
    products = adjoint(q) @ q
    assert_near(products, np.broadcast_to(np.eye(q.shape[-1], dtype=q.dtype), products.shape))


def check_svd(a, **options):
    __tracebackhide__ = True
    u, s, vh = map(host, linalg.svd(a, **options))
    expected = np.linalg.svd(a, **options)
    assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
    assert_near(s, expected.S)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    assert_near((u[..., : s.shape[-1]] * s[..., None, :]) @ vh[..., : s.shape[-1], :], a, 200)


def check_eigh(a):
    __tracebackhide__ = True
    values, vectors = map(host, linalg.eigh(a))
    assert_near(values, np.linalg.eigvalsh(a))
    assert_orthonormal(vectors)
    assert_near((vectors * values[..., None, :]) @ adjoint(vectors), a, 200)


@pytest.mark.parametrize("shape", SQUARES, ids=str)
@pytest.mark.parametrize("dtype", DTYPES)
class TestSquare:
    def test_lu(self, shape, dtype):
        a, b = well_conditioned(shape, dtype), matrices((*shape[:-1], 3), dtype, 1)
        assert_near(linalg.solve(a, b), np.linalg.solve(a, b))
        assert_near(linalg.inv(a), np.linalg.inv(a))
        assert_near(linalg.det(a), np.linalg.det(a), 400)

    def test_cholesky(self, shape, dtype):
        root = well_conditioned(shape, dtype)
        a = root @ adjoint(root)
        assert_near(linalg.cholesky(a), np.linalg.cholesky(a))

    def test_eigh(self, shape, dtype):
        a = matrices(shape, dtype)
        a += adjoint(a)
        check_eigh(a)
        assert_near(linalg.eigvalsh(a), np.linalg.eigvalsh(a))

    def test_eig(self, shape, dtype):
        a = matrices(shape, dtype)[: 8 if len(shape) > 2 else None]
        values, vectors = map(host, linalg.eig(a))
        assert values.dtype == vectors.dtype == np.result_type(dtype, "complex64")
        assert_near(a @ vectors, vectors * values[..., None, :], 400)
        assert_near(np.linalg.norm(vectors, axis=-2), np.ones_like(values.real))
        for found in (values, host(linalg.eigvals(a))):
            distances = np.abs(found[..., None] - np.linalg.eigvals(a)[..., None, :])
            assert max(distances.min(axis=-1).max(), distances.min(axis=-2).max()) < 1e4 * epsilon(a.dtype)


@pytest.mark.parametrize("shape", SQUARES + RECTANGLES, ids=str)
@pytest.mark.parametrize("dtype", DTYPES)
class TestAnyShape:
    def test_qr(self, shape, dtype):
        a = matrices(shape, dtype)
        for mode in ("reduced", "complete"):
            (q, r), expected = map(host, linalg.qr(a, mode)), np.linalg.qr(a, mode)
            assert (q.shape, r.shape) == (expected.Q.shape, expected.R.shape)
            assert_orthonormal(q)
            assert_equal(r, np.triu(r))
            assert_near(q @ r, a)

    def test_svd(self, shape, dtype):
        a = matrices(shape, dtype)
        check_svd(a)
        check_svd(a, full_matrices=False)
        assert_near(linalg.svdvals(a), np.linalg.svdvals(a))


def check_expression(source, compare=assert_near, **inputs):
    __tracebackhide__ = True
    expected = eval(source, {"la": np.linalg, "np": np, **inputs})
    arrays = {name: strida.asarray(x) for name, x in inputs.items()}
    actual = eval(source, {"la": linalg, "np": np, **arrays})
    assert getattr(actual, "_fields", None) == getattr(expected, "_fields", None)
    pairs = zip(actual, expected, strict=True) if isinstance(expected, tuple) else [(actual, expected)]
    for result, reference in pairs:
        assert isinstance(result, strida.Array)
        compare(result, np.asarray(reference))


EXPRESSIONS = [
    "la.solve(a, b[0, :, 0])",
    "la.solve(a[0], b)",
    "la.solve(a[:1], b[0])",
    "la.solve(a[:, None], b)",
    "la.solve(a, b[..., :0])",
    "la.solve(a[0], b[:0])",
    "la.solve(a[0], [1, 2, 3, 4])",
    "la.slogdet(a)",
    "la.slogdet(a[0])",
    "la.tensorsolve(a[0].reshape(2, 2, 4), b[0, :2, :2])",
    "la.tensorsolve(a[0].reshape(2, 4, 2), b[0, :, 0], axes=(2, 0))",
    "la.tensorinv(a[0].reshape(2, 2, 4))",
    "la.tensorinv(a[0].reshape(4, 1, 2, 2), ind=1)",
    "la.cholesky(p)",
    "la.cholesky(p, upper=True)",
    "la.eigvalsh(a)",
    "la.eigvalsh(a, 'U')",
    "abs(la.eigh(a, UPLO='u').eigenvectors)",
    "la.qr(b)",
    "la.qr(b, 'r')",
    "la.qr(b, mode='raw')",
    "la.svd(b, compute_uv=False)",
    "la.svd(a, compute_uv=False, hermitian=True)",
    "la.pinv(b)",
    "la.pinv(b.mT, 0.5)",
    "la.pinv(b, rtol=[0.1, 0.5, 0.9])",
    "la.pinv(b, rtol=None)",
    "la.pinv(a, hermitian=True)",
    "la.matrix_rank(b)",
    "la.matrix_rank(a, 1.5)",
    "la.matrix_rank(a, tol=[0.5, 1.5, 3])",
    "la.matrix_rank(a, rtol=0.7, hermitian=True)",
    "la.matrix_rank(a[0, 0])",
    "la.matrix_power(a, 0)",
    "la.matrix_power(a, 1)",
    "la.matrix_power(a, 6)",
    "la.matrix_power(a[0], -3)",
]


def expression_inputs(dtype):
    a = well_conditioned((3, 4, 4), dtype)
    # The two triangles are of different positive definite matrices.
    p = a + 6 * np.eye(4, dtype=dtype)
    return {"a": a, "b": matrices((3, 4, 2), dtype, 1), "p": p}


@pytest.mark.parametrize("source", EXPRESSIONS)
@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_expressions(source, dtype):
    check_expression(source, **expression_inputs(dtype))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (3, 0), (2, 0, 3), (0, 2, 3)], ids=str)
def test_empty(shape):
    names = ["qr", "svd", "svdvals", "pinv", "matrix_rank"]
    if shape[-1] == shape[-2]:
        names += ["inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh"]
        assert linalg.eig(np.zeros(shape)).eigenvectors.shape == shape
    for name in names:
        check_expression(f"la.{name}(a)", assert_equal, a=np.zeros(shape, "float32"))
    check_expression("la.qr(a, 'complete')", assert_equal, a=np.zeros(shape))
    check_expression("la.svd(a, False)", assert_equal, a=np.zeros(shape))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_are_read_but_not_written(layout):
    values = well_conditioned((2, 30, 30)) + 4 * np.eye(30)
    a = LAYOUTS[layout](strida, values)
    for name in ("inv", "det", "cholesky", "eigvalsh", "svdvals", "pinv"):
        result = getattr(linalg, name)(a)
        assert result.flags.c_contiguous
        assert_near(result, getattr(np.linalg, name)(values))
    assert_equal(a, values)


def test_a_pending_operand_keeps_its_value():
    values = well_conditioned((40, 40)).T
    a = strida.asarray(values) * 2
    assert_near(linalg.solve(a, a), np.eye(40))
    assert_equal(a, values * 2)


@pytest.mark.parametrize(
    "dtypes", [("bool", "bool"), ("int8", "float32"), ("float32", "complex64"), ("int64", "uint8")]
)
def test_promotion(dtypes):
    a, b = np.array([[1, 0], [1, 1]], dtypes[0]), np.array([1, 0], dtypes[1])
    for source in ("la.solve(a, b)", "la.lstsq(a, b)", "la.inv(a)", "la.det(a)", "la.svdvals(a)", "la.pinv(a)"):
        check_expression(source, a=a, b=b)
    check_expression("la.matrix_power(a, 5)", assert_equal, a=a)


@pytest.mark.parametrize(
    ("rows", "columns", "rank"), [(60, 5, 5), (6, 5, 5), (5, 5, 5), (4, 9, 4), (60, 6, 3), (5, 9, 2)]
)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_lstsq(rows, columns, rank, dtype):
    a = low_rank((rows, columns), rank, dtype)
    for tail in [(), (2,), (20,), (0,)]:
        b = matrices((rows, *tail), dtype)
        check_expression("la.lstsq(a, b)", lambda *pair: assert_near(*pair, epsilons=1e4), a=a, b=b)
    check_expression("la.lstsq(a, b, rcond=0.3)", a=a, b=matrices(rows, dtype))
    check_expression("la.matrix_rank(a)", a=a)
    check_expression("la.pinv(a, 1e-10)", lambda *pair: assert_near(*pair, epsilons=1e4), a=a)


def test_lstsq_confines_a_nan_to_its_column():
    a, b = matrices((30, 4)), matrices((30, 3), seed=1)
    b[7, 0] = np.nan
    x, residuals, _, values = linalg.lstsq(a, b)
    expected = np.linalg.lstsq(a, b[:, 1:])
    assert np.isnan(host(x[:, 0])).all()
    assert_near(x[:, 1:], expected[0])
    assert_near(residuals[1:], expected[1])
    assert_near(linalg.lstsq(a, b[:, 0])[3], host(values))


def test_lstsq_keeps_the_small_singular_values_of_a_long_float32_problem():
    x = np.linspace(0, 1, 50_000, dtype="float32")
    check_expression("la.lstsq(a, b)", a=x[:, None] ** np.arange(6, dtype="float32"), b=np.exp(5 * x))


@pytest.mark.parametrize("shape", [(0, 3), (3, 0)], ids=str)
def test_lstsq_of_an_empty_matrix(shape):
    check_expression("la.lstsq(a, b)", a=np.ones(shape), b=np.ones(shape[0]))


@pytest.mark.parametrize("side", [2, 7, 32, 40])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_degenerate_and_badly_scaled_matrices(side, dtype):
    root = low_rank((side, side), side // 2, dtype)
    full = matrices((side, side), dtype)
    full += adjoint(full)
    q = np.linalg.qr(full).Q
    huge = 1e30 if dtype == "float32" else 1e300
    cases = [0 * full, 0 * full + 1, np.eye(side), root + adjoint(root), q @ adjoint(q), full * huge, full / huge]
    batch = np.stack(cases).astype(dtype)
    for a in batch:
        check_svd(a)
        check_svd(a, hermitian=True)
        check_eigh(a)
    check_eigh(batch[:5])
    check_svd(batch[:5])
    check_svd(batch[:5, :, 1:])


@pytest.mark.parametrize("shape", [(30, 30), (5, 30, 30), (8, 9, 2)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_qr_where_squares_leave_the_range(shape, dtype):
    huge = 1e30 if dtype == "float32" else 1e300
    for a in (
        np.ones(shape, dtype),
        np.zeros(shape, dtype),
        matrices(shape, dtype) * huge,
        matrices(shape, dtype) / huge,
    ):
        q, r = map(host, linalg.qr(a))
        assert_orthonormal(q)
        assert_near(q @ r, a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_matrices_of_ones(dtype):
    """What remains of them shrinks at each step of a reduction, until its squares underflow."""
    for shape in [(24, 24), (47, 47), (100, 100), (2, 40, 40), (2, 64, 64)]:
        a = np.ones(shape, dtype)
        (values, vectors), (u, s, vh), (q, r) = (map(host, f(a)) for f in (linalg.eigh, linalg.svd, linalg.qr))
        for basis in (vectors, u, vh, q):
            assert_orthonormal(basis)
        for product in ((vectors * values[..., None, :]) @ adjoint(vectors), (u * s[..., None, :]) @ vh, q @ r):
            # The error goes with the matrix's norm, which is its side.
            assert_close(product, a, epsilons=16, scale=shape[-1])


def test_countless_empty_matrices_take_no_work():
    a = strida.ones((2**50, 0, 0))
    assert linalg.inv(a).shape == linalg.cholesky(a).shape == linalg.svd(a).U.shape == a.shape


def test_a_batch_longer_than_one_call_takes():
    a = matrices((70_000, 2, 2), "float32")
    a = a @ a.mT + np.eye(2, dtype="float32")
    for name in ("inv", "det", "cholesky", "qr"):
        check_expression(f"la.{name}(a)", a=a)
    check_eigh(a)
    check_svd(a)


def test_kernels_do_not_grow_with_the_batch():
    def launched(count):
        a = strida.asarray(np.tile(np.eye(3) + 1, (count, 1, 1)))
        meter = Meter()
        strida.eval(linalg.inv(a), linalg.det(a), linalg.cholesky(a), *linalg.eigh(a), *linalg.svd(a))
        return meter.launched

    assert launched(2000) == launched(4000)


@pytest.mark.parametrize("shape", [(3, 3), (50, 50), (6, 3, 3), (2, 100, 100)], ids=str)
def test_singular_matrices(shape):
    a = np.broadcast_to(np.eye(shape[-1]) + 1, shape).copy()
    last = a.reshape(-1, *shape[-2:])[-1]
    last[1] = last[:, 1] = 0
    place = rf", at \({shape[0] - 1},\) in the batch" if len(shape) > 2 else "$"
    with pytest.raises(np.linalg.LinAlgError, match=f"^inv: Singular matrix{place}"):
        linalg.inv(a)
    with pytest.raises(linalg.LinAlgError, match=f"^solve: Singular matrix{place}"):
        linalg.solve(a, a)
    with pytest.raises(strida.Error, match=f"^cholesky: Matrix is not positive definite{place}"):
        linalg.cholesky(a)
    check_expression("la.det(a)", a=a)
    check_expression("la.slogdet(a)", lambda *pair: assert_close(*pair, epsilons=100), a=a)


def test_determinants_whose_partial_products_leave_the_range():
    for diagonal in ([1e200, 1e200, -1e-300], [1e-160, 1e-160, 1e300], [1e200, 1e200, 0], [1e200, -1e200, 1]):
        assert_close(linalg.det(np.diag(diagonal)), np.linalg.det(np.diag(diagonal)), epsilons=2000)
    assert_close(linalg.det(np.diag([1e30, 1e30, 1e-30]).astype("float32")), np.float32(1e30))
    assert linalg.det([[0, 3], [7, 0]]) == -21
    assert math.isclose(linalg.slogdet(np.eye(400) * 1e-3).logabsdet, 400 * math.log(1e-3))


@pytest.mark.parametrize("shape", [(3, 3), (40, 40), (4, 3, 3), (4, 40, 40)], ids=str)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_values_that_are_not_finite(shape, value):
    a = np.broadcast_to(np.eye(shape[-1]) + 1, shape).copy()
    a[..., 1, 0] = value
    for name in ("eig", "eigvals", "eigh", "eigvalsh", "svd", "svdvals", "pinv", "matrix_rank"):
        with pytest.raises(linalg.LinAlgError, match=f"^{name}: Array must not contain infs or NaNs"):
            getattr(linalg, name)(a)
    # The other triangle is not read.
    assert_near(linalg.eigvalsh(a, "U"), np.linalg.eigvalsh(a, "U"))
    assert_near(linalg.cholesky(a, upper=True), np.linalg.cholesky(a, upper=True))
    assert not np.isfinite(host(linalg.qr(a).R)).all()
    assert not np.isfinite(host(linalg.det(a))).any()
    assert not np.isnan(value) or np.isnan(host(linalg.solve(a, a[..., 2:]))).any()
    a[...] = value
    assert np.isnan(host(linalg.inv(a))).all()


def test_real_eigenvalues_of_a_real_matrix_have_no_imaginary_part():
    values = np.sort(host(linalg.eigvals([[0, -2, 0], [2, 0, 0], [1, 1, 3]])))
    assert_near(values, [-2j, 2j, 3])
    assert values[2].imag == 0
    assert values[0] == values[1].conjugate()


@pytest.mark.parametrize(
    "source",
    [
        *(f"la.{name}(b)" for name in ("inv", "det", "slogdet", "cholesky", "eig", "eigvals", "eigh", "eigvalsh")),
        *(f"la.{name}(a[0, 0])" for name in ("inv", "qr", "svd", "svdvals", "pinv", "cond")),
        *(f"la.{name}(a.astype('float16'))" for name in ("inv", "det", "qr", "svd", "eigh", "pinv", "cond")),
        "la.solve(b, b)",
        "la.solve(a, b.mT)",
        "la.solve(a, b[:2])",
        "la.solve(a, 1.0)",
        "la.lstsq(a, b)",
        "la.lstsq(a[0], b[0].T)",
        "la.svd(b, hermitian=True)",
        "la.eigh(a, 'X')",
        "la.qr(a, 'other')",
        "la.pinv(a, 0.1, rtol=0.1)",
        "la.matrix_rank(a, 0.1, rtol=0.1)",
        "la.matrix_rank(a, [1, 2])",
        "la.matrix_power(b, 2)",
        "la.matrix_power(a, 0.5)",
        "la.matrix_power(a * 0, -1)",
        "la.tensorinv(a, 0)",
        "la.tensorinv(a)",
        "la.tensorsolve(a, b[0])",
    ],
)
def test_errors(source):
    inputs = expression_inputs("float64")
    with pytest.raises((ValueError, TypeError)) as theirs:
        eval(source, {"la": np.linalg, **inputs})
    with pytest.raises(theirs.type, match=f"^{source[3 : source.index('(')]}: ") as ours:
        eval(source, {"la": linalg, **{name: strida.asarray(x) for name, x in inputs.items()}})
    assert isinstance(ours.value, strida.Error)


@pytest.mark.usefixtures("numpy_dispatch")
def test_numpys_functions_run_ours():
    values = well_conditioned((3, 3))
    a = strida.asarray(values)
    for call in (
        np.linalg.inv,
        np.linalg.norm,
        lambda x: np.linalg.solve(values, b=x),
        lambda x: np.cross(x, values.T),
    ):
        assert isinstance(call(a), strida.Array)
        assert_near(call(a), call(values))
    assert isinstance(np.linalg.svd(a), linalg.SVDResult)
    on_host, out = a.to_device("cpu"), np.empty((3, 3))
    assert np.linalg.multi_dot([on_host, on_host], out=out) is out
    assert_equal(np.concatenate([on_host, values]), np.concatenate([values, values]))


def test_it_has_all_that_numpy_has():
    assert set(np.linalg.__all__) <= set(linalg.__all__)


@pytest.mark.parametrize("name", [name for name in linalg.__all__ if name.islower()])
@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_no_argument_crashes(name):
    first = [*arrays(), strida.eye(3), strida.ones((2, 3, 3)) * np.nan, strida.ones((2,) + (1,) * 29 + (2, 2))]
    call_at_random(name, lambda generator, values: getattr(linalg, name)(generator.choice(first), *values[:2]))
