# The phone app.
# shellcheck shell=bash disable=SC2154

# Leaves the site in build/mobile, and prints its size, with no end of line.
build_mobile() {
  build_js
  need_modules examples/mobile
  rm -rf build/mobile
  node examples/mobile/build.js "$PWD/build/mobile"
}

serve_mobile() { # [PORT]
  local port=${1:-8000}
  [[ $port =~ ^[0-9]+$ ]] || fail "usage: ./dev example mobile [PORT]"
  build_mobile
  echo "; open http://127.0.0.1:$port"
  exec python3 -m http.server --bind 127.0.0.1 --directory build/mobile "$port" >/dev/null
}

test_mobile() {
  need chromium fonts-roboto-unhinted python3-imageio
  build_mobile >/dev/null
  STREWN_ENGINE=wasm node_tests mobile examples/mobile/test/*.test.js
}

lint_mobile() {
  compile_js
  need_modules examples/mobile
  cd examples/mobile || exit
  export PATH=$PWD/node_modules/.bin:$PATH
  eslint --max-warnings 0
  tsc
  prettier --check --log-level warn .
}
