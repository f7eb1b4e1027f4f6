"""One way to drive each array library."""

import os
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench.workloads import Array, HostArray, Namespace, Workload

DEFAULT_LIBRARIES = {
    "cuda": ["strida", "cupy", "torch", "torch.compile", "jax.jit"],
    "cpu": ["strida", "numpy", "torch", "jax.jit"],
}
# Without these, PyTorch and JAX spend most of their CPU time on page faults.
FAIR_MALLOC = (
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=16000000000:glibc.malloc.arena_max=1"
)


class UnavailableError(Exception):
    """The library is installed, but cannot use the device."""


@dataclass(frozen=True)
class Library:
    version: str
    xp: Namespace
    put: Callable[[HostArray], Array]
    get: Callable[[Array], HostArray] = np.asarray
    prepare: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda function: function
    start: Callable[..., object] = lambda *outputs: None  # after every call, for work that was deferred
    wait: Callable[[Any], object] = lambda outputs: None  # after a batch of calls
    skipped_groups: tuple[str, ...] = ()
    routines: Namespace = None  # what the workloads of bench/operations.py call

    def skips(self, workload: Workload) -> bool:
        if workload.group == "operation":
            return not self.routines or (workload.name.startswith("cdist") and not self.routines.cdist)
        return workload.group in self.skipped_groups

    def namespace_for(self, workload: Workload) -> Namespace:
        return self.routines if workload.group == "operation" else self.xp

    def bind(self, workload: Workload, data: list[HostArray]) -> Callable[[], tuple[Array, ...]]:
        """Moves `data` to the device, and returns a function that starts the workload on it."""
        arguments = [self.put(array) for array in data]
        self.wait(arguments)
        xp, run, start = self.namespace_for(workload), workload.run, self.start
        function = self.prepare(lambda *arrays: run(xp, *arrays))

        def call() -> tuple[Array, ...]:
            outputs = as_tuple(function(*arguments))
            start(*outputs)
            return outputs

        return call


def as_tuple(outputs: Any) -> tuple[Array, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def restart_with_fair_malloc() -> None:
    """glibc reads its settings only as a process starts."""
    if "GLIBC_TUNABLES" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "GLIBC_TUNABLES": FAIR_MALLOC})


def use_cache_folder(folder: Path) -> None:
    """Points every library's disk cache into `folder`. Call it before importing them."""
    for variable in ("STRIDA_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR"):
        os.environ[variable] = str(folder / variable.lower())


def _routines(xp: Namespace, cdist: Callable[..., Any] | None, **placement: str) -> Namespace:
    rng = xp.random.default_rng(0)
    return types.SimpleNamespace(
        sort=xp.sort,
        cumsum=xp.cumsum,
        normal=lambda count: rng.standard_normal(count, dtype=np.float32, **placement),
        cdist=cdist,
    )


def _strida(device: str) -> Library:
    import strida

    if device != "cpu" and not strida.cuda.is_available():
        raise UnavailableError(strida.cuda.unavailable_reason())
    return Library(
        strida.__version__,
        strida,
        put=lambda array: strida.asarray(array, device=device, copy=True),
        get=lambda array: np.asarray(array.to_device("cpu")),
        start=strida.eval,
        wait=lambda _: strida.synchronize(device),
        routines=_routines(strida, strida.distance.cdist, device=device),
    )


def _numpy(device: str) -> Library:
    import scipy.spatial

    if device != "cpu":
        raise UnavailableError("it runs on the CPU only")
    version = f"{np.__version__} (with SciPy {scipy.__version__} for cdist)"
    return Library(version, np, put=lambda array: array, routines=_routines(np, scipy.spatial.distance.cdist))


def _cupy(device: str) -> Library:
    import cupy

    if device == "cpu":
        raise UnavailableError("it runs on the GPU only")
    cupy.concat, cupy.atan2, cupy.astype = cupy.concatenate, cupy.arctan2, lambda array, dtype: array.astype(dtype)
    return Library(
        cupy.__version__,
        cupy,
        cupy.asarray,
        cupy.asnumpy,
        wait=lambda _: cupy.cuda.Device().synchronize(),
        routines=_routines(cupy, cdist=None),  # its cdist needs cuVS, a separate library
    )


def _torch(device: str, compiled: bool = False) -> Library:
    import torch

    if device != "cpu" and not torch.cuda.is_available():
        raise UnavailableError("this build has no CUDA")
    names = "tanh exp log sqrt abs sin cos atan2 where sum mean argmax argmin stack concat reshape zeros_like"
    xp = types.SimpleNamespace(**{name: getattr(torch, name) for name in names.split()})
    xp.max, xp.min = torch.amax, torch.amin
    xp.var = lambda array: torch.var(array, correction=0)
    xp.roll = lambda array, shift, axis: torch.roll(array, shift, axis)
    xp.astype = lambda array, dtype: array.to(dtype)
    torch.Tensor.copy = torch.Tensor.clone

    routines = types.SimpleNamespace(
        sort=lambda array: torch.sort(array).values,
        cumsum=lambda array: torch.cumsum(array, 0),
        normal=lambda count: torch.randn(count, device=device),
        cdist=lambda a, b, metric: torch.cdist(a, b, p={"cityblock": 1, "euclidean": 2}[metric]),
    )

    def compile_afresh(function: Callable[..., Any]) -> Any:
        torch.compiler.reset()
        return torch.compile(function, dynamic=False)

    return Library(
        str(torch.__version__),
        xp,
        put=lambda array: torch.from_numpy(array).to(device),
        get=lambda tensor: tensor.cpu().numpy(),
        prepare=compile_afresh if compiled else lambda function: function,
        wait=lambda _: None if device == "cpu" else torch.cuda.synchronize(),
        # It would have to unroll hundreds of operations.
        skipped_groups=("small", "application") if compiled else (),
        routines=None if compiled else routines,
    )


def _jax(device: str) -> Library:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if device == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    import jax

    if device != "cpu" and jax.default_backend() != "gpu":
        raise UnavailableError("this build has no CUDA")
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.config.update("jax_enable_x64", True)
    return Library(
        jax.__version__,
        jax.numpy,
        jax.device_put,
        prepare=jax.jit,
        wait=jax.block_until_ready,
        skipped_groups=("application",),  # its arrays cannot be assigned to
    )


LOADERS: dict[str, Callable[[str], Library]] = {
    "strida": _strida,
    "numpy": _numpy,
    "cupy": _cupy,
    "torch": _torch,
    "torch.compile": lambda device: _torch(device, compiled=True),
    "jax.jit": _jax,
}
