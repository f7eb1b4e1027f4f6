"""dot, tensordot, einsum and their kin, against NumPy."""

import functools
import random

import numpy as np
import pytest
from support import Meter, assert_close, assert_equal, no_precompiling, sample, stored
from tables import check, check_error, check_variants

import strida


def inputs(dtype="float32", large=True):
    """Small whole values, so that no order of summation rounds much. Each name lists the array's axes."""
    lengths = {"b": 3, "i": 33, "j": 42, "k": 5, "z": 0} if large else {"b": 3, "i": 4, "j": 6, "k": 5, "z": 0}
    arrays = {}
    for seed, name in enumerate(["", "i", "j", "ii", "ij", "jk", "bij", "bjk", "iz", "zj"]):
        shape = [lengths[axis] for axis in name]
        real, imaginary = (sample(shape, "int8", seed + shift) % 3 - 1 for shift in (0, 50))
        arrays[name or "s"] = np.asarray(real + 1j * imaginary if dtype == "complex64" else real).astype(dtype)
    return arrays


PRODUCTS = [
    "xp.dot(j, j)",
    "xp.dot(ij, jk)",
    "ij.dot(j)",
    "xp.dot(bij, jk)",
    "xp.dot(bij, bjk)",
    "xp.dot(j, bjk)",
    "xp.dot(s, ij)",
    "xp.dot(ij, 2)",
    "xp.dot(iz, zj)",
    "xp.inner(ij, bij)",
    "xp.inner(j, j)",
    "xp.inner(ij, s)",
    "xp.vdot(ij, ij)",
    "xp.vdot(ij, ij.T)",
    "xp.vdot(s, s)",
    "xp.vdot(iz, zj)",
    "xp.vecdot(bij, j)",
    "xp.vecdot(ij, i, axis=0)",
    "xp.vecdot(bij, ij, axis=-2)",
    "xp.vecdot(iz, iz)",
    "xp.outer(i, jk)",
    "xp.outer(s, iz)",
    "xp.kron(jk, ij[:2, :3])",
    "xp.kron(j, bjk[:, :2])",
    "xp.kron(ij, s)",
    "xp.kron(s, s)",
    "xp.kron(iz, j)",
    "xp.tensordot(bij, ij)",
    "xp.tensordot(bij, jk, 1)",
    "xp.tensordot(i, jk, 0)",
    "xp.tensordot(bij, bjk, ([2, 0], [1, 0]))",
    "xp.tensordot(ij, bjk, (-1, 1))",
    "xp.tensordot(iz, zj, 1)",
    "xp.tensordot(s, s, 0)",
    "xp.einsum('ij,jk', ij, jk)",
    "xp.einsum('ij, jk -> ki', ij, jk, optimize=True)",
    "xp.einsum('bij,bjk->bik', bij, bjk)",
    "xp.einsum('bij,bjk->ik', bij, bjk)",
    "xp.einsum('...ij,...jk', bij, jk)",
    "xp.einsum('b...j,j->...b', bij, j)",
    "xp.einsum('...,...', bij, ij[:, :1])",
    "xp.einsum('ij,ij->i', ij, ij)",
    "xp.einsum('ij,ij->j', ij, ij[:1])",
    "xp.einsum('i,ij,j', i, ij, j)",
    "xp.einsum('ii,ij,jk->k', ii, ij, jk)",
    "xp.einsum('i,j', i, j)",
    "xp.einsum('ii', ii)",
    "xp.einsum('ii->i', ii)",
    "xp.einsum('aB', ij)",
    "xp.einsum('bij->j', bij)",
    "xp.einsum(',ij', s, ij)",
    "xp.einsum('', s)",
    "xp.einsum('iz,zj', iz, zj)",
    "xp.einsum('ij,jk', ij, jk, dtype='float64')",
    "xp.einsum('ij->i', ij, out=xp.zeros(len(ij), 'complex128'))",
    "xp.einsum(ij, [30, 1], jk, [1, 2])",
    "xp.einsum(bij, [..., 0, 1], j, [1], [0, ...])",
]

ERRORS = [
    "xp.dot(ij, ij)",
    "xp.dot(ij, bij)",
    "xp.dot(ij, j, out=xp.zeros(4, 'float64'))",
    "xp.inner(ij, jk)",
    "xp.vdot(i, j)",
    "xp.vecdot(ij, ij[:, :1])",
    "xp.vecdot(s, s)",
    "xp.vecdot(ij, ij[:2])",
    "xp.tensordot(ij, jk)",
    "xp.tensordot(ij, jk, 3)",
    "xp.tensordot(ij, jk, ([0, 1], [0]))",
    "xp.tensordot(ij, jk, (2, 0))",
    "xp.tensordot(ii, ii, ([0, 0], [0, 1]))",
    "xp.einsum('i')",
    "xp.einsum('ij,jk', ij)",
    "xp.einsum('i', ij)",
    "xp.einsum('ijk...', ij)",
    "xp.einsum('i1', ij)",
    "xp.einsum('i..j', ij)",
    "xp.einsum('...i...', ij)",
    "xp.einsum('ij->k', ij)",
    "xp.einsum('ij->ii', ij)",
    "xp.einsum('ij->i->j', ij)",
    "xp.einsum('...j->j', ij)",
    "xp.einsum('ii', ij)",
    "xp.einsum('ii', ij[:1])",
    "xp.einsum('ij,jk', ij, ij)",
    "xp.einsum('ij,jk', ij, jk, dtype='int32')",
    "xp.einsum(ij, [0, 52])",
]

close = functools.partial(assert_close, epsilons=2)


@pytest.mark.parametrize("source", PRODUCTS)
def test_values(source, device):
    check(source, inputs())


@pytest.mark.parametrize("source", PRODUCTS)
def test_dtypes_and_layouts(source):
    check_variants(source, inputs, compare=close)


@pytest.mark.parametrize("source", ERRORS)
def test_errors(source, device):
    check_error(source, inputs(large=False))


@pytest.mark.parametrize("dtype", ["int64", "float64"])
def test_random_equations(dtype):
    generator = random.Random(0)
    with no_precompiling():
        for seed in range(300):
            lengths = {letter: generator.choice([1, 2, 3, 7]) for letter in "abcdE"}
            terms = [generator.choices("abcdE", k=generator.randrange(5)) for _ in range(generator.randint(1, 4))]
            used = sorted({letter for term in terms for letter in term})
            output = generator.sample(used, generator.randint(0, len(used)))
            subscripts = ",".join(map("".join, terms)) + generator.choice(["", "->" + "".join(output)])
            operands = [sample([lengths[letter] for letter in term], dtype, seed) for term in terms]
            assert_equal(strida.einsum(subscripts, *operands), np.einsum(subscripts, *operands))


def test_einsum_gives_a_writable_view_of_a_diagonal(device):
    x = strida.zeros((3, 3))
    strida.einsum("ii->i", x)[:] = 1
    assert_equal(x, np.eye(3))


@pytest.mark.parametrize(("subscripts", "shape"), [("ij->i", (3, 1)), ("ii", (1, 1)), ("", ())])
def test_a_sum_of_one_element_is_no_view(subscripts, shape):
    x = strida.ones(shape)
    assert not strida.may_share_memory(strida.einsum(subscripts, x), x)


def test_a_sum_of_no_products_is_zero_beside_infinity(device):
    assert strida.einsum("i,j->i", strida.full(2, np.inf), strida.ones(0)).tolist() == [0, 0]


def test_einsum_multiplies_transposed_matrices_without_a_copy(device):
    a, b = stored(sample((3, 50, 40))), stored(sample((3, 60, 50)))
    meter = Meter()
    strida.eval(strida.einsum("bji,bkj->bik", a, b))
    assert meter.launched == 1


def test_einsum_orders_a_chain_to_keep_intermediates_small(device):
    tall, wide = stored(sample((2000, 2))), stored(sample((2, 2000)))
    meter = Meter()
    strida.eval(strida.einsum("ij,jk,kl->il", tall, wide, tall))
    assert meter.peak_extra_bytes < 10 * tall.nbytes


def test_a_null_character_in_subscripts_is_named():
    with pytest.raises(ValueError, match=r"^einsum: the subscripts have a null character$"):
        strida.einsum("i\0j", strida.ones(2))
