#include "dialog/fields.h"

#include "dialog/item_field.h"
#include "host/callbacks.h"
#include "jobs/known_devices.h"
#include "toolkit.h"

namespace correlate::gimp {
namespace {

struct Entry {
  std::string word, label;
};

Field word_field(const std::vector<Entry>& entries) {
  GtkWidget* widget = gtk_combo_box_text_new();
  std::vector<Value> words;
  for (const auto& [word, label] : entries) {
    gtk_combo_box_text_append_text(GTK_COMBO_BOX_TEXT(widget), label.c_str());
    words.emplace_back(word);
  }
  return list_field(widget, words);
}

Field device_field() {
  std::vector<Entry> entries{{"auto", _("Automatic")}, {builtin::name, _("Processor (built-in)")}};
  for (const device::Device& device : known_devices().devices)
    entries.push_back({valid_text(device.name), valid_text(device.name)});
  const Field field = word_field(entries);
  shorten_texts(field.widget);
  return field;
}

Field switch_field(const Parameter& parameter) {
  GtkWidget* box = gtk_check_button_new_with_mnemonic(_(parameter.label));
  return {box,
          box,
          box,
          "toggled",
          [=]() -> Value { return gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(box)); },
          [=](const Value& value) {
            gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(box), std::get<int>(value));
          }};
}

Field number_field(const Parameter& parameter) {
  const double units = parameter.range.units_per_one;
  const double least = units * parameter.range.least, most = units * parameter.range.most,
               step = units * parameter.range.step;
  // A share can be typed to a tenth of a percent.
  const int digits = step < 1 ? 2 : units > 1 ? 1 : 0;
  GtkWidget* spin = gimp_spin_button_new_with_range(least, most, step);
  gtk_spin_button_set_digits(GTK_SPIN_BUTTON(spin), digits);
  gtk_entry_set_width_chars(GTK_ENTRY(spin), 6);
  gtk_entry_set_activates_default(GTK_ENTRY(spin), TRUE);
  // So that a decimal comma gets as far as the parser, which takes a point too.
  gtk_spin_button_set_numeric(GTK_SPIN_BUTTON(spin), FALSE);
  const auto parse = +[](GtkSpinButton* button, double* value, gpointer) -> gint {
    *value =
        without_exceptions([&] {
          return parse_number(gtk_entry_get_text(GTK_ENTRY(button)), gtk_spin_button_get_digits(button) == 0);
        }).value_or(gtk_spin_button_get_value(button));
    // GIMP's own handler would run next, and have the text parsed again.
    g_signal_stop_emission_by_name(button, "input");
    return TRUE;
  };
  g_signal_connect(spin, "input", G_CALLBACK(parse), nullptr);

  GtkAdjustment* adjustment = gtk_spin_button_get_adjustment(GTK_SPIN_BUTTON(spin));
  GtkWidget* box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6);
  constexpr double most_steps = 400;
  if ((most - least) / step <= most_steps) {
    GtkWidget* slider = gtk_scale_new(GTK_ORIENTATION_HORIZONTAL, adjustment);
    gtk_scale_set_draw_value(GTK_SCALE(slider), FALSE);
    gtk_range_set_round_digits(GTK_RANGE(slider), step < 1 ? 2 : 0);
    gtk_box_pack_start(GTK_BOX(box), slider, TRUE, TRUE, 0);
  }
  if (parameter.range.unit != nullptr)
    gtk_box_pack_end(GTK_BOX(box), gtk_label_new(_(parameter.range.unit)), FALSE, FALSE, 0);
  gtk_box_pack_end(GTK_BOX(box), spin, FALSE, FALSE, 0);
  const bool whole = parameter.kind == Parameter::Kind::integer;
  return {box,
          spin,
          adjustment,
          "value-changed",
          [=]() -> Value {
            gtk_spin_button_update(GTK_SPIN_BUTTON(spin));
            const double value = gtk_adjustment_get_value(adjustment) / units;
            return whole ? Value(static_cast<int>(std::lround(value))) : value;
          },
          [=](const Value& value) {
            gtk_adjustment_set_value(adjustment,
                                     whole ? std::get<int>(value) : units * std::get<double>(value));
          }};
}

}  // namespace

void shorten_texts(GtkWidget* list) {
  GList* cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(list));
  for (GList* cell = cells; cell != nullptr; cell = cell->next) {
    if (!GTK_IS_CELL_RENDERER_TEXT(cell->data)) continue;
    g_object_set(cell->data, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, nullptr);
    if (GTK_MAJOR_VERSION > 2) g_object_set(cell->data, "max-width-chars", 40, nullptr);
  }
  g_list_free(cells);
  // GTK 2 would ask for room for the longest all the same.
  if (GTK_MAJOR_VERSION == 2) gtk_widget_set_size_request(list, 240, -1);
}

Field list_field(GtkWidget* widget, const std::vector<Value>& values) {
  GtkComboBox* list = GTK_COMBO_BOX(widget);
  return {widget,
          widget,
          widget,
          "changed",
          [=] { return values.at(gtk_combo_box_get_active(list)); },
          [=](const Value& value) {
            const auto found = std::ranges::find(values, value);
            gtk_combo_box_set_active(list,
                                     found == values.end() ? 0 : static_cast<int>(found - values.begin()));
          }};
}

Field field_for(const Parameter& parameter, int image) {
  if (parameter.is_item()) return item_field(parameter, image);
  if (parameter.kind == Parameter::Kind::device) return device_field();
  if (parameter.kind == Parameter::Kind::boolean) return switch_field(parameter);
  if (parameter.choices.empty()) return number_field(parameter);
  std::vector<Entry> entries(parameter.choices.size());
  std::ranges::transform(parameter.choices, entries.begin(),
                         [](const Choice& choice) { return Entry{choice.word, _(choice.label)}; });
  return word_field(entries);
}

}  // namespace correlate::gimp
