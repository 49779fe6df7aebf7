# shellcheck shell=bash
# shellcheck disable=SC2154  # common.sh sets $downloads and $project
# Building for another system.

# Debian's source of CMocka, built into PREFIX.
cross_cmocka() (
  local prefix=$1 system=$2 compiler=$3
  mkdir -p "$prefix/source"
  cd "$prefix/source" || exit
  download_sources cmocka
  tar -xf cmocka_*.orig.tar.xz
  cmake -S cmocka-* -B build -G Ninja -DCMAKE_SYSTEM_NAME="${system^}" -DCMAKE_C_COMPILER="$compiler" \
    -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib -DWITH_EXAMPLES=OFF
  cmake --build build --target install
)

# write_cross_file PREFIX SYSTEM PROCESSOR TRIPLET [COMPILER'S SUFFIX]     makes PREFIX/meson.ini, for the libraries there
write_cross_file() {
  local prefix=$1 system=$2 processor=$3 triplet=$4 suffix=${5:-}
  ln -sfn -t "$prefix/include" /usr/include/CL /usr/include/eigen3/Eigen
  cat >"$prefix/meson.ini" <<END
[binaries]
c = ['ccache', '$triplet-gcc$suffix']
cpp = ['ccache', '$triplet-g++$suffix']
ar = '$triplet-ar'
strip = '$triplet-strip'
windres = '$triplet-windres'
pkgconfig = 'pkgconf'
[built-in options]
cpp_args = ['-isystem', '$prefix/include']
c_link_args = ['-L$prefix/lib']
cpp_link_args = ['-L$prefix/lib']
[properties]
pkg_config_libdir = '$prefix/lib/pkgconfig'
needs_exe_wrapper = true
[host_machine]
system = '$system'
cpu_family = '$processor'
cpu = '$processor'
endian = 'little'
END
}

# cross_build FOLDER SYSTEM PROCESSOR TRIPLET [COMPILER'S SUFFIX [MESON OPTION...]]     the engine and its tests
cross_build() {
  local folder=$1 prefix=$downloads/$4
  need_packages cmake xz-utils
  if [[ ! -f $prefix/lib/pkgconfig/cmocka.pc ]]; then
    rm -rf "$prefix"
    cross_cmocka "$prefix" "$2" "$4-gcc${5:-}" >/dev/null
  fi
  write_cross_file "$prefix" "${@:2:4}"
  build "$folder" --cross-file "$prefix/meson.ini" -Dgimp=none -Dwerror=true -Doptimization=2 "${@:6}"
}
