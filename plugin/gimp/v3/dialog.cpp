#include "v3/dialog.h"

#include "dialog/editor.h"
#include "host/callbacks.h"
#include "toolkit.h"
#include "v3/config.h"

namespace correlate::gimp {

// The dialog's own buttons save, load and reset the config, so the editor and the config follow each other.
Call ask_for_arguments(const Procedure& procedure, const Call& call, EngineTask& engine,
                       GimpProcedureConfig* config) {
  gimp_ui_init(GETTEXT_PACKAGE);
  GtkWidget* dialog =
      gimp_procedure_dialog_new(gimp_procedure_config_get_procedure(config), config, _(procedure.title));
  Editor editor(dialog, procedure, call, engine);
  editor.on_change = [&](const Values& values) { write_settings(procedure, values, config); };

  std::function<void(const char*)> follow = [&](const char* name) {
    const auto parameter = std::ranges::find(procedure.arguments, std::string_view(name), &Parameter::name);
    if (parameter != procedure.arguments.end() && !parameter->is_item())
      editor.set({{name, read_property(config, *parameter)}});
  };
  const auto notified = +[](GObject*, GParamSpec* property, decltype(follow)* listener) {
    without_exceptions([&] { (*listener)(property->name); });
  };
  const gulong handler = g_signal_connect(config, "notify", G_CALLBACK(notified), &follow);
  const bool confirmed = gimp_procedure_dialog_run(GIMP_PROCEDURE_DIALOG(dialog)) != FALSE;
  g_signal_handler_disconnect(config, handler);

  Call answer = editor.finish(confirmed);
  write_settings(procedure, answer.arguments, config);
  remember_items(procedure, answer.arguments);
  return answer;
}

}  // namespace correlate::gimp
