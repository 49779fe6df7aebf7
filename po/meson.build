# Both versions of GIMP look for the catalogues beside the plug-in.
import('i18n').gettext('correlate', preset: 'glib', install_dir: plugin_home / 'locale')
