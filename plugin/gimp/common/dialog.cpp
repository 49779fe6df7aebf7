#include "common/dialog.h"

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

#include <algorithm>
#include <functional>

#include "common/host.h"
#include "common/host_widgets.h"
#include "common/wording.h"

namespace correlate::gimp {
namespace {

struct Field {
  GtkWidget* widget;
  std::function<Value()> read;
};

struct Entry {
  std::string word, label;
};

// A word that is not on offer, such as a device that is gone, gives way to the first.
Field list_field(const std::vector<Entry>& entries, const std::string& initial) {
  GtkWidget* list = gtk_combo_box_text_new();
  for (const Entry& entry : entries)
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(list), entry.label.c_str());
  const auto found = std::ranges::find(entries, initial, &Entry::word);
  gtk_combo_box_set_active(GTK_COMBO_BOX(list),
                           found == entries.end() ? 0 : static_cast<int>(found - entries.begin()));
  return {list, [=] { return entries.at(gtk_combo_box_get_active(GTK_COMBO_BOX(list))).word; }};
}

Field drawable_field(int initial) {
  GtkWidget* widget = host::new_drawable_list();
  GimpIntComboBox* list = GIMP_INT_COMBO_BOX(widget);
  gimp_int_combo_box_prepend(list, GIMP_INT_STORE_VALUE, host::none, GIMP_INT_STORE_LABEL,
                             _("The selection, or the layer itself"), -1);
  if (gimp_int_combo_box_set_active(list, initial) == FALSE) gimp_int_combo_box_set_active(list, host::none);
  return {widget, [=] {
            int chosen = host::none;
            gimp_int_combo_box_get_active(list, &chosen);
            return chosen;
          }};
}

Field number_field(const Parameter& parameter, double initial) {
  GtkWidget* widget = gimp_spin_button_new_with_range(parameter.least, parameter.most, 0.05);
  gtk_spin_button_set_digits(GTK_SPIN_BUTTON(widget), 2);
  gtk_spin_button_set_value(GTK_SPIN_BUTTON(widget), initial);
  return {widget, [=] {
            gtk_spin_button_update(GTK_SPIN_BUTTON(widget));
            return gtk_spin_button_get_value(GTK_SPIN_BUTTON(widget));
          }};
}

Field field_for(const Parameter& parameter, const Value& initial) {
  if (parameter.kind == Parameter::Kind::drawable) return drawable_field(std::get<int>(initial));
  if (parameter.kind == Parameter::Kind::number) return number_field(parameter, std::get<double>(initial));
  std::vector<Entry> entries(parameter.choices.size());
  std::ranges::transform(parameter.choices, entries.begin(),
                         [](const Choice& choice) { return Entry{choice.word, _(choice.label)}; });
  if (parameter.kind == Parameter::Kind::device) {
    entries.push_back({"auto", _("Automatic")});
    for (const opencl::Device& device : opencl::list_devices())
      entries.push_back({valid_text(device.name), valid_text(device.name)});
  }
  return list_field(entries, std::get<std::string>(initial));
}

}  // namespace

Values ask_for_arguments(const Procedure& procedure, const Values& initial) {
  std::vector<Field> fields;
  std::vector<host::FormRow> rows;
  for (const Parameter& parameter : procedure.arguments) {
    GtkWidget* widget = fields.emplace_back(field_for(parameter, initial.at(parameter.name))).widget;
    gimp_help_set_help_data(widget, _(parameter.help), nullptr);
    rows.push_back({_(parameter.label), widget});
  }
  GtkWidget* form = host::new_form(rows);
  gtk_container_set_border_width(GTK_CONTAINER(form), 12);

  GtkWidget* dialog =
      gimp_dialog_new(_(procedure.title), procedure.name, nullptr, GtkDialogFlags{}, nullptr, nullptr,
                      _("_Cancel"), GTK_RESPONSE_CANCEL, _("_OK"), GTK_RESPONSE_OK, nullptr);
  gimp_window_set_transient(GTK_WINDOW(dialog));
  gtk_box_pack_start(GTK_BOX(gtk_dialog_get_content_area(GTK_DIALOG(dialog))), form, TRUE, TRUE, 0);
  gtk_widget_show_all(form);
  const bool confirmed = gimp_dialog_run(GIMP_DIALOG(dialog)) == GTK_RESPONSE_OK;

  Values values;
  for (std::size_t i = 0; confirmed && i < fields.size(); ++i)
    values[procedure.arguments[i].name] = fields[i].read();
  gtk_widget_destroy(dialog);
  // No main loop runs from here on, so nothing else would take the window off the screen.
  gdk_display_flush(gdk_display_get_default());
  if (!confirmed) throw Error(Fault::cancelled);
  return values;
}

}  // namespace correlate::gimp
