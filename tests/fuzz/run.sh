#!/usr/bin/env bash
# Runs one harness under libFuzzer: tests/fuzz/run.sh BUILD PARSER SECONDS [libFuzzer's options].
# The corpus grows from run to run in BUILD/corpus, and an input that fails is kept in BUILD/findings.
set -euo pipefail
build=$1 parser=$2 seconds=$3
shift 3
seeds=$build/tests/fuzz/seeds/$parser
mkdir -p "$build/corpus/$parser" "$build/findings"

export STRIDA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1}
exec "$build/tests/fuzz/fuzz_$parser" -max_total_time="$seconds" -timeout=10 -rss_limit_mb=1024 -malloc_limit_mb=64 \
  -max_len=4096 -dict="$seeds.dict" -artifact_prefix="$build/findings/$parser-" -print_final_stats=1 "$@" \
  "$build/corpus/$parser" "$seeds"
