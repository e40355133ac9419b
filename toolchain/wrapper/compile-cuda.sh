# shellcheck shell=bash disable=SC2154
# The part of funnel-cc that hands .cu files to nvcc.

# Takes them out of `arguments`. For a link, objects in the temporary folder `cuda_objects` stand in
# their place. If nothing is left for clang to do, the wrapper ends here.
compile_cuda_sources() {
  local nvcc=("$cuda/bin/nvcc" -std=c++20 -O3 -Xcompiler=-fPIC "${headers[@]}")
  local i argument architecture sources=() output=() dependencies=() links=true has_others=false
  for architecture in ${architectures//,/ }; do
    nvcc+=("-gencode=arch=compute_${architecture#sm_},code=[$architecture,compute_${architecture#sm_}]")
  done
  for ((i = 0; i < ${#arguments[@]}; ++i)); do
    argument=${arguments[i]}
    case $argument in
      -I | -D | -U | -isystem | -include) nvcc+=("$argument" "${arguments[++i]-}") ;;
      -I* | -D* | -U*) nvcc+=("$argument") ;;
      -g | -g[1-3] | -gline-tables-only) nvcc+=(-g -lineinfo) ;;
      -MF | -MT) dependencies+=("$argument" "${arguments[++i]-}") ;;
      -MD | -MMD | -MP) dependencies+=("$argument") ;;
      -o) output=(-o "${arguments[++i]-}") ;;
      -c) links=false ;;
      -E | -S | -M | -MM | -fsyntax-only | -x*) return ;; # clang's own modes stay its own
      -*) ;;
      *.cu) sources+=("$i") ;;
      *.c | *.cc | *.cpp | *.cxx | *.C) has_others=true ;;
    esac
  done

  if ! $links; then
    if $has_others && ((${#output[@]})); then return; fi # clang says what is wrong with that
    for i in "${sources[@]}"; do
      "${nvcc[@]}" "${dependencies[@]}" -c "${arguments[i]}" "${output[@]}"
      unset "arguments[i]"
    done
    $has_others || ((${#sources[@]} == 0)) || exit 0
    return
  fi
  cuda_objects=$(mktemp -d)
  trap 'rm -rf "$cuda_objects"' EXIT
  for i in "${sources[@]}"; do
    "${nvcc[@]}" -c "${arguments[i]}" -o "$cuda_objects/$i.o"
    arguments[i]=$cuda_objects/$i.o
  done
}
