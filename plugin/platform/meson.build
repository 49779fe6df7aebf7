on_windows = host_machine.system() == 'windows'
posix_sources = ['posix/files.cpp', 'posix/folder_lock.cpp', 'posix/opencl_loader.cpp', 'posix/pages.cpp', 'posix/process.cpp',
                 'posix/rendezvous.cpp']
platform_sources = files({
  'darwin': posix_sources + ['macos/system.cpp'],
  'linux': posix_sources + ['linux/cgroups.cpp', 'linux/opencl_drivers.cpp', 'linux/system.cpp'],
  'windows': ['windows/files.cpp', 'windows/folder_lock.cpp', 'windows/launch.cpp', 'windows/process.cpp', 'windows/rendezvous.cpp',
              'windows/system.cpp'],
}[host_machine.system()])
# On its own, since the system's headers define macros with everyday names.
platform = declare_dependency(
  link_with: static_library('correlate-platform', platform_sources, include_directories: '..',
                            implicit_include_directories: false),  # or process.h would hide Windows' own
  include_directories: '..',
  dependencies: [dependency('threads'), compiler.find_library('dl', required: false)],
)

if gimp != 'none'
  terminal = declare_dependency(
    link_with: static_library('correlate-terminal', on_windows ? 'windows/terminal.cpp' : 'posix/terminal.cpp',
                              dependencies: [platform, dependency('gio-2.0', include_type: 'system')],
                              implicit_include_directories: false),
  )
endif

# For every program.
resources = on_windows ? import('windows').compile_resources('windows/program.rc', depend_files: 'windows/program.manifest') : []
# For those that run wherever GIMP does, which may bring an older C++ runtime, or Clang's.
runtime_linking = []
if get_option('static_runtime')
  # The runtime comes first, or the linker would take some of it from a C++ library among GIMP's.
  runtime_linking = on_windows ? ['-static', '-lstdc++'] : ['-static-libstdc++', '-static-libgcc', '-Wl,--exclude-libs,ALL']
endif
