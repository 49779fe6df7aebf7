#pragma once

#include <gtk/gtk.h>

// The widgets that the two versions make differently; v2/ and v3/ each implement them.
namespace correlate::gimp::host {

// A label that wraps at about `width` pixels.
GtkWidget* new_paragraph(int width);
// Null if GIMP has none.
GdkPixbuf* new_thumbnail(int drawable, int side);

}  // namespace correlate::gimp::host
