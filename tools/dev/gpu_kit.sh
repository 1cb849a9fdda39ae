# The GPU kit.
# shellcheck shell=bash disable=SC2154

# The kit's module has a folder of its own, so the one that build/ installs has no line information.
pack_gpu_kit() { # [--emulated] [-DMESON_OPTION...] [PACKER_OPTION...]
  local argument targets root=$PWD packer=() options=() folder=build-kit module=libstrewn-cuda.so
  local kind=(-Dcuda=enabled -Dgpu_line_info=true -Dexamples=false)
  for argument; do
    case $argument in
      --emulated)
        need libboost-context-dev python3-pytest
        folder=build-emulated module=tests/cuda/libstrewn-cuda.so
        kind=(-Dcuda=disabled -Dgpu_emulation=true -Dtests=true -Doptimization=1)
        ;;
      -D*) options+=("$argument") ;;
      *) packer+=("$argument") ;;
    esac
  done
  need "${build_packages[@]}" catch2 binutils python3
  need_nvcc
  configure build -Dtests=true -Dbenchmarks=true
  configure "$folder" -Dcommand=false "${kind[@]}" "${options[@]}"
  mapfile -t targets < <(python3 tools/pack_gpu_kit.py --targets)
  ninja -C build "${targets[@]}" >&2
  ninja -C "$folder" "$module" >&2
  cd "$caller" || exit
  exec python3 "$root/tools/pack_gpu_kit.py" --module "$root/$folder/$module" "${packer[@]}"
}
