# The extension for Flathub's GIMP 3. build-aux/package --flatpak builds it.
id: org.gimp.GIMP.Plugin.Correlate
branch: '3'
runtime: org.gimp.GIMP
runtime-version: stable
sdk: org.gnome.Sdk//48
build-extension: true
separate-locales: false
build-options:
  prefix: /app/extensions/Correlate
  libdir: /app/extensions/Correlate/lib
  prepend-pkg-config-path: /app/extensions/Correlate/lib/pkgconfig
  prepend-ld-library-path: /app/extensions/Correlate/lib
  cxxflags: -isystem /app/extensions/Correlate/include
  strip: true
cleanup:
  - /include
  - /lib/pkgconfig
  - /share/locale
  - /share/man
  - '*.a'
modules:
  - name: headers
    buildsystem: simple
    build-commands:
      - mkdir -p ${FLATPAK_DEST}/include/CL
      - cp -r eigen/Eigen ${FLATPAK_DEST}/include
      - cp opencl/CL/*.h opencl-cpp/include/CL/*.hpp ${FLATPAK_DEST}/include/CL
    sources:
      - type: archive
        dest: eigen
        url: https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.bz2
        sha256: b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626
      - type: archive
        dest: opencl
        url: https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2024.10.24.tar.gz
        sha256: 159f2a550592bae49859fee83d372acd152328fdf95c0dcd8b9409f8fad5db93
      - type: archive
        dest: opencl-cpp
        url: https://github.com/KhronosGroup/OpenCL-CLHPP/archive/refs/tags/v2024.10.24.tar.gz
        sha256: 51aebe848514b3bc74101036e111f8ee98703649eec7035944831dc6e05cec14

  # These two are for the command alone. libvips reads the formats whose libraries GIMP and its runtime have.
  - name: xxhash
    buildsystem: simple
    build-commands:
      - make PREFIX=${FLATPAK_DEST} install_libxxhash install_libxxhash.includes install_libxxhash.pc
    sources:
      - type: archive
        url: https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
        sha256: aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80

  - name: libvips
    buildsystem: meson
    config-opts: [--buildtype=release, -Ddeprecated=false, -Dexamples=false, -Dintrospection=disabled, -Dmodules=disabled]
    cleanup: [/bin]
    sources:
      - type: archive
        url: https://github.com/libvips/libvips/archive/refs/tags/v8.16.1.tar.gz
        sha256: df960c3df02da8ae16ee19e79c9428e955d178242a8f06064e07e0c417238e6e

  - name: gimp-correlate
    buildsystem: meson
    config-opts: [--buildtype=release, -Dgimp=3, -Dtests=false, -Dplugin_dir=plug-ins]
    sources:
      - type: dir
        path: ../..
