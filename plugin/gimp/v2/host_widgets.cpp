#include "dialog/host_widgets.h"
#include "toolkit.h"

namespace correlate::gimp::host {

GtkWidget* new_paragraph(int width) {
  GtkWidget* label = gtk_label_new(nullptr);
  gtk_label_set_line_wrap(GTK_LABEL(label), TRUE);
  gtk_misc_set_alignment(GTK_MISC(label), 0, 0.5);
  gtk_widget_set_size_request(label, width, -1);
  return label;
}

GtkWidget* new_drawable_list() {
  return gimp_drawable_combo_box_new(nullptr, nullptr);
}

GtkWidget* new_layer_list(int image) {
  const GimpItemConstraintFunc in_image = [](int owner, int, gpointer wanted) -> gboolean {
    return owner == GPOINTER_TO_INT(wanted);
  };
  return gimp_layer_combo_box_new(in_image, GINT_TO_POINTER(image));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace correlate::gimp::host
