install_man('gimp-correlate.1')
install_data('org.gimp.GIMP.gimp_correlate.metainfo.xml', install_dir: get_option('datadir') / 'metainfo')
