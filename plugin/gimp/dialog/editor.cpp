#include "dialog/editor.h"

#include "dialog/host_widgets.h"
#include "filters/inputs.h"
#include "filters/subject.h"
#include "handles.h"
#include "host/callbacks.h"
#include "host/gimp_enums.h"
#include "jobs/known_devices.h"
#include "jobs/procedures.h"
#include "toolkit.h"

namespace correlate::gimp {
namespace {

constexpr int form_width = 420;

// A global parasite that is not persistent lasts just as long as the image's ID means something.
Parasite mark_of(const Procedure& procedure, int image) {
  return {gimp_parasite_new((std::string(procedure.name) + "-last-image").c_str(), 0, sizeof image, &image),
          gimp_parasite_free};
}

void remember_image(const Procedure& procedure, int image) {
  gimp_attach_parasite(mark_of(procedure, image).get());
}

bool was_last_image(const Procedure& procedure, int image) {
  const Parasite mark = mark_of(procedure, image), last(gimp_get_parasite(mark->name), gimp_parasite_free);
  return last && gimp_parasite_compare(last.get(), mark.get());
}

}  // namespace

Editor::Editor(GtkWidget* dialog, const Procedure& procedure, Call call, EngineTask& engine)
    : dialog_(dialog),
      procedure_(procedure),
      call_(std::move(call)),
      grey_(host::describe_image(call_.image).model == host::Model::gray),
      preview_(procedure, engine,
               [dialog](bool can_run) {
                 gtk_dialog_set_response_sensitive(GTK_DIALOG(dialog), GTK_RESPONSE_OK,
                                                   can_run ? TRUE : FALSE);
               }),
      subject_(host::new_paragraph(form_width)),
      note_(host::new_paragraph(form_width)) {
  preview_.on_turn = [this](const Values& values) { set(values); };
  preview_.on_choice = [this](const Values& values) { show_choices(values); };
  GtkSizeGroup* labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL);
  GtkWidget* column = new_form(false, labels);
  GtkWidget* expander = gtk_expander_new_with_mnemonic(_("Ad_vanced"));
  GtkWidget* advanced = new_form(true, labels);
  g_object_unref(labels);
  gtk_container_set_border_width(GTK_CONTAINER(advanced), 4);
  gtk_container_add(GTK_CONTAINER(expander), advanced);
  for (GtkWidget* part : {expander, subject_, note_})
    gtk_box_pack_start(GTK_BOX(column), part, FALSE, FALSE, 6);

  if (GtkWidget* list = preview_.list_widget()) gtk_box_pack_start(GTK_BOX(column), list, TRUE, TRUE, 0);

  GtkWidget* both = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
  gtk_container_set_border_width(GTK_CONTAINER(both), 12);
  gtk_box_pack_start(GTK_BOX(both), preview_.widget(), TRUE, TRUE, 0);
  gtk_box_pack_start(GTK_BOX(both), column, FALSE, FALSE, 0);
  gtk_box_pack_start(GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(dialog))), both, TRUE, TRUE, 0);
  gtk_widget_show_all(both);
  gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
  gimp_window_set_transient(GTK_WINDOW(dialog));

  // A preview that is reading pixels would otherwise hold the answer up.
  const auto answered = +[](GtkDialog*, int response, Editor* self) {
    if (response == GTK_RESPONSE_OK || response == GTK_RESPONSE_CANCEL ||
        response == GTK_RESPONSE_DELETE_EVENT)
      self->preview_.stop();
  };
  g_signal_connect(dialog, "response", G_CALLBACK(answered), this);
  // The user may have been to the image, to change the selection or to mend what was in the way.
  const auto activated = +[](GtkWindow* window, GParamSpec*, Editor* self) {
    if (!gtk_window_is_active(window) || !std::exchange(self->was_active_, true)) return;
    self->preview_.forget_pixels();
    self->changed(false);
  };
  g_signal_connect(dialog, "notify::is-active", G_CALLBACK(activated), this);
  // GIMP tells a plug-in of no change.
  constexpr guint milliseconds = 300;
  selection_ = selection_bounds(call_.image);
  for (const Parameter& parameter : procedure_.arguments)
    if (parameter.per_image && !was_last_image(procedure_, call_.image))
      call_.arguments[parameter.name] = procedure_.opening_settings().at(parameter.name);
  set(likely_arguments(procedure_, call_));
  if (procedure_.name != merge_name && procedure_.name != stitch_name)
    timer_ = g_timeout_add(
        milliseconds,
        [](gpointer self) -> gboolean {
          without_exceptions([&] { static_cast<Editor*>(self)->follow_selection(); });
          return G_SOURCE_CONTINUE;
        },
        this);
}

Editor::~Editor() {
  muted_ = true;
  g_clear_handle_id(&timer_, g_source_remove);
  gtk_widget_destroy(dialog_);
}

GtkWidget* Editor::new_form(bool advanced, GtkSizeGroup* labels) {
  GtkWidget* form = gtk_box_new(GTK_ORIENTATION_VERTICAL, 6);
  for (const Parameter& parameter : procedure_.arguments) {
    if (parameter.advanced != advanced) continue;
    const Field& field = fields_[parameter.name] = field_for(parameter, call_.image);
    GtkWidget* row = rows_[parameter.name] = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    gimp_help_set_help_data(row, _(parameter.help), nullptr);
    if (parameter.kind != Parameter::Kind::boolean) {
      GtkWidget* label = gtk_label_new_with_mnemonic(_(parameter.label));
      gtk_label_set_xalign(GTK_LABEL(label), 0);
      gtk_label_set_mnemonic_widget(GTK_LABEL(label), field.focus);
      gtk_size_group_add_widget(labels, label);
      gtk_box_pack_start(GTK_BOX(row), label, FALSE, FALSE, 0);
    }
    gtk_box_pack_start(GTK_BOX(row), field.widget, TRUE, TRUE, 0);
    gtk_box_pack_start(GTK_BOX(form), row, FALSE, FALSE, 0);
    if (parameter.leads) gtk_box_reorder_child(GTK_BOX(form), row, 0);
    if (int place = 0; parameter.shown_after != nullptr) {
      gtk_container_child_get(GTK_CONTAINER(form), rows_.at(parameter.shown_after), "position", &place,
                              nullptr);
      gtk_box_reorder_child(GTK_BOX(form), row, place + 1);
    }
    g_signal_connect_swapped(field.emitter, field.signal,
                             G_CALLBACK(+[](Editor* self) { self->changed(true); }), this);
  }
  return form;
}

// Widgets call back when they are changed from here, and GTK is under the caller.
void Editor::while_muted(const std::function<void()>& change) noexcept {
  if (std::exchange(muted_, true)) return;
  try {
    change();
  } catch (...) {
    preview_.stop();
    without_exceptions([&] { preview_.show_problem(); });
  }
  muted_ = false;
}

void Editor::set(Values values) noexcept {
  while_muted([&] {
    if (values.contains("device")) {
      const std::string lost = replace_lost_device(values);
      gtk_label_set_text(GTK_LABEL(note_),
                         valid_text(lost + (lost.empty() ? "" : " ") + missing_drivers_note()).c_str());
    }
    for (const auto& [name, value] : values) {
      fields_.at(name).write(value);
      suggestions_.erase(name);
    }
  });
  changed(false);
}

void Editor::changed(bool by_user) noexcept {
  while_muted([&] { read_fields(by_user); });
}

// The preview has them already, so it is not made anew.
void Editor::show_choices(const Values& values) noexcept {
  while_muted([&] {
    for (const auto& [name, value] : values) {
      if (call_.arguments.at(name) == value) continue;
      fields_.at(name).write(value);
      call_.arguments[name] = suggestions_[name].seen = fields_.at(name).read();
    }
  });
}

void Editor::follow_suggestions(bool by_user) {
  for (const Parameter& parameter : procedure_.arguments) {
    if (parameter.suggestion == nullptr) continue;
    Value& value = call_.arguments[parameter.name];
    auto& [suggested, seen, displaced, chosen] = suggestions_[parameter.name];
    const std::optional<Value> now = parameter.suggestion(call_.arguments);
    chosen |= by_user && value != seen;
    if (std::exchange(suggested, now) != now && by_user && !chosen) {
      if (now) displaced = value;
      value = now.value_or(displaced.value_or(parameter.default_value()));
      fields_.at(parameter.name).write(value);
    }
    seen = value;
  }
}

void Editor::follow_selection() {
  if (!gimp_image_is_valid(host::image_of(call_.image))) return;
  const std::optional<Rect> now = selection_bounds(call_.image);
  if (std::exchange(selection_, now) == now) return;
  preview_.forget_picks();
  changed(false);
}

void Editor::read_fields(bool by_user) {
  for (const Parameter& parameter : procedure_.arguments)
    if (by_user && parameter.chosen_by != nullptr &&
        fields_.at(parameter.name).read() != call_.arguments.at(parameter.name))
      fields_.at(parameter.chosen_by).write(0);
  for (const auto& [name, field] : fields_) call_.arguments[name] = field.read();
  follow_suggestions(by_user);
  if (on_change && by_user) on_change(call_.arguments);
  for (const Parameter& parameter : procedure_.arguments) {
    const bool applies = parameter.applies == nullptr || parameter.applies(call_.arguments);
    // This one does no harm, so it keeps its value for the next image.
    const bool moot = parameter.name == std::string_view("channels") && grey_;
    gtk_widget_set_sensitive(rows_.at(parameter.name), applies && !moot ? TRUE : FALSE);
    if (!applies) call_.arguments[parameter.name] = parameter.default_value();
  }
  gtk_label_set_text(GTK_LABEL(subject_), subject_of(procedure_, call_).c_str());
  preview_.update(call_);
}

Call Editor::finish(bool confirmed) {
  g_clear_handle_id(&timer_, g_source_remove);
  // A number may still be being typed.
  if (confirmed) changed(true);
  preview_.stop();
  gtk_widget_hide(dialog_);
  // No main loop runs from here on, so nothing else would take the window off the screen.
  gdk_display_flush(gdk_display_get_default());
  if (!confirmed) throw Error(Fault::cancelled);
  call_.picks = preview_.picks();
  remember_image(procedure_, call_.image);
  return call_;
}

}  // namespace correlate::gimp
