# The CUDA module.
# shellcheck shell=bash disable=SC2154

cuda_packages=(cuda-version=13.0 cuda-nvcc-tools cuda-nvvm-impl cuda-nvcc-dev_linux-64 cuda-cudart-dev
  cuda-cudart-static cuda-cccl libcublas-dev)

need_nvcc() {
  command -v nvcc >/dev/null && return
  need_environment cuda "${cuda_packages[@]}"
  PATH=$PATH:$environments/cuda/bin
}

# Builds the CUDA module from now on, if an argument names that device.
allow_cuda() { # ARGUMENT...
  [[ " $* " =~ \ --device[\ =]cuda[\ :] ]] || return 0
  command -v nvcc >/dev/null || fail "The CUDA module needs nvcc 12.8 or later on the PATH, from the CUDA Toolkit."
  configure build -Dcuda=enabled
  ninja -C build libstrewn-cuda.so
} >&2

test_cuda() {
  need libboost-context-dev binutils
  need_nvcc
  need_environment cuobjdump cuda-cuobjdump cuda-nvdisasm
  configure build -Dtests=true -Dcuda=enabled
  configure_sanitize -Dgpu_emulation=true
  # Either half alone would leave a core idle for minutes.
  PATH=$PATH:$environments/cuobjdump/bin meson_tests build --suite cuda &
  # A kernel runs after its call has returned, so this finds one that reads the host's stack.
  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-10} ASAN_OPTIONS=detect_stack_use_after_return=1 \
    sanitized_tests --suite cuda
  wait $!
}
