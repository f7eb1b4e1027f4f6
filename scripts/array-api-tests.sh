#!/usr/bin/env bash
# Runs the Array API standard's tests on Strida: scripts/array-api-tests.sh FOLDER [pytest arguments].
# FOLDER is a copy of data-apis/array-api-tests with its array-api submodule; test files are named relative to it.
# The device is STRIDA_DEVICE, and PYTHON names an interpreter that can import strida.
set -euo pipefail

if [[ ! -d ${1:-}/array-api/src/array_api_stubs ]]; then
  echo "usage: $0 FOLDER [pytest arguments], where FOLDER holds array-api-tests and its array-api submodule" >&2
  exit 2
fi
cd "$1"
shift

# Nothing is written to the folder, and no example that failed in an earlier run steers this one.
HYPOTHESIS_STORAGE_DIRECTORY=$(mktemp -d)
trap 'rm -rf "$HYPOTHESIS_STORAGE_DIRECTORY"' EXIT
export HYPOTHESIS_STORAGE_DIRECTORY PYTHONDONTWRITEBYTECODE=1 ARRAY_API_TESTS_MODULE=strida

# The first use of a kernel compiles it, so examples have no deadline.
"${PYTHON:-python3}" -m pytest -p no:cacheprovider --ignore=meta_tests --disable-deadline --disable-extension=fft \
  --deselect='array_api_tests/test_has_names.py::test_has_names[fft-' "$@"
