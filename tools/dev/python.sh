# The Python binding, and the tests that are written with it.
# shellcheck shell=bash disable=SC2154

peer_packages=(python=3.12 pytorch-cpu numpy jax onnxruntime onnx onnxscript safetensors pytest
  matplotlib-base)

test_python() {
  local folder
  need_environment peers "${peer_packages[@]}"
  need catch2 binutils
  need_nvcc # for the GPU kit's `rebuild`
  build -Dtests=true -Dbenchmarks=true
  for folder in bindings/python/tests tests/command benchmarks/tests; do
    python_tests "$folder" "$environments/peers/bin/python" -m pytest
  done
}

programs_python() {
  local program
  need_environment peers "${peer_packages[@]}"
  build
  for program in exchange bench; do
    launcher "build/bindings/python/$program" "PYTHONPATH=$PWD/bindings/python" \
      "$environments/peers/bin/python" "$PWD/bindings/python/programs/$program.py"
  done
}

test_onnx() {
  need "${build_packages[@]}" "${test_packages[@]}" libonnx-testdata
  need_environment peers "${peer_packages[@]}"
  build -Dtests=true
  python_tests tests/onnx "$environments/peers/bin/python" -m pytest
}

lint_python() {
  local tools=$environments/lint/bin
  need_environment lint python=3.12 ruff mypy numpy
  "$tools/ruff" format --check
  "$tools/ruff" check
  "$tools/mypy"
}
