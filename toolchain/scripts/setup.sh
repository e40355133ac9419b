# shellcheck shell=bash
# Installs what the build needs and this machine lacks. Sourced by toolchain/run.

llvm_packages=(clang-19 clang-tools-19 lld-19 llvm-19 llvm-19-dev libomp-19-dev libclang-rt-19-dev)
build_packages=(
  g++ cmake ninja-build pkg-config xz-utils dpkg-dev file git
  libffi-dev libboost1.81-dev libfmt-dev nlohmann-json3-dev libcli11-dev libzstd-dev liblz4-dev
  libkissfft-dev libstb-dev
  libgtest-dev libgmock-dev librapidcheck-dev libxml2-utils
  libopenmpi-dev openmpi-bin libeigen3-dev libcsv-dev libicu-dev
)
conda_packages=(cuda-nvcc-impl cuda-cudart-static cuda-driver-dev cuda-nvtx-dev)
cache_folder=${XDG_CACHE_HOME:-$HOME/.cache}/funnel
mapfile -t system_toolkits < <(printf '%s\n' /usr/local/cuda-* /opt/cuda-* | sort -rV)
system_toolkits=(/usr/local/cuda /opt/cuda "${system_toolkits[@]}")

say() { echo "toolchain/run: $*" >&2; }
fail() { say "$@" && exit 1; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# install_packages [EXTRA...] leaves LLVM alone if llvm_choice is the folder of an installation.
install_packages() {
  local package missing=() as_root=() wanted=("${build_packages[@]}" "$@")
  [[ ${llvm_choice-} == */* ]] || wanted=("${llvm_packages[@]}" "${wanted[@]}")
  if ! command -v apt-get >/dev/null; then
    [[ ${llvm_choice-} == */* ]] || command -v clang++-19 >/dev/null || command -v clang++ >/dev/null ||
      fail "there is no apt-get here; install this system's equivalents of: ${wanted[*]};" \
        "-DFUNNEL_LLVM=FOLDER names an LLVM that is not on PATH"
    return
  fi
  for package in "${wanted[@]}"; do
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

# Prints the major version of the toolkit in a folder, and fails if there is none.
toolkit_version() {
  [[ -e $1/include/cuda.h && $("$1/bin/nvcc" --version 2>/dev/null) =~ release\ ([0-9]+) ]] &&
    echo "${BASH_REMATCH[1]}"
}

# Prints the newest major version of CUDA that the driver runs, and nothing without a driver. The
# banner comes first, since it allows for NVIDIA's forward-compatibility package.
driver_cuda_version() {
  if [[ $(nvidia-smi 2>/dev/null) =~ CUDA\ Version:\ *([0-9]+) ]]; then
    echo "${BASH_REMATCH[1]}"
  elif [[ $(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) =~ ^([0-9]{3,})\. ]]; then
    echo $((BASH_REMATCH[1] >= 580 ? 13 : BASH_REMATCH[1] >= 525 ? 12 : 11))
  fi
}

# cmake_option NAME [-DNAME=VALUE...] prints the last value that the options give to NAME.
cmake_option() { printf '%s\n' "${@:2}" | sed -En "s/^-D$1(:[A-Z]+)?=//p" | tail -n 1; }

# Sets newest_cuda to the newest major version that this machine can use, and cuda_limit to the
# reason. Both are empty if nothing limits it. The arguments are CMake's options.
find_cuda_limit() {
  local driver oldest
  newest_cuda='' cuda_limit=''
  driver=$(driver_cuda_version)
  if [[ -n $driver ]] && ((driver < 12)); then
    say "NVIDIA's driver is too old for CUDA 12, so only the CPU emulator will run kernels;" \
      "update it to version 525 or newer"
  elif [[ -n $driver ]]; then
    newest_cuda=$driver cuda_limit="NVIDIA's driver runs nothing newer than CUDA $driver"
  fi
  # An architecture that cannot be used is reported when CMake asks for the same list.
  oldest=$("$(dirname "${BASH_SOURCE[0]}")/../wrapper/offload-arch" \
    "$(cmake_option FUNNEL_OFFLOAD_ARCH "$@")" 22 2>/dev/null) || return 0
  if [[ $oldest =~ ^sm_([0-9]+) ]] && ((BASH_REMATCH[1] < 75)); then
    newest_cuda=12 cuda_limit="CUDA 13 and newer cannot compile for ${BASH_REMATCH[0]}"
  fi
}

# Sets cuda_root to a toolkit of CUDA 12 or newer that the driver and the GPUs can use, unless
# CMake's options, which are the arguments, name one.
find_or_install_cuda() {
  local nvcc tool major version=13.0
  local -A passed_over
  cuda_root=$(cmake_option CUDAToolkit_ROOT "$@")
  [[ -z $cuda_root ]] || return 0
  find_cuda_limit "$@"
  [[ $newest_cuda != 12 ]] || version=12.4
  local prefix=$cache_folder/cuda-$version

  nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
  for cuda_root in "${CUDAToolkit_ROOT-}" "${CUDA_HOME-}" "${CUDA_PATH-}" "${nvcc%/bin/nvcc}" \
    "${system_toolkits[@]}" "$prefix"; do
    [[ -n $cuda_root ]] || continue
    major=$(toolkit_version "$cuda_root") || continue
    ((major >= 12)) || continue
    ((major > ${newest_cuda:-$major})) || return 0
    cuda_root=$(realpath "$cuda_root")
    [[ -n ${passed_over[$cuda_root]-} ]] || say "passing over CUDA $major in $cuda_root: $cuda_limit"
    passed_over[$cuda_root]=1
  done

  for tool in micromamba mamba conda; do
    command -v "$tool" >/dev/null || continue
    say "installing CUDA $version from conda-forge into $prefix"
    rm -rf "$prefix" # an interrupted installation
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      "cuda-version=$version" "${conda_packages[@]}" >&2 ||
      fail "$tool could not install CUDA; install NVIDIA's toolkit ${version%.*} and set CUDA_HOME"
    # Clang and CMake know a toolkit by the include/ beside its bin/.
    ln -sT targets/x86_64-linux/include "$prefix/include"
    cuda_root=$prefix
    return
  done
  fail "no usable CUDA toolkit${cuda_limit:+ ($cuda_limit)}: install CUDA ${version%.*} and put nvcc on PATH," \
    "or install micromamba and run this again"
}
