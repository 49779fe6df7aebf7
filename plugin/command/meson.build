release = libgimp.version().split('.')
configure_file(input: 'configuration.h.in', output: 'configuration.h', configuration: {
  'VERSION': meson.project_version(),
  'GIMP_MAJOR': release[0],
  'GIMP_MINOR': release[1],
  'PLUG_IN': get_option('prefix') / plugin_home,
  'PROGRAMS': get_option('prefix') / get_option('bindir'),
  'PROGRAM_SUFFIX': on_windows ? '.exe' : '',
  'SCRIPT': import('fs').read('files.scm'),
})

command_needs = [jobs, terminal]
foreach name, version : {'gio-2.0': '2.66', 'json-glib-1.0': '1', 'vips-cpp': '8.12', 'exiv2': '0.27.4', 'libtiff-4': '4.5',
                         'libxxhash': '0.8', 'zlib': '1.2.9'}
  command_needs += dependency(name, version: '>= ' + version, include_type: 'system')
endforeach
command = executable('gimp-correlate',
  'align_files.cpp', 'command_line.cpp', 'commands.cpp', 'completion.cpp', 'document.cpp', 'encode.cpp', 'explain.cpp', 'file_stack.cpp',
  'folders.cpp', 'headless_gimp.cpp', 'libvips.cpp', 'main.cpp', 'merge_files.cpp', 'metadata.cpp', 'outputs.cpp',
  'picture.cpp', 'results.cpp', 'retouch_files.cpp', 'retouched.cpp', 'scenes.cpp',
  'scratch.cpp', 'seal.cpp', 'search_files.cpp', 'tiff_tags.cpp', 'transforms.cpp', 'write_tiff.cpp', resources,
  dependencies: command_needs,
  cpp_args: '-DVIPS_DISABLE_COMPAT',  # or Rect would be a macro
  install: true,
)

# Zsh's own builds look in site-functions, and Debian's, for packages, in vendor-completions.
completions = {
  'bash': ['gimp-correlate.bash', 'bash-completion/completions'],
  'zsh': ['_gimp-correlate', get_option('prefix') == '/usr' ? 'zsh/vendor-completions' : 'zsh/site-functions'],
  'fish': ['gimp-correlate.fish', 'fish/vendor_completions.d'],
}
foreach shell, place : meson.can_run_host_binaries() ? completions : {}
  custom_target(output: place[0], command: [command, '--completion', shell], env: {'LC_ALL': 'C'}, capture: true,
                install: true, install_dir: get_option('datadir') / place[1], install_mode: 'rw-r--r--')
endforeach
