# shellcheck shell=bash
# shellcheck disable=SC2154  # build-aux/package sets the variables, and runs this in an empty folder
# The Flatpak extension, as a single file.

command -v flatpak-builder >/dev/null || need_packages flatpak flatpak-builder appstream-compose git elfutils >&2
sdk=$(flatpak info --show-sdk org.gimp.GIMP//stable) || fail "install GIMP first: flatpak install flathub org.gimp.GIMP"
flatpak info "$sdk" >/dev/null || fail "install GIMP's SDK first: flatpak install flathub $sdk"

# The manifest builds from the whole checkout, so it gets a copy without the build folders.
mkdir source
git -C "$project" ls-files -z --cached --others --exclude-standard | tar -C "$project" --null -T - -c | tar -C source -x
manifest=source/build-aux/packaging/$id.yml
# An extension must be built with the SDK that GIMP was.
sed -i "s|^sdk: .*|sdk: $sdk|" "$manifest"
# Beside its state, since it links files between the two.
flatpak-builder --force-clean --disable-rofiles-fuse --state-dir "$downloads/flatpak-builder" --repo repository \
  "$downloads/flatpak-builder-result" "$manifest" >log 2>&1 || fail "the build failed:"$'\n'"$(tail -n 60 log)"
bundle=$folder/gimp-correlate-$version-$(flatpak --default-arch).flatpak
flatpak build-bundle --runtime repository "$bundle" "$id" 3
echo "$bundle"
