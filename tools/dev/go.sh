# The Go binding.
# shellcheck shell=bash disable=SC2154

enter_go_module() {
  need "${build_packages[@]}" golang-go git jq
  stage
  cd bindings/go || return
}

test_go() {
  local events=$reports/go.go output
  enter_go_module
  output=$(go test -race -count=1 -timeout=5m -json ./...) || true
  grep '^{' <<<"$output" >"$events" || true
  # A package that does not compile is reported in plain text.
  if grep -v '^{' <<<"$output"; then echo '1 failed' >"$reports/go-build.txt"; fi
  jq -j '.Output // empty | select(test("^ *(=== |--- PASS|PASS$|[?] )") | not)' "$events"
}

programs_go() {
  local folder=$PWD/build/bindings/go/
  enter_go_module
  go build -buildvcs=false -ldflags="-r '$LD_LIBRARY_PATH'" -o "$folder" ./internal/exchange ./internal/bench
}

lint_go() {
  need go-staticcheck
  enter_go_module
  gofmt -d . | (! grep .)
  go vet ./...
  go-staticcheck ./...
}
