# The benchmarks. Cases that need more than the build have a function prepare_NAME, where their
# group's name starts with NAME.
# shellcheck shell=bash disable=SC2154

run_bench() { # [ARGUMENT...]
  local groups name run=(env "PYTHONPATH=$PWD/bindings/python" "PATH=$PATH:$environments/text/bin"
    "$environments/peers/bin/python" benchmarks/run.py)
  need "${build_packages[@]}" fasttext wordnet-base python3-imageio
  need_environment peers "${peer_packages[@]}"
  build -Dbenchmarks=true
  allow_cuda "$@"
  groups=$("${run[@]}" --list "$@" 2>/dev/null | cut -d: -f1 | uniq | tr 'A-Z ' a-z_) || true
  for name in $(parts_of prepare); do
    if grep -q "^$name" <<<"$groups"; then ("prepare_$name") >&2; fi
  done
  exec "${run[@]}" "$@"
}

# Each binding's `exchange` and `bench`, in build/bindings.
prepare_bindings() {
  local part
  for part in $(parts_of programs); do ("programs_$part"); done
}

# FBGEMM 1.N is built for PyTorch 2.(N + 5).
install_fbgemm() {
  local torch minor
  torch=("$environments"/peers/conda-meta/pytorch-2.*.json)
  IFS=. read -r _ minor _ <<<"${torch[0]##*/}"
  install_peer "fbgemm-gpu-cpu==1.$((minor - 5)).*"
}

prepare_bag() { install_fbgemm; }
prepare_many_tables() { install_fbgemm; }
prepare_widths() { install_fbgemm; }
prepare_many_cores() { need valgrind; }
prepare_search() { install_peer faiss-cpu; }

# MXNet 1.9 imports only with a NumPy before 1.24. A failure skips its cases.
prepare_mxnet() {
  local python=$environments/mxnet/bin/python
  (need_environment mxnet python=3.10 numpy=1.23 requests pip) || return 0
  install_into mxnet mxnet==1.9.1 || return 0
  launcher build/benchmarks/in-mxnet "$python" "$PWD/benchmarks/workloads/beside_mxnet/program.py"
}

# LIBMF's package compiles its scalar loops unless it is told otherwise.
prepare_ratings() {
  local flags
  flags=$(vector_flags)
  flags="-O3 ${flags:+$flags -DUSEAVX}"
  CFLAGS=$flags CXXFLAGS=$flags install_peer --no-cache-dir libmf==0.9.2
}

# PyPI's SciPy brings OpenBLAS, with which `implicit` is quicker than with conda-forge's MKL.
# lightfm-next is LightFM for Python 3.12. A failure skips their cases.
prepare_implicit_feedback() {
  local folder=$environments/recommenders
  [[ -x $folder/bin/pip ]] || "$environments/peers/bin/python" -m venv "$folder"
  "$folder/bin/pip" install -q implicit==0.7.3 lightfm-next==1.19.0 || return 0
  launcher build/benchmarks/in-recommenders "$folder/bin/python" -P "$PWD/benchmarks/workloads/ready_made/in_peers.py"
}

# Without its dependencies, so that PyTorch and NumPy stay conda-forge's.
install_into() { # ENVIRONMENT PIP_ARGUMENT...
  "$environments/$1/bin/python" -m pip install -q --no-deps --root-user-action ignore "${@:2}"
}

# A failure skips its cases.
install_peer() { install_into peers "$@" || true; }

prepare_captured_steps() { build_version_0_1; }
prepare_exports() { build_version_0_1; }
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
