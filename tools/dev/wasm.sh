# The WebAssembly library.
# shellcheck shell=bash disable=SC2154

# Puts emcc and em++ on the PATH, and leaves the system's node there. Debian's Emscripten lacks much
# of C++20's library, and conda-forge's comes with a Binaryen that is too old for its compiler.
need_emscripten() {
  need_environment emscripten emscripten=4.0.9
  need_environment wasm binaryen=121 libhwy=1.4
  local root=$environments/emscripten/lib/emscripten-4.0.9
  export PATH=$root:$PATH EMSDK_PYTHON=$environments/emscripten/bin/python3 \
    EM_BINARYEN_ROOT=$environments/wasm
  if command -v ccache >/dev/null; then export EM_COMPILER_WRAPPER=ccache; fi
  # Emscripten's own recipe for zlib downloads it from GitHub.
  local system=$root/cache/sysroot
  [[ -f $system/lib/wasm32-emscripten/libz.a ]] ||
    build_zlib "$system/include" "$system/lib/wasm32-emscripten" emar emcc
} >&2

# Leaves build-wasm/libstrewn.a. Link it with em++ -msimd128 -fwasm-exceptions, and -lz.
build_wasm() {
  need "${build_packages[@]}"
  need_emscripten
  # Debian's Highway has no f64 on WebAssembly.
  configure_cross wasm "-Dheader_folders=$environments/wasm/include,/usr/include"
  ninja -C build-wasm libstrewn.a
} >&2

test_wasm() {
  need_cross_tests
  need_node
  build_wasm
  configure_cross wasm -Dtests=true
  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-10} meson_tests build-wasm
  exchange_tests wasm node "$PWD/build-wasm/tests/platforms/exchange.js"
}
