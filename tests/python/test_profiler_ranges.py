"""The NVTX ranges that a profiler gets, seen by a small one that is built on NVIDIA's header."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import run_python

PROFILER = r"""
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

static int domain;

static void* create(const char* name) { return strcmp(name, "Strida") == 0 ? &domain : NULL; }
static int pop(void* handle) { return printf(handle == &domain ? "pop\n" : "wrong domain\n"); }
static int push(void* handle, const nvtxEventAttributes_t* event) {
  const int is_right = handle == &domain && event->version == 3 && event->size == sizeof(*event) &&
                       event->messageType == NVTX_MESSAGE_TYPE_ASCII && event->payloadType == 0;
  return printf("push %s\n", is_right ? event->message.ascii : "wrong attributes");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get) {
  const NvtxExportTableVersionInfo* versions = get(NVTX_ETID_VERSIONINFO);
  const NvtxExportTableCallbacks* callbacks = get(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  if (versions->struct_size != sizeof(*versions) || callbacks->struct_size != sizeof(*callbacks)) return 0;
  versions->SetInjectionNvtxVersion(NVTX_VERSION);
  const unsigned sizes[][2] = {
      {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_SIZE},     {NVTX_CB_MODULE_CUDA, NVTX_CBID_CUDA_SIZE},
      {NVTX_CB_MODULE_OPENCL, NVTX_CBID_OPENCL_SIZE}, {NVTX_CB_MODULE_CUDART, NVTX_CBID_CUDART_SIZE},
      {NVTX_CB_MODULE_SYNC, NVTX_CBID_SYNC_SIZE},     {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_SIZE}};
  for (int i = 0; i < 6; ++i) {
    if (!callbacks->GetModuleFunctionTable(sizes[i][0], &table, &size) || size != sizes[i][1]) return 0;
    for (unsigned slot = 1; slot < size; ++slot) *table[slot] = NULL;
  }
  *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create;
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
"""
PROGRAM = """
    import numpy, strida
    x = strida.asarray(numpy.ones(5000, "float32"))
    strida.eval(strida.sum(strida.exp(x) * x), strida.cumsum(x))
    if x.device != "cpu":
        strida.cuda.ElementwiseKernel("T x", "T y", "y = x", "my_kernel")(x)
"""


@pytest.fixture(scope="module")
def profiler(tmp_path_factory):
    headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "include"
    if not (headers / "nvtx3/nvToolsExt.h").exists() or not shutil.which("cc"):
        pytest.skip("needs NVTX's headers and a C compiler")
    library = tmp_path_factory.mktemp("profiler") / "profiler.so"
    command = ["cc", "-shared", "-fPIC", f"-I{headers}", "-x", "c", "-", "-o", library]
    subprocess.run(command, input=PROFILER, text=True, check=True)
    return str(library)


def test_each_kernel_has_a_range_with_its_operations(profiler, device):
    events = run_python(PROGRAM, {"NVTX_INJECTION64_PATH": profiler}).stdout.splitlines()
    assert set(events[1::2]) == {"pop"}
    assert len(events) % 2 == 0
    assert {"push exp multiply sum", "push cumsum"} <= set(events)
    assert ("push my_kernel" in events) == (device == "cuda")


def test_a_profiler_that_is_missing_is_no_error(tmp_path):
    assert run_python(PROGRAM, {"NVTX_INJECTION64_PATH": str(tmp_path / "missing.so")}).stdout == ""
