# shellcheck shell=bash
# Shared by the checks of packages: a new user in a folder of their own, and the job that must work there.

set -E
trap 'echo "${0##*/}: failed: $BASH_COMMAND" >&2' ERR
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

become_new_user() {
  cp "$1"/data/sample-*.png "$scratch"
  # The compiled kernels are kept, to save time.
  export XDG_CACHE_HOME=$1/build-cache HOME=$scratch/home LC_ALL=C.UTF-8
  unset XDG_CONFIG_HOME GIMP2_DIRECTORY GIMP3_DIRECTORY
  mkdir "$HOME"
  cd "$scratch" || exit
}

# in_path NAME COMMAND...     from now on, NAME runs the command
in_path() {
  mkdir -p "$scratch/bin"
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$(printf '%q ' "${@:2}")" >"$scratch/bin/$1"
  chmod +x "$scratch/bin/$1"
  PATH=$scratch/bin:$PATH
}

gimp_has_plug_in() {
  headless_gimp -b '(gimp-message (car (car (reverse (plug-in-correlate-devices RUN-NONINTERACTIVE)))))' 2>&1 | grep CPU
}

# check_nothing_left FOLDER...
check_nothing_left() {
  local left
  left=$(find "$@" -iname '*correlate*' 2>/dev/null || true)
  [[ -z $left ]] || fail "removing the package left $left"
}

# portable_gimp_tests [PYTEST OPTION...]     those that hold for a GIMP in a sandbox or on another system
portable_gimp_tests() {
  CORRELATE_GIMP=3 /usr/bin/python3 -B -m pytest -q -p no:cacheprovider --tb=short -m "not native" "$@"
}

# check_main_job COMMAND
check_main_job() {
  "$1" find --pattern sample-pattern.png sample-scene.png | grep '"matches":\[{"x":408.0,"y":168.0,'
  "$1" find --device Portable --pattern sample-pattern.png sample-scene.png | grep '"matches":\[{"x":408.0,"y":168.0,'
  rm -rf maps
  "$1" map --pattern sample-pattern.png --output-dir maps sample-scene.png | grep '"score":1.0'
  [[ -s maps/sample-scene.png.map.png ]]
  # GIMP writes this one.
  rm -f aligned.xcf
  "$1" align --save aligned.xcf sample-scene.png sample-scene.png >/dev/null
  grep -q '^gimp xcf' aligned.xcf
  gimp_has_plug_in
}
