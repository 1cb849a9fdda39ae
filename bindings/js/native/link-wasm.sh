#!/bin/sh
# usage: link-wasm.sh LIBSTREWN.A
# Links dist/strewn.wasm from a build with cross/wasm.ini. src/engine/wasm.ts is its only glue.
set -eu
here=$(dirname "$0")
# Binaryen's -Os only tidies code that has been compiled already, the kernels for speed.
emcc -O2 -Wno-version-check -msimd128 -fwasm-exceptions -I"$here/../../../include" "$here/wasm.c" "$1" -lz \
  -sDEFAULT_TO_CXX -sSTANDALONE_WASM --no-entry -sFILESYSTEM=0 \
  -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=8MB -sSTACK_SIZE=1MB -Wl,--stack-first \
  -sBINARYEN_EXTRA_PASSES=-Os -sEXPORTED_FUNCTIONS=_strewn_call,_malloc,_free -o "$here/../dist/strewn.wasm"
# The copy for bundlers. Gzip finds the repeats in hexadecimal that base64 hides, and saves a sixth.
node -p 'util.format("export default %j;", fs.readFileSync(0, "hex"))' \
  <"$here/../dist/strewn.wasm" >"$here/../dist/strewn-wasm.js"
