#include "v3/config.h"

#include <cstring>

#include "host/host.h"

namespace correlate::gimp {
namespace {

using Kind = Parameter::Kind;

// GIMP saves no drawable with the last values, and an ID means nothing once it has exited. A global
// parasite that is not persistent lasts just as long.
std::string parasite_name(const Procedure& procedure, const Parameter& parameter) {
  return std::string(procedure.name) + "-last-" + parameter.name;
}

int recall_drawable(const std::string& name) {
  int id = host::none;
  if (GimpParasite* parasite = gimp_get_parasite(name.c_str())) {
    guint32 size = 0;
    const void* data = gimp_parasite_get_data(parasite, &size);
    if (size == sizeof id) std::memcpy(&id, data, size);
    gimp_parasite_free(parasite);
  }
  return id;
}

void remember_drawable(const std::string& name, int id) {
  GimpParasite* parasite = gimp_parasite_new(name.c_str(), 0, sizeof id, &id);
  gimp_attach_parasite(parasite);
  gimp_parasite_free(parasite);
}

}  // namespace

Value read_property(GimpProcedureConfig* config, const Parameter& parameter) {
  if (parameter.is_item()) {
    g_autoptr(GimpItem) item = nullptr;
    g_object_get(config, parameter.name, &item, nullptr);
    return item != nullptr ? gimp_item_get_id(item) : host::none;
  }
  if (parameter.kind == Kind::number) {
    double number = 0;
    g_object_get(config, parameter.name, &number, nullptr);
    return number;
  }
  if (parameter.kind == Kind::integer || parameter.kind == Kind::boolean) {
    int number = 0;
    g_object_get(config, parameter.name, &number, nullptr);
    return number;
  }
  g_autofree char* text = nullptr;
  g_object_get(config, parameter.name, &text, nullptr);
  return text != nullptr ? text : "";
}

Values read_config(const Procedure& procedure, GimpProcedureConfig* config, RunMode mode) {
  Values values;
  for (const Parameter& parameter : procedure.arguments)
    values[parameter.name] = parameter.is_item() && mode != RunMode::scripted
                                 ? recall_drawable(parasite_name(procedure, parameter))
                                 : read_property(config, parameter);
  return values;
}

// GIMP loads this file into the config, and does not say whether there was one.
bool has_stored_settings(GimpProcedureConfig* config) {
  const std::string name = std::string(G_OBJECT_TYPE_NAME(config)) + ".last";
  g_autoptr(GFile) file = gimp_directory_file("plug-in-settings", name.c_str(), nullptr);
  return g_file_query_exists(file, nullptr) != FALSE;
}

void write_settings(const Procedure& procedure, const Values& values, GimpProcedureConfig* config) {
  for (const Parameter& parameter : procedure.arguments) {
    if (parameter.is_item()) continue;
    const Value& value = values.at(parameter.name);
    if (const auto* whole = std::get_if<int>(&value)) g_object_set(config, parameter.name, *whole, nullptr);
    if (const auto* number = std::get_if<double>(&value))
      g_object_set(config, parameter.name, *number, nullptr);
    if (const auto* text = std::get_if<std::string>(&value))
      g_object_set(config, parameter.name, text->c_str(), nullptr);
  }
}

void remember_items(const Procedure& procedure, const Values& values) {
  for (const Parameter& parameter : procedure.arguments)
    if (parameter.is_item())
      remember_drawable(parasite_name(procedure, parameter), std::get<int>(values.at(parameter.name)));
}

}  // namespace correlate::gimp
