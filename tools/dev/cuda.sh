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

build_cuda_module() { # JOBS
  need_nvcc
  configure build-cuda -Dcuda=enabled -Dexamples=false -Dcommand=false
  ninja -C build-cuda -j"$1" libstrewn-cuda.so
}

# The module has a folder of its own, and gets copies of the library and of a program that loads it.
check_cuda_module() {
  local file
  build_cuda_module "$(nproc)"
  ninja -C build examples/hello/hello
  for file in libstrewn.so.0 examples/hello/hello; do install -D "build/$file" "build-cuda/$file"; done
  python_tests tests/cuda/test_module.py env "STREWN_BUILD_DIR=$PWD/build-cuda" \
    "PATH=$PATH:$environments/cuobjdump/bin" "$pytest"
}

test_cuda() {
  need libboost-context-dev binutils
  need_nvcc
  need_environment cuobjdump cuda-cuobjdump cuda-nvdisasm
  need_plain_tests
  configure_sanitize -Dgpu_emulation=true
  # Either half alone would leave a core idle.
  check_cuda_module &
  # A kernel runs after its call has returned, so this finds one that reads the host's stack.
  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-10} ASAN_OPTIONS=detect_stack_use_after_return=1 \
    sanitized_tests --suite cuda
  wait $!
}
