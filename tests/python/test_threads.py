"""Threads, fork, shutdown and Ctrl-C."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import assert_equal, host, no_precompiling, run_python, sample, setting

import strida

THREADS = 8


def in_parallel(function):
    barrier = threading.Barrier(THREADS)

    def start(number):
        barrier.wait()
        return function(number)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(start, range(THREADS)))


@pytest.mark.usefixtures("device")
def test_threads_read_the_same_pending_arrays():
    values = sample((600, 700), "int32")
    for _ in range(15):
        shared = strida.asarray(values) * 3 + 1
        total = strida.sum(shared, axis=1, keepdims=True)
        results = in_parallel(lambda number: host([shared, total, shared - total][number % 3]))  # noqa: B023
        expected = [values * 3 + 1, (values * 3 + 1).sum(axis=1, keepdims=True)]
        for number, result in enumerate(results):
            assert_equal(result, [*expected, expected[0] - expected[1]][number % 3])


@pytest.mark.usefixtures("device")
def test_threads_run_their_own_loops_over_a_shared_input():
    def work(xp, shared, number):
        x = xp.zeros(shared.shape, "int64")
        for step in range(40):
            x[1:] = (x[:-1] + shared[1:] * number + step) & 255
            x = x + xp.max(x, axis=1, keepdims=True)
        return host(x.astype("float64") @ x.astype("float64").T)

    values = sample((300, 400), "int64")
    shared = strida.asarray(values) + 1
    for number, result in enumerate(in_parallel(lambda number: work(strida, shared, number))):
        assert_equal(result, work(np, values + 1, number))


@pytest.mark.usefixtures("device")
def test_threads_write_separate_rows_of_one_array():
    x = strida.zeros((THREADS, 200_000), "int32")

    def work(number):
        for _ in range(20):
            doubled = x[number] * 2
            x[number] += number
        return host(doubled)

    for number, doubled in enumerate(in_parallel(work)):
        assert_equal(doubled, np.full(200_000, 38 * number, "int32"))
        assert_equal(x[number], np.full(200_000, 20 * number, "int32"))


STEPS = [
    lambda xp, a, b: a + b,
    lambda xp, a, b: a - xp.max(b, axis=1, keepdims=True),
    lambda xp, a, b: xp.concat([a[40:], b[:40]]),
    lambda xp, a, b: xp.cumsum(a, axis=0),
    lambda xp, a, b: xp.sort(a),
    lambda xp, a, b: a[b[:, 0] % 7],
]


@pytest.mark.parametrize("room", [None, 1_500_000])
@pytest.mark.usefixtures("device")
def test_threads_build_on_and_drop_each_others_pending_arrays(room):
    pairs = [(strida.asarray(x), x) for x in (sample((100, 120), "int64", seed) for seed in range(5))]

    def work(number):
        generator = random.Random(number)
        for _ in range(150):
            step, (a, a_values), (b, b_values) = generator.choice(STEPS), *generator.choices(pairs, k=2)
            try:
                # Only a GPU would compile each new chain.
                if a.device != "cpu" or generator.random() < 0.1:
                    assert_equal(a, a_values)
                    strida.eval(a, b)
                pairs[generator.randrange(len(pairs))] = step(strida, a, b), step(np, a_values, b_values)
            except strida.OutOfMemoryError:
                assert room is not None

    pool = strida.memory_pool()
    with no_precompiling():
        with setting(pool.limit, pool.set_limit, room and pool.used_bytes() + room):
            in_parallel(work)
        for array, values in pairs:
            assert_equal(array, values)


def test_long_work_lets_other_threads_run():
    # With switching off, the waiting thread can run only while this one has released the interpreter's lock.
    program = """
        import sys, threading, strida
        x = strida.linspace(0, 1, 4_000_000, device="cpu")
        go, ran = threading.Event(), []
        sys.setswitchinterval(1000)
        threading.Thread(target=lambda: ran.append(go.wait())).start()
        go.set()
        for _ in range(1000):
            strida.eval(strida.sin(x))
            if ran:
                break
        assert ran
    """
    run_python(program)


@pytest.mark.usefixtures("device")
def test_a_daemon_thread_may_be_computing_at_exit():
    program = """
        import threading, numpy, strida
        started = threading.Barrier(3)
        def work():
            for step in range(10**9):
                float(strida.sum(strida.exp(strida.asarray(numpy.ones(500_000)))))
                if step == 2:
                    started.wait()
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
    """
    for _ in range(3):
        run_python(program)


def test_the_cpu_works_in_a_child_forked_while_another_thread_computes():
    program = """
        import os, signal, threading, strida
        x = strida.arange(1_000_000, device="cpu") % 7
        matrix = strida.ones((200, 200), device="cpu")
        def check():
            return int(strida.sum(x * 2)) == 5_999_994 and float((matrix @ matrix)[0, 0]) == 200
        assert check()
        done = threading.Event()
        def keep_busy():
            while not done.is_set():
                strida.eval(shared[0], shared[0] + 1)
                shared[0] = x * 3
        shared = [x * 3]
        thread = threading.Thread(target=keep_busy, daemon=True)
        thread.start()
        for _ in range(20):
            child = os.fork()
            if child == 0:
                signal.alarm(120)
                os._exit(0 if check() and int(strida.max(shared[0])) == 18 else 1)
            assert os.waitpid(child, 0)[1] == 0
        done.set()
        thread.join()
        assert check()
    """
    run_python(program, {"STRIDA_NUM_THREADS": "3"})


@pytest.mark.parametrize("ending", ["", "sys.exit(0)"])
@pytest.mark.usefixtures("device")
def test_exit_with_work_pending_and_in_flight(ending):
    program = f"""
        import atexit, contextlib, sys, numpy, strida
        on_gpu = strida.default_device() != "cpu"
        x = strida.asarray(numpy.ones(20_000_000 if on_gpu else 100_000, "float32"))
        for scope in (contextlib.nullcontext(), *([strida.cuda.Stream()] if on_gpu else [])):
            scope.__enter__()
            for _ in range(100):
                x += 1
        pending, exported = strida.sum(x[:2000] * 2), x.__dlpack__()
        borrowed = strida.borrow(numpy.ones(5000))
        cycle = [borrowed.__enter__() + 1, pending]
        cycle.append(cycle)
        atexit.register(lambda: print(int(pending) // 4000 - 100 * on_gpu))
        {ending}
    """
    process = run_python(program)
    assert (process.stdout, process.stderr) == ("101\n", "")


def test_a_forked_child_is_refused_the_gpu_and_harms_nothing(gpu):
    run_python("""
        import os, sys, numpy, pytest, strida
        x, stream = strida.asarray(numpy.ones((99, 99)), device="cuda"), strida.cuda.Stream()
        pending = x @ x + 1
        if os.fork() == 0:
            for source in (
                "float(x[0, 0])", "strida.eval(pending)", "x @ x", "x.fill(2)", "x.to_device('cpu')", "strida.sort(x)",
                "strida.empty(3, device='cuda')", "strida.cuda.Stream()", "stream.synchronize()",
            ):
                with pytest.raises(strida.DeviceError, match="forked process.*spawn"):
                    eval(source)
            assert not strida.cuda.is_available()
            assert int(strida.arange(5000, device="cpu").sum()) == 12_497_500
            del x, pending, stream
            sys.exit(0)
        assert os.wait()[1] == 0
        assert float(pending.sum()) == 99 * 99 * 100
    """)


@pytest.mark.usefixtures("device")
def test_ctrl_c_ends_a_loop_and_leaves_everything_working():
    run_python("""
        import random, signal, numpy, strida
        x, count = strida.asarray(numpy.ones((200, 200))), strida.zeros(50_000, "int32")
        gradient = strida.grad(lambda a: strida.sum(a * a))
        def step():
            strida.add(count, 1, out=count)
            assert float(strida.sort(gradient(x) + [1.0] * 200)[0, 0]) == 3
        step()
        interrupts = []
        def interrupt(*arguments):
            interrupts.append(True)
            signal.default_int_handler(*arguments)
        signal.signal(signal.SIGALRM, interrupt)
        used = strida.memory_pool().used_bytes()
        for _ in range(200):
            interrupts.clear()
            try:
                signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 2e-3))
                while not interrupts:
                    step()
            except KeyboardInterrupt:
                continue
            raise AssertionError("an interrupt was lost")
        step()
        assert strida.memory_pool().used_bytes() == used
        assert int(count.min()) == int(count.max()) > 2
    """)


class Interrupted:
    """Ctrl-C comes while Strida asks this what it is, as it may with a pandas object."""

    def __getattr__(self, name):
        if not self.__dict__:
            self.interrupted = True
            raise KeyboardInterrupt
        raise AttributeError(name)

    def __len__(self):
        return self.length


@pytest.mark.parametrize(
    "source",
    [
        "xp.asarray(other)",
        "xp.add(x, other)",
        "x[other]",
        "xp.from_dlpack(other)",
        "xp.zeros(3, other)",
        "xp.histogram(x, other)",
        "xp.random.default_rng(other)",
        "xp.load(other)",
    ],
)
def test_ctrl_c_inside_an_operands_own_code_is_not_lost(source):
    with pytest.raises(KeyboardInterrupt):
        eval(source, {"xp": strida, "x": strida.ones(3), "other": Interrupted()})
