posix_sources = ['posix/folder_lock.cpp', 'posix/opencl_loader.cpp', 'posix/pages.cpp', 'posix/process.cpp']
platform_sources = files({
  'darwin': posix_sources + ['macos/system.cpp'],
  'linux': posix_sources + ['linux/cgroups.cpp', 'linux/opencl_drivers.cpp', 'linux/system.cpp'],
  'windows': ['windows/folder_lock.cpp', 'windows/process.cpp', 'windows/system.cpp'],
}[host_machine.system()])
# On its own, since the system's headers define macros with everyday names.
platform = declare_dependency(
  link_with: static_library('correlate-platform', platform_sources, include_directories: '..',
                            implicit_include_directories: false),  # or process.h would hide Windows' own
  include_directories: '..',
  dependencies: [dependency('threads'), compiler.find_library('dl', required: false)],
)
