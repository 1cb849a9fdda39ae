# The parsers under libFuzzer. What it finds is left in build-fuzz.
# shellcheck shell=bash disable=SC2154

fuzz() { # NAME PROGRAM SEED...
  local corpus=build-fuzz/corpus/$1 outcome=passed
  mkdir -p "$corpus"
  cp "${@:3}" "$corpus"
  "build-fuzz/$2" "$corpus" -seed=1 -max_total_time="${STREWN_FUZZ_SECONDS:-5}" -timeout=10 -malloc_limit_mb=256 \
    -artifact_prefix="build-fuzz/$1-" 2>"$corpus.log" || outcome=failed
  tail -n "$([[ $outcome == passed ]] && echo 1 || echo 80)" "$corpus.log"
  echo "1 $outcome" >"$reports/fuzz-$1.txt"
}

test_fuzz() {
  local program files=(tests/compatibility/releases/*/files) checks=address,undefined
  need clang-19 libclang-rt-19-dev fasttext
  CC=clang-19 CXX=clang++-19 configure build-fuzz -Dsimd=one -Doptimization=0 -Ddefault_library=static \
    -Dmodules=false -Dopenblas=disabled -Donednn=disabled -Dcommand=false -Dexamples=false \
    -Dcpp_args="-g1 -fsanitize=fuzzer-no-link,$checks -fno-sanitize-recover=all"
  ninja -C build-fuzz libstrewn.a
  for program in archive onnx text; do
    clang++-19 -std=c++20 -g1 -fsanitize=fuzzer,$checks -Iinclude "tests/fuzz/$program.cpp" \
      build-fuzz/libstrewn.a -lz -o "build-fuzz/$program"
  done
  python3 tests/fuzz/deflate.py "${files[-1]}/checkpoint.npz" build-fuzz/deflated.npz
  fuzz safetensors archive "${files[-1]}"/*.safetensors
  fuzz numpy archive "${files[-1]}"/*.np[yz] build-fuzz/deflated.npz
  fuzz onnx onnx "${files[-1]}"/*.onnx
  python3 tests/fuzz/text_seeds.py build-fuzz
  fuzz text text build-fuzz/text-[0-9]
}
