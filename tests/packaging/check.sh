#!/usr/bin/env bash
# Checks on the built files that need the system's tools. The first argument names the check.
set -euo pipefail

exports() { # LIBRARY HEADER_OR_FOLDER...
  local declared exported
  declared=$(grep -rhoP '^STW_API [^(]*\b\Kstw_\w+(?=\()' "${@:2}" | sort)
  exported=$(nm --dynamic --defined-only --without-symbol-versions "$1" | awk '$2 != "A" { print $3 }' | sort)
  diff <(echo "$declared") <(echo "$exported")
}

headers() { # INCLUDE_FOLDER COMPILER...
  local compile=("${@:2}" -I "$1" -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror -fsyntax-only)
  local c_headers=("$1"/strewn/*.h "$1"/strewn/*/*.h "$1"/../distributed/include/strewn/*.h)
  "${compile[@]}" -std=c99 -Wstrict-prototypes -x c "${c_headers[@]}"
  "${compile[@]}" -std=c++11 -x c++ "${c_headers[@]}"
  "${compile[@]}" -std=c++20 -x c++ - <<<"#include \"$1/../distributed/include/strewn/mpi.hpp\""
}

module_map() { # INCLUDE_FOLDER CLANG...
  local cache
  cache=$(mktemp -d)
  "${@:2}" -std=c99 -Wall -Wextra -Werror -fsyntax-only -fmodules -fmodules-cache-path="$cache" \
    -I "$1/strewn" -x c - <<'SOURCE'
#pragma clang module import Strewn
stw_status rows_of(stw_context* context, stw_tensor* table, stw_tensor* ids, stw_tensor** rows) {
  if (stw_tensor_ndim(table) > STW_MAX_NDIM) return STW_ERROR_SHAPE;
  return stw_embedding(context, table, ids, NULL, rows);
}
SOURCE
  rm -r "$cache"
}

coverage() { # CONFORMANCE_TESTS OPERATOR_REFERENCE
  local documented tags
  documented=$(grep -oP '^### \K(?!stw_)[a-z0-9_]+$' "$2" | sort -u)
  # Catch2's exit status here is the number of tags.
  tags=$({ "$1" --list-tags || true; } | grep -oP '\[\K\w+' | sort -u)
  diff <(echo "$documented") <(echo "$tags")
}

size() { # LIBRARY MOST_BYTES [STRIP]
  local stripped bytes
  stripped=$(mktemp)
  "${3:-strip}" -o "$stripped" "$1"
  bytes=$(wc -c <"$stripped")
  rm "$stripped"
  echo "$bytes bytes"
  ((bytes <= $2))
}

case $1 in
  exports) exports "${@:2}" ;;
  headers) headers "${@:2}" ;;
  module_map) module_map "${@:2}" ;;
  coverage) coverage "${@:2}" ;;
  size) size "${@:2}" ;;
  *) exit 2 ;;
esac
