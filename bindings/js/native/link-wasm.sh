#!/bin/sh
# usage: link-wasm.sh LIBSTREWN.A
# Links dist/strewn.wasm from a build with cross/wasm.ini. src/engine/wasm.ts is its only glue.
set -eu
here=$(dirname "$0")
dist=$here/../dist

link() {
  emcc -Wno-version-check -sSTANDALONE_WASM --no-entry -sFILESYSTEM=0 "$@" -lz
}

link -O1 -msimd128 -fwasm-exceptions -I"$here/../../../include" "$here/wasm.c" "$1" -sDEFAULT_TO_CXX \
  -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=8MB -sSTACK_SIZE=1MB -Wl,--stack-first \
  -Wl,--wrap=_ZNSt3__220__d2fixed_buffered_nEPcS0_dj --profiling-funcs \
  -sEXPORTED_FUNCTIONS=_strewn_call,_malloc,_free -o "$dist/strewn.wasm"
# Binaryen's -Os only tidies code that has been compiled already, the kernels for speed. Sorting the
# functions by name puts a template's instances side by side, where gzip finds their repeats.
"$(em-config BINARYEN_ROOT)/bin/wasm-opt" --enable-simd --enable-exception-handling \
  --enable-bulk-memory --enable-nontrapping-float-to-int --enable-multivalue --enable-reference-types \
  --low-memory-unused --zero-filled-memory -Os -Os --reorder-functions-by-name --strip-producers \
  "$dist/strewn.wasm" -o "$dist/strewn.wasm"

# The copy for bundlers is compressed first, since text would hide its repeats from gzip.
link -Os "$here/inflate.c" -sMALLOC=emmalloc -sEXPORTED_FUNCTIONS=_inflated,_malloc -o "$dist/inflate.wasm"
cd "$dist"
node -p 'const code = fs.readFileSync("strewn.wasm");
  util.format("export default %j;", {
    size: code.length,
    deflated: zlib.deflateSync(code, { level: 9 }).toString("base64"),
    inflater: fs.readFileSync("inflate.wasm", "base64"),
  })' >strewn-wasm.js
rm inflate.wasm
