# shellcheck shell=bash
# Installs what the build needs and this machine lacks. Sourced by toolchain/run.

llvm_packages=(clang-19 clang-tools-19 lld-19 llvm-19 llvm-19-dev libomp-19-dev libclang-rt-19-dev)
# gemmi-dev is there for pocketfft's header, which has no package of its own in Debian 12.
build_packages=(
  g++ cmake ninja-build pkg-config xz-utils dpkg-dev file git gnuplot-nox
  libffi-dev libboost1.81-dev libfmt-dev nlohmann-json3-dev libcli11-dev libzstd-dev liblz4-dev
  gemmi-dev libstb-dev
  libgtest-dev libgmock-dev librapidcheck-dev libxml2-utils
  libopenmpi-dev openmpi-bin libeigen3-dev libcsv-dev libicu-dev
)
conda_packages=(cuda-nvcc-impl cuda-cudart-static cuda-driver-dev cuda-nvtx-dev)
cache_folder=${XDG_CACHE_HOME:-$HOME/.cache}/funnel
mapfile -t system_toolkits < <(printf '%s\n' /usr/local/cuda-* /opt/cuda-* | sort -rV)
system_toolkits=(/usr/local/cuda /opt/cuda "${system_toolkits[@]}")

served_versions='^(19|20|21|22)$'

# The exit status when LLVM 22 cannot be had.
unavailable=69

say() { echo "toolchain/run: $*" >&2; }
fail() { say "$@" && exit 1; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# run_apt ARGS... runs apt-get as root.
run_apt() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@" >&2
}

# Prints a clang's major version, and fails for any other compiler.
clang_version() { [[ $("$1" --version 2>/dev/null) =~ clang\ version\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"; }

# llvm_of CLANG prints the folder of its installation, or just the version if it is Debian's and must
# be completed from Debian's packages. It fails if Funnel cannot be built with that LLVM.
llvm_of() {
  local version folder is_debians=false
  version=$(clang_version "$1") && [[ $version =~ $served_versions ]] || return
  folder=$(realpath -m "$("$1" -print-resource-dir)/../../..")
  if [[ $folder == "/usr/lib/llvm-$version" ]] && command -v apt-get >/dev/null; then is_debians=true; fi
  if $is_debians && ((version == 19)); then
    echo 19
  elif [[ -n $(find "$folder"/lib*/ -maxdepth 3 -name libomptarget-nvptx\*.bc -print -quit) ]]; then
    echo "$folder"
  else
    $is_debians && ((version == 22)) && echo 22
  fi
}

# llvm_on_path [VERSION] does that for the first clang on PATH that will do, and prints the version,
# or 19, if there is none.
llvm_on_path() {
  local clang
  for clang in clang++ clang++-19 clang++-22 clang++-21 clang++-20; do
    [[ -z ${1-} || $(clang_version "$clang") == "$1" ]] || continue
    llvm_of "$clang" && return
  done
  echo "${1:-19}"
}

# Prints the folder of Debian's LLVM 22, which it first installs in the cache if need be. If that
# cannot be had, one line says why, and the status is $unavailable.
provide_llvm_22() {
  local home=$cache_folder/llvm-22
  if [[ ! -d $home ]] && ! command -v apt-get >/dev/null; then
    say "there is no apt-get here to get LLVM 22 with; name an installation with -DFUNNEL_LLVM=FOLDER"
    return "$unavailable"
  fi
  # A machine that had every package may never have fetched apt's lists.
  [[ -d $home || -n $(apt-get indextargets) ]] || run_apt update || true
  "$(dirname "${BASH_SOURCE[0]}")/install-llvm-22" "$home"
}

# install_packages [EXTRA...] leaves LLVM alone if llvm_choice is the folder of an installation.
# Debian's LLVM 22 needs 19's packages too, for libomp.
install_packages() {
  local package missing=() wanted=("${build_packages[@]}" "$@")
  [[ ${llvm_choice-} == */* ]] || wanted=("${llvm_packages[@]}" "${wanted[@]}")
  if ! command -v apt-get >/dev/null; then
    [[ ${llvm_choice-} == */* || ${llvm_choice-} == 22 ]] ||
      fail "there is no apt-get here; install this system's equivalents of: ${wanted[*]};" \
        "-DFUNNEL_LLVM=FOLDER names an LLVM from 19 to 22 that is not on PATH"
    for package in cmake ninja; do
      command -v "$package" >/dev/null ||
        fail "$package is not on PATH, and there is no apt-get here; docs/install.md lists what the build needs"
    done
    return
  fi
  for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  ((EUID == 0)) || command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
  say "installing ${missing[*]}"
  if [[ " ${missing[*]} " == *" libomp-19-dev "* ]]; then
    for package in $(dpkg-query -W -f '${Package}\n' 'libomp-*-dev' 2>/dev/null); do
      if is_installed "$package"; then
        say "libomp-19-dev replaces $package: Debian allows only one version"
      fi
    done
  fi
  run_apt update || say "apt-get update failed; trying the package lists as they are"
  run_apt install -y --no-install-recommends "${missing[@]}" ||
    fail "apt-get could not install these; Debian 12 has them all: ${missing[*]}"
}

# Prints the version of the toolkit in a folder, as 1208 for 12.8, and fails if there is none.
toolkit_version() {
  [[ -e $1/include/cuda.h && $("$1/bin/nvcc" --version 2>/dev/null) =~ release\ ([0-9]+)\.([0-9]+) ]] &&
    echo $((BASH_REMATCH[1] * 100 + BASH_REMATCH[2]))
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
# reason. Both are empty if nothing limits it. Sets oldest_cuda, in the form of toolkit_version, to
# the first that has the GPU architectures. The arguments are CMake's options.
find_cuda_limit() {
  local driver architectures
  newest_cuda='' cuda_limit='' oldest_cuda=1200
  driver=$(driver_cuda_version)
  if [[ -n $driver ]] && ((driver < 12)); then
    say "NVIDIA's driver is too old for CUDA 12, so only the CPU emulator will run kernels;" \
      "update it to version 525 or newer"
  elif [[ -n $driver ]]; then
    newest_cuda=$driver cuda_limit="NVIDIA's driver runs nothing newer than CUDA $driver"
  fi
  # An architecture that cannot be used is reported when CMake asks for the same list.
  architectures=$("$(dirname "${BASH_SOURCE[0]}")/../wrapper/offload-arch" \
    "$(cmake_option FUNNEL_OFFLOAD_ARCH "$@")" 22 2>/dev/null) || return 0
  [[ ! $architectures =~ sm_1[02]0 ]] || oldest_cuda=1208
  [[ ! $architectures =~ sm_(103|121) ]] || oldest_cuda=1209
  if [[ $architectures =~ ^sm_([0-9]+) ]] && ((BASH_REMATCH[1] < 75)); then
    newest_cuda=12 cuda_limit="CUDA 13 and newer cannot compile for ${BASH_REMATCH[0]}"
  fi
}

# Sets cuda_root to a toolkit of CUDA 12 or newer that the driver and the GPUs can use, unless
# CMake's options, which are the arguments, name one.
find_or_install_cuda() {
  local nvcc tool found major reason version=13.0
  local -A passed_over
  cuda_root=$(cmake_option CUDAToolkit_ROOT "$@")
  [[ -z $cuda_root ]] || return 0
  find_cuda_limit "$@"
  if [[ $newest_cuda == 12 ]]; then version=12.$((oldest_cuda > 1200 ? 9 : 4)); fi
  local prefix=$cache_folder/cuda-$version

  nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
  for cuda_root in "${CUDAToolkit_ROOT-}" "${CUDA_HOME-}" "${CUDA_PATH-}" "${nvcc%/bin/nvcc}" \
    "${system_toolkits[@]}" "$prefix"; do
    [[ -n $cuda_root ]] || continue
    found=$(toolkit_version "$cuda_root") || continue
    major=$((found / 100))
    if ((major < 12)); then
      continue
    elif ((found < oldest_cuda)); then
      reason="Blackwell needs CUDA 12.$((oldest_cuda % 100)) or newer"
    elif ((major > ${newest_cuda:-$major})); then
      reason=$cuda_limit
    else
      return 0
    fi
    cuda_root=$(realpath "$cuda_root")
    [[ -n ${passed_over[$cuda_root]-} ]] ||
      say "passing over CUDA $major.$((found % 100)) in $cuda_root: $reason"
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
    ln -sT "targets/${HOSTTYPE/aarch64/sbsa}-linux/include" "$prefix/include"
    cuda_root=$prefix
    return
  done
  fail "no usable CUDA toolkit${cuda_limit:+ ($cuda_limit)}: install CUDA ${version%.*} and put nvcc on PATH," \
    "or install micromamba and run this again"
}
