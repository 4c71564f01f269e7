# shellcheck shell=bash
# What the scripts that build something share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export HOOKLINE_TOOLS=${HOOKLINE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hookline}
# A compiler here can take 2 GB, so Ninja's default of two more jobs than cores is too many for a small machine.
jobs=$(nproc)

# configure NAME [MESON OPTIONS...]: sets up build/NAME, and leaves its path in $build.
configure() {
  build=$root/build/$1
  shift
  local again=()
  [[ ! -e $build/build.ninja ]] || again=(--reconfigure)
  mkdir -p "$build"
  meson setup "${again[@]}" "$build" "$root" -Ddevelopment=true -Dtools="$HOOKLINE_TOOLS" -Ddebug=false "$@" \
    >"$build.log" || { cat "$build.log" >&2 && return 1; }
}

# compile [TARGET...]
compile() { ninja -C "$build" -j "$jobs" -k 0 "$@"; }
