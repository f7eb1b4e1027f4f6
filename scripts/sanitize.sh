#!/usr/bin/env bash
# Runs tests on a build that has sanitizers: scripts/sanitize.sh address|thread [Python's arguments].
# `make test-sanitizers` and `make test-threads` make the build and call this. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

kind=$1
shift
root=$PWD
build=$root/build/$kind
jobs=${JOBS:-$(nproc)}
runtime=$(clang++-19 -print-file-name="libclang_rt.${kind:0:1}san-$(uname -m).so")

# Findings go to files, since pytest swallows the last words of a process, and a test may expect its child to fail.
findings=$build/findings
rm -rf "$findings"
mkdir "$findings"
show_findings() {
  if grep -rlZ '^SUMMARY: ' "$findings" | xargs -0 --no-run-if-empty cat | grep '' >&2; then exit 1; fi
}
trap show_findings EXIT

common="log_path=$findings/process allocator_may_return_null=1"
export ASAN_OPTIONS="$common handle_abort=1"
export UBSAN_OPTIONS="$common print_stacktrace=1 print_summary=1"
export TSAN_OPTIONS="$common halt_on_error=1 die_after_fork=0 suppressions=$root/scripts/threads.supp"
export OPENBLAS_NUM_THREADS=1
# NVIDIA's driver is not instrumented, and wants addresses that the sanitizers reserve. See compute-sanitizer.sh.
export CUDA_VISIBLE_DEVICES=
# Python's own allocator would hide the ends of its objects, and their deaths.
export PYTHONMALLOC=malloc

# Python is not instrumented, so the runtime has to be loaded first.
python() {
  LD_PRELOAD=$runtime PYTHONPATH=$build/python:$root/tests/python "$root/.venv/bin/python" "$@"
}

# The interpreter and its packages leave memory behind at exit.
without_leak_check() { ASAN_OPTIONS+=" detect_leaks=0" "$@"; }

run_ctest() { ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error "$@"; }
run_pytest() { without_leak_check python -m pytest --quiet --numprocesses="$jobs" --maxprocesses=8 "$@"; }

if (($#)); then
  without_leak_check python "$@"
elif [[ $kind == thread ]]; then
  run_ctest --tests-regex '^(api|cpu_back_end)$'
  run_pytest -k 'thread or one_large_row or batches_and_pieces'
else
  run_ctest --tests-regex '^(api|cpu_back_end|cuda_runtime|kmeans|c_families)$'
  # The C interface's tests load no packages, so they can keep the leak check.
  LSAN_OPTIONS="suppressions=$root/tests/c/leaks.supp print_suppressions=0 malloc_context_size=2" \
    STRIDA_LIBRARY=$build/libstrida.so python -B -S -m unittest discover tests/c
  # To fit in CI, this leaves out what spends its time in other programs and libraries, or on sheer size.
  slow_files=(array_api_libraries dask dask_cluster distributions docs installation kernel_cache kmeans matplotlib
    nearest_image nvidia_libraries other_libraries package special train)
  slow_tests=(a_long_loop a_member_over_4_gib batches_and_pieces counts_beyond_32_bits only_a_pending_sum_holds
    rows_longer_than_a_batch whatever_numpy_reads)
  left_out=$(printf 'test_%s.py or ' "${slow_files[@]}")$(printf '%s or ' "${slow_tests[@]}")
  # Python's allocator saves a third of the time.
  PYTHONMALLOC=pymalloc run_pytest -k "not (${left_out}[cuda)"
fi
