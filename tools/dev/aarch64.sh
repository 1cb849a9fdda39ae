# 64-bit Arm Linux under an emulator, and the minimal build.
# shellcheck shell=bash disable=SC2154

configure_aarch64() { # [MESON_OPTION...]
  local zlib=$environments/aarch64-zlib
  [[ -f $zlib/libz.a ]] || build_zlib "$zlib" "$zlib" aarch64-linux-gnu-ar aarch64-linux-gnu-gcc -fPIC
  configure_cross aarch64 -Dtests=true -Dcpp_args="-I$zlib" -Dcpp_link_args="-L$zlib" "$@"
}

# Threads and modules change one small target, so one folder serves both builds.
keep_static_build() { # NAME [MESON_OPTION...]
  configure_aarch64 "${@:2}"
  ninja -C build-aarch64 tests/platforms/exchange-static
  install -D build-aarch64/tests/platforms/exchange-static "build-aarch64/static/$1"
  cp build-aarch64/libstrewn.a "build-aarch64/static/$1.a"
}

test_aarch64() {
  local folder=$PWD/build-aarch64 qemu='qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu'
  need_cross_tests g++-aarch64-linux-gnu qemu-user
  keep_static_build minimal -Dthreads=false -Dmodules=false
  keep_static_build full -Dthreads=true -Dmodules=true
  ninja -C "$folder" tests/conformance_tests tests/packaging/libcore-alone.so \
    examples/edge-recommender/edge-recommender-static

  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-20} built_tests "$folder" --no-rebuild --suite library
  STREWN_TEST_RUNNER=$qemu STREWN_EDGE_PROGRAM=$folder/examples/edge-recommender/edge-recommender-static \
    pytest_as aarch64-edge tests/examples/test_edge_{recommender,vector_format}.py
  STREWN_TEST_STATIC=$folder/static pytest_as aarch64-minimal tests/platforms/test_minimal.py
  STREWN_TEST_BUILD=$folder pytest_as aarch64-search tests/platforms/test_arm_search.py
  STREWN_TEST_BUILD=$folder pytest_as aarch64-loops tests/platforms/test_arm_loops.py
  exchange_tests aarch64 "$qemu" "$folder/static/full"
}
