#pragma once

#include <gtk/gtk.h>

// The widgets that the two versions make differently; v2/ and v3/ each implement them.
namespace correlate::gimp::host {

// A label that wraps at about `width` pixels.
GtkWidget* new_paragraph(int width);
// GimpIntComboBoxes of IDs, with thumbnails: the layers and channels of all open images, and the layers of
// one.
GtkWidget* new_drawable_list();
GtkWidget* new_layer_list(int image);

}  // namespace correlate::gimp::host
