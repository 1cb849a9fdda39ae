# The R package.
# shellcheck shell=bash disable=SC2154

r_packages=(r-base-core gcc make)
r_folder=$PWD/build/bindings/r

# Building from the tarball leaves no object files in the checkout.
pack_r() {
  local source=$PWD/bindings/r
  stage
  rm -rf "$r_folder"/strewn*
  mkdir -p "$r_folder"
  (cd "$r_folder" && R CMD build "$source")
  STREWN_TARBALL=$(echo "$r_folder"/strewn_*.tar.gz)
  MAKEFLAGS=-j$(nproc)
  export STREWN_TARBALL MAKEFLAGS
} >&2

test_r() {
  local check=$r_folder/strewn.Rcheck outcome=passed
  need "${build_packages[@]}" "${r_packages[@]}" git r-cran-{testthat,bit64,jsonlite,lme4,remotes}
  pack_r
  # The check looks its dependencies up in a repository, so it gets an empty one.
  mkdir -p "$r_folder/repository/src/contrib"
  touch "$r_folder/repository/src/contrib/PACKAGES"
  echo "options(repos = c(CRAN = 'file://$r_folder/repository'))" >"$r_folder/profile.R"
  export R_PROFILE_USER=$r_folder/profile.R STREWN_TEST_VECTORS=$PWD/bindings/vectors LC_ALL=C.UTF-8
  _R_CHECK_TESTS_NLINES_=0 R CMD check --no-manual --output="$r_folder" "$STREWN_TARBALL" || true
  grep -qx 'Status: OK' "$check/00check.log" || outcome=failed
  echo "1 $outcome" >"$reports/r-check.txt"
  cd bindings/r/installation && Rscript count.R "$check/tests/results.rds" "$reports/r.txt"
}

programs_r() {
  local program
  need "${build_packages[@]}" "${r_packages[@]}"
  pack_r
  mkdir -p "$r_folder/library"
  R CMD INSTALL --no-docs -l "$r_folder/library" "$STREWN_TARBALL" >&2
  for program in exchange bench; do
    launcher "$r_folder/$program" "R_LIBS=$r_folder/library" Rscript --vanilla "$PWD/bindings/r/programs/$program.R"
  done
}

lint_r() {
  need "${r_packages[@]}" r-cran-lintr shellcheck
  shellcheck bindings/r/configure bindings/r/cleanup
  gcc -std=c11 -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror -Iinclude \
    -isystem "$(Rscript -e 'cat(R.home("include"))')" bindings/r/src/*.c
  cd bindings/r && Rscript -e 'found <- lintr::lint_dir(); print(found); quit(status = length(found) > 0)'
}
