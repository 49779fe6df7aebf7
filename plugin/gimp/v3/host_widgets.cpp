#include "dialog/host_widgets.h"
#include "toolkit.h"

namespace correlate::gimp::host {

GtkWidget* new_paragraph(int width) {
  GtkWidget* label = gtk_label_new(nullptr);
  gtk_label_set_line_wrap(GTK_LABEL(label), TRUE);
  gtk_label_set_line_wrap_mode(GTK_LABEL(label), PANGO_WRAP_WORD_CHAR);
  gtk_label_set_xalign(GTK_LABEL(label), 0);
  // Or a long text would widen the window instead.
  gtk_label_set_max_width_chars(GTK_LABEL(label), 1);
  gtk_widget_set_size_request(label, width, -1);
  return label;
}

GtkWidget* new_drawable_list() {
  return gimp_drawable_combo_box_new(nullptr, nullptr, nullptr);
}

GtkWidget* new_layer_list(int image) {
  const GimpItemConstraintFunc in_image = [](GimpImage* owner, GimpItem*, gpointer wanted) -> gboolean {
    return owner == wanted;
  };
  return gimp_layer_combo_box_new(in_image, gimp_image_get_by_id(image), nullptr);
}

}  // namespace correlate::gimp::host
