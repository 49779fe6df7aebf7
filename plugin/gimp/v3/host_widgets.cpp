#include "common/host_widgets.h"

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

namespace correlate::gimp::host {

GtkWidget* new_form(const std::vector<FormRow>& rows) {
  GtkWidget* form = gtk_grid_new();
  gtk_grid_set_row_spacing(GTK_GRID(form), 6);
  gtk_grid_set_column_spacing(GTK_GRID(form), 12);
  int line = 0;
  for (const FormRow& row : rows) {
    gtk_widget_set_hexpand(row.widget, TRUE);
    gimp_grid_attach_aligned(GTK_GRID(form), 0, line++, row.label, 0, 0.5, row.widget, 1);
  }
  return form;
}

GtkWidget* new_drawable_list() {
  return gimp_drawable_combo_box_new(nullptr, nullptr, nullptr);
}

}  // namespace correlate::gimp::host
