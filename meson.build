project('gimp-correlate', 'cpp',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'],
)

compiler = meson.get_compiler('cpp')
# The constants shared with the kernels are enumerators, since OpenCL C has no constexpr.
add_project_arguments(
  compiler.get_supported_arguments('-Wshadow', '-Wpedantic', '-Wno-deprecated-enum-float-conversion',
                                   '-Wno-deprecated-anon-enum-enum-conversion', '-Wno-deprecated-enum-enum-conversion'),
  language: 'cpp')

subdir('kernels')
subdir('plugin/engine')
if get_option('tests')
  subdir('tests')
endif
