#include "v2/last_values.h"

#include <libgimp/gimp.h>

namespace correlate::gimp {
namespace {

// In a group that is named after their procedure.
void store_values(GKeyFile* file, const char* procedure, const Values& values) {
  for (const auto& [name, value] : values) {
    if (const auto* id = std::get_if<int>(&value)) g_key_file_set_integer(file, procedure, name.c_str(), *id);
    if (const auto* number = std::get_if<double>(&value))
      g_key_file_set_double(file, procedure, name.c_str(), *number);
    if (const auto* string = std::get_if<std::string>(&value))
      g_key_file_set_string(file, procedure, name.c_str(), string->c_str());
  }
}

// Those that it lacks have their defaults.
Values load_values(GKeyFile* file, const Procedure& procedure) {
  Values values = procedure.defaults();
  for (auto& [name, value] : values) {
    g_autofree char* word = g_key_file_get_string(file, procedure.name, name.c_str(), nullptr);
    if (word == nullptr) continue;
    if (auto* id = std::get_if<int>(&value))
      *id = g_key_file_get_integer(file, procedure.name, name.c_str(), nullptr);
    if (auto* number = std::get_if<double>(&value))
      *number = g_key_file_get_double(file, procedure.name, name.c_str(), nullptr);
    if (auto* string = std::get_if<std::string>(&value)) *string = word;
  }
  return values;
}

}  // namespace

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
