# The Julia package.
# shellcheck shell=bash disable=SC2154

# Sets `julia` to a command with a depot of its own. The empty registry keeps Pkg off the network.
need_julia() {
  local depot=$PWD/build/julia
  need_environment julia julia=1.12
  build
  mkdir -p "$depot/registries/Empty"
  printf '%s\n' 'name = "Empty"' 'uuid = "00000000-0000-0000-0000-000000000001"' '[packages]' \
    >"$depot/registries/Empty/Registry.toml"
  julia=(env "JULIA_DEPOT_PATH=$depot:" JULIA_PKG_OFFLINE=true JULIA_PKG_SERVER=
    "STREWN_LIBRARY=$PWD/build/libstrewn.so.0" "$environments/julia/bin/julia" --startup-file=no)
}

# Nearly all of the time goes to compiling, so nothing is optimised, and some topics are
# interpreted. A run that ends before it has counted its cases counts as one failure.
test_julia() {
  need_julia
  stage
  echo "1 failed" | tee "$reports"/julia{,-interpreted}.txt >"$reports/julia-install.txt"
  STREWN_TEST_REPORT=$reports/julia-install.txt \
    "${julia[@]}" -O0 --compile=min bindings/julia/test/install.jl &
  # shellcheck disable=SC2016
  STREWN_TEST_REPORT=$reports/julia.txt "${julia[@]}" -O0 -e '
    using Pkg
    Pkg.activate(; temp=true)
    Pkg.develop(; path="bindings/julia")
    flags = `-O0 --threads=4 --check-bounds=auto`
    Pkg.test("Strewn"; julia_args=flags, test_args=["compiled"])' || true
  STREWN_TEST_REPORT=$reports/julia-interpreted.txt "${julia[@]}" -O0 --compile=min --threads=4 \
    --project=bindings/julia bindings/julia/test/runtests.jl interpreted || true
  wait
}

lint_julia() {
  need_julia
  "${julia[@]}" -O0 --depwarn=error --project=bindings/julia bindings/julia/test/lint.jl
}

programs_julia() {
  local programs=$PWD/bindings/julia/programs
  need_julia
  julia+=("--project=$PWD/bindings/julia")
  launcher build/bindings/julia/exchange "${julia[@]}" -O0 --compile=min "$programs/exchange.jl"
  launcher build/bindings/julia/bench "${julia[@]}" "$programs/bench.jl"
  "${julia[@]}" -e 'using Strewn' # precompiles it
}
