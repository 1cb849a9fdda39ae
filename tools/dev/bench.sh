# The benchmarks. A group of cases that needs more than the build has a function named prepare_GROUP.
# shellcheck shell=bash disable=SC2154

run_bench() { # [ARGUMENT...]
  local group run=(env "PYTHONPATH=$PWD/bindings/python" "$environments/peers/bin/python" benchmarks/run.py)
  need "${build_packages[@]}" fasttext wordnet-base python3-imageio
  need_environment peers "${peer_packages[@]}"
  build -Dbenchmarks=true
  allow_cuda "$@"
  for group in $("${run[@]}" --list "$@" 2>/dev/null | grep -o '^[a-z ]*:' | uniq | tr ' ' _); do
    if declare -F "prepare_${group%:}" >/dev/null; then ("prepare_${group%:}") >&2; fi
  done
  exec "${run[@]}" "$@"
}

# Each binding's `exchange` and `bench`, in build/bindings.
prepare_bindings() {
  local part
  for part in $(parts_of programs); do ("programs_$part"); done
}

prepare_captured_steps() { build_version_0_1; }
prepare_safety() { build_version_0_1; }

# The released library, with its modules for matmul.
build_version_0_1() {
  local commit=288a9642456d89b42266a10770618cf185f506b3
  git cat-file -e "$commit" 2>/dev/null || return 0
  [[ -d build-0.1 ]] || git archive --prefix build-0.1/ "$commit" | tar -x
  cd build-0.1 || exit
  configure build -Dexamples=false -Dcommand=false -Dcuda=disabled
  ninja -C build
}
