# Runs parts of the tests or of the lint, and what the parts share.
# shellcheck shell=bash disable=SC2034,SC2154

# Debian's pytest sees Debian's Python packages, whichever Python comes first on the PATH.
pytest='pytest-3'
command -v apt-get >/dev/null || pytest=pytest

parts_of() { # test|lint|programs|package
  compgen -A function "$1_" | cut -d_ -f2- | xargs
}

require_parts() { # test|lint|package PART...
  local part
  for part in "${@:2}"; do
    declare -F "$1_$part" >/dev/null || fail "There is no $1 part '$part'. Choose from: $(parts_of "$1")"
  done
}

# Each part leaves reports, of a kind that tools/count_tests.py reads. Its failures are counted at the
# end, so that later parts still run.
run_tests() { # [PART...]
  local part chosen=("${@:-core}")
  [[ $* != all ]] || read -ra chosen < <(parts_of test)
  require_parts test "${chosen[@]}"
  reports=$(mktemp -d)
  trap 'rm -r "$reports"' EXIT
  for part in "${chosen[@]}"; do ("test_$part"); done
  python3 tools/count_tests.py "$reports"/*
}

# A part ends at its first failure, and the others still run.
run_lint() { # [PART...]
  local part chosen=("$@") status=0
  (($#)) || read -ra chosen < <(parts_of lint)
  require_parts lint "${chosen[@]}"
  for part in "${chosen[@]}"; do
    "lint_$part" &
    wait $! || { echo "The lint of $part failed." >&2 && status=1; }
  done
  return "$status"
}

meson_tests() { # FOLDER [MESON_TEST_OPTION...]
  ninja -C "$1"
  built_tests "$@"
}

built_tests() { # FOLDER [MESON_TEST_OPTION...]
  rm -f "$1"/meson-logs/testlog*.json
  meson test --print-errorlogs -C "$@" || true
  cp "$1"/meson-logs/testlog*.json "$(mktemp -p "$reports" --suffix .json)"
}

python_tests() { # FOLDER PYTEST...
  local report=$reports/${1//\//-}.xml
  STREWN_BUILD_DIR=$PWD/build PYTHONPATH=$PWD/bindings/python \
    "${@:2}" -qrs --junitxml "$report" "$1" || (($? == 1))
  [[ -s $report ]]
}

each_file() { # XARGS_ARGUMENT... -- PATTERN...; on the files that git does not ignore
  local command=()
  while [[ $1 != -- ]]; do command+=("$1") && shift; done
  git ls-files -zco --exclude-standard "$@" | xargs -0 "${command[@]}"
}

# Writes a script that runs a command with the given settings, and with its own arguments added.
launcher() { # FILE [NAME=VALUE...] COMMAND...
  mkdir -p "${1%/*}"
  printf '#!/usr/bin/env bash\nexec env %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$1"
  chmod +x "$1"
}
