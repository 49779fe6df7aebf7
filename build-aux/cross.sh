# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh sets $downloads and $project
# For build-aux/test: building the engine and its tests for another system.

# Debian's source of CMocka, built into PREFIX.
cross_cmocka() (
  local prefix=$1 system=$2 compiler=$3 apt
  mkdir -p "$prefix/source/lists/partial"
  cd "$prefix/source" || exit
  # shellcheck disable=SC2016  # these are apt's own fields
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' | sort -u >sources.list
  apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$PWD/lists"
    -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source --download-only cmocka
  tar -xf cmocka_*.orig.tar.xz
  cmake -S cmocka-* -B build -G Ninja -DCMAKE_SYSTEM_NAME="${system^}" -DCMAKE_C_COMPILER="$compiler" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DWITH_EXAMPLES=OFF
  cmake --build build --target install
)

# cross_build FOLDER SYSTEM PROCESSOR TRIPLET [COMPILER'S SUFFIX [MESON OPTION...]]
cross_build() {
  local folder=$1 system=$2 processor=$3 triplet=$4 suffix=${5:-} prefix=$downloads/$4
  need_packages cmake xz-utils
  if [[ ! -f $prefix/lib/pkgconfig/cmocka.pc ]]; then
    rm -rf "$prefix"
    as_root apt-get update -qq
    cross_cmocka "$prefix" "$system" "$triplet-gcc$suffix" >/dev/null
  fi
  ln -sfn -t "$prefix/include" /usr/include/CL /usr/include/eigen3/Eigen
  cat >"$prefix/meson.ini" <<END
[binaries]
cpp = ['ccache', '$triplet-g++$suffix']
ar = '$triplet-ar'
strip = '$triplet-strip'
pkgconfig = 'pkgconf'
[built-in options]
cpp_args = ['-isystem', '$prefix/include']
[properties]
pkg_config_libdir = '$prefix/lib/pkgconfig'
needs_exe_wrapper = true
[host_machine]
system = '$system'
cpu_family = '$processor'
cpu = '$processor'
endian = 'little'
END
  build "$folder" --cross-file "$prefix/meson.ini" -Dgimp=none -Dwerror=true -Doptimization=2 "${@:6}"
}
