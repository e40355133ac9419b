# shellcheck shell=bash disable=SC2034
# The part of funnel-cc that looks for another toolkit than the one that Funnel was built with.

# Sets `cuda` and `cuda_library_dir`.
find_cuda() {
  local nvcc root folder
  if [[ -n ${FUNNEL_CUDA_PATH-} && ! -x $FUNNEL_CUDA_PATH/bin/ptxas ]]; then
    echo "funnel: FUNNEL_CUDA_PATH is $FUNNEL_CUDA_PATH, which has no bin/ptxas;" \
      "name the folder of a CUDA toolkit" >&2
    exit 1
  fi
  nvcc=$(command -v nvcc) && nvcc=$(realpath "$nvcc")
  for root in "${FUNNEL_CUDA_PATH-}" "${CUDAToolkit_ROOT-}" "${CUDA_HOME-}" "${CUDA_PATH-}" \
    "${nvcc%/bin/nvcc}" /usr/local/cuda /opt/cuda; do
    [[ -n $root && -x $root/bin/ptxas ]] || continue
    cuda=$root
    for folder in "targets/${HOSTTYPE/aarch64/sbsa}-linux/lib" lib64 lib; do
      [[ ! -e $root/$folder/libcudart_static.a ]] || cuda_library_dir=$root/$folder
    done
    return
  done
  echo "funnel: warning: no CUDA toolkit was found; install CUDA 12 or newer, and put its nvcc on" \
    "PATH or name its folder in FUNNEL_CUDA_PATH" >&2
}
