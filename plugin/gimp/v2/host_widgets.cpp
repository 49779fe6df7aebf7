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

GdkPixbuf* new_thumbnail(int drawable, int side) {
  return gimp_drawable_get_thumbnail(drawable, side, side, GIMP_PIXBUF_SMALL_CHECKS);
}

}  // namespace correlate::gimp::host
