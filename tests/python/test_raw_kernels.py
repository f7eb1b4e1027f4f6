"""`RawKernel`, `RawModule`, and the compiler and linker of `strida.cuda`."""

import concurrent.futures
import ctypes
import gc
import io
import pickle
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import BFLOAT16, Meter, assert_equal, host, on_gpu, setting

import strida
from strida.cuda import CompileError, RawKernel, RawModule, compile_cubin, compile_ptx

ROOT = Path(__file__).parents[2]
SCALE = """
extern "C" __global__ void scale(const float* x, float* y, float factor, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = x[i] * factor;
}
"""
TRIPLE = 'extern "C" __device__ float change(float x) { return 3 * x; }\n'
CALLER = """
extern "C" __device__ float change(float);
extern "C" __global__ void apply(float* x) { x[threadIdx.x] = change(x[threadIdx.x]); }
"""
COUNTER = """
__device__ int calls = 5;
__constant__ float weights[4];
extern "C" __global__ void weigh(float* x) {
  x[threadIdx.x] *= weights[threadIdx.x];
  atomicAdd(&calls, 1);
}
extern "C" __global__ void reset() { calls = 0; }
"""
RAMP = np.arange(4, dtype="float32")


def check_scale(kernel):
    x, y = on_gpu(np.arange(1000, dtype="float32")), strida.zeros(1001, "float32", device="cuda")
    kernel((4,), (256,), (x, y[1:], np.float32(2), 1000))
    assert_equal(y[1:], np.arange(1000, dtype="float32") * 2)


def check_apply(module):
    x = on_gpu(RAMP)
    module.get_function("apply")(1, 4, [x])
    assert_equal(x, RAMP * 3)


@pytest.fixture
def nvrtc(tmp_path):
    """A compiler, with a cache that is empty."""
    with setting(strida.cache_dir, strida.set_cache_dir, str(tmp_path / "cache")):
        try:
            compile_ptx("", arch="sm_90")
        except strida.DeviceError as error:
            if "found no NVRTC" not in str(error):
                raise
            pytest.skip("no NVRTC")
        yield


@pytest.fixture
def nvidia_headers(nvrtc):
    try:
        compile_ptx("#include <cuda_fp16.h>\n#include <nv/target>", arch="sm_90")
    except CompileError as error:
        if "open source file" not in error.log:
            raise
        pytest.skip("NVIDIA's headers are not installed")


def test_ptx_needs_no_gpu_and_is_cached(nvrtc):
    strida.reset_stats()
    logs = [io.StringIO(), io.StringIO()]
    source = SCALE + "__global__ void other() { int idle; }"
    first, second = (compile_ptx(source, arch="sm_90", name="mine.cu", log_stream=log) for log in logs)
    assert ".entry scale(" in first
    assert ".target sm_90" in first
    assert "\0" not in first
    assert first == second
    assert "mine.cu(6): warning" in logs[0].getvalue() == logs[1].getvalue()
    assert (strida.stats()["kernels_compiled"], strida.stats()["kernels_loaded"]) == (1, 1)


def test_architectures(nvrtc):
    assert ".target sm_80" in compile_ptx(SCALE, arch=80)
    assert ".target sm_90a" in compile_ptx(SCALE, arch="sm_90a")
    assert ".target sm_86" in compile_ptx(SCALE, ["-arch=compute_86"])
    assert compile_cubin(SCALE, arch="compute_90").startswith(b"\x7fELF")
    with pytest.raises(ValueError, match="such as 'sm_90', but got 'hopper'"):
        compile_ptx(SCALE, arch="hopper")
    with pytest.raises(ValueError, match="name 'sm_80' too"):
        compile_ptx(SCALE, ["-arch=sm_80"], "sm_90")
    with pytest.raises(strida.DeviceError, match="compiles for 'sm_11'"):
        compile_ptx(SCALE, arch="sm_11")
    if not strida.cuda.is_available():
        with pytest.raises(strida.DeviceError, match="arch must be given"):
            compile_ptx(SCALE)


def test_a_compile_error_carries_the_log_and_the_numbered_source(nvrtc):
    source = "__global__ void f() {\n  missing();\n}"
    with pytest.raises(CompileError, match=r"(?s)^compile_ptx: .*kernel.cu\(2\).*\n   2   missing\(\);\n") as caught:
        compile_ptx(source, arch="sm_90")
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, strida.DeviceError)
    assert '"missing" is undefined' in error.log
    assert error.source == source
    with pytest.raises(CompileError, match="no-such-option"):
        compile_ptx(SCALE, ["--no-such-option"], "sm_90")
    with pytest.raises(ValueError, match="zero byte"):
        compile_ptx(SCALE + "\0more", arch="sm_90")
    with pytest.raises(TypeError, match="a tuple of strings"):
        compile_ptx(SCALE, "-DX", "sm_90")


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ('#include "{folder}/outer.h"', []),
        ("# include <outer.h>", ["-I{folder}"]),
        ("#include <outer.h>", ["--include-path={folder}"]),
        ("#define NAME <outer.h>\n#include NAME", ["-I{folder}"]),
        ("", ["--pre-include={folder}/outer.h"]),
    ],
)
def test_the_cache_notices_a_changed_header(nvrtc, tmp_path, line, options):
    (tmp_path / "parts").mkdir()
    (tmp_path / "outer.h").write_text('#pragma once\n#include "parts/inner.h"\n')
    source = line.format(folder=tmp_path) + "\n__global__ void f(int* x) { *x = VALUE; }"
    options = [option.format(folder=tmp_path) for option in options]
    for value in ("71234", "75678"):
        (tmp_path / "parts/inner.h").write_text(f'#pragma once\n#include "../outer.h"\n#define VALUE {value}\n')
        assert value in compile_ptx(source, options, "sm_90")


def test_the_cache_tells_options_and_given_headers_apart(nvrtc):
    source = '#include "value.h"\n__global__ void f(int* x) { *x = A + B; }'
    for a, b in [(70000, 1), (70000, 2), (80000, 2)]:
        assert str(a + b) in compile_ptx(source, [f"-DA={a}"], "sm_90", headers={"value.h": f"#define B {b}"})


def test_nvidias_headers_go_with_ours(nvidia_headers):
    source = """
    #include <cuda_fp16.h>
    #include <cuda_bf16.h>
    #include <strida/complex.cuh>
    #include <strida/half.cuh>
    __global__ void f(__half2* x, float16* y, complex<float>* z) { *x = __hmul2(*x, *x); *y = x->x; *z *= *y; }
    """
    assert "mul.f16x2" in compile_ptx(source, arch="sm_90")


def test_nvidias_headers_in_an_elementwise_kernel(gpu, nvidia_headers):
    kernel = strida.cuda.ElementwiseKernel("T x", "T y", "y = __hmul(__half(x), 2)", preamble="#include <cuda_fp16.h>")
    assert_equal(kernel(on_gpu(RAMP.astype("float16"))), RAMP.astype("float16") * 2)


def test_source_ptx_and_cubins(gpu, tmp_path):
    for code in (SCALE, compile_ptx(SCALE), compile_cubin(SCALE), strida.cuda.link([compile_ptx(SCALE)])):
        check_scale(pickle.loads(pickle.dumps(RawKernel(code, "scale"))))
        check_scale(pickle.loads(pickle.dumps(RawModule(code=code).get_function("scale"))))
        if code != SCALE:
            (tmp_path / "code").write_bytes(code.encode() if isinstance(code, str) else code)
            check_scale(RawModule(path=tmp_path / "code").get_function("scale"))
    check_scale(RawKernel(SCALE, "scale", ("-arch=compute_75",)))


def test_linking(gpu, nvrtc):
    caller, triple = compile_ptx(CALLER, ["-dc"]), compile_cubin(TRIPLE, ["-dc"])
    check_apply(RawModule(code=CALLER, link=[triple]))
    check_apply(RawModule(code=strida.cuda.link([caller, triple])))
    meter = Meter()
    check_apply(RawModule(link=[caller, triple]))
    assert meter.built > 0 == strida.stats()["kernels_compiled"]
    with pytest.raises(CompileError, match=r"(?s)^link: cannot link.*change"):
        strida.cuda.link([caller])
    with pytest.raises(CompileError, match="line 4"):
        RawModule(code=".version 8.0\n.target sm_75\n.address_size 64\nnonsense here;\n").compile()


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc")
def test_what_nvcc_writes(gpu, tmp_path):
    (tmp_path / "scale.cu").write_text(SCALE)
    (tmp_path / "triple.cu").write_text(TRIPLE)
    nvcc = ["nvcc", "-arch=" + strida.cuda.properties().architecture]
    for command in ([*nvcc, "-fatbin", "scale.cu"], [*nvcc, "-dc", "triple.cu"], ["ar", "rc", "triple.a", "triple.o"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    check_scale(RawModule(path=tmp_path / "scale.fatbin").get_function("scale"))
    check_apply(RawModule(code=CALLER, link=[tmp_path / "triple.o"]))
    check_apply(RawModule(code=CALLER, link=[str(tmp_path / "triple.a")]))
    for name in ("scale.fatbin", "triple.o", "triple.a"):
        with pytest.raises(CompileError, match="cut short"):
            RawModule(code=(tmp_path / name).read_bytes()[:-100]).compile()


def test_bad_code(gpu, tmp_path):
    cubin = compile_cubin(SCALE)
    for code in (b"", b"garbage", *(cubin[:length] for length in (4, 20, 64, len(cubin) // 2, len(cubin) - 1))):
        with pytest.raises(CompileError, match="cannot use the code"):
            RawModule(code=code).compile()
    other = "sm_80" if strida.cuda.properties().capability[0] != 8 else "sm_90"
    with pytest.raises(CompileError, match="cannot load"):
        RawModule(code=compile_cubin(SCALE, arch=other)).compile()
    with pytest.raises(CompileError, match="undefined"):
        RawKernel("__global__ void f() { g(); }", "f")(1, 1, ())
    with pytest.raises(ValueError, match="no such kernel"):
        RawModule(code=SCALE).get_function("other")
    with pytest.raises(ValueError, match="nothing to link"):
        strida.cuda.link([])


def test_bad_definitions(tmp_path):
    with pytest.raises(FileNotFoundError):
        RawModule(path=tmp_path / "missing.cubin")
    with pytest.raises(TypeError, match="either code or path"):
        RawModule()
    with pytest.raises(ValueError, match="need CUDA source"):
        RawModule(code=b"\x7fELF", name_expressions=["f<int>"])
    with pytest.raises(ValueError, match="backend"):
        RawKernel(SCALE, "scale", backend="nvcc")
    with pytest.raises(strida.DeviceError, match="on the CPU"):
        RawKernel(SCALE, "scale")(1, 1, (strida.ones(1, device="cpu"),))


def test_templates_and_numbers_of_each_type(gpu):
    source = """
    #include <strida/complex.cuh>
    #include <strida/half.cuh>
    namespace mine { template <class T> __global__ void set(char pad, T value, T* out) { *out = value; } }
    """
    cases = {"bool": True, "signed char": np.int8(-3), "unsigned short": np.uint16(60000), "long long": -(2**40)}
    cases |= {"float16": np.float16(1.5), "bfloat16": BFLOAT16.type(2.5), "float": np.float32(0.1), "double": 0.1}
    cases |= {"complex<float>": np.complex64(1 - 2j), "complex<double>": 3 + 0.1j}
    names = [f"mine::set<{name}>" for name in cases]
    module = RawModule(code=source, name_expressions=names)
    for name, value in zip(names, cases.values(), strict=True):
        out = on_gpu(np.zeros_like(value))
        module.get_function(name)(1, 1, (0, value, out))
        assert_equal(out, np.asarray(value))
    out = on_gpu(np.int32(0))
    RawKernel(source, "mine::set<int>")(1, 1, (0, -7, out))
    assert int(out) == -7


def test_structs_null_pointers_and_three_axes(gpu):
    source = """
    struct Line { double slope; int offset; };
    extern "C" __global__ void f(Line line, const int* nothing, double* out) {
      const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      const int i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
      if (nothing == nullptr) out[i] = line.slope * i + line.offset;
    }
    """
    line = np.array([(0.5, 3)], np.dtype([("slope", "f8"), ("offset", "i4")], align=True))
    for value in (line, line[0], line.tobytes()):
        out = strida.zeros(24 * 30, device=gpu)
        RawKernel(source, "f")((2, 3, 4), (5, 3, 2), (value, None, out))
        assert_equal(out, np.arange(24 * 30) * 0.5 + 3)


def test_all_the_shared_memory_and_attributes(gpu):
    source = """
    extern "C" __global__ void __launch_bounds__(128) reverse(int* x, int count) {
      extern __shared__ int values[];
      for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = x[i];
      __syncthreads();
      for (int i = threadIdx.x; i < count; i += blockDim.x) x[i] = values[count - 1 - i];
    }
    """
    kernel, most = RawModule(code=source).get_function("reverse"), strida.cuda.properties().max_shared_bytes
    x = strida.arange(most // 4, dtype="int32", device=gpu)
    kernel.max_dynamic_shared_size_bytes = 1000
    kernel.preferred_shared_memory_carveout = 50
    assert (kernel.max_dynamic_shared_size_bytes, kernel.preferred_shared_memory_carveout) == (1000, 50)
    kernel(1, 128, (x, x.size), shared_mem=most)
    assert_equal(x, np.arange(most // 4, dtype="int32")[::-1])
    assert (kernel.max_threads_per_block, kernel.shared_size_bytes, kernel.max_dynamic_shared_size_bytes) == (
        128,
        0,
        most,
    )
    assert kernel.attributes["num_regs"] == kernel.num_regs > 0
    with pytest.raises(ValueError, match=f"from 0 to {most}"):
        kernel(1, 128, (x, 0), shared_mem=most + 1)
    with pytest.raises(ValueError, match="at most 128 threads"):
        kernel(1, (16, 16), (x, 0))


def test_globals(gpu):
    module = RawModule(code=COUNTER)
    calls, x = module.get_global("calls", "int32"), on_gpu(RAMP)
    module.get_global("weights", "float32")[:] = x + 1
    before = calls + 100
    module.get_function("weigh")(1, 4, (x,), stream=strida.cuda.Stream())
    assert (int(before[0]), int(calls[0])) == (105, 9)
    assert_equal(x, RAMP * (RAMP + 1))
    assert int(RawModule(code=COUNTER).get_global("calls", "int32")[0]) == 5
    assert module.get_global("weights").shape == (16,)
    with pytest.raises(ValueError, match="no variable named 'other'"):
        module.get_global("other")
    with pytest.raises(ValueError, match="4 bytes"):
        module.get_global("calls", "float64")

    reset = module.get_function("reset")
    reset(1, 1, ())
    module.unload()
    with pytest.raises(ValueError, match="unloaded"):
        reset(1, 1, ())
    del module, reset
    gc.collect()
    assert int((calls + 1)[0]) == 1


def test_blocks_that_wait_for_each_other(gpu, nvidia_headers):
    source = """
    #include <cooperative_groups.h>
    extern "C" __global__ void reverse(int* x) {
      const int value = x[gridDim.x - 1 - blockIdx.x];
      cooperative_groups::this_grid().sync();
      x[blockIdx.x] = value;
    }
    """
    kernel, x = RawKernel(source, "reverse", enable_cooperative_groups=True), on_gpu(np.arange(16, dtype="int32"))
    kernel(16, 1, (x,))
    with pytest.raises(strida.DeviceError, match="too many blocks"):
        kernel(10**6, 1, (x,))
    assert_equal(x, np.arange(16, dtype="int32")[::-1])


def test_cub_and_printf(gpu, nvidia_headers, capfd):
    source = """
    #include <cub/warp/warp_reduce.cuh>
    extern "C" __global__ void total(int* x) {
      __shared__ cub::WarpReduce<int>::TempStorage storage;
      const int sum = cub::WarpReduce<int>(storage).Sum(x[threadIdx.x]);
      if (threadIdx.x == 0) x[0] = sum;
    }
    """
    x = strida.arange(32, dtype="int32", device=gpu)
    RawKernel(source, "total")(1, 32, (x,))
    strida.cuda.ElementwiseKernel("int32 x", "", r'if (i == 0) printf("sum %d\n", x); assert(x > 0)')(x)
    strida.synchronize(gpu)
    ctypes.CDLL(None).fflush(None)
    assert "sum 496" in capfd.readouterr().out


def test_a_kernel_that_launches_kernels(gpu, nvidia_headers):
    source = """
    __global__ void child(float* x) { x[threadIdx.x] *= 3; }
    extern "C" __global__ void apply(float* x) { if (threadIdx.x == 0) child<<<1, 4>>>(x); }
    """
    check_apply(RawModule(code=source, options=("-dc",)))


def test_pending_arrays_see_the_values_of_their_call(gpu):
    x, y = strida.arange(4, dtype="float32", device=gpu) + 1, strida.ones(4, "float32", device=gpu)
    reader, copy = y * 5, y.copy()
    RawKernel(SCALE, "scale")(1, 4, (strida.broadcast_to(x, (4,)), y, np.float32(2), 4))
    assert_equal(y, (RAMP + 1) * 2)
    assert_equal(reader, np.full(4, 5, "float32"))
    assert_equal(copy, np.ones(4, "float32"))


def test_threads_streams_and_every_gpu(gpu):
    kernel = RawKernel(SCALE + "// Not loaded yet.", "scale")

    def work(index):
        device = f"cuda:{index % strida.cuda.device_count()}"
        stream, x = strida.cuda.Stream(device), strida.full(2**16, index, "float32", device=device)
        for turn in range(20):
            kernel(256, 256, (x, x, np.float32(2), x.size), stream=stream if turn % 2 else None)
        return host(x)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for index, result in enumerate(pool.map(work, range(4))):
            assert_equal(result, np.full(2**16, index * 2**20, "float32"))


def test_gradients_need_a_rule(gpu):
    def loss(x):
        y = strida.empty_like(x)
        RawKernel(SCALE, "scale")(1, 4, (x, y, np.float32(2), 4))
        return y.sum()

    with pytest.raises(TypeError, match="no gradient rule for scale"):
        strida.grad(loss)(on_gpu(RAMP))


def test_bad_launches(gpu):
    kernel, x, two = RawKernel(SCALE, "scale"), on_gpu(RAMP), np.float32(2)
    good = (x, x, two, 4)
    cases = [
        (ValueError, "grid", (0, 4, good)),
        (ValueError, "grid", ((1, 65536), 4, good)),
        (ValueError, "1 to 3 axes", ((1, 1, 1, 1), 4, good)),
        (ValueError, "block", (1, -4, good)),
        (ValueError, "at most 1024 threads", (1, (64, 64), good)),
        (TypeError, "an integer", (1.5, 4, good)),
        (TypeError, "a tuple of arguments", (1, 4, x)),
        (TypeError, "a Strida array", (1, 4, (RAMP, x, two, 4))),
        (TypeError, "a Strida array", (1, 4, ([1.0], x, two, 4))),
        (OverflowError, "int32", (1, 4, (x, x, two, 2**31))),
        (OverflowError, "int32", (1, 4, (x, x, two, 2**70))),
        (TypeError, "takes 4 arguments, but got 3", (1, 4, good[:3])),
        (TypeError, "'int count' is int32, which would lose", (1, 4, (x, x, two, 3.5))),
        (TypeError, "'float factor' takes a number", (1, 4, (x, x, x, 4))),
        (TypeError, "takes an array or an address", (1, 4, (x, two, two, 4))),
        (TypeError, r"'const float\* x' got an array of float64", (1, 4, (x.astype("float64"), x, two, 4))),
        (ValueError, r"'float\* y' got a read-only array", (1, 4, (x, strida.broadcast_to(x, (4,)), two, 4))),
    ]
    for error, message, arguments in cases:
        with pytest.raises(error, match=message):
            kernel(*arguments)
    assert_equal(x, RAMP)


def test_compiled_code_is_checked_by_the_sizes_of_its_parameters(gpu):
    if strida.cuda.driver_version() < (12, 4):
        pytest.skip("the driver cannot tell them")
    kernel, x, two = RawKernel(compile_cubin(SCALE), "scale"), on_gpu(RAMP), np.float32(2)
    cases = [
        (TypeError, "takes 4 arguments, but got 3", (x, x, two)),
        (TypeError, "parameter 2 takes 4 bytes, but got float64", (x, x, 2.0, 4)),
        (TypeError, "parameter 3 takes 4 bytes, but got int64", (x, x, two, np.int64(4))),
        (TypeError, "an array's address", (x, x, x, 4)),
        (TypeError, "got a value, which has 3", (x, x, b"abc", 4)),
        (OverflowError, "int32", (x, x, two, 2**32)),
    ]
    for error, message, arguments in cases:
        with pytest.raises(error, match=message):
            kernel(1, 4, arguments)
    assert_equal(x, RAMP)


def test_numbers_take_the_types_that_the_source_declares(gpu):
    x = on_gpu(RAMP)
    for factor, count in [(2, 4), (1.5, np.int64(4)), (np.int32(3), 4.0)]:
        RawKernel(SCALE, "scale")(1, 4, (x, x, factor, count))
    assert_equal(x, RAMP * 9)


def test_a_const_array_is_not_written(gpu):
    def loss(x):
        RawKernel(SCALE, "scale")(1, 4, (x, strida.empty_like(x), 2, 4))
        return (x * x).sum()

    assert_equal(strida.grad(loss)(on_gpu(RAMP)), RAMP * 2)


def test_the_example_matches_the_built_in_softmax(gpu, capsys):
    assert runpy.run_path(str(ROOT / "examples/custom_kernels.py"))["main"]() == 0
    assert capsys.readouterr().out.count("matches the built-in result") == 3
