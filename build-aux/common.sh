# shellcheck shell=bash
# Shared by the scripts in this folder.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
downloads=${XDG_CACHE_HOME:-$HOME/.cache}/gimp-correlate-tools
debian=$(sed -n 's/^VERSION_ID="\(.*\)"/\1/p' /etc/os-release)
# shellcheck disable=SC2034  # for the packages
id=org.gimp.GIMP.Plugin.Correlate version=$(sed -n "s/^  version: '\(.*\)',/\1/p" "$project/meson.build")

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
  local package missing=()
  command -v apt-get >/dev/null || fail "this script needs Debian; docs/building.md has the steps for other systems"
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs a program that Debian lacks from conda-forge, into $downloads/NAME.
need_from_conda() {
  [[ -d $downloads/$1/conda-meta ]] && return
  command -v micromamba >/dev/null || fail "$1 comes from conda-forge; install micromamba first"
  micromamba create -y -q -p "$downloads/$1" --override-channels -c conda-forge "$1" >/dev/null
}

engine_packages=(g++ meson ninja-build pkgconf python3 libeigen3-dev opencl-headers opencl-clhpp-headers)
# Debian 12 and Ubuntu 24.04 have GIMP 2.10; later releases have GIMP 3.
if [[ $debian == 12 || $debian == 24.04 ]]; then
  gimp=2.10 gimp_packages=(gimp libgimp2.0-dev)
else
  gimp=3 gimp_packages=(gimp libgimp-3.0-dev)
fi
gimp_packages+=(libjson-glib-dev libvips-dev libexiv2-dev libtiff-dev liblcms2-dev libxxhash-dev gettext python3-markdown)
export gimp gimp_packages engine_packages

headless_gimp() {
  # After an error, GIMP 3 runs no further script.
  local quit=--quit
  [[ $gimp == 3 ]] || quit='--batch=(gimp-quit 0)'
  LC_ALL=C.UTF-8 gimp-console -i -d -f --batch-interpreter=plug-in-script-fu-eval "$@" "$quit"
}

# The build that the packages are made from, and that the tests install elsewhere.
build_for_system() {
  need_packages "${engine_packages[@]}" "${gimp_packages[@]}"
  system_build=$project/build-system-$debian
  build "$system_build" -Dgimp="$gimp" -Dprefix=/usr -Dplugin_dir="$(pkgconf --variable=gimplibdir "gimp-${gimp%.*}.0")/plug-ins" "$@"
}

# build FOLDER [MESON OPTION...]
build() {
  local folder=$1
  shift
  mkdir -p "$folder"
  if [[ -f $folder/build.ninja ]]; then set -- --reconfigure "$@"; fi
  if ! { meson setup "$folder" "$project" "$@" && ninja -C "$folder" -j "$(nproc)"; } >"$folder/log" 2>&1; then
    cat "$folder/log" >&2
    fail "the build in $folder failed"
  fi
}

# Puts the upstream tarballs of Debian's source packages into the current folder.
download_sources() {
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists"
    -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
  if [[ ! -d lists ]]; then
    as_root apt-get update -qq
    # shellcheck disable=SC2016  # these are apt's own fields
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' | sort -u >sources.list
    mkdir -p lists/partial
    "${apt[@]}" update
  fi
  "${apt[@]}" source --download-only --only-source "$@" >/dev/null
}
