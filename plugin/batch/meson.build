release = libgimp.version().split('.')
fixed = {
  'VERSION': meson.project_version(),
  'PLUG_INS': get_option('prefix') / plugin_dir,
  'SCRIPT': gimp_3 ? '(plug-in-correlate-worker #:run-mode RUN-NONINTERACTIVE)' : '(plug-in-correlate-worker RUN-NONINTERACTIVE)',
  'QUIT': gimp_3 ? '--quit' : '--batch=(gimp-quit 0)',
}
installation = configuration_data({'CORRELATE_GIMP_MAJOR': release[0], 'CORRELATE_GIMP_MINOR': release[1]})
foreach name, text : fixed
  installation.set_quoted('CORRELATE_' + name, text)
endforeach
configure_file(output: 'installation.h', configuration: installation)

command = executable('gimp-correlate', table_sources,
  'command_line.cpp', 'commands.cpp', 'completion.cpp', 'folders.cpp', 'gimp_command.cpp', 'headless_gimp.cpp', 'main.cpp',
  'outputs.cpp', 'results.cpp', 'transforms.cpp',
  include_directories: [table_includes, include_directories('../engine')],
  cpp_args: text_domain,
  dependencies: [dependency('gio-2.0', version: '>= 2.66', include_type: 'system'),
                 dependency('json-glib-1.0', include_type: 'system'), dependency('threads')],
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
