# What the builds for other platforms share.
# shellcheck shell=bash disable=SC2154

need_cross_tests() { # DEBIAN_PACKAGE...
  need "${build_packages[@]}" catch2 python3-pytest "$@"
}

# Configures build-PLATFORM from cross/PLATFORM.ini.
configure_cross() { # PLATFORM [MESON_OPTION...]
  local folder=build-$1
  # Meson finds ccache by itself only for this machine's compiler.
  [[ ! -d /usr/lib/ccache ]] || PATH=/usr/lib/ccache:$PATH
  if [[ ! -f $folder/build.ninja ]]; then
    meson setup -Dtests=false --cross-file "cross/$1.ini" "$folder" "${@:2}"
  elif (($# > 1)); then
    ninja -C "$folder" build.ninja
    meson configure "$folder" "${@:2}"
  fi
} >&2

# With package lists of its own, so that the system's stay as they are.
download_source() { # FOLDER DEBIAN_SOURCE_PACKAGE
  local archive
  # shellcheck disable=SC2016
  archive=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' 'Component: main' \
    'Identifier: Packages' | grep -m1 -E '/(debian|ubuntu)/? [a-z]+$')
  mkdir -p "$1/lists/partial"
  echo "deb-src $archive main" >"$1/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$1/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$1/lists" -o "Dir::Cache=$1" -o "APT::Sandbox::User=$(id -un)")
  (cd "$1" && "${apt[@]}" update && "${apt[@]}" source --download-only "$2")
}

# Compiles zlib from Debian's sources, for a platform that has no package of it.
build_zlib() { # INCLUDE_FOLDER LIBRARY_FOLDER AR CC...
  local work
  need bzip2
  work=$(mktemp -d)
  download_source "$work" zlib
  mkdir -p "$1" "$2"
  (
    cd "$work" || exit
    tar -xf zlib_*.orig.tar.* --strip-components 1
    "${@:4}" -O2 -w -c adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c
    cp zlib.h zconf.h "$1"
    "$3" rcs "$2/libz.a" ./*.o
  )
  rm -r "$work"
} >&2

# Has this machine and the platform open each other's models.
exchange_tests() { # PLATFORM COMMAND...; the command runs that platform's tests/platforms/exchange
  configure build -Dtests=true
  ninja -C build tests/platforms/exchange >&2
  STREWN_FOREIGN_EXCHANGE=${*:2} pytest_as "$1-exchange" tests/platforms/test_exchange.py
}

pytest_as() { # REPORT_NAME FILE [PYTEST_OPTION...]
  python_tests "$2" "$pytest" "${@:3}"
  mv "$reports/${2//\//-}.xml" "$reports/$1.xml"
}
