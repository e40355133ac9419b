# shellcheck shell=bash disable=SC2034
# What the tests in this folder share. Each takes the build folder as its argument.
set -Eeuo pipefail
export LC_ALL=C

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=${here%/*/*}
build=$(realpath "${1:?name the build folder}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$work" || exit

fail() { echo "FAILED: $*" >&2 && exit 1; }
skip() { echo "skipped: $*" && exit 77; }
# setting NAME [BUILD_DIR]
setting() { sed -n "s/^$1:[A-Z]*=//p" "${2:-$build}/CMakeCache.txt"; }

cuda=$(setting FUNNEL_CUDA_PATH)
CC=$(setting CMAKE_C_COMPILER) CXX=$(setting CMAKE_CXX_COMPILER)
llvm=$(setting FUNNEL_LLVM_LIBRARY_DIR)
llvm_version=$(setting FUNNEL_LLVM_VERSION)
# Where the build's parts are under a prefix, and the name of its packages.
if ((llvm_version == 19)); then home=. package=funnel; else package=funnel-$llvm_version home=lib/funnel-$llvm_version; fi
cmake_binary=$(setting CMAKE_COMMAND)
export CC CXX PATH=${cmake_binary%/*}:$PATH CMAKE_GENERATOR=Ninja FUNNEL_DRIVER=emulator
unset FUNNEL_MODE LD_LIBRARY_PATH DESTDIR

# expect PATTERN COMMAND...: it succeeds, and prints that. CMake breaks lines, so they are joined.
expect() {
  local output
  output=$("${@:2}" 2>&1) || fail "'${*:2}' ended with status $?: $output"
  [[ $(tr -s '\n ' ' ' <<<"$output") =~ $1 ]] || fail "'${*:2}' did not print '$1': $output"
}

# expect_failure PATTERN COMMAND...
expect_failure() { expect "$1" bash -c '! "$@"' - "${@:2}"; }

# expect_tasks COMMAND...: it succeeds quietly, and its tasks went through Funnel.
expect_tasks() {
  rm -f statistics.json
  FUNNEL_STATS=$work/statistics.json "$@" 2>errors || fail "'$*' ended with status $?: $(<errors)"
  [[ ! -s errors ]] || fail "'$*' printed: $(<errors)"
  expect '"tasks": [1-9]' cat statistics.json
}

# expect_marks PROGRAM: a kernel in it has the plugin's mark, unless Funnel was built without one.
expect_marks() {
  local symbols
  symbols=$("$root/tests/plugin/cubin-symbols" "$1")
  if [[ -n $(setting FUNNEL_PLUGIN) ]]; then
    [[ $symbols == *_any_grid* ]] || fail "no kernel in $1 is marked"
  else
    [[ $symbols != *_any_grid* ]] || fail "there is no plugin, but a kernel in $1 is marked"
  fi
}

# expect_reshaping_only_in PROGRAM OTHER: both are built from project/sum.c.
expect_reshaping_only_in() {
  local symbols=$root/tests/plugin/cubin-symbols
  [[ -z $(setting FUNNEL_PLUGIN) || $("$symbols" "$1") == *_own_grid* ]] || fail "$1 is not reshaped"
  [[ $("$symbols" "$2") != *_own_grid* ]] || fail "$2 is reshaped"
}

# install_to PREFIX [BUILD_DIR]
install_to() { cmake --install "${2:-$build}" --prefix "$1" >/dev/null; }
configure=(cmake -S "$root" -Werror=dev -DFUNNEL_BUILD_TESTS=OFF "-DCUDAToolkit_ROOT=$cuda")

# build_project OPTION...: builds the outside project in user/, and runs its programs.
build_project() {
  cmake -S "$here/project" -B user --log-level=WARNING -Werror=dev "$@"
  cmake --build user --parallel 1
  expect_tasks user/c/api
  expect_tasks user/mixed
  expect_marks user/loop
  expect_reshaping_only_in user/sum-ON user/sum-OFF
  expect_failure 'the emulator needs an image' env FUNNEL_DRIVER=emulator user/gpu-only
  user/sum-ON
  user/loop
  user/complex
}

# check_exports LIBRARY: it has a version, and exports just hooks and what the headers declare.
check_exports() {
  local symbol headers=$root/runtime/include/funnel
  expect 'soname: \[libfunnel\.so\.0(\.llvm2[0-2])?\]' readelf -d "$1"
  nm -D --defined-only "$1" >exports
  ! grep -v ' T [A-Za-z0-9_]*$' exports || fail "those symbols are weak, data or versioned"
  cut -d' ' -f3 exports | sort >names

  grep -oE '\bfunnel_[a-z_]+\(' "$headers/funnel.h" | tr -d '(' | sort -u >declared
  grep '^funnel_' names | diff declared - || fail "funnel.h and the library differ"
  for symbol in $(grep '^_ZN6funnel' names | c++filt | sed -E 's/^funnel:://; s/[[(].*//'); do
    if [[ $symbol == *::* ]] && ! grep -q "^class ${symbol%::*} {" "$headers"/*.hpp ||
      ! grep -qF " ${symbol##*::}(" "$headers"/*.hpp; then
      fail "no public header declares funnel::$symbol"
    fi
  done
  nm -D --defined-only "$llvm"/lib{omp,omptarget}.so | sed -E 's/.* //; s/@.*//' |
    grep -E '^(__kmpc_|__tgt_|omp_)' >hooked
  nm -D --defined-only "$(ldd "$1" | awk '/libc\.so/ {print $3}')" | sed -E 's/.* //; s/@.*//' >>hooked
  ! grep -vE '^(funnel_|_ZN6funnel)' names | grep -vxFf hooked ||
    fail "those hook nothing in LLVM or the C library"
}

# check_interface LIBRARY NAME...: it exports those names of the namespace funnel, and no others.
check_interface() {
  # Not every c++filt can read the name of a template with a concept.
  nm -D --defined-only "$1" | cut -d' ' -f3 |
    sed -E 's/^_ZN6funnel15(launch_convolve)I.*/funnel::\1/' | c++filt | sed 's/(.*//' | sort -u >names
  printf 'funnel::%s\n' "${@:2}" | sort | diff - names || fail "$1 has other exports"
}
