// Registration with GIMP 3, and the conversion of its calls.
#include <libgimp/gimp.h>

#include "filters/commands.h"
#include "host/callbacks.h"
#include "host/gimp_enums.h"
#include "jobs/procedures.h"
#include "v3/config.h"
#include "v3/dialog.h"

namespace correlate::gimp {
namespace {

using Kind = Parameter::Kind;

void set_result(GValue* result, const Value& value) {
  if (const auto* id = std::get_if<int>(&value)) g_value_set_object(result, gimp_item_get_by_id(*id));
  if (const auto* number = std::get_if<double>(&value)) g_value_set_double(result, *number);
  if (const auto* text = std::get_if<std::string>(&value)) g_value_set_string(result, text->c_str());
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    std::vector<const char*> array(texts->size() + 1);
    std::ranges::transform(*texts, array.begin(), &std::string::c_str);
    g_value_set_boxed(result, array.data());
  }
  if (const auto* ids = std::get_if<std::vector<int>>(&value)) {
    std::vector<GimpLayer*> array(ids->size() + 1);
    std::ranges::transform(*ids, array.begin(), gimp_layer_get_by_id);
    g_value_set_boxed(result, array.data());
  }
  if (const auto* numbers = std::get_if<std::vector<double>>(&value))
    gimp_value_set_double_array(result, numbers->data(), numbers->size());
}

GimpValueArray* answer(GimpProcedure* registered, Call call, GimpProcedureConfig* config) {
  try {
    find_own_folder();
    const Procedure& procedure = find_procedure(gimp_procedure_get_name(registered));
    if (procedure.menu_label == nullptr) call.mode = RunMode::scripted;
    if (call.mode == RunMode::interactive && !has_stored_settings(config))
      write_settings(procedure, procedure.opening_settings(), config);
    call.arguments = read_config(procedure, config, call.mode);
    EngineTask engine;
    if (call.mode == RunMode::interactive) call = ask_for_arguments(procedure, call, engine, config);
    const Values values = run_command(procedure, call, engine);
    GimpValueArray* results = gimp_procedure_new_return_values(registered, GIMP_PDB_SUCCESS, nullptr);
    int index = 0;
    for (const Parameter& result : procedure.results)
      set_result(gimp_value_array_index(results, ++index), values.at(result.name));
    return results;
  } catch (...) {
    const Refusal refusal = current_refusal();
    GError* error = refusal.kind == Refusal::Kind::cancelled
                        ? nullptr
                        : g_error_new_literal(GIMP_PLUG_IN_ERROR, 0, refusal.what());
    return gimp_procedure_new_return_values(registered, status_of(refusal), error);
  }
}

GimpValueArray* run_filter(GimpProcedure* registered, GimpRunMode mode, GimpImage* image,
                           GimpDrawable** drawables, GimpProcedureConfig* config, gpointer /*data*/) {
  // Only a dialog may need GEGL's operations, and loading them is half of its start. No thread runs yet.
  if (mode != GIMP_RUN_INTERACTIVE) g_setenv("GEGL_PATH", "", TRUE);
  Call call{run_mode(mode), gimp_image_get_id(image), {}, {}};
  for (; drawables != nullptr && *drawables != nullptr; ++drawables)
    call.drawables.push_back(gimp_item_get_id(GIMP_ITEM(*drawables)));
  return answer(registered, call, config);
}

GimpValueArray* run_query(GimpProcedure* registered, GimpProcedureConfig* config, gpointer /*data*/) {
  return answer(registered, {}, config);
}

// Choices are plain strings and numbers are unbounded. Script-Fu replaces a value that breaks a declared
// limit with the default and carries on, whereas the procedures' own checks end in an error.
void add_argument(GimpProcedure* registered, const Parameter& parameter) {
  const std::string help = parameter.documentation();
  if (parameter.kind == Kind::drawable) {
    gimp_procedure_add_drawable_argument(registered, parameter.name, _(parameter.label), help.c_str(), TRUE,
                                         G_PARAM_READWRITE);
  } else if (parameter.kind == Kind::layer) {
    gimp_procedure_add_layer_argument(registered, parameter.name, _(parameter.label), help.c_str(), TRUE,
                                      G_PARAM_READWRITE);
  } else if (parameter.kind == Kind::integer) {
    gimp_procedure_add_int_argument(registered, parameter.name, _(parameter.label), help.c_str(), G_MININT,
                                    G_MAXINT, std::get<int>(parameter.default_value()), G_PARAM_READWRITE);
  } else if (parameter.kind == Kind::boolean) {
    gimp_procedure_add_boolean_argument(registered, parameter.name, _(parameter.label), help.c_str(), FALSE,
                                        G_PARAM_READWRITE);
  } else if (parameter.kind == Kind::number) {
    gimp_procedure_add_double_argument(registered, parameter.name, _(parameter.label), help.c_str(),
                                       -G_MAXDOUBLE, G_MAXDOUBLE, parameter.range.usual, G_PARAM_READWRITE);
  } else {
    gimp_procedure_add_string_argument(registered, parameter.name, _(parameter.label), help.c_str(),
                                       std::get<std::string>(parameter.default_value()).c_str(),
                                       G_PARAM_READWRITE);
  }
}

void add_result(GimpProcedure* registered, const Parameter& result) {
  const char *label = _(result.label), *help = _(result.help);
  if (result.kind == Kind::layer) {
    gimp_procedure_add_layer_return_value(registered, result.name, label, help, FALSE, G_PARAM_READWRITE);
  } else if (result.kind == Kind::number) {
    gimp_procedure_add_double_return_value(registered, result.name, label, help, -G_MAXDOUBLE, G_MAXDOUBLE, 0,
                                           G_PARAM_READWRITE);
  } else if (result.kind == Kind::layers) {
    gimp_procedure_add_core_object_array_return_value(registered, result.name, label, help, GIMP_TYPE_LAYER,
                                                      G_PARAM_READWRITE);
  } else if (result.kind == Kind::numbers) {
    gimp_procedure_add_double_array_return_value(registered, result.name, label, help, G_PARAM_READWRITE);
  } else if (result.kind == Kind::strings) {
    gimp_procedure_add_string_array_return_value(registered, result.name, label, help, G_PARAM_READWRITE);
  } else {
    gimp_procedure_add_string_return_value(registered, result.name, label, help, "", G_PARAM_READWRITE);
  }
}

GimpProcedure* create_procedure(GimpPlugIn* plug_in, const char* name) {
  const Procedure& procedure = find_procedure(name);
  GimpProcedure* registered = nullptr;
  if (procedure.takes_image) {
    registered = gimp_image_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, guarded<run_filter>,
                                          nullptr, nullptr);
    gimp_procedure_set_image_types(registered, "*");
    gimp_procedure_set_sensitivity_mask(
        registered, GIMP_PROCEDURE_SENSITIVE_DRAWABLE | GIMP_PROCEDURE_SENSITIVE_DRAWABLES);
  } else {
    registered =
        gimp_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, guarded<run_query>, nullptr, nullptr);
    gimp_procedure_add_enum_argument(registered, "run-mode", _("Run mode"), _("The run mode"),
                                     GIMP_TYPE_RUN_MODE, GIMP_RUN_NONINTERACTIVE, G_PARAM_READWRITE);
  }
  if (procedure.menu_label != nullptr) {
    gimp_procedure_set_menu_label(registered, _(procedure.menu_label));
    gimp_procedure_add_menu_path(registered, format("%s/%s", parent_menu, _(own_menu)).c_str());
  }
  gimp_procedure_set_documentation(registered, _(procedure.summary), _(procedure.help), name);
  gimp_procedure_set_attribution(registered, authors, authors, year);
  for (const Parameter& parameter : procedure.arguments) add_argument(registered, parameter);
  for (const Parameter& result : procedure.results) add_result(registered, result);
  return registered;
}

GList* query_procedures(GimpPlugIn* plug_in) {
  g_autoptr(GFile) pages = g_file_new_for_uri(help_uri().c_str());
  gimp_plug_in_set_help_domain(plug_in, help_domain, pages);
  GList* names = nullptr;
  for (const Procedure& procedure : procedures()) names = g_list_append(names, g_strdup(procedure.name));
  return names;
}

// GIMP's own default is the same domain and folder.
gboolean set_i18n(GimpPlugIn* /*plug_in*/, const char* /*procedure*/, char** /*domain*/, char** /*folder*/) {
  return find_own_folder().has_value();
}

GType plug_in_type() {
  const GClassInitFunc initialise = [](gpointer type_class, gpointer) {
    GimpPlugInClass* plug_in = GIMP_PLUG_IN_CLASS(type_class);
    plug_in->query_procedures = guarded<query_procedures>;
    plug_in->create_procedure = guarded<create_procedure>;
    plug_in->set_i18n = guarded<set_i18n>;
  };
  return g_type_register_static_simple(GIMP_TYPE_PLUG_IN, "CorrelatePlugIn", sizeof(GimpPlugInClass),
                                       initialise, sizeof(GimpPlugIn), nullptr, GTypeFlags{});
}

}  // namespace
}  // namespace correlate::gimp

GIMP_MAIN(correlate::gimp::plug_in_type())
