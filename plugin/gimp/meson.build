plugin_sources = files(
  'dialog/editor.cpp',
  'dialog/fields.cpp',
  'dialog/item_field.cpp',
  'dialog/preview_pane.cpp',
  'dialog/result_list.cpp',
  'dialog/viewport.cpp',
  'filters/align/align_command.cpp',
  'filters/align/align_inputs.cpp',
  'filters/align/align_painter.cpp',
  'filters/align/align_preview.cpp',
  'filters/align/layer_reader.cpp',
  'filters/align/move_layers.cpp',
  'filters/align/overlay.cpp',
  'filters/align/placement_list.cpp',
  'filters/align/resampled_layers.cpp',
  'filters/commands.cpp',
  'filters/find/find_command.cpp',
  'filters/find/find_preview.cpp',
  'filters/find/mark_matches.cpp',
  'filters/find/number_matches.cpp',
  'filters/find/picks.cpp',
  'filters/inputs.cpp',
  'filters/map/map_command.cpp',
  'filters/map/map_layer.cpp',
  'filters/map/map_preview.cpp',
  'filters/merge/merge_command.cpp',
  'filters/merge/merge_inputs.cpp',
  'filters/merge/merge_preview.cpp',
  'filters/merge/merged_layers.cpp',
  'filters/merge/panorama_view.cpp',
  'filters/merge/provenance.cpp',
  'filters/merge/source_map.cpp',
  'filters/preview/backdrop.cpp',
  'filters/preview/previewer.cpp',
  'filters/preview/sketch.cpp',
  'filters/preview/stages.cpp',
  'filters/retouch/graft_filter.cpp',
  'filters/retouch/replace_filter.cpp',
  'filters/retouch/target.cpp',
  'filters/retouch/tile_filter.cpp',
  'filters/subject.cpp',
  'host/call.cpp',
  'host/editing.cpp',
  'host/images.cpp',
  'host/painted_layer.cpp',
  'host/pixel_transfer.cpp',
  'host/spool.cpp',
  'host/spooled_picture.cpp',
)
plugin_flags = []
if gimp_3
  host_folder = 'v3'
  plugin_sources += files('v3/config.cpp', 'v3/dialog.cpp', 'v3/host.cpp', 'v3/host_widgets.cpp', 'v3/main.cpp')
else
  host_folder = 'v2'
  plugin_flags += '-DGIMP_DISABLE_DEPRECATION_WARNINGS'
  plugin_sources += files('v2/dialog.cpp', 'v2/host.cpp', 'v2/host_widgets.cpp', 'v2/last_values.cpp', 'v2/main.cpp')
endif

plugin = executable('correlate', plugin_sources, resources,
  link_args: runtime_linking,
  include_directories: host_folder,
  cpp_args: plugin_flags,
  dependencies: [jobs, libgimp],
  win_subsystem: 'windows',
  install: true,
  install_dir: plugin_home,
)
