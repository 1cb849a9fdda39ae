# Windows, under Wine.
# shellcheck shell=bash disable=SC2154

test_windows() {
  need_cross_tests g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64
  export WINEPREFIX=$environments/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  [[ -f $WINEPREFIX/system.reg ]] || wineboot --init >&2
  configure_cross windows -Dtests=true -Dsimd=one -Dcpp_args="$(vector_flags)"
  STREWN_TEST_ONE_IN=${STREWN_TEST_ONE_IN:-4} meson_tests build-windows
  WINEPATH=$PWD/build-windows exchange_tests windows wine "$PWD/build-windows/tests/platforms/exchange.exe"
}
