# Tokenizers, embedders and fastText's models, beside their own packages.
# shellcheck shell=bash disable=SC2154

text_packages=(tokenizers==0.23.3 model2vec==0.13.0 sentence-transformers==6.3.0 transformers==5.27.1
  scikit-learn==1.10.0)

# PyPI's packages, over conda-forge's PyTorch.
need_text_peers() {
  need wordnet-base fasttext
  need_environment peers "${peer_packages[@]}"
  [[ -x $environments/text/bin/pip ]] || "$environments/peers/bin/python" -m venv --system-site-packages "$environments/text"
  "$environments/text/bin/pip" install -q "${text_packages[@]}"
} >&2

text_tests() { # FOLDER
  need "${build_packages[@]}" "${test_packages[@]}"
  need_text_peers
  build -Dtests=true
  python_tests "$1" "$environments/text/bin/python" -m pytest -o pythonpath="$PWD/tests/text"
}

test_text() { text_tests tests/text; }

test_models() { text_tests tests/models; }

# These download about 1 GB of models from the Hugging Face hub.
test_hub() { text_tests tests/hub; }

# Both packages were rewritten for speed, so the benchmark races a version from each side of that.
prepare_text_in() {
  local peer
  need_text_peers
  for peer in tokenizers==0.23.3 tokenizers==1.0.1 model2vec==0.9.0 model2vec==0.13.0 fasttext-wheel==0.9.2; do
    [[ -d $environments/text/$peer ]] || "$environments/text/bin/pip" install -q --no-deps --target "$environments/text/$peer" "$peer"
    launcher "build/benchmarks/in-${peer/==/-}" "PYTHONPATH=$environments/text/$peer" \
      "$environments/text/bin/python" "$PWD/benchmarks/workloads/text/program.py"
  done
}

prepare_encoders() { need_text_peers; }
