// Registration with GIMP 2.10, and the conversion of its calls.
#include <libgimp/gimp.h>

#include <list>

#include "filters/commands.h"
#include "host/callbacks.h"
#include "host/gimp_enums.h"
#include "jobs/procedures.h"
#include "v2/dialog.h"
#include "v2/last_values.h"

namespace correlate::gimp {
namespace {

using Kind = Parameter::Kind;

// libgimp reads what it is handed after our functions have returned, and frees none of it.
char* lasting(std::string text) {
  static std::list<std::string> texts;
  return texts.emplace_back(std::move(text)).data();
}

GimpPDBArgType type_of(Kind kind) {
  switch (kind) {
    case Kind::drawable:
      return GIMP_PDB_DRAWABLE;
    case Kind::layer:
      return GIMP_PDB_LAYER;
    case Kind::number:
      return GIMP_PDB_FLOAT;
    case Kind::integer:
    case Kind::boolean:
      return GIMP_PDB_INT32;
    case Kind::layers:
      return GIMP_PDB_INT32ARRAY;
    case Kind::numbers:
      return GIMP_PDB_FLOATARRAY;
    case Kind::strings:
      return GIMP_PDB_STRINGARRAY;
    default:
      return GIMP_PDB_STRING;
  }
}

void define(std::vector<GimpParamDef>& definitions, const std::vector<Parameter>& parameters) {
  for (const Parameter& parameter : parameters) {
    if (parameter.added_later) break;
    if (parameter.is_list())
      definitions.push_back(
          {GIMP_PDB_INT32, lasting(std::string("num-") + parameter.name), lasting(_("How many there are"))});
    definitions.push_back(
        {type_of(parameter.kind), lasting(parameter.name), lasting(parameter.documentation())});
  }
}

void query() {
  if (const auto folder = find_own_folder()) gimp_plugin_domain_register(GETTEXT_PACKAGE, folder->c_str());
  gimp_plugin_help_register(help_domain, help_uri().c_str());
  gimp_plugin_menu_branch_register(parent_menu, own_menu);
  for (const Procedure& procedure : procedures()) {
    std::vector<GimpParamDef> arguments{{GIMP_PDB_INT32, lasting("run-mode"), lasting(_("The run mode"))}},
        results;
    if (procedure.takes_image) {
      arguments.push_back({GIMP_PDB_IMAGE, lasting("image"), lasting(_("The image"))});
      arguments.push_back({GIMP_PDB_DRAWABLE, lasting("drawable"), lasting(_("The layer to work on"))});
    }
    define(arguments, procedure.arguments);
    define(results, procedure.results);
    gimp_install_procedure(procedure.name, procedure.summary, procedure.help, authors, authors, year,
                           procedure.menu_label, procedure.takes_image ? "*" : nullptr, GIMP_PLUGIN,
                           static_cast<int>(arguments.size()), static_cast<int>(results.size()),
                           arguments.data(), results.data());
    if (procedure.menu_label != nullptr)
      gimp_plugin_menu_register(procedure.name, format("%s/%s", parent_menu, own_menu).c_str());
  }
}

Value value_of(const GimpParam& given) {
  if (given.type == GIMP_PDB_FLOAT) return given.data.d_float;
  if (given.type == GIMP_PDB_STRING) return given.data.d_string != nullptr ? given.data.d_string : "";
  return given.data.d_int32;
}

Call call_of(const Procedure& procedure, std::span<const GimpParam> given, EngineTask& engine) {
  if (!procedure.takes_image) return {};
  Call call{procedure.menu_label != nullptr ? run_mode(given[0].data.d_int32) : RunMode::scripted,
            given[1].data.d_image,
            {given[2].data.d_drawable},
            procedure.defaults()};
  if (call.mode == RunMode::scripted) {
    for (std::size_t i = 0;
         i < procedure.arguments.size() && !procedure.arguments[i].added_later && i + 3 < given.size(); ++i)
      call.arguments[procedure.arguments[i].name] = value_of(given[i + 3]);
    return call;
  }
  call.arguments = recall_arguments(procedure, call.mode);
  if (call.mode == RunMode::interactive) {
    call = ask_for_arguments(procedure, call, engine);
    remember_arguments(procedure, call.arguments);
  }
  return call;
}

// An array follows its length.
template <typename Element>
Element* counted(std::vector<GimpParam>& results, const std::vector<Element>& elements) {
  static std::list<std::vector<Element>> arrays;
  results.push_back({GIMP_PDB_INT32, {static_cast<gint32>(elements.size())}});
  return arrays.emplace_back(elements).data();
}

void append(std::vector<GimpParam>& results, GimpPDBArgType type, const Value& value) {
  GimpParam result{type, {}};
  if (const auto* id = std::get_if<int>(&value)) result.data.d_int32 = *id;
  if (const auto* number = std::get_if<double>(&value)) result.data.d_float = *number;
  if (const auto* text = std::get_if<std::string>(&value)) result.data.d_string = lasting(*text);
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    std::vector<char*> array(texts->size());
    std::ranges::transform(*texts, array.begin(), lasting);
    result.data.d_stringarray = counted(results, array);
  }
  if (const auto* ids = std::get_if<std::vector<int>>(&value))
    result.data.d_int32array = counted(results, *ids);
  if (const auto* numbers = std::get_if<std::vector<double>>(&value))
    result.data.d_floatarray = counted(results, *numbers);
  results.push_back(result);
}

void run(const char* name, int count, const GimpParam* given, int* result_count, GimpParam** returned) {
  static std::vector<GimpParam> results;
  results = {{GIMP_PDB_STATUS, {GIMP_PDB_SUCCESS}}};
  std::size_t promised = 0;
  try {
    find_own_folder();
    gimp_plugin_enable_precision();
    const Procedure& procedure = find_procedure(name);
    promised = procedure.results.size();
    EngineTask engine;
    const Values values =
        run_command(procedure, call_of(procedure, {given, static_cast<std::size_t>(count)}, engine), engine);
    for (const Parameter& result : procedure.results)
      append(results, type_of(result.kind), values.at(result.name));
  } catch (...) {
    const Refusal refusal = current_refusal();
    results = {{GIMP_PDB_STATUS, {status_of(refusal)}}};
    if (refusal.kind != Refusal::Kind::cancelled) {
      append(results, GIMP_PDB_STRING, refusal.what());
      // GIMP would fill in the missing results, take the message for an array's length, and crash.
      results.resize(2 + 2 * promised, {GIMP_PDB_INT32, {0}});
    }
  }
  *result_count = static_cast<int>(results.size());
  *returned = results.data();
}

}  // namespace
}  // namespace correlate::gimp

const GimpPlugInInfo PLUG_IN_INFO = {nullptr, nullptr, correlate::gimp::guarded<correlate::gimp::query>,
                                     correlate::gimp::guarded<correlate::gimp::run>};

MAIN()
