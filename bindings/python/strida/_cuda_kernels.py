"""The caller's own CUDA kernels, with CuPy's signatures. `strida.cuda` exports them."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, Self, SupportsIndex, TextIO, TypeAlias

from numpy.typing import DTypeLike

from strida import _core, exceptions
from strida._core import Array, Device
from strida._streams import Stream

_native: Any = vars(_core)["_cuda_kernels"]

# The bytes of a cubin, a fatbin, an object file or a library; PTX text; or the path of a file with one of those.
Code: TypeAlias = bytes | bytearray | memoryview | str | os.PathLike[str]
Extents: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_PTX_START = re.compile(r"(?:\s|//[^\n]*+)*+\.version\s")


class _Rebuilt:
    """Pickles as the arguments that made it, so that another process compiles it for its own GPU."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._arguments = args, kwargs
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._arguments[1]), self._arguments[0]


def _on_stream(name: str, stream: object, run: Callable[..., Any], *args: Any) -> Any:
    if not isinstance(stream, Stream):
        raise exceptions.TypeError(f"{name}: stream must be a strida.cuda.Stream, but got {stream!r}")
    with stream:
        return run(*args)


def _write_log(log: bytes, log_stream: TextIO | None) -> None:
    if log_stream is not None:
        log_stream.write(log.decode(errors="backslashreplace"))


def _is_source(code: object) -> bool:
    return isinstance(code, str) and not _PTX_START.match(code)


def _check_backend(name: str, backend: str) -> None:
    if backend != "nvrtc":
        raise exceptions.ValueError(f"{name}: backend must be 'nvrtc', not {backend!r}; pass nvcc's output as the code")


class ElementwiseKernel(_Rebuilt):
    """Runs CUDA statements for each element of broadcast arguments.

    `in_params` and `out_params` are lists such as "T x, raw float32 table", in which one letter is a placeholder for
    any dtype. `operation` has each parameter by name, the element's position as `i`, and their number as `_ind.size()`.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        self._kernel = _native.ElementwiseKernel(
            in_params, out_params, operation, name, reduce_dims, preamble, loop_prep, after_loop, options
        )
        self.name = self.__name__ = name
        self.nin: int = self._kernel.nin
        self.nout: int = self._kernel.nout
        self._no_return = no_return
        self._returns_one = self.nout == 1 and not return_tuple

    def __call__(
        self, *args: Any, size: int | None = None, stream: Stream | None = None, block_size: int | None = None
    ) -> Any:
        """Takes the inputs, and then all the outputs or none. `size` counts the elements if every array is raw."""
        if stream is None:
            outputs = self._kernel.run(args, size, block_size)
        else:
            outputs = _on_stream(self.name, stream, self._kernel.run, args, size, block_size)
        if self._no_return:
            return None
        return outputs[0] if self._returns_one else tuple(outputs)


class ReductionKernel(_Rebuilt):
    """Maps each element of broadcast arguments, and combines the values along any axes, the same way at every run.

    `reduce_expr` combines `a` and `b`, in any order and grouping, and `post_map_expr` assigns the outputs from `a`.
    """

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | float | None,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        if not isinstance(identity, str):
            identity = (
                "" if identity is None else str(identity).lower().replace("inf", "INFINITY").replace("nan", "NAN")
            )
        self._kernel = _native.ReductionKernel(
            in_params,
            out_params,
            map_expr,
            reduce_expr,
            post_map_expr,
            identity,
            name,
            reduce_type or "",
            preamble,
            options,
        )
        self.name = self.__name__ = name
        self.nin: int = self._kernel.nin
        self.nout: int = self._kernel.nout

    def __call__(
        self,
        *args: Any,
        out: Array | None = None,
        axis: Extents | None = None,
        keepdims: bool = False,
        stream: Stream | None = None,
    ) -> Any:
        """Takes the inputs, and then all the outputs or none. It returns a tuple if there are several outputs."""
        if out is not None:
            if len(args) != self.nin:
                raise exceptions.TypeError(f"{self.name}: expected {self.nin} inputs beside out, but got {len(args)}")
            args += (out,)
        if stream is None:
            outputs = self._kernel.run(args, axis, keepdims)
        else:
            outputs = _on_stream(self.name, stream, self._kernel.run, args, axis, keepdims)
        return outputs[0] if self.nout == 1 else tuple(outputs)


def _attribute(name: str, doc: str, setter: str | None = None) -> Any:
    def get(self: "RawKernel") -> int:
        return self.attributes[name]

    def assign(self: "RawKernel", value: int) -> None:
        getattr(self._kernel, setter or "")(value)

    return property(get, assign if setter else None, doc=doc)


class RawKernel(_Rebuilt):
    """One `__global__` function, from CUDA source, PTX text or the bytes of a cubin.

    `name` is that of an `extern "C"` function, or a template's instance such as "scale<float>".
    """

    def __init__(
        self,
        code: str | bytes,
        name: str,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        *,
        enable_cooperative_groups: bool = False,
        headers: dict[str, str] | None = None,
        link: Sequence[Code] = (),
    ) -> None:
        _check_backend("RawKernel", backend)
        self.name = name
        self._module: RawModule | None = None
        if _is_source(code):
            self._kernel = _native.RawKernel(code, name, options, (), headers, link, enable_cooperative_groups)
        else:
            self._module = RawModule(
                code=code,
                options=options,
                enable_cooperative_groups=enable_cooperative_groups,
                headers=headers,
                link=link,
            )

    @functools.cached_property
    def _kernel(self) -> Any:
        assert self._module is not None
        return self._module._module.get_function(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return super().__reduce__() if self._module is None else (_kernel_of, (self._module, self.name))

    def __call__(
        self, grid: Extents, block: Extents, args: Sequence[Any], *, shared_mem: int = 0, stream: Stream | None = None
    ) -> None:
        """Launches `grid` blocks of `block` threads. An array goes as its address, and a number by value."""
        if stream is None:
            self._kernel.launch(grid, block, args, shared_mem)
        else:
            _on_stream(self.name, stream, self._kernel.launch, grid, block, args, shared_mem)

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compiles and loads it now, for the current GPU, and writes the compiler's warnings to `log_stream`."""
        _write_log(self._kernel.compile(), log_stream)

    @property
    def attributes(self) -> dict[str, int]:
        """What the driver knows of the kernel on the current GPU. Each entry is also a property."""
        return dict(self._kernel.attributes())

    max_threads_per_block = _attribute("max_threads_per_block", "The most threads that one block can have.")
    shared_size_bytes = _attribute("shared_size_bytes", "The static shared memory of each block.")
    const_size_bytes = _attribute("const_size_bytes", "The constant memory that it uses.")
    local_size_bytes = _attribute("local_size_bytes", "The local memory of each thread.")
    num_regs = _attribute("num_regs", "The registers of each thread.")
    ptx_version = _attribute("ptx_version", "The virtual architecture that it was compiled for, such as 90.")
    binary_version = _attribute("binary_version", "The real architecture that it was compiled for.")
    cache_mode_ca = _attribute("cache_mode_ca", "Whether it was compiled with `-Xptxas --dlcm=ca`.")
    max_dynamic_shared_size_bytes = _attribute(
        "max_dynamic_shared_size_bytes",
        "The limit on `shared_mem`, which a launch raises by itself.",
        "set_shared_bytes",
    )
    preferred_shared_memory_carveout = _attribute(
        "preferred_shared_memory_carveout", "The percentage of on-chip memory to use as shared, or -1.", "set_carveout"
    )


def _kernel_of(module: "RawModule", name: str) -> RawKernel:
    kernel = RawKernel.__new__(RawKernel)
    kernel.name, kernel._module = name, module
    return kernel


class RawModule(_Rebuilt):
    """Kernels and global variables that are loaded together, once on each GPU that uses them.

    `code` is CUDA source, PTX text or the bytes of a cubin or fatbin, and `path` is a file of compiled code. Either is
    linked with the compiled code in `link`. `name_expressions` are C++ names to look up, such as "scale<float>".
    """

    def __init__(
        self,
        *,
        code: str | bytes | None = None,
        path: str | os.PathLike[str] | None = None,
        options: Sequence[str] = (),
        backend: str = "nvrtc",
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        headers: dict[str, str] | None = None,
        link: Sequence[Code] = (),
    ) -> None:
        _check_backend("RawModule", backend)
        if not isinstance(link, list | tuple):
            raise exceptions.TypeError(f"RawModule: link must be a list of code or paths, not {type(link).__name__}")
        given = [entry for entry in (code, path) if entry is not None]
        if len(given) > 1 or not (given or link):
            raise exceptions.TypeError("RawModule: give either code or path")
        source, inputs = (code, link) if _is_source(code) else (None, [*given, *link])
        names = () if name_expressions is None else name_expressions
        self._module = _native.RawModule(source, options, names, headers, inputs, enable_cooperative_groups)

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compiles and loads it now, for the current GPU, and writes the compiler's warnings to `log_stream`."""
        _write_log(self._module.compile(), log_stream)

    def get_function(self, name: str) -> RawKernel:
        """The kernel with this `extern "C"` name or name expression. It keeps the module loaded."""
        kernel = _kernel_of(self, name)
        kernel.compile()
        return kernel

    def get_global(self, name: str, dtype: DTypeLike = "uint8") -> Array:
        """A `__device__` or `__constant__` variable on the current GPU, as a vector over its memory."""
        variable: Array = self._module.get_global(name, dtype)
        return variable

    def unload(self) -> None:
        """Frees the module now. Using it or its kernels is then an error, and arrays over its variables stay valid."""
        self._module.unload()


def _compile(
    to_ptx: bool,
    source: str,
    options: Sequence[str],
    arch: str | int | None,
    name: str,
    headers: object,
    log: TextIO | None,
) -> bytes:
    code, text = _native.compile(to_ptx, source, options, "" if arch is None else str(arch), name, headers)
    _write_log(text, log)
    return bytes(code)


def compile_ptx(
    source: str,
    options: Sequence[str] = (),
    arch: str | int | None = None,
    *,
    name: str = "kernel.cu",
    headers: dict[str, str] | None = None,
    log_stream: TextIO | None = None,
) -> str:
    """Compiles CUDA source to PTX, for the current GPU, or with no GPU for an `arch` such as "sm_90"."""
    return _compile(True, source, options, arch, name, headers, log_stream).decode(errors="replace")


def compile_cubin(
    source: str,
    options: Sequence[str] = (),
    arch: str | int | None = None,
    *,
    name: str = "kernel.cu",
    headers: dict[str, str] | None = None,
    log_stream: TextIO | None = None,
) -> bytes:
    """Compiles CUDA source to a cubin, for the current GPU, or with no GPU for an `arch` such as "sm_90"."""
    return _compile(False, source, options, arch, name, headers, log_stream)


def link(inputs: Sequence[Code], device: Device | str | None = None) -> bytes:
    """Links PTX, cubins, fatbins, object files and libraries, given as their contents or paths, into one cubin."""
    return bytes(_native.link(inputs, device))
