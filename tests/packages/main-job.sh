# shellcheck shell=bash
# Shared by the checks of packages: a new user in a folder of their own, and the job that must work there.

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

# check_main_job COMMAND
check_main_job() {
  "$1" find --pattern sample-pattern.png sample-scene.png | grep '"matches":\[{"x":408.0,"y":168.0,'
  "$1" find --device Portable --pattern sample-pattern.png sample-scene.png | grep '"matches":\[{"x":408.0,"y":168.0,'
  rm -rf maps
  "$1" map --pattern sample-pattern.png --output-dir maps sample-scene.png | grep '"score":1.0'
  [[ -s maps/sample-scene.png.map.png ]]
  # GIMP must find the plug-in too.
  headless_gimp -b '(gimp-message (car (car (reverse (plug-in-correlate-devices RUN-NONINTERACTIVE)))))' 2>&1 | grep CPU
}
