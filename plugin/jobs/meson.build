jobs_needs = [engine, dependency('glib-2.0', include_type: 'system'), dependency('lcms2', include_type: 'system')]
# GCC 14 takes every copy of a variant for a read of its other members.
jobs_flags = compiler.get_supported_arguments('-Wno-maybe-uninitialized')
jobs_flags += ['-DGETTEXT_PACKAGE="correlate"', '-DCORRELATE_DRIVER_HOST="@0@"'.format(import('fs').name(driver_host.full_path()))]
jobs = declare_dependency(
  link_with: static_library('correlate-jobs',
    'align.cpp', 'align_wording.cpp', 'engine_task.cpp', 'find.cpp', 'graft.cpp', 'heat_ramp.cpp', 'installation.cpp', 'known_devices.cpp',
    'limits.cpp', 'map.cpp', 'map_painter.cpp', 'merge.cpp', 'merge_wording.cpp', 'move.cpp', 'parameters.cpp',
    'procedures.cpp', 'profile_curve.cpp', 'progress.cpp', 'replace.cpp', 'search.cpp', 'text.cpp', 'tile.cpp',
    'whole_area.cpp', 'wording.cpp',
    dependencies: jobs_needs,
    cpp_args: jobs_flags,
    implicit_include_directories: false,  # or limits.h would hide the system's
  ),
  dependencies: jobs_needs,
  compile_args: jobs_flags,
)
