"""Strida arrays as the chunks of Dask arrays, in one process."""

import dask
import dask.array as da
import numpy as np
import pytest
from dask.base import tokenize
from dask.sizeof import sizeof
from distributed.protocol import deserialize_bytes, serialize_bytes
from support import DTYPES, LAYOUTS, assert_equal, assert_matches, noise, run_python, sample

import strida


def inputs():
    m = noise((30, 20), "float64")
    holes = np.where(m > 1, np.nan, m)
    return {"m": m, "holes": holes, "v": noise(20, "float64", 1), "k": sample(30, "uint8") % 5}


EXPRESSIONS = [
    "m.mean(), m.mean(axis=0), m.mean(axis=1, keepdims=True), k.mean(), m.astype('float32').mean(axis=0).round(2)",
    "m.var(), m.var(axis=0, ddof=1), m.std(axis=1), da.moment(m, 3, axis=0)",
    "da.nanmean(holes, axis=0), da.nanvar(holes), da.nansum(holes), da.nanmax(holes, axis=1)",
    "m.sum(axis=0), m.min(), m.prod(axis=1), (m > 0).any(axis=0), m.argmax(axis=1), m.argmin()",
    "m @ m.T, m @ v, v @ v, da.dot(m.T, m), da.tensordot(m, m, axes=(0, 0)), da.outer(v, v)",
    "da.einsum('ij,j->i', m, v), da.einsum('ij,ik->jk', m, m), da.cov(m.T)",
    "m.rechunk((30, 3)), m.rechunk((4, 20)) + m, m.T.rechunk(-1), m.reshape(30, 4, 5), m.ravel()",
    "da.exp(m) * v - 1, da.where(m > 0, m, 0), da.clip(m, -1, 1), abs(m) ** 0.5, np.sin(m), m.astype('int8')",
    "m + whole, whole - m, np.add(whole, m), m + np.arange(20), m @ whole.T",
    "m[3:25:2, ::-1], m[4], m[[7, 1, 22]], m[m[:, 0] > 0], m[:, None], v[k], m[2, 3]",
    "da.concatenate([m, m], axis=1), da.stack([v, v]), da.roll(m, 3, 0), da.repeat(v, 2), da.pad(m, 2)",
    "m.cumsum(axis=0), v.cumprod(axis=0), da.diff(m, axis=0), da.topk(v, 3), da.argtopk(v, 3)",
    "da.bincount(k, minlength=5), da.histogram(m, 4, (-2, 2))[0], da.isin(k, [1, 2]), da.count_nonzero(k)",
    "da.median(m, axis=0), da.average(m, axis=1, weights=v**2), da.linalg.norm(m, axis=0)",
    "da.percentile(v, [10, 50]), da.percentile(v.rechunk(-1), 30, 'lower'), da.quantile(m, 0.3, axis=0)",
    "da.zeros_like(m), da.ones_like(m, shape=(4, 3)), da.full_like(k, 3), da.tril(m), da.diag(v)",
    "da.arange(9, chunks=4, like=whole), da.asarray([1, 2], like=whole), da.ones(5, chunks=2, meta=whole[0, :0])",
    "m.map_overlap(lambda x: x + np.roll(x, 1, 0), depth=1, boundary='reflect'), m.map_blocks(np.tanh)",
    "da.linalg.svd(m.rechunk((10, 20)))[1], abs(da.linalg.qr(m[:, :5].rechunk((10, 5)))[1])",
]


def evaluate(source, convert):
    arrays = {name: da.from_array(convert(x), chunks=(16, 12)[-x.ndim :]) for name, x in inputs().items()}
    lazy = eval(f"({source},)", {"da": da, "np": np, "whole": convert(inputs()["m"]), **arrays})
    assert all(isinstance(x, da.Array) for x in lazy)
    return dask.compute(*lazy, scheduler="threads", num_workers=2)


@pytest.mark.parametrize("source", EXPRESSIONS)
@pytest.mark.usefixtures("numpy_dispatch")
def test_results_are_those_of_numpy_chunks(source, place):
    actual = evaluate(source, lambda x: strida.asarray(x, device=place))
    assert all(isinstance(x, strida.Array) for x in actual), [type(x) for x in actual]
    assert_matches(actual, evaluate(source, np.asarray), place)


def test_chunks_convert_both_ways(place):
    values = inputs()["m"]
    x = da.from_array(values, chunks=8).map_blocks(strida.asarray, device=place)
    assert isinstance(x._meta, strida.Array)
    assert x.sum(axis=0).compute().device == place
    back = x.to_backend("numpy").compute()
    assert type(back) is np.ndarray
    assert_equal(back, values)


def test_size_counts_the_memory_and_ends_deferral(place):
    x = strida.arange(5000, device=place) * 2
    assert 40_000 <= sizeof(x) < 41_000
    assert strida.explain(x) == []
    assert 400 <= sizeof(x[::100]) < 1000
    assert 40_000 <= sizeof(strida.broadcast_to(x, (100, 5000))) < 41_000


def test_a_small_slice_lets_go_of_its_chunk(place):
    x = da.from_array(strida.arange(5000, device=place), chunks=2500)
    (part,) = x.map_blocks(strida.negative)[:10].persist().dask.values()
    assert part.base is None


def test_names_follow_the_contents(place):
    x = strida.arange(6, device=place)
    assert tokenize(x) == tokenize(x + 0)
    others = [x + 1, x.reshape(2, 3), x.reshape(3, 2).T, x.view("uint64"), x[:0], np.arange(6)]
    assert len({tokenize(x), *map(tokenize, others)}) == len(others) + 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_serialisation(layout, device):
    for dtype in DTYPES if device == "cpu" or layout == "c_order" else DTYPES[-1:]:
        values = sample((5, 7), dtype)
        other = deserialize_bytes(serialize_bytes(LAYOUTS[layout](strida, values), on_error="raise"))
        assert_equal(other, values)
        assert (other.device, other.flags.writeable) == (device, True)


@pytest.mark.parametrize(
    "imports",
    [
        "import strida; assert not {'dask', 'distributed'} & set(sys.modules); import dask.array",
        "import dask.array, strida",
        "import dask.sizeof, strida, dask.array",
    ],
)
def test_any_import_order_registers_the_arrays(imports):
    program = f"""
        import sys, warnings
        warnings.filterwarnings("error", "Strida")
        {imports}
        from dask.array.dispatch import numel_lookup
        from dask.sizeof import sizeof
        x = strida.ones(5000)
        assert sizeof(x) >= x.nbytes
        assert isinstance(numel_lookup(x, axis=0), strida.Array)
        assert (dask.array.from_array(x, chunks=2000) + x).sum().compute() == 10_000
        assert "strida" not in repr(dask.array.__loader__)
    """
    run_python(program)
