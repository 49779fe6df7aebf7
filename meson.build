project('gimp-correlate', 'cpp',
  version: '1.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0',
  # One translation unit per target: most of the time goes into the standard headers.
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'unity=on', 'unity_size=100',
                    'b_ndebug=if-release'],
)

compiler = meson.get_compiler('cpp')
# The constants shared with the kernels are enumerators, since OpenCL C has no constexpr.
add_project_arguments(
  compiler.get_supported_arguments('-fno-math-errno', '-fno-trapping-math', '-Wshadow', '-Wno-subobject-linkage', '-Wpedantic', '-Wno-deprecated-enum-float-conversion',
                                   '-Wno-deprecated-anon-enum-enum-conversion', '-Wno-deprecated-enum-enum-conversion'),
  language: 'cpp')

if not compiler.compiles('#include <thread>\nstd::jthread worker;', name: 'std::jthread')
  error('The C++ library has no std::jthread. Build with libstdc++ 12 or libc++ 20, or a later one; on macOS, ' +
        'use the Clang and libc++ of LLVM 20. For libc++ 18 and 19, add -Dcpp_args=-fexperimental-library.')
endif

gimp = get_option('gimp')
plugin_home = ''
if gimp != 'none'
  candidates = {'auto': ['gimpui-3.0', 'gimpui-2.0'], '3': ['gimpui-3.0'], '2.10': ['gimpui-2.0']}[gimp]
  libgimp = dependency(candidates, version: '>= 2.10', include_type: 'system')
  gimp_3 = libgimp.version().version_compare('>= 3')
  plugin_dir = get_option('plugin_dir')
  if plugin_dir == ''
    series = gimp_3 ? '3.0' : '2.0'
    plugin_dir = get_option('libdir') / 'gimp' / series / 'plug-ins'
  endif
  plugin_home = plugin_dir / 'correlate'
endif

subdir('kernels')
subdir('plugin/platform')
subdir('plugin/engine')
if gimp != 'none'
  subdir('plugin/jobs')
  subdir('plugin/gimp')
  subdir('plugin/command')
  subdir('po')
  subdir('data')
endif

if get_option('tests')
  subdir('tests')
endif
