plugin_sources = files(
  'common/dialog.cpp',
  'common/engine_task.cpp',
  'common/heat_ramp.cpp',
  'common/inputs.cpp',
  'common/map_command.cpp',
  'common/map_layer.cpp',
  'common/parameters.cpp',
  'common/pixel_transfer.cpp',
  'common/procedures.cpp',
  'common/progress.cpp',
  'common/translations.cpp',
  'common/wording.cpp',
)
plugin_flags = ['-DGETTEXT_PACKAGE="correlate"']
if libgimp.version().version_compare('>= 3')
  plugin_sources += files('v3/config.cpp', 'v3/host.cpp', 'v3/host_widgets.cpp', 'v3/main.cpp')
else
  plugin_flags += '-DGIMP_DISABLE_DEPRECATION_WARNINGS'
  plugin_sources += files('v2/host.cpp', 'v2/host_widgets.cpp', 'v2/last_values.cpp', 'v2/main.cpp')
endif

plugin = executable('correlate', plugin_sources,
  cpp_args: plugin_flags,
  dependencies: [engine, libgimp],
  win_subsystem: 'windows',
  install: true,
  install_dir: plugin_home,
)
