#include "procedures/stored_values.h"

namespace correlate::gimp {

void store_values(GKeyFile* file, const char* procedure, const Values& values) {
  for (const auto& [name, value] : values) {
    if (const auto* id = std::get_if<int>(&value)) g_key_file_set_integer(file, procedure, name.c_str(), *id);
    if (const auto* number = std::get_if<double>(&value))
      g_key_file_set_double(file, procedure, name.c_str(), *number);
    if (const auto* string = std::get_if<std::string>(&value))
      g_key_file_set_string(file, procedure, name.c_str(), string->c_str());
  }
}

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

}  // namespace correlate::gimp
