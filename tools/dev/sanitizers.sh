# The suites under AddressSanitizer with UBSan, and under ThreadSanitizer.
# shellcheck shell=bash disable=SC2154

# What no sanitizer checks is compiled once, in build/.
need_plain_tests() {
  need "${build_packages[@]}" "${test_packages[@]}"
  configure build -Dtests=true
  ninja -C build tests/lib{test_support,conformance_cases}.a
}

configure_checked() { # FOLDER MESON_OPTION...
  configure "$1" -Dtests=true -Dplain_build="$PWD/build" -Dsimd=one -Doptimization=1 -Db_lundef=false "${@:2}"
}

# The folder is first regenerated with its old options, which after the cuda part need nvcc.
configure_sanitize() { # MESON_OPTION
  PATH=$PATH:$environments/cuda/bin configure_checked build-sanitize -Dcommand=false "$1" \
    -Db_sanitize=address,undefined -Dcpp_args="-g1 -fno-sanitize-recover=all $(vector_flags)"
}

sanitized_tests() { # [MESON_TEST_OPTION...]
  # The leak checker can misjudge the bounds of a loaded module's thread-local storage, and crash.
  ASAN_OPTIONS=intercept_tls_get_addr=0:${ASAN_OPTIONS-} meson_tests build-sanitize --timeout-multiplier 5 "$@"
}

# The cuda part runs the conformance suite on a device under the same sanitizers.
test_sanitize() {
  need_plain_tests
  configure_sanitize -Dgpu_emulation=false
  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-8} sanitized_tests --no-suite mock
}

build_threads() { # JOBS
  configure_checked build-threads -Db_sanitize=thread -Donednn=disabled -Dcpp_args="-g1 $(vector_flags)"
  ninja -C build-threads -j"$1" libstrewn-openblas.so tests/{conformance,runtime,robustness/robustness}_tests
}

# ThreadSanitizer cannot start a thread in the child of a threaded process, or see into OpenMP, which
# oneDNN uses. Faults and the million calls have one caller, and AddressSanitizer checks them.
test_threads() {
  local left_out='~"oneDNN*"~"*million*"~[fork]~[#huge_tensors]~[#files]'
  need_plain_tests
  build_threads "$(nproc)"
  TSAN_OPTIONS=halt_on_error=1 STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-20} built_tests build-threads \
    --no-rebuild --timeout-multiplier 3 --test-args "-# '$left_out'" conformance runtime robustness
}
