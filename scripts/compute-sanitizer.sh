#!/usr/bin/env bash
# Runs the GPU's tests under a tool of NVIDIA's compute-sanitizer: compute-sanitizer.sh memcheck|racecheck [pytest's options].
# PYTHON names the interpreter, which must find strida, and JOBS the number of processes.
set -euo pipefail
cd "$(dirname "$0")/.."

tool=${1:?give the tool: memcheck or racecheck}
shift
command -v compute-sanitizer >/dev/null || { echo "$0: compute-sanitizer, from the CUDA toolkit, is not on PATH" >&2 && exit 1; }
found=86
# Strida asks the driver questions to which an error is the answer, and checks every status itself.
# For a backtrace of the host the tool takes Python's lock inside CUDA's calls, and keeps Python's frames alive.
sanitized=(compute-sanitizer --tool "$tool" --error-exitcode "$found" --report-api-errors no --show-backtrace device
  --target-processes application-only --max-connections 100)
case $tool in
  memcheck)
    sanitized+=(--destroy-on-device-error kernel --padding 256 --track-stream-ordered-races all)
    planted='x[threadIdx.x + 1] = 0;'
    # These test other libraries, whole programs, the pool's cache, or kernels written for the test.
    selection=(--ignore=tests/python/test_{array_api_libraries,dask,dask_cluster,docs,installation,kernel_cache,kmeans}.py
      --ignore=tests/python/test_{memory_pool,nearest_image,nvidia_libraries,other_libraries,out_of_memory}.py
      --ignore=tests/python/test_{profiler_ranges,raw_kernels,signals,streams,threads,train}.py)
    ;;
  racecheck)
    # Only Strida's kernels: the races inside NVIDIA's libraries are not ours to judge.
    sanitized+=(--kernel-name 'regex=^(strida|[A-Z][A-Za-z]*)_kernel$')
    planted='__shared__ volatile int shared[100]; shared[threadIdx.x] = 1; x[threadIdx.x] = shared[99 - threadIdx.x];'
    # It checks shared memory, which the kernels of these tests use. Its time grows with every access.
    selection=(--megabytes=16 tests/python/test_{convolution,distance,fusion,histograms,manipulation,reduction_kernel}.py
      tests/python/test_{reductions,rows,scans,selection,sorting}.py)
    ;;
  *) echo "$0: unknown tool '$tool'" >&2 && exit 2 ;;
esac
# Loops of thousands of steps repeat the same few kernels, and PyTorch's are not ours.
selection+=(-k 'not long_loop and not stops_compiling and not pytorch')
sanitized+=("${PYTHON:-python3}")

status=0
"${sanitized[@]}" - >/dev/null <<PLANTED || status=$?
import strida
kernel = strida.cuda.RawKernel('extern "C" __global__ void Planted_kernel(int* x) { $planted }', "Planted_kernel")
kernel((1,), (100,), (strida.empty(100, "int32", device="cuda"),))
strida.synchronize()
PLANTED
((status == found)) || { echo "$0: $tool missed a planted fault, so a clean run would mean nothing" >&2 && exit 1; }

# One sanitizer for each process: with many processes under one, some wait for minutes to be attached.
export PYTHONPATH=$PWD/tests/python${PYTHONPATH:+:$PYTHONPATH}
jobs=${JOBS:-1}
started=()
for ((job = 0; job < jobs; ++job)); do
  "${sanitized[@]}" -m pytest -p gpu_selection --shard="$job/$jobs" "${selection[@]}" "$@" 2>&1 | sed -u "s/^/[$job] /" &
  started+=($!)
done
status=0
for process in "${started[@]}"; do wait "$process" || status=$?; done
exit "$status"
