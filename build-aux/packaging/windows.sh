# shellcheck shell=bash
# shellcheck disable=SC2154  # build-aux/package sets the variables, and runs this in an empty folder
# The plug-in for GIMP 3 on Windows, and the command with its libraries.

need_packages zip >&2
libraries=$("$project/build-aux/windows-gimp")
build "$project/build-windows" --cross-file "$libraries/meson.ini" -Dgimp=3 -Dtests=false -Dwerror=true -Dstatic_runtime=true \
  -Dprefix=/ -Dplugin_dir=.
meson install -C "$project/build-windows" --destdir "$work" --strip --quiet >/dev/null
cp "$project/LICENSE" correlate

# The command has a folder of its own, since its libraries would take the place of GIMP's beside the plug-in.
mkdir gimp-correlate
cp -r bin/gimp-correlate.exe correlate/{correlate-opencl.exe,locale,LICENSE} "$libraries"/bin/gspawn-win64-helper*.exe gimp-correlate
# Debian's record of each library's authors and licence.
mkdir gimp-correlate/licenses
for package in zlib1g libffi8 libpcre2-8-0 gettext libglib2.0-0t64 libexpat1 libpng16-16t64 libjpeg62-turbo libtiff6 libwebp7 liblcms2-2 \
  libjson-glib-1.0-0 libexif12 libxxhash0 libexiv2-28 libvips42t64 mingw-w64-common gcc-mingw-w64-base; do
  cp "/usr/share/doc/$package/copyright" "gimp-correlate/licenses/$(dpkg-query -W -f '${source:Package}_${source:Upstream-Version}' $package).txt"
done
copy_libraries_of() {
  local name
  for name in $(objdump -p "$1" | sed -n 's/.*DLL Name: //p'); do
    [[ -f $libraries/bin/$name && ! -f gimp-correlate/$name ]] || continue
    strip -o "gimp-correlate/$name" "$libraries/bin/$name"
    copy_libraries_of "gimp-correlate/$name"
  done
}
copy_libraries_of gimp-correlate/gimp-correlate.exe

for part in correlate:gimp3 gimp-correlate:command; do
  name=$folder/gimp-correlate-$version-${part#*:}-windows-x86_64.zip
  rm -f "$name"
  zip -qr "$name" "${part%:*}"
  echo "$name"
done
