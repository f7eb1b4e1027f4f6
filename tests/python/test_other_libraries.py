"""Zero-copy exchange with PyTorch, CuPy and JAX themselves. Each runs in a process of its own, where installed."""

import importlib.util
import textwrap

import pytest
from support import run_python

import strida

PRELUDE = """
import gc, numpy as np, pytest, strida
from strida import cuda
values = np.arange(24, dtype="float32").reshape(4, 6)
SIZE = 1 << 20

def same(x, expected):
    np.testing.assert_array_equal(np.asarray(x.to_device("cpu")), expected)

def keep_busy():
    a = strida.ones((4096, 4096), "float32", device="cuda")
    for _ in range(8):
        a = a @ a
"""


def run_with(library, device, program):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"{library} is not installed")
    source = PRELUDE + f"device = {device!r}\n" + textwrap.dedent(program)
    run_python(source, {"STRIDA_DEVICE": "cpu", "STRIDA_PRECOMPILE": "", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"})


def test_pytorch(device):
    program = """
        import torch
        for name in "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128".split():
            theirs = torch.tensor(values, device=device).to(getattr(torch, name)).T[::2]
            ours = strida.from_dlpack(theirs)
            assert (str(ours.dtype), ours.device) == (name, device)
            back = torch.from_dlpack(ours)
            assert (back.data_ptr(), back.stride(), back.dtype) == (theirs.data_ptr(), theirs.stride(), theirs.dtype)
            ours[...] = 1
            assert theirs.all()

        ours = strida.asarray(values, device=device) * 2
        before, theirs = ours + 1, torch.from_dlpack(ours)
        theirs += 1
        same(ours, values * 2 + 1), same(before, values * 2 + 1)
        for copied in (strida.asarray(theirs), strida.from_dlpack(theirs, copy=True)):
            copied[...] = 0
        torch.from_dlpack(ours, copy=True).zero_()
        same(strida.from_dlpack(theirs, device="cpu"), values * 2 + 1)
        np.testing.assert_array_equal(np.from_dlpack(ours, device="cpu"), values * 2 + 1)
        if device != "cpu":
            with pytest.raises(BufferError, match="needs a copy"):
                strida.from_dlpack(theirs, device="cpu", copy=False)
            assert torch.as_tensor(ours, device=device).data_ptr() == theirs.data_ptr()
    """
    run_with("torch", device, program)


def test_pytorch_streams(gpu):
    program = """
        import torch
        their_streams = [torch.cuda.default_stream(), torch.cuda.Stream()]
        our_streams = [cuda.default_stream(), cuda.Stream(), cuda.Stream.wrap(their_streams[1])]
        for step, (their_stream, our_stream) in enumerate([(a, b) for a in their_streams for b in our_streams] * 2, 1):
            with torch.cuda.stream(their_stream), our_stream:
                torch.cuda._sleep(40_000_000)
                theirs = torch.full((SIZE,), step, device="cuda")
                assert strida.from_dlpack(theirs).min() == step == strida.from_dlpack(theirs).max()
                keep_busy()
                theirs = torch.from_dlpack(strida.full(SIZE, -step, device="cuda"))
                assert theirs.min() == -step == theirs.max()

        # PyTorch reuses a tensor's memory as soon as Strida lets go of it.
        for _ in range(2):
            theirs = torch.ones(SIZE, device="cuda")
            with cuda.Stream():
                shared = strida.from_dlpack(theirs)
                keep_busy()
                total = shared.sum()
            del theirs, shared
            torch.zeros(SIZE, device="cuda")
            assert total == SIZE
    """
    run_with("torch", gpu, program)


def test_cupy(gpu):
    program = """
        import cupy

        class Described:
            def __init__(self, array):
                self.array = array

            @property
            def __cuda_array_interface__(self):
                return self.array.__cuda_array_interface__

        imports = [strida.from_dlpack, lambda x: strida.asarray(Described(x), copy=False)]
        for import_, export in zip(imports, [cupy.from_dlpack, cupy.asarray]):
            for dtype in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():
                theirs = cupy.asarray(values.astype(dtype)).T[::2]
                ours = import_(theirs)
                same(ours, values.astype(dtype).T[::2])
                back = export(ours)
                assert (back.data.ptr, back.strides, back.dtype) == (theirs.data.ptr, theirs.strides, theirs.dtype)
            assert export(import_(cupy.ones((0, 3)))).shape == (0, 3)

            their_stream, large = cupy.cuda.Stream(non_blocking=True), cupy.ones((4096, 4096), "float32")
            for step in range(1, 4):
                with their_stream, cuda.Stream():
                    large @ large @ large @ large
                    assert import_(cupy.full(SIZE, step)).min() == step
                    keep_busy()
                    assert export(strida.full(SIZE, -step, device="cuda")).max() == -step

        # A wrapped stream is kept alive by its wrapper, and its arrays outlive both.
        x = strida.asarray(values, device="cuda")
        with cuda.Stream.wrap(cupy.cuda.Stream(non_blocking=True)):
            gc.collect()
            keep_busy()
            computed, pending = x @ x.T, x * 2
        gc.collect()
        with cuda.Stream():
            same(pending @ x.T + computed, 3 * values @ values.T)

        # The caller's context is left as it was.
        driver = cupy.cuda.driver
        own = driver.ctxCreate(0)
        same(x @ x.T + 1, values @ values.T + 1)
        assert driver.ctxGetCurrent() == own
    """
    run_with("cupy", gpu, program)


def test_jax(device):
    if device != "cpu" and importlib.util.find_spec("jax_plugins") is None:
        pytest.skip("JAX was installed without CUDA")
    program = """
        import jax, jax.numpy as jnp
        there = jax.devices(device)[0]
        for dtype in "bool int8 int32 uint32 float16 bfloat16 float32 complex64".split():
            theirs = jax.device_put(values, there).astype(dtype)
            ours = strida.from_dlpack(theirs)
            assert (ours.dtype, ours.device) == (theirs.dtype, device)
            same(ours, np.asarray(theirs))
            fresh = ours.copy()
            np.testing.assert_array_equal(jnp.from_dlpack(fresh), np.asarray(theirs))

        ours = strida.ones(SIZE, "float32", device=device)
        theirs = jnp.from_dlpack(ours)
        if device == "cpu":
            assert theirs.unsafe_buffer_pointer() == np.asarray(ours).ctypes.data
            assert np.asarray(strida.from_dlpack(theirs)).ctypes.data == theirs.unsafe_buffer_pointer()
        else:
            assert theirs.unsafe_buffer_pointer() == ours.__cuda_array_interface__["data"][0]
            assert strida.from_dlpack(theirs).__cuda_array_interface__["data"][0] == theirs.unsafe_buffer_pointer()
            large = jnp.ones((4096, 4096))
            for step in range(1, 4):
                with cuda.Stream():
                    assert strida.from_dlpack(large @ large * step).min() == 4096 * step
                    keep_busy()
                    assert jnp.from_dlpack(strida.full(SIZE, -step, "int32", device="cuda")).max() == -step
    """
    run_with("jax", device, program)


class Described:
    def __init__(self, owner, **changes):
        self.owner = owner
        self.__cuda_array_interface__ = owner.__cuda_array_interface__ | changes


def test_the_cuda_array_interface_shares_for_good(gpu):
    x = strida.arange(6000.0, device=gpu).reshape(2, 3000)
    before = x + 1
    shared = strida.asarray(Described(x[:, ::-1]), copy=False)
    copied, after = strida.asarray(Described(x)), x + 1
    shared[0, 0] = -5
    assert [array[0, -1].item() for array in (x, before, after, copied)] == [-5, 3000, 3000, 2999]
    assert x.__cuda_array_interface__["strides"] is None
    assert not strida.asarray(Described(strida.broadcast_to(x, (2, 2, 3000))), copy=False).flags.writeable


def test_a_bad_cuda_array_interface(gpu):
    x = strida.ones(4, device=gpu)
    for error, message, changes in [
        (BufferError, "mask", {"mask": x}),
        (BufferError, "swapped", {"typestr": ">f8"}),
        (BufferError, "whole number of elements", {"strides": (3,)}),
        (ValueError, "stream 0 is not valid", {"stream": 0}),
        (ValueError, "is not in a GPU's memory", {"data": (4096, False)}),
    ]:
        with pytest.raises(error, match=message):
            strida.asarray(Described(x, **changes))


def test_an_array_on_the_cpu_has_no_cuda_array_interface():
    assert not hasattr(strida.ones(3, device="cpu"), "__cuda_array_interface__")
