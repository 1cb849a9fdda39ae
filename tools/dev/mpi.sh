# The MPI module.
# shellcheck shell=bash disable=SC2154

mpi_packages=(libopenmpi-dev openmpi-bin)

# Builds the module from now on, and the text classifier with it.
allow_mpi() {
  need "${build_packages[@]}" "${mpi_packages[@]}"
  configure build -Dmpi=enabled
}

test_mpi() {
  need "${build_packages[@]}" "${test_packages[@]}" "${mpi_packages[@]}"
  configure build -Dtests=true -Dmpi=enabled
  meson_tests build --suite mpi
}
