# shellcheck shell=bash
# shellcheck disable=SC2154  # build-aux/package sets the variables, and runs this in an empty folder
# The packages that are built against this system's GIMP.

need_packages dpkg-dev >&2
root=debian/gimp-correlate docs=debian/gimp-correlate/usr/share/doc/gimp-correlate

# stage STATIC-RUNTIME     installs into $root. Only the linking differs, so the second time is quick.
stage() {
  build_for_system -Dtests=false -Dstatic_runtime="$1" >&2
  rm -rf $root
  meson install -C "$system_build" --destdir "$work/$root" --quiet >/dev/null
  plug_in=$(find $root -type d -name correlate)
  programs=("$plug_in/correlate" "$plug_in/correlate-opencl" "$root/usr/bin/gimp-correlate")
  strip --remove-section=.comment "${programs[@]}"
}

stage true
mkdir "$id"
cp -r "$plug_in" "$root"/usr/share/metainfo/* "$id"
cp "$root/usr/bin/gimp-correlate" "$project/LICENSE" "$id/correlate"
name=$folder/gimp-correlate-$version-gimp$gimp-linux-$(uname -m)
tar -C "$id" --owner=0 --group=0 -czf "$name.tar.gz" correlate
echo "$name.tar.gz"
if [[ $gimp == 3 ]]; then
  "$project/build-aux/make-gex.py" "$id" "$name.gex"
  echo "$name.gex"
fi

stage false
maintainer="${DEBFULLNAME:-The gimp-correlate authors} <${DEBEMAIL:-packages@gimp-correlate.invalid}>"
install -D -m 644 -t $docs/examples "$project"/data/*-"$gimp".scm "$project"/data/*.png
install -D -m 644 -t $docs/docs "$project"/docs/*
install -m 644 -t $docs "$project"/{README,CHANGELOG}.md "$project/data/copyright"
version+=+deb$debian
printf 'gimp-correlate (%s) unstable; urgency=medium\n\n  * Packaged for Debian %s and GIMP %s.\n\n -- %s  %s\n' \
  "$version" "$debian" "$gimp" "$maintainer" "$(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")" >debian/changelog
gzip -9n <debian/changelog >$docs/changelog.gz
gzip -9n $root/usr/share/man/man1/*
cat >debian/control <<END
Source: gimp-correlate
Section: graphics
Priority: optional
Maintainer: $maintainer

Package: gimp-correlate
Architecture: any
Depends: \${shlibs:Depends}, gimp (>= $gimp), gimp (<< $((${gimp%.*} + 1)))
Recommends: ocl-icd-libopencl1 | libopencl1
Suggests: opencl-icd
Description: GIMP filters that find, align, merge and retouch
 Eight filters on one correlation engine. They show how well a pattern matches
 each place, select, erase or replace every copy of a thing, align layers, merge
 a focus stack, a bracket or a burst, stitch panoramas, mend a picture from
 another shot, and make seamless tiles. They run on the processor, or
 through OpenCL on a graphics card. The command gimp-correlate runs them on
 many files.
END
mkdir $root/DEBIAN
dpkg-shlibdeps "${programs[@]}" 2>/dev/null
dpkg-gencontrol -P$root
(cd $root && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
deb=$folder/gimp-correlate_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build $root "$deb" >/dev/null
echo "$deb"
