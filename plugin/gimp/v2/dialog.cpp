#include "v2/dialog.h"

#include "dialog/editor.h"
#include "jobs/wording.h"
#include "toolkit.h"

namespace correlate::gimp {

Call ask_for_arguments(const Procedure& procedure, const Call& call, EngineTask& engine) {
  gimp_ui_init(GETTEXT_PACKAGE, FALSE);
  constexpr int reset = 1;
  GtkWidget* dialog = gimp_dialog_new(_(procedure.title), procedure.name, nullptr, GtkDialogFlags{},
                                      gimp_standard_help_func, procedure.name, _("_Reset"), reset,
                                      _("_Cancel"), GTK_RESPONSE_CANCEL, _("_OK"), GTK_RESPONSE_OK, nullptr);
  Editor editor(dialog, procedure, call, engine);
  int response = 0;
  while ((response = gimp_dialog_run(GIMP_DIALOG(dialog))) == reset) editor.set(procedure.opening_settings());
  return editor.finish(response == GTK_RESPONSE_OK);
}

}  // namespace correlate::gimp
