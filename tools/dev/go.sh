# The Go binding.
# shellcheck shell=bash disable=SC2154

enter_go_module() {
  need "${build_packages[@]}" git jq
  command -v go >/dev/null || need golang-go
  stage
  cd bindings/go || return
}

test_go() {
  local events=$reports/go.go output
  enter_go_module
  output=$(go test -race -count=1 -timeout=5m -json ./...) || true
  grep '^{' <<<"$output" >"$events" || true
  # Before Go 1.24, a package that does not compile is reported in plain text.
  if grep -v '^{' <<<"$output"; then echo '1 failed' >"$reports/go-build.txt"; fi
  jq -j '.Output // empty | select(test("^ *(=== |--- PASS|PASS$|[?] )") | not)' "$events"
}

programs_go() {
  local folder=$PWD/build/bindings/go/
  enter_go_module
  go build -buildvcs=false -ldflags="-r '$LD_LIBRARY_PATH'" -o "$folder" ./internal/exchange ./internal/bench
}

# staticcheck cannot read the packages of a Go that is newer than itself. This one knows Go 1.26.
lint_go() {
  need_environment staticcheck staticcheck=2026.1
  enter_go_module
  gofmt -d . | (! grep .)
  go vet ./...
  "$environments/staticcheck/bin/staticcheck" ./...
}
