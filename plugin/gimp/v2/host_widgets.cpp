#include "common/host_widgets.h"

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

namespace correlate::gimp::host {

GtkWidget* new_form(const std::vector<FormRow>& rows) {
  GtkWidget* form = gtk_table_new(rows.size(), 2, FALSE);
  gtk_table_set_row_spacings(GTK_TABLE(form), 6);
  gtk_table_set_col_spacings(GTK_TABLE(form), 12);
  int line = 0;
  for (const FormRow& row : rows)
    gimp_table_attach_aligned(GTK_TABLE(form), 0, line++, row.label, 0, 0.5, row.widget, 1, FALSE);
  return form;
}

GtkWidget* new_drawable_list() {
  return gimp_drawable_combo_box_new(nullptr, nullptr);
}

}  // namespace correlate::gimp::host
