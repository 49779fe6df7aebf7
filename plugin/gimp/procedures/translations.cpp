#include "procedures/translations.h"

#include <glib/gi18n-lib.h>

namespace correlate::gimp {

std::optional<std::string> bind_translations(const char* program) {
  g_autofree char* home = g_path_get_dirname(program);
  g_autofree char* folder = g_build_filename(home, "locale", nullptr);
  bindtextdomain(GETTEXT_PACKAGE, folder);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  if (g_file_test(folder, G_FILE_TEST_IS_DIR) == FALSE) return std::nullopt;
  return folder;
}

}  // namespace correlate::gimp
