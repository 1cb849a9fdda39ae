# The JavaScript package.
# shellcheck shell=bash disable=SC2154

# npm installs from a folder of a git repository since version 11.
need_node() {
  local version
  version=$(npm --version 2>/dev/null) || version=0
  ((${version%%.*} < 11)) || return 0
  need_environment node nodejs=24
  export PATH=$environments/node/bin:$PATH
}

is_stale() { # TARGET SOURCE...
  [[ ! -e $1 || -n $(find "${@:2}" -newer "$1" -print -quit) ]]
}

need_modules() { # FOLDER
  need_node
  if is_stale "$1/node_modules/.package-lock.json" "$1/package-lock.json"; then
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --no-update-notifier
  fi
} >&2

compile_js() (
  need_modules bindings/js
  cd bindings/js || exit
  if is_stale dist/index.js src tsconfig.json; then node_modules/.bin/tsc; fi
) >&2

# Leaves the package ready to import, with both engines in bindings/js/dist.
build_js() {
  local dist=bindings/js/dist
  need_node
  build_wasm
  mkdir -p $dist
  compile_js &
  node bindings/js/native/build-addon.js
  if is_stale $dist/strewn-wasm.js build-wasm/libstrewn.a bindings/js/native; then
    bindings/js/native/link-wasm.sh build-wasm/libstrewn.a
  fi
  wait $!
} >&2

# Packs build/bindings/js/strewn-VERSION.tgz.
package_js() {
  build_js
  mkdir -p build/bindings/js
  rm -f build/bindings/js/*.tgz
  cp LICENSE bindings/js
  npm pack ./bindings/js --ignore-scripts --silent --pack-destination build/bindings/js
} >&2

js_program() { # NAME ENGINE SCRIPT
  launcher "build/bindings/js/$1" "STREWN_ENGINE=$2" "STREWN_LIBRARY=$PWD/build/libstrewn.so.0" \
    "NODE_PATH=$environments/onnxruntime-web/node_modules" "$(command -v node)" "$PWD/bindings/js/programs/$3"
}

programs_js() {
  build
  need_node
  compile_js
  node bindings/js/native/build-addon.js
  js_program exchange native exchange.js
  js_program bench native bench.js
} >&2

prepare_wasm() {
  build_js
  npm install --prefix "$environments/onnxruntime-web" --ignore-scripts --no-audit --no-fund onnxruntime-web
  js_program bench-wasm wasm bench.js
  js_program serve-wasm wasm serve.js
}

node_tests() { # NAME FILE...
  NO_COLOR=1 FORCE_COLOR=0 node --test --test-concurrency 2 --test-reporter dot --test-reporter-destination stdout \
    --test-reporter junit --test-reporter-destination "$reports/js-$1.xml" "${@:2}" || (($? == 1))
}

test_js() {
  local engine
  need git chromium
  stage
  package_js
  need_modules bindings/js/test/package
  for engine in native wasm; do STREWN_ENGINE=$engine node_tests $engine bindings/js/test/*.test.js; done
  node_tests package bindings/js/test/package/*.test.js
}

lint_js() {
  need g++
  need_modules bindings/js
  export PATH=$PWD/bindings/js/node_modules/.bin:$PATH
  (cd bindings/js && eslint --max-warnings 0) &
  compile_js
  cd bindings/js || exit
  tsc -p tsconfig.programs.json
  tsc -p tsconfig.types.json
  prettier --check --log-level warn .
  CFLAGS=-Werror node native/build-addon.js
  wait $!
}
