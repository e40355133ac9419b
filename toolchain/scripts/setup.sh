# shellcheck shell=bash
# Installs what the build needs and this machine lacks. Sourced by toolchain/run.

build_packages=(
  clang-19 clang-tools-19 lld-19 llvm-19 llvm-19-dev libomp-19-dev libclang-rt-19-dev
  g++ cmake ninja-build pkg-config xz-utils dpkg-dev file git
  libffi-dev libboost1.81-dev libfmt-dev nlohmann-json3-dev libcli11-dev libzstd-dev liblz4-dev
  libkissfft-dev libstb-dev
  libgtest-dev libgmock-dev librapidcheck-dev libxml2-utils
  libopenmpi-dev openmpi-bin libeigen3-dev libcsv-dev
)
conda_packages=(cuda-version=13.0 cuda-nvcc-impl cuda-cudart-static cuda-driver-dev cuda-nvtx-dev)
conda_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/funnel/cuda-13.0

say() { echo "toolchain/run: $*" >&2; }
fail() { say "$@" && exit 1; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# install_packages [EXTRA...]
install_packages() {
  if ! command -v apt-get >/dev/null; then
    command -v clang++-19 >/dev/null || command -v clang++ >/dev/null ||
      fail "there is no apt-get here; install this system's equivalents of: ${build_packages[*]} $*"
    return
  fi
  local package missing=() as_root=()
  for package in "${build_packages[@]}" "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  if [[ " ${missing[*]} " == *" libomp-19-dev "* ]]; then
    for package in $(dpkg-query -W -f '${Package}\n' 'libomp-*-dev' 2>/dev/null); do
      if is_installed "$package"; then
        say "libomp-19-dev replaces $package: Debian allows only one version"
      fi
    done
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the package lists as they are"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    fail "apt-get could not install these; Debian 12 has them all: ${missing[*]}"
}

is_toolkit() {
  [[ -e $1/include/cuda.h && $("$1/bin/nvcc" --version 2>/dev/null) =~ release\ ([0-9]+) ]] &&
    ((BASH_REMATCH[1] >= 12))
}

# Sets cuda_root to a toolkit of CUDA 12 or newer.
find_or_install_cuda() {
  local nvcc tool
  nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
  for cuda_root in "${CUDAToolkit_ROOT-}" "${CUDA_HOME-}" "${CUDA_PATH-}" "${nvcc%/bin/nvcc}" \
    /usr/local/cuda /opt/cuda "$conda_prefix"; do
    if [[ -n $cuda_root ]] && is_toolkit "$cuda_root"; then return; fi
  done

  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    say "installing CUDA from conda-forge into $conda_prefix"
    rm -rf "$conda_prefix" # an interrupted installation
    "$tool" create --yes --quiet --prefix "$conda_prefix" --override-channels --channel conda-forge \
      "${conda_packages[@]}" >&2 ||
      fail "$tool could not install CUDA; install NVIDIA's toolkit (12 or newer) and set CUDA_HOME"
    # Clang and CMake know a toolkit by the include/ beside its bin/.
    ln -sT targets/x86_64-linux/include "$conda_prefix/include"
    cuda_root=$conda_prefix
    return
  done
  fail "no CUDA toolkit: install CUDA 12 or newer and put nvcc on PATH, or install micromamba and run this again"
}
