# The library, its CPU backends, the command and the examples.
# shellcheck shell=bash disable=SC2154

test_packages=(catch2 python3-pytest python3-numpy python3-pil wordnet-base python3-imageio
  dataset-fashion-mnist abigail-tools)

test_core() {
  need "${build_packages[@]}" "${test_packages[@]}"
  configure build -Dtests=true
  meson_tests build --no-suite cuda --no-suite mpi
}

# The core part tests the module on the system's oneDNN. Here a copy of the library finds one beside
# it that was built on 3.x, whose folder also has the newer C++ runtime that it needs.
test_onednn() {
  local prefix=$environments/onednn
  need "${build_packages[@]}" "${test_packages[@]}"
  need_environment onednn onednn=3
  configure build -Dtests=true
  configure build-onednn -Donednn=enabled -Donednn_prefix="$prefix" -Dopenblas=disabled -Dexamples=false
  ninja -C build-onednn libstrewn-onednn.so
  ninja -C build
  mkdir -p build-onednn/staged
  cp build/libstrewn.so.0 build/libstrewn-openblas.so build-onednn/libstrewn-onednn.so build-onednn/staged
  meson_tests build conformance runtime --test-args '[providers],[matmul],[linear],[softmax],[layer_norm],*NaN*,*softmax*' \
    --wrapper "env LD_LIBRARY_PATH='$PWD/build-onednn/staged:$prefix/lib' STREWN_TEST_LOADS=libdnnl.so.3"
}

test_install() {
  need python3-pytest python3-pip python3-setuptools python3-wheel git cmake ccache
  build
  prepare_bindings
  python_tests tests/install "$pytest"
}

lint_format() {
  need git clang-format
  each_file clang-format --dry-run --Werror -- '*.c' '*.h' '*.cpp' '*.hpp' '*.cuh'
}

lint_shell() {
  need git shellcheck
  each_file shellcheck -- dev .ci/run '*.sh'
}

lint_generated() {
  need python3 clang-format
  python3 tools/generate --check
}

lint_layers() {
  need python3
  python3 tools/check_layers.py
}

# Most of clang-tidy's time goes to headers, so it reads each target's files as one, as the compiler does.
# The bindings' C files need their hosts' headers, so each binding's part checks its own.
lint_tidy() {
  local units
  need "${build_packages[@]}" "${test_packages[@]}" "${mpi_packages[@]}" git libboost-context-dev
  need_environment tidy clang-tools=22 clang-22 llvm-openmp
  need_nvcc
  configure build-lint -Dtests=true -Dbenchmarks=true -Dsimd=one -Dgpu_emulation=true \
    -Dmpi=enabled -Doptimization=1 -Dcpp_args="$(vector_flags)"
  ninja -C build-lint lib/text/unicode_tables.inc
  mapfile -t units < <(ninja -C build-lint -t inputs all | grep -e '-unity[0-9]*\.c\(pp\)\?$' | sed 's|^|build-lint/|')
  # A unit lies in the build folder, and takes its settings from the folders above it.
  cp tests/.clang-tidy build-lint/tests
  {
    printf '%s\n' "${units[@]}"
    each_file printf '%s\n' -- '*.c' '*.cpp' ':!bindings' ':!lib/core/system/'{wasm,windows} \
      ':!tests/runtime/'{wasm,windows} ':!tests/compatibility/releases' ':!tests/platforms/vectors.cpp' |
      grep -vxFf <(sed 's/^#include<\(.*\)>$/\1/' "${units[@]}" | xargs realpath --relative-to=.)
  } | xargs -n1 -P"$(nproc)" "$environments/tidy/bin/clang-tidy" -p build-lint --quiet \
    --extra-arg=-fno-caret-diagnostics --extra-arg="-I$PWD/include" \
    --extra-arg="-idirafter$environments/tidy/include"
}
