"""What a user is told when one of NVIDIA's libraries is missing or too old, seen with stand-ins that do no work."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import run_python

# Preloaded, it looks for NVIDIA's libraries in one folder alone, whatever the machine has.
REDIRECTION = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void* dlopen(const char* path, int flags) {
  static char moved[4096];
  const char* name = path != NULL && strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
  if (name != NULL && (strncmp(name, "libcu", 5) == 0 || strncmp(name, "libnv", 5) == 0)) {
    snprintf(moved, sizeof(moved), "%s/%s", getenv("STAND_INS"), name);
    path = moved;
  }
  return ((void* (*)(const char*, int))dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}
"""

# Every other entry point just succeeds.
STAND_IN = r"""
#include <stdlib.h>

static int setting(const char* name, int usual) { return getenv(name) != NULL ? atoi(getenv(name)) : usual; }
static int allocate(void** data, size_t bytes) { return *data = calloc(bytes, 1), 0; }

int cuInit(void) { return setting("STAND_IN_START", 0); }
int cuDriverGetVersion(int* version) { return *version = setting("STAND_IN_DRIVER", 13000), 0; }
int cuGetErrorString(int status, const char** text) { return *text = "the driver's words", 0; }
int cuDeviceGetCount(int* count) { return *count = 1, 0; }
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = 1 << 30, 0; }
int cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = *total = 1 << 30, 0; }
int cuDeviceGetAttribute(int* value, int which) {
  return *value = which == 75 ? setting("STAND_IN_GPU", 9) : which == 76 ? 0 : 1024, 0;
}
int cuMemAlloc_v2(void** data, size_t bytes) { return allocate(data, bytes); }
int cuMemHostAlloc(void** data, size_t bytes) { return allocate(data, bytes); }
int nvrtcVersion(int* major, int* minor) {
  return *major = setting("STAND_IN_NVRTC", 130) / 10, *minor = setting("STAND_IN_NVRTC", 130) % 10, 0;
}
int nvrtcGetNumSupportedArchs(int* count) { return *count = 2, 0; }
int nvrtcGetSupportedArchs(int* numbers) { return numbers[0] = 75, numbers[1] = 90, 0; }
size_t cudnnGetCudartVersion(void) { return 13000; }
"""

DRIVER, NVRTC, CUDNN = "libcuda.so.1", "libnvrtc.so.13", "libcudnn.so.9"
USABLE = {DRIVER: "whole", NVRTC: "whole"}
CUDA_12 = {DRIVER: "whole", "libnvrtc.so.12": "whole"}
SETTINGS_12 = {"DRIVER": "12040", "NVRTC": "124"}
PRODUCT, FACTOR = "x @ x", "strida.linalg.qr(x)"
CONVOLUTION = "strida.nn.conv(x.reshape(2, 8, 16, 16), x[:8, :8].reshape(8, 8, 1, 1))"

# The files, the stand-ins' settings, what is run, and the message. An "old" file lacks the newer entry points.
CASES = {
    "no_driver": ({}, {}, "", r"driver \(libcuda.so.1\) was not found.*525 or later"),
    "old_driver": ({DRIVER: "old"}, {"DRIVER": "11080"}, "", "driver runs CUDA 11, and 12 is needed.*525 or later"),
    "incomplete_driver": ({DRIVER: "old"}, {}, "", "libcuda.so.1 has no cuLaunchKernelEx: install a newer version"),
    "no_gpu": (USABLE, {"START": "100"}, "", "sees no GPU.*CUDA_VISIBLE_DEVICES"),
    "mismatched_driver": (USABLE, {"START": "803"}, "", r"start the NVIDIA driver: the driver's words \(.* 803\)"),
    "no_nvrtc": ({DRIVER: "whole"}, {}, "", r"found no NVRTC.*pip install 'nvidia-cuda-nvrtc==13"),
    "old_nvrtc": (CUDA_12, SETTINGS_12 | {"NVRTC": "120"}, "", "12.1 or later.*12.0 is installed.*nvrtc-cu12"),
    "nvrtc_newer_than_driver": (USABLE, {"DRIVER": "12040"}, "", "found no NVRTC.*pip install nvidia-cuda-nvrtc-cu12"),
    "old_gpu": (USABLE, {"GPU": "6"}, "", "'sm_60'.*knows sm_75 to sm_90.*pip install nvidia-cuda-nvrtc-cu12"),
    "no_cublas": (USABLE, {}, PRODUCT, r"matmul: cuBLAS .* not found.*pip install 'nvidia-cublas==13"),
    "cublas_11": (CUDA_12 | {"libcublas.so.11": "whole"}, SETTINGS_12, PRODUCT, "not found.*nvidia-cublas-cu12"),
    "old_cublas": (USABLE | {"libcublas.so.13": "old"}, {}, PRODUCT, "libcublas.so.13 has no cublas.*newer version"),
    "no_cusolver": (USABLE, {}, FACTOR, r"qr: cuSOLVER .* not found.*pip install 'nvidia-cusolver==12"),
    "old_cusolver": (
        CUDA_12 | {"libcusolver.so.11": "old"},
        SETTINGS_12,
        "strida.linalg.eig(x)",
        "eig: needs cuSOLVER 11.7.1 or later",
    ),
    "no_cudnn": (USABLE, {}, CONVOLUTION, r"conv: cuDNN .* not found.*pip install 'nvidia-cudnn-cu13==9"),
    "cudnn_8": (USABLE | {"libcudnn.so.8": "whole"}, {}, CONVOLUTION, r"libcudnn.so.9\) was not found"),
    "part_of_cudnn": (USABLE | {CUDNN: "whole"}, {}, CONVOLUTION, "libcudnn_graph.so.9 could not be opened"),
    "cudnn_newer_than_driver": (
        CUDA_12 | {CUDNN: "whole", "libcudnn_graph.so.9": "whole"},
        SETTINGS_12,
        CONVOLUTION,
        "needs a driver for CUDA 13.*nvidia-cudnn-cu12",
    ),
}


def entry_points():
    text = "".join(path.read_text() for path in (Path(__file__).parents[2] / "src/cuda").glob("*entry_points.hpp"))
    names = set(re.findall(r"ENTRY\(\w+, ((?:cu|nvrtc)\w+),", text))
    for prefix, real, complex_ in re.findall(r"FOUR_ENTRY_POINTS\(ENTRY, \w+, (cu\w+), (\w+), (\w+),", text):
        names |= {f"{prefix}S{real}", f"{prefix}D{real}", f"{prefix}C{complex_}", f"{prefix}Z{complex_}"}
    return sorted(name for name in names if f" {name}(" not in STAND_IN)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    folder, names = tmp_path_factory.mktemp("stand_ins"), entry_points()
    older = [name for name in names if not re.search("LaunchKernelEx|_64$|Xgeev", name)]
    sources = {"redirection": REDIRECTION}
    for kind, symbols in (("whole", names), ("old", older)):
        sources[kind] = STAND_IN + "".join(f"int {name}(void) {{ return 0; }}\n" for name in symbols)
    for name, source in sources.items():
        # Optimised, the call of the real dlopen is a jump, and so keeps its caller's search path.
        command = ["cc", "-shared", "-fPIC", "-O2" if name == "redirection" else "-O0", "-x", "c", "-", "-o"]
        subprocess.run([*command, folder / name], input=source, text=True, check=True)
    return folder


@pytest.fixture
def run_with(built, tmp_path):
    def run(files, settings, program):
        for name, kind in files.items():
            shutil.copy(built / kind, tmp_path / name)
        environment = {
            "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {built / 'redirection'}",
            "STAND_INS": str(tmp_path),
            "STRIDA_CACHE_DIR": str(tmp_path / "kernels"),
            "STRIDA_DEVICE": "cpu",
        }
        environment |= {f"STAND_IN_{name}": value for name, value in settings.items()}
        return run_python(program, environment).stdout.splitlines()

    return run


@pytest.mark.parametrize("name", CASES)
def test_the_message_says_what_to_install(run_with, name):
    files, settings, operation, message = CASES[name]
    program = f"""
        import strida
        for _ in range(2):
            try:
                x = strida.empty((64, 64), device="cuda")
                {operation}
            except strida.DeviceError as error:
                print(error)
        print(strida.cuda.is_available(), strida.cuda.unavailable_reason())
        assert int(strida.arange(5000).sum()) == 12_497_500
    """
    first, second, availability = run_with(files, settings, program)
    assert re.search(message, first)
    assert second == first
    assert availability == ("True " if operation else f"False {first}")


def test_a_child_forked_after_the_driver_started_is_told_to_spawn(run_with):
    program = """
        import os, strida
        x = strida.empty(9, device="cuda")
        if os.fork() == 0:
            try:
                x.to_device("cpu")
            except strida.DeviceError as error:
                print(error)
            print(strida.cuda.is_available(), int(strida.arange(5000).sum()))
        else:
            assert os.wait()[1] == 0 and strida.cuda.is_available()
    """
    message, rest = run_with(USABLE, {}, program)
    assert re.search("a forked process cannot use the GPU.*'spawn'", message)
    assert rest == "False 12497500"
