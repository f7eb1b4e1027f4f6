#!/usr/bin/env bash
# Installs whatever is missing for some purposes: scripts/setup.sh [build] [test] [wheel] [packages] [conformance] [bench] [lint]
# [sanitizers].
# `scripts/setup.sh gpu-major` prints the major version of CUDA to use on this machine, or nothing without a GPU.
set -euo pipefail
cd "$(dirname "$0")/.."

# Of `a|b`, the first that the distribution has is installed.
declare -A system_packages=(
  [build]="g++ cmake ninja-build ccache libfmt-dev zlib1g-dev nlohmann-json3-dev libfast-float-dev libhwy-dev libopenblas-dev liblapacke-dev libgtest-dev libgmock-dev python3-dev ruby ruby-dev"
  [test]="dataset-fashion-mnist ruby-test-unit"
  [wheel]=""
  [packages]="make git pkgconf"
  [conformance]=""
  [bench]="dataset-fashion-mnist"
  # llvm-19 has the program that names the lines in a finding.
  [sanitizers]="clang-19 libclang-rt-19-dev llvm-19"
  [lint]="rubocop clang-format-19 clang-tidy-22|clang-tidy-19"
)
# The formatter and the checkers are held to one series, so that a new release cannot fail unchanged code.
declare -A python_packages=(
  [build]="numpy>=2.0 ml_dtypes>=0.5 nanobind>=3.0"
  [test]="pytest pytest-xdist scipy mpmath safetensors scikit-learn>=1.8 matplotlib dask distributed"
  # Debian 12's patchelf is too old for auditwheel.
  [wheel]="build wheel scikit-build-core>=0.11 auditwheel>=6.4 patchelf>=0.17 scipy-openblas32>=0.3.30"
  [packages]="pip>=22.3"
  [conformance]="pytest-json-report hypothesis>=6.151 ndindex>=1.8"
  [bench]="matplotlib scipy"
  [sanitizers]=""
  [lint]="ruff==0.17.* mypy==2.5.* matplotlib"
)

gpu_major() {
  local major
  major=$(nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA[A-Z ]* Version: *([0-9]+).*/\1/p') || true
  [[ -z $major ]] || echo $((major > 13 ? 13 : major))
}

first_available() {
  local package
  for package in "$@"; do
    if apt-cache show "$package" >/dev/null 2>&1; then break; fi
  done
  echo "$package"
}

install_system_packages() {
  local package choices missing=() chosen=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if the equivalents of these were installed: $*" >&2
    return
  fi
  for package in "$@"; do
    IFS='|' read -ra choices <<<"$package"
    [[ $(dpkg-query -W -f ' ${db:Status-Status}' "${choices[@]}" 2>/dev/null) == *" installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || { echo "As root, run: apt-get install ${missing[*]##*|}" >&2 && exit 1; }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get -qq update
  for package in "${missing[@]}"; do
    IFS='|' read -ra choices <<<"$package"
    chosen+=("$(first_available "${choices[@]}")")
  done
  echo "Installing ${chosen[*]}"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${chosen[@]}"
}

# Remembers what it has installed, so that later runs need no network.
install_python_packages() {
  local requirement missing=() record=.venv/installed-by-setup
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  for requirement in "$@"; do
    grep -qsxF -- "$requirement" "$record" || missing+=("$requirement")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  .venv/bin/pip install --quiet --disable-pip-version-check "${missing[@]}"
  printf '%s\n' "${missing[@]}" >>"$record"
}

# Prints the pip requirement for one of NVIDIA's libraries, unless the system has it: file stem, package stem,
# CUDA's major version, and the library's own if that differs.
nvidia_requirement() {
  local own=${4:-$3}
  local file=$1.so.$own
  if [[ $(/sbin/ldconfig -p) == *"$file "* || -e ${CUDA_HOME:-/usr/local/cuda}/lib64/$file ]]; then return; fi
  if (($3 == 12)) && [[ $2 != *-cu12 ]]; then echo "$2-cu12"; else echo "$2==$own.*"; fi
}

if [[ $* == gpu-major ]]; then
  gpu_major
  exit
fi

system="python3-venv"
python=""
for purpose in "$@"; do
  [[ -v system_packages[$purpose] ]] || { echo "$0: unknown purpose '$purpose'" >&2 && exit 2; }
  system+=" ${system_packages[$purpose]}"
  python+=" ${python_packages[$purpose]}"
done

major=$(gpu_major)
if [[ " $* " == *" build "* ]] && ((${major:-0} >= 12)); then
  python+=" $(nvidia_requirement libnvrtc nvidia-cuda-nvrtc "$major")"
  python+=" $(nvidia_requirement libcublas nvidia-cublas "$major")"
  python+=" $(nvidia_requirement libcusolver nvidia-cusolver "$major" $((major - 1)))"
  python+=" $(nvidia_requirement libcudnn "nvidia-cudnn-cu$major" "$major" 9)"
elif [[ " $* " == *" test "* ]]; then
  # Without a GPU the tests still compile every kernel.
  python+=" $(nvidia_requirement libnvrtc nvidia-cuda-nvrtc 13)"
fi

read -ra packages <<<"$system"
install_system_packages "${packages[@]}"
read -ra packages <<<"$python"
install_python_packages "${packages[@]}"
