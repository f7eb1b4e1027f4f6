"""Streams and events. Each test of ordering first gives one stream enough work that a missing wait would show."""

import ctypes
import functools
import gc
import threading
import warnings
import weakref

import numpy as np
import pytest
from support import assert_close, assert_equal, noise, run_python, sample, setting, stored

import strida
from strida import cuda

SIZE = 1 << 16

SPIN = r"""
extern "C" __global__ void spin(unsigned long long flag_address, long long cycles, int* seen) {
  const volatile int* flag = reinterpret_cast<const volatile int*>(flag_address);
  const long long start = clock64();
  while ((flag == nullptr || *flag == 0) && clock64() - start < cycles) {}
  *seen = flag != nullptr ? *flag : 0;
}
"""


@pytest.fixture
def spin(gpu):
    """Occupies the current stream, and one thread of the GPU, for so many cycles or until a flag is set."""
    kernel = cuda.RawKernel(SPIN, "spin")

    def run(cycles=40_000_000, flag_address=0):
        seen = strida.empty(1, "int32")
        kernel((1,), (1,), (np.uint64(flag_address), np.int64(cycles), seen))
        return seen

    with cuda.device_scope(gpu):
        yield run


def twice(test):
    """Loading a kernel or a library waits for the GPU, which would hide a race. The second run loads nothing."""
    for _ in range(2):
        test()
        strida.synchronize()


def test_the_current_stream_is_scoped_and_belongs_to_one_thread(gpu):
    outer, inner = cuda.Stream(), cuda.Stream()
    assert len({outer, inner, cuda.default_stream()}) == 3
    assert (cuda.default_stream().handle, outer.device) == (0, gpu)
    seen = []
    with outer:
        with pytest.raises(KeyError), inner:
            seen.append(cuda.current_stream())
            raise KeyError
        thread = threading.Thread(target=lambda: seen.append(cuda.current_stream()))
        thread.start()
        thread.join()
        seen.append(cuda.current_stream())
    assert [*seen, cuda.current_stream()] == [inner, cuda.default_stream(), outer, cuda.default_stream()]


def test_two_streams_overlap(spin):
    first, second = cuda.Stream(), cuda.Stream()
    flag = stored(np.zeros(1, "int32"))
    address = flag.__cuda_array_interface__["data"][0]
    for stream in (first, second):
        with stream:
            spin(1)
            flag[...] = 0
    strida.synchronize()
    with first:
        seen = spin(20_000_000_000, address)
    with second:
        flag[...] = 7
    assert seen.item() == 7


def test_deferred_work_runs_on_the_stream_of_its_call(spin):
    stream = cuda.Stream()
    x = stored(sample(SIZE))
    gate = stored(np.zeros(1, "int32"))
    address = gate.__cuda_array_interface__["data"][0]
    # Everything is loaded first.
    for ready in (cuda.default_stream(), stream):
        with ready:
            spin(1)
            gate[...] = 0
            strida.eval(x * 2)
    strida.synchronize()

    with stream:
        y = x * 2
    blocked = cuda.Stream()
    with blocked:
        seen = spin(20_000_000_000, address)
        strida.eval(y)
    stream.synchronize()
    assert not blocked.query()
    gate[...] = 1
    assert seen.item() == 1
    assert_equal(y, sample(SIZE) * 2)


def test_recording_an_event_starts_that_streams_pending_arrays_only(gpu):
    x = strida.asarray(sample(SIZE), device=gpu)
    other = x - 1
    with cuda.Stream() as stream:
        mine = x + 1
    assert strida.explain(mine)
    stream.record().synchronize()
    assert not strida.explain(mine)
    assert strida.explain(other)


def test_events_time_the_work_between_them(spin):
    start, middle, end = cuda.Event(), cuda.Event(), cuda.Event()
    assert start.query()
    assert start.handle == 0
    with cuda.Stream():
        start.record()
        spin()
        middle.record()
        spin()
        end.record()
    whole = cuda.elapsed_ms(start, end)
    assert end.query()
    assert 0 < cuda.elapsed_ms(start, middle) < whole
    assert whole == pytest.approx(cuda.elapsed_ms(start, middle) + cuda.elapsed_ms(middle, end), abs=0.01)


@pytest.mark.parametrize("through", ["event", "stream"])
def test_a_stream_waits_when_told_to(spin, through):
    first, second = cuda.Stream(), cuda.Stream()
    with first:
        spin(400_000_000)
    event = first.record()
    second.wait(event if through == "event" else first)
    second.synchronize()
    assert event.query()


READERS = {
    "map": lambda xp, x: x * 2 + 1,
    "split reduction": lambda xp, x: x.sum(),
    "concat": lambda xp, x: xp.concatenate([x[:100] + 1, x[100:]]),
    "matmul": lambda xp, x: x.reshape(256, 256) @ x.reshape(256, 256),
    "sort": lambda xp, x: xp.sort(x),
    "scan": lambda xp, x: xp.cumsum(x),
    "mask": lambda xp, x: x[x > 0],
    "solve": lambda xp, x: xp.linalg.solve(x[:40000].reshape(200, 200) + 4096 * xp.eye(200), x[:200]),
}


@pytest.mark.parametrize("name", READERS)
def test_a_read_waits_for_a_write_on_another_stream(spin, name):
    writer, reader = cuda.Stream(), cuda.Stream()
    values = sample(SIZE, "float64")
    source = stored(values)

    @twice
    def _():
        x = stored(np.zeros(SIZE))
        with writer:
            spin()
            x[...] = source
        with reader:
            result = READERS[name](strida, x)
            strida.eval(result)
        assert_close(result, np.asarray(READERS[name](np, values)), epsilons=64, scale=1e-3)


def test_a_convolution_runs_on_the_current_stream(spin):
    images, weights = (stored(sample(shape)) for shape in [(4, 8, 16, 16), (8, 8, 3, 3)])
    expected = strida.nn.conv(images, weights)

    @twice
    def _():
        with cuda.Stream():
            x = stored(np.zeros(images.shape, "float32"))
            spin()
            x[...] = images
            assert_equal(strida.nn.conv(x, weights), expected)


def overwrite(x):
    x[1:] = -1


def scatter(x):
    x[strida.arange(1, SIZE)] = -1


def reuse_for_a_result(holder):
    strida.eval(holder.pop() * 0)


def free_and_allocate(holder):
    holder.clear()
    strida.eval([strida.full(SIZE, -1.0, "float32") for _ in range(4)])


DISTURBANCES = {
    "write": lambda holder: overwrite(holder[0]),
    "scatter": lambda holder: scatter(holder[0]),
    "donation": reuse_for_a_result,
    "release": free_and_allocate,
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_memory_is_not_changed_while_another_stream_reads_it(spin, name):
    owner, reader = cuda.Stream(), cuda.Stream()
    # New values each time, since the result's block may still hold the last result.
    seeds = iter(range(2))

    @twice
    def _():
        values = sample(SIZE, seed=next(seeds))
        with owner:
            holder = [stored(values)]
        owner.synchronize()
        with reader:
            spin()
            y = holder[0] + 1
            strida.eval(y)
        with owner:
            DISTURBANCES[name](holder)
        reader.synchronize()
        assert_equal(y, values + 1)


class Foreign:
    """An array's memory as another library would offer it. Strida cannot tell whose it is."""

    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__


@pytest.mark.parametrize("when", ["during", "after"])
def test_a_write_to_borrowed_memory_waits_for_its_readers(spin, when):
    reader = cuda.Stream()

    @twice
    def _():
        owner = stored(sample(SIZE))
        with strida.borrow(Foreign(owner)) as x:
            with reader:
                spin(400_000_000)
                y = x + 1
            if when == "during":
                overwrite(owner)
        overwrite(owner)
        assert_equal(y, sample(SIZE) + 1)


def test_the_default_stream_waits_for_an_import_whose_queue_now_wraps_another_stream(gpu):
    program = f"""
        import ctypes, numpy as np, strida, types
        from strida import cuda
        spin = cuda.RawKernel({SPIN!r}, "spin")
        reader, driver = cuda.Stream(), ctypes.CDLL("libcuda.so.1")
        for _ in range(2):
            owner = strida.ones({SIZE}, "float32")
            foreign = types.SimpleNamespace(__cuda_array_interface__=owner.__cuda_array_interface__)
            with cuda.Stream():
                x = strida.asarray(foreign, copy=False)
            strida.synchronize()
            handle = ctypes.c_void_p()
            assert driver.cuStreamCreate(ctypes.byref(handle), 1) == 0
            unrelated = cuda.Stream.wrap(handle.value)
            with reader:
                spin((1,), (1,), (np.uint64(0), np.int64(400_000_000), strida.empty(1, "int32")))
                total = x.sum()
            del x
            owner[1:] = 0
            assert total == {SIZE}
    """
    run_python(program, {"STRIDA_DEVICE": "cuda"})


def test_memory_that_was_shared_for_good_is_not_reused_while_the_default_stream_reads_it(spin):
    stream = cuda.Stream()

    @twice
    def _():
        with stream:
            flag = stored(np.zeros(1, "int32"))
            address = flag.__cuda_array_interface__["data"][0]
        stream.synchronize()
        seen = spin(400_000_000, address)
        del flag
        with stream:
            sevens = [stored(np.full(1, 7, "int32")) for _ in range(4)]
        assert [seen.item(), *(seven.item() for seven in sevens)] == [0, 7, 7, 7, 7]


def test_an_overlapping_launch_still_waits_for_another_stream(spin):
    """The reader's launch may begin while the kernel ahead of it runs, but not before the write that it waits for."""
    writer, reader = cuda.Stream(), cuda.Stream()
    source = stored(sample(SIZE))

    @twice
    def _():
        x = stored(np.zeros(SIZE, "float32"))
        with writer:
            spin(400_000_000)
            x[...] = source
        with reader:
            ahead = source
            for _ in range(20):
                ahead = strida.roll(ahead, 1)
                strida.eval(ahead)
            sums = x + ahead
            strida.eval(sums)
        assert_equal(sums, sample(SIZE) + np.roll(sample(SIZE), 20))


def test_hand_overs_stay_correct_under_load(spin):
    """Threads pass arrays round several streams, freeing as they go, while each stream is held up at random."""
    streams = [cuda.default_stream(), *(cuda.Stream() for _ in range(3))]
    results = {}

    def work(seed):
        generator = np.random.default_rng(seed)
        with cuda.device_scope("cuda"):
            x, total = strida.arange(SIZE), strida.zeros(SIZE, "int64")
            for step in range(300):
                with streams[generator.integers(len(streams))]:
                    if generator.random() < 0.3:
                        spin(int(generator.integers(2_000_000)))
                    x = strida.roll(x, 1) + step
                    total += x
                    if step % 7 == 0:
                        x = strida.sort(x)
            results[seed] = x, total

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    x, total = np.arange(SIZE), np.zeros(SIZE, "int64")
    for step in range(300):
        x = np.roll(x, 1) + step
        total += x
        x = np.sort(x) if step % 7 == 0 else x
    assert len(results) == 4
    for found in results.values():
        assert_equal(found[0], x)
        assert_equal(found[1], total)


def test_reductions_on_two_streams_share_no_scratch(gpu):
    arrays = [strida.asarray(noise(1 << 20, seed=seed), device=gpu) for seed in range(2)]
    expected = [x.sum().item() for x in arrays]
    streams, sums = [cuda.Stream(), cuda.Stream()], []
    for _ in range(200):
        for stream, x in zip(streams, arrays, strict=True):
            with stream:
                sums.append(x.sum())
                strida.eval(sums[-1])
    assert [total.item() for total in sums] == expected * 200


def test_arrays_outlive_their_stream_and_streams_are_reused(spin):
    x = stored(sample(SIZE))
    with cuda.Stream():
        spin()
        stored_there, pending = stored(sample(SIZE) + 1), x * 3
    gc.collect()
    assert_equal(stored_there + pending, sample(SIZE) * 4 + 1)
    strida.synchronize()
    assert len({cuda.Stream().handle for _ in range(100)}) == 1


def test_wrapping_a_stream_twice_gives_the_same_one(gpu):
    stream = cuda.Stream()
    assert cuda.Stream.wrap(stream) == cuda.Stream.wrap(stream.handle) == stream
    assert cuda.Stream.wrap(0) == cuda.Stream.wrap(1) == cuda.default_stream()


def test_a_wrapper_keeps_the_streams_owner_alive_whatever_wrapped_it_first(gpu):
    class Owner:
        ptr = ctypes.c_void_p()

    cuda.free_bytes()
    assert ctypes.CDLL("libcuda.so.1").cuStreamCreate(ctypes.byref(Owner.ptr), 1) == 0
    owner = Owner()
    owner.ptr = Owner.ptr.value
    wrappers = [cuda.Stream.wrap(np.uint64(owner.ptr))]
    wrappers += [cuda.Stream.wrap(wrappers[0]), cuda.Stream.wrap(owner)]
    alive = weakref.ref(owner)
    del owner
    assert alive() is not None
    wrappers.clear()
    assert alive() is None


def test_bad_arguments(gpu):
    recorded, untimed = cuda.Stream().record(), cuda.Event(timing=False)
    untimed.record()
    for error, message, call in [
        (ValueError, "expected a CUDA device, got cpu", lambda: cuda.Stream("cpu")),
        (strida.DeviceError, "there is no device cuda:63", lambda: cuda.Stream("cuda:63")),
        (strida.DeviceError, "there is no device cuda:99", lambda: cuda.set_current_device("cuda:99")),
        (ValueError, "cudaStreamPerThread", lambda: cuda.Stream.wrap(2)),
        (ValueError, "35 is not a cudaStream_t", lambda: cuda.Stream.wrap(35)),
        (ValueError, "8 is not a cudaStream_t", lambda: strida.ones(3, device=gpu).__dlpack__(stream=8)),
        (TypeError, "^device_attribute: ", lambda: cuda.device_attribute("a")),
        (ValueError, "negative", lambda: cuda.Stream.wrap(-5)),
        (TypeError, "expected a CUDA stream or its handle, but got 'a'", lambda: cuda.Stream.wrap("a")),
        (TypeError, "expected a strida.cuda.Event", lambda: cuda.Stream().wait(3)),
        (ValueError, "end event has not been recorded", lambda: cuda.elapsed_ms(recorded, cuda.Event())),
        (ValueError, "start event was made without timing", lambda: cuda.elapsed_ms(untimed, recorded)),
        (ValueError, "there is no attribute 100000", lambda: cuda.device_attribute(100000)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_without_a_gpu_the_error_says_what_is_missing():
    program = """
        import pytest, strida
        for call in (strida.cuda.Stream, strida.cuda.Event().record, strida.cuda.memory_pool, strida.cuda.properties):
            with pytest.raises(strida.DeviceError, match="driver"):
                call()
        assert strida.cuda.current_device() == "cuda:0"
    """
    run_python(program, {"CUDA_VISIBLE_DEVICES": "", "STRIDA_DEVICE": "cpu"})


def test_a_process_may_end_inside_a_streams_scope(gpu):
    run_python("""
        import threading, strida
        def enter():
            strida.cuda.Stream().__enter__()
            strida.eval(strida.ones(5000, device="cuda") + 1)
        thread = threading.Thread(target=enter)
        thread.start()
        thread.join()
        enter()
    """)


def test_a_forked_child_can_leave_its_parents_scopes(gpu):
    run_python("""
        import os
        from strida import cuda
        with cuda.device_scope(0), cuda.Stream(), cuda.device_scope("cpu"):
            child = os.fork()
        if child == 0:
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    """)


def test_the_current_device_is_scoped(device):
    with setting(strida.default_device, strida.set_default_device, "cpu"):
        seen = []
        with cuda.device_scope(device):
            thread = threading.Thread(target=lambda: seen.append(strida.ones(1).device))
            thread.start()
            thread.join()
            seen.append(strida.ones(1).device)
        assert [*seen, strida.ones(1).device] == ["cpu", device, "cpu"]


def test_a_gpu_may_be_given_by_its_index(gpu):
    with cuda.device_scope(np.int64(0)) as device:
        assert (
            device == cuda.Stream(0).device == cuda.memory_pool(0).device == cuda.current_stream(0).device == "cuda:0"
        )
    assert cuda.properties(0).name == cuda.device_name(0)
    with pytest.raises(TypeError, match=r"^Stream: expected a device or a GPU's index, but got 0\.5"):
        cuda.Stream(0.5)


def test_a_second_gpu(gpu):
    if cuda.device_count() < 2:
        pytest.skip("one GPU")
    x = strida.asarray(sample((30, 50)), device="cuda:0")
    with cuda.device_scope("cuda:1"), cuda.Stream() as stream:
        y = x.T.to_device("cuda") * 2
        assert y.device == stream.device == cuda.current_device() == "cuda:1"
        assert cuda.current_stream("cuda:0") == cuda.default_stream("cuda:0")
    assert_equal(y.to_device("cuda:0") + x.T, sample((30, 50)).T * 3)


def test_properties_and_versions(gpu):
    properties = cuda.properties()
    assert properties.architecture == "sm_{}{}".format(*properties.capability)
    assert (properties.name, properties.warp_size) == (cuda.device_name(gpu), 32)
    assert cuda.device_attribute(16) == properties.multiprocessors > 0
    assert 0 < cuda.free_bytes() < properties.memory_bytes
    assert (12, 0) <= cuda.nvrtc_version() < (cuda.driver_version()[0] + 1, 0)
    assert (cuda.cublas_version()[0], cuda.cudnn_version()[0]) in [(12, 9), (13, 9)]
    assert cuda.cusolver_version() >= (11, 0)


def test_hidden_waits_can_be_made_to_warn(gpu):
    x = strida.arange(5000, device=gpu)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        x.sum().item()
        with setting(cuda.sync_warnings_enabled, cuda.set_sync_warnings_enabled, True):
            strida.eval(strida.sort(x + 1), strida.asarray([1.0, 2.0], device=gpu))
            strida.synchronize()
            cuda.current_stream().synchronize()
            large_upload = functools.partial(strida.asarray, np.zeros(1 << 20), device=gpu)
            for call in (lambda: bool(x.any()), lambda: x[x > 3], lambda: x[x], x.tolist, large_upload):
                with pytest.raises(strida.exceptions.SyncWarning, match="the host waited for the GPU"):
                    call()
            with pytest.warns(strida.exceptions.SyncWarning) as given:
                x.sum().item()
    assert [warning.filename for warning in given] == [__file__]
