# These need only GLib, and the batch command shares them.
table_sources = files('common/parameters.cpp', 'common/procedures.cpp', 'common/stored_values.cpp', 'common/text.cpp',
                      'worker/order.cpp')
table_includes = include_directories('.')
text_domain = '-DGETTEXT_PACKAGE="correlate"'

plugin_sources = files(
  'commands.cpp',
  'common/align_command.cpp',
  'common/align_inputs.cpp',
  'common/editing.cpp',
  'common/engine_task.cpp',
  'common/find_command.cpp',
  'common/heat_ramp.cpp',
  'common/images.cpp',
  'common/inputs.cpp',
  'common/map_command.cpp',
  'common/map_layer.cpp',
  'common/mark_matches.cpp',
  'common/move_layers.cpp',
  'common/pixel_transfer.cpp',
  'common/progress.cpp',
  'common/translations.cpp',
  'common/wording.cpp',
  'dialog/align_preview.cpp',
  'dialog/editor.cpp',
  'dialog/fields.cpp',
  'dialog/item_field.cpp',
  'dialog/preview_pane.cpp',
  'dialog/previewer.cpp',
  'dialog/search_previews.cpp',
  'dialog/sketch.cpp',
  'dialog/subject.cpp',
  'worker/align_files.cpp',
  'worker/files.cpp',
  'worker/reporter.cpp',
  'worker/worker.cpp',
)
# GCC 14 takes every copy of a variant for a read of its other members.
plugin_flags = [text_domain] + compiler.get_supported_arguments('-Wno-maybe-uninitialized')
if gimp_3
  host_folder = 'v3'
  plugin_sources += files('v3/config.cpp', 'v3/dialog.cpp', 'v3/host.cpp', 'v3/host_widgets.cpp', 'v3/main.cpp')
else
  host_folder = 'v2'
  plugin_flags += '-DGIMP_DISABLE_DEPRECATION_WARNINGS'
  plugin_sources += files('v2/dialog.cpp', 'v2/host.cpp', 'v2/host_widgets.cpp', 'v2/last_values.cpp', 'v2/main.cpp')
endif

plugin = executable('correlate', table_sources, plugin_sources,
  include_directories: host_folder,
  cpp_args: plugin_flags,
  dependencies: [engine, libgimp],
  win_subsystem: 'windows',
  install: true,
  install_dir: plugin_home,
)
