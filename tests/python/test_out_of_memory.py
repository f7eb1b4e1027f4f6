"""Running out of memory is an error that changes nothing, leaks nothing, and leaves the next operation working.

A sweep starts with no room under the pool's limit, and each time makes just enough for the allocation that was refused.
So every allocation that a limit can refuse is refused once.
"""

import gc
import os
import re
import shutil
import subprocess
import warnings
from pathlib import Path

import gradient_table
import numpy as np
import pytest
from support import assert_equal, host, no_precompiling, run_python, sample, setting, stored, without_sanitizers

import strida

MEGABYTE = 1 << 20
REFUSAL = re.compile(r"out of memory on \S+: (\d+) bytes are in use, and (\d+) more would pass the limit")


@pytest.fixture
def pool(device):
    strida.synchronize()
    # Collecting another test's garbage would look like a negative leak.
    gc.disable()
    with no_precompiling(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield strida.memory_pool()
    gc.enable()


def arrays_in(result):
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, tuple | list):
        return [array for part in result for array in arrays_in(part)]
    return [result] if isinstance(result, strida.Array) else []


def sweep(pool, function, make_arrays, several_outputs=False):
    """Gives the number of refusals. `function` may write to the arrays, which `make_arrays` makes afresh each time."""
    __tracebackhide__ = True

    def attempt(room):
        arrays = make_arrays()
        start, wanted, results = pool.used_bytes(), None, None
        try:
            with setting(pool.limit, pool.set_limit, None if room is None else start + room):
                results = arrays_in(function(*arrays))
                strida.eval(*results)
        except strida.OutOfMemoryError as error:
            wanted = sum(map(int, REFUSAL.search(str(error)).groups())) - start
        # Results that did not fit are still pending, and can be had now.
        return wanted, results is not None, [host(array) for array in [*arrays, *(results or [])]]

    untouched = [host(array) for array in make_arrays()]
    *_, expected = attempt(None)
    used, room, refusals = pool.used_bytes(), 0, 0
    while room is not None:
        wanted, returned, values = attempt(room)
        assert wanted is None or wanted > room
        for position, (actual, reference) in enumerate(zip(values, expected if returned else untouched, strict=True)):
            is_finished = several_outputs and actual.tobytes() == expected[position].tobytes()
            if not is_finished and actual.tobytes() != reference.tobytes():
                # A sum's rounding depends on what it is fused with.
                np.testing.assert_allclose(actual, reference, 1e-9, 1e-9, err_msg=f"with room for {room} bytes")
        assert pool.used_bytes() == used, f"a leak, with room for {room} bytes"
        room, refusals = wanted, refusals + (wanted is not None)
    return refusals


ROWS = gradient_table.CHECKED + gradient_table.NOT_FLOATING + gradient_table.REFUSED


@pytest.mark.parametrize("part", range(8))
def test_every_operation_on_small_arrays(pool, part):
    for row in ROWS[part::8]:
        print(row.name)
        sweep(pool, row.function, lambda row=row: [stored(x) for x in row.inputs])


# The rules are the same on a GPU, where this would take a minute.
@pytest.mark.parametrize("device", ["cpu"], indirect=True)
@pytest.mark.parametrize("part", range(8))
def test_every_gradient_on_small_arrays(pool, part):
    for row in gradient_table.CHECKED[part::8]:
        print(row.name)

        def total(*arrays, row=row):
            return sum(result.sum() for result in arrays_in(row.function(*arrays)) if result.dtype.kind == "f")

        sweep(pool, strida.grad(total, range(len(row.inputs))), lambda row=row: [stored(x) for x in row.inputs])


# With x and y (96, 96) matrices, k as many indices, and p a pending array that reads x.
EXPRESSIONS = [
    "xp.exp(x - x.max(axis=1, keepdims=True)).sum(axis=0) + p",
    "xp.concat([p, xp.roll(y, 3, 0) + 1, x.T]).var(axis=0)",
    "(p + 1, p * y, p.sum())",
    "xp.pad(p, 3, 'reflect')",
    "p @ y.T[::-1]",
    "k @ k.T",
    "xp.einsum('ij,jk,kl->li', p, y, x)",
    "xp.sort(p, axis=0), xp.argsort(x.ravel()), xp.partition(y, 5)",
    "xp.unique(p, return_inverse=True, return_counts=True)",
    "xp.quantile(p, [0.2, 0.7], axis=0)",
    "xp.cumsum(p.T), xp.maximum.accumulate(y)",
    "p[k[0]], p[y > 0], xp.nonzero(p), xp.take_along_axis(y, k, 1)",
    "xp.histogram(p, 20), xp.bincount(k.ravel(), y.ravel())",
    "xp.linalg.solve(p, y), xp.linalg.det(y / 9)",
    "xp.linalg.qr(p), xp.linalg.svdvals(y), xp.linalg.eigvalsh(x)",
    "xp.distance.cdist(p, y), xp.distance.cdist(p, y, 'cityblock')",
    "xp.nn.max_pool(xp.nn.conv(p.reshape(2, 8, 24, 24), y[:8, :72].reshape(8, 8, 3, 3)), 2)",
    "xp.random.default_rng(0).permutation(p), xp.random.default_rng(0).gamma(abs(y) + 1)",
    "xp.grad(lambda a, b: xp.nn.layer_norm(xp.tanh(a @ b / 99), b[0], b[1])[k[0]].var(), (0, 1))(p, y)",
    "xp.asarray(np.ones((96, 192))[:, ::2]) + p.to_device('cpu').to_device(x.device)",
    "xp.from_dlpack(np.ones((96, 96))).to_device(x.device) + p",
    "xp.load(folder / 'x.npy')",
    "xp.load(folder / 'swapped.npy')",
    "dict(xp.load(folder / 'x.npz'))",
    "dict(xp.load(folder / 'x.safetensors'))",
    "xp.loadtxt(folder / 'x.txt')",
]
WRITES = [
    "x += y.T",
    "x[...] = x.T",
    "x[1:] = x[:-1] * 2",
    "x[::2] = p[::2] - y.mean(axis=0)",
    "x[:9] = xp.concat([p[:4], y[:5]])",
    "p[3] = 1",
    "x[0, 0] = 1",
    "x @= y",
    "x[k[0]] = p",
    "x[k[0], k[1]] += 1",
    "x[y > 0] = p[y > 0]",
    "x[x > 0] = 0",
    "x.sort(axis=0)",
    "x.partition(7)",
    "x.byteswap(True)",
    "xp.add(p, y, out=x, where=y > 0)",
    "xp.sum(p, axis=0, out=x[0])",
    "xp.cumsum(p, axis=0, out=x)",
    "xp.take(p, k[0], axis=0, out=x)",
    "xp.concat([y[:48], p[:48]], out=x)",
    "xp.clip(y, p, 3, out=x)",
    "xp.add.at(x, k[0], p)",
    "xp.hypot.at(x, k[0], p)",
    "xp.sin.at(x, k[0])",
    "xp.put(x, k, p)",
    "xp.put_along_axis(x, k, p, 1)",
    "xp.place(x, y > 0, p)",
    "xp.putmask(x, y > 0, p)",
    "xp.fill_diagonal(x, p[0])",
    "xp.nan_to_num(x, copy=False)",
    "xp.gemm(p, y, alpha=2, beta=3, out=x)",
    "xp.axpy(2, p.T, x)",
    "xp.random.default_rng(0).shuffle(x)",
    "xp.random.default_rng(0).standard_normal(out=x)",
]
# Each output is whole or untouched.
SEVERAL_WRITES = [
    "xp.divmod(p, 3, out=(x, y))",
    "xp.modf(p + y, out=(x, y))",
    "xp.nn.batch_norm(p, p[0], p[1], running_mean=x[0], running_var=y[0])",
]


def matrices():
    x, y = (stored(sample((96, 96), "float64", seed)) for seed in (1, 2))
    return [x, y, stored(abs(sample((96, 96), "int64"))), x * 2 + 1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path, x = tmp_path_factory.mktemp("files"), sample((96, 96), "float64")
    np.save(path / "x.npy", x)
    np.save(path / "swapped.npy", x.T.astype(">f8"))
    np.savez_compressed(path / "x.npz", a=x, b=x.T)
    np.savetxt(path / "x.txt", x)
    strida.save_safetensors(path / "x.safetensors", {"a": x, "b": x + 1})
    return path


@pytest.mark.parametrize("source", EXPRESSIONS)
def test_expressions(pool, folder, source):
    def function(*arrays):
        return eval(source, {"xp": strida, "np": np, "folder": folder} | dict(zip("xykp", arrays, strict=True)))

    assert sweep(pool, function, matrices) > 0


@pytest.mark.parametrize("source", WRITES + SEVERAL_WRITES)
def test_a_write_that_fails_changes_nothing(pool, source):
    def function(*arrays):
        exec(source, {"xp": strida} | dict(zip("xykp", arrays, strict=True)))

    assert sweep(pool, function, matrices, several_outputs=source in SEVERAL_WRITES) > 0


@pytest.mark.parametrize(
    "save",
    [strida.save, strida.savez, strida.savetxt, lambda path, x: strida.save_safetensors(path, {"x": x})],
    ids=["npy", "npz", "txt", "safetensors"],
)
def test_a_save_that_fails_leaves_the_old_file(pool, tmp_path, request, save):
    path = tmp_path / f"x.{request.node.callspec.id.split('-')[-1]}"

    def function(*arrays):
        path.write_bytes(b"old")
        try:
            save(path, arrays[-1][:, ::-1])
        except strida.OutOfMemoryError:
            assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")
            raise

    assert sweep(pool, function, matrices) > 0


def held_by_a_sum():
    """A pending sum that alone keeps 4 MiB alive."""
    return stored(np.ones(MEGABYTE, "float32")).sum()


@pytest.fixture(params=[1, 16])
def threads(request):
    """Each thread of a CPU kernel needs memory of its own."""
    with setting(strida.num_threads, strida.set_num_threads, request.param):
        yield


def test_memory_that_could_not_be_reclaimed_once_is_tried_again(pool, threads):
    total = held_by_a_sum()
    with setting(pool.limit, pool.set_limit, pool.used_bytes()):
        with pytest.raises(strida.OutOfMemoryError):
            strida.empty(MEGABYTE, "uint8")
        pool.set_limit(pool.used_bytes() + MEGABYTE)
        strida.empty(3 * MEGABYTE, "uint8")
    assert float(total) == MEGABYTE


@pytest.mark.parametrize("source", ["x + 1", "x.copy()", "xp.concat([x[:500], x[500:]])", "xp.ones_like(x)"])
def test_small_operations_reclaim_memory_too(source, threads):
    pool, values = strida.memory_pool(), sample(1000, "complex128")
    x = stored(values)
    # It can take over the memory of one operand, and then frees the other's.
    pending = stored(np.ones(MEGABYTE, "float32")) + stored(np.ones(MEGABYTE, "float32"))
    with no_precompiling(), setting(pool.limit, pool.set_limit, pool.used_bytes() + 15_000):
        result = eval(source, {"xp": strida, "x": x})
    assert_equal(result, eval(source, {"xp": np, "x": values}))
    assert float(pending[7]) == 2


FAILING_NEW = """
#include <atomic>
#include <cstdlib>
#include <new>

static std::atomic<long> left = -1;

extern "C" long fail_after(long count) { return left.exchange(count); }
void* operator new(std::size_t bytes) {
  if (left >= 0 && left-- == 0) throw std::bad_alloc();
  return std::malloc(bytes);
}
"""


@without_sanitizers
@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_each_allocation_on_the_heap_fails_in_turn(folder, tmp_path):
    library = tmp_path / "failing_new.so"
    command = ["c++", "-std=c++20", "-shared", "-fPIC", "-x", "c++", "-", "-o", library]
    subprocess.run(command, input=FAILING_NEW, text=True, check=True)
    program = f"""
        import ctypes, itertools, pathlib, sys, numpy as np, strida as xp
        sys.path.insert(0, "{Path(__file__).parent}")
        from test_out_of_memory import EXPRESSIONS, WRITES, arrays_in, host, matrices
        fail_after, pool, failures = ctypes.PyDLL("{library}").fail_after, xp.memory_pool(), 0
        fail_after.argtypes, folder = [ctypes.c_long], pathlib.Path("{folder}")
        untouched = [host(array) for array in matrices()]
        # nanobind ends the process if its table of objects cannot grow, so this grows it first.
        [xp.memory_pool() for _ in range(2000)]
        for source in EXPRESSIONS + WRITES:
            code = compile(source, "source", "exec" if source in WRITES else "eval")
            for count in itertools.count():
                names = dict(zip("xykp", matrices()), xp=xp, np=np, folder=folder)
                fail_after(count)
                try:
                    xp.eval(*arrays_in(eval(code, names)))
                except MemoryError:
                    failures += 1
                    assert all(map(np.array_equal, map(host, map(names.get, "xykp")), untouched)), source
                is_past_the_last = fail_after(-1) >= 0
                del names
                assert pool.used_bytes() == 0, source
                if is_past_the_last:
                    break
        assert failures > 300
    """
    run_python(program, {"STRIDA_DEVICE": "cpu", "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {library}"})


@without_sanitizers
def test_a_limit_on_the_address_space(tmp_path):
    program = f"""
        import os, resource, signal, numpy as np, strida as xp
        values, path = np.random.default_rng(0).integers(0, 9, (400, 400)) * 1.0, "{tmp_path}/x"
        def set_room(size):
            mapped = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
            resource.setrlimit(resource.RLIMIT_AS, (mapped + size, resource.RLIM_INFINITY))
        for source in (
            "xp.sort(xp.exp(x).ravel())",
            "x @ x",
            "x.reshape(-1, 20, 20) @ x[:20, :20]",
            "xp.linalg.inv(x)",
            "xp.nn.conv(x.reshape(4, 4, 100, 100), x[:9, :36].reshape(9, 4, 3, 3))",
            "xp.savetxt(path, x, '%d') or xp.loadtxt(path)",
            "xp.savez_compressed(path, x=x) or xp.load(path + '.npz')['x']",
        ):
            # Each starts with no threads and no buffers. OpenBLAS would loop for ever if it could not get its own.
            if os.fork() == 0:
                signal.alarm(200)
                x = xp.asarray(values)
                for megabytes in (*range(24), *range(24, 2000, 40)):
                    try:
                        set_room(megabytes << 20)
                        result = np.asarray(eval(source))
                        break
                    except MemoryError:
                        pass
                    finally:
                        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
                assert megabytes > 0 and np.array_equal(x, values) and np.array_equal(result, eval(source))
                os._exit(0)
            assert os.wait()[1] == 0, source
    """
    run_python(program, {"STRIDA_DEVICE": "cpu", "STRIDA_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"})


@pytest.mark.large
def test_a_full_gpu(gpu):
    run_python(
        """
        import numpy as np, pytest, strida as xp
        values = np.random.default_rng(0).integers(0, 9, (2048, 2048)).astype("float32")
        x, blocks = xp.asarray(values), []
        pending = x + 1
        images, weights = x.reshape(16, 16, 128, 128), x[:16, :144].reshape(16, 16, 3, 3)
        # First each library starts, and then it loads more kernels.
        sources = ["x @ x", "xp.sort(pending)", "xp.cumsum(x)", "xp.linalg.inv(x)", "x.var(axis=0)"]
        sources += ["xp.nn.conv(images, weights)", "xp.linalg.eigvalsh(x[:99, :99])"]
        for dtype in ("float64", "float16", "complex64"):
            sources.append(f"x[:99].astype('{dtype}') @ x.astype('{dtype}')")
        for dtype in ("float64", "float16"):
            sources.append(f"xp.nn.conv(images.astype('{dtype}'), weights.astype('{dtype}'))")
        for source in sources:
            for size in (1 << 30, 1 << 25, 1 << 20):
                with pytest.raises(xp.OutOfMemoryError, match="out of memory on cuda:0"):
                    while True:
                        blocks.append(xp.empty(size, "uint8"))
            # Each comes with no memory left, and more is freed until it works.
            while True:
                try:
                    result = eval(source).to_device("cpu")
                    break
                except xp.OutOfMemoryError:
                    del blocks[-4:]
            assert np.array_equal(result, eval(source).to_device("cpu")), source
        assert np.array_equal(pending.to_device("cpu"), values + 1)
        """,
        {"STRIDA_DEVICE": gpu},
    )
