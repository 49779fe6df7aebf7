install_man('gimp-correlate.1')
configure_file(input: 'org.gimp.GIMP.Plugin.Correlate.metainfo.xml.in', output: '@BASENAME@',
               configuration: {'VERSION': meson.project_version(), 'GIMP': gimp_3 ? '3.0' : '2.10'},
               install_dir: get_option('datadir') / 'metainfo')

# What the dialogs' Help buttons open.
help_home = plugin_home / 'help' / 'en'
install_data('gimp-help.xml', install_dir: help_home)
foreach page : ['accuracy', 'align-layers', 'batches', 'correlation-map', 'devices', 'find-matches', 'merge-layers', 'performance',
                'replace-matches', 'scripting', 'seamless-tile', 'stitch-panorama', 'take-from-layer']
  custom_target(input: f'../docs/@page@.md', output: f'@page@.html', install: true, install_dir: help_home,
                command: [find_program('../build-aux/help-page.py'), '@INPUT@', '@OUTPUT@'])
endforeach
foreach picture : ['align-dialog.png', 'align-scans.jpg', 'align-screenshots.png', 'align-stack.jpg', 'dialog.png', 'find.png',
                   'merge-dialog.png', 'merge-exposure.jpg', 'merge-focus.jpg', 'merge-lighten.jpg', 'merge-mean.jpg',
                   'merge-clean.jpg', 'merge-seams.jpg', 'sample.png', 'stitch-dialog.png', 'stitch-turn.jpg',
                   'graft.jpg', 'replace.jpg', 'tile.jpg']
  install_data(f'../docs/@picture@', install_dir: help_home)
endforeach
