#include "v2/last_values.h"

#include <libgimp/gimp.h>

#include "procedures/stored_values.h"

namespace correlate::gimp {

Values recall_arguments(const Procedure& procedure, RunMode mode) {
  std::string text(std::max(gimp_get_data_size(procedure.name), 0), '\0');
  g_autoptr(GKeyFile) file = g_key_file_new();
  if (text.empty() || !gimp_get_data(procedure.name, text.data()) ||
      !g_key_file_load_from_data(file, text.data(), text.size(), G_KEY_FILE_NONE, nullptr)) {
    Values values = mode == RunMode::interactive ? procedure.opening_settings() : Values();
    values.merge(procedure.defaults());
    return values;
  }
  return load_values(file, procedure);
}

void remember_arguments(const Procedure& procedure, const Values& values) {
  g_autoptr(GKeyFile) file = g_key_file_new();
  store_values(file, procedure.name, values);
  gsize size = 0;
  g_autofree char* text = g_key_file_to_data(file, &size, nullptr);
  gimp_set_data(procedure.name, text, size);
}

}  // namespace correlate::gimp
