#pragma once

#include <gtk/gtk.h>

#include <vector>

// The widgets that GTK 2 and GTK 3 make differently; v2/ and v3/ each implement them.
namespace correlate::gimp::host {

struct FormRow {
  const char* label;  // with a mnemonic
  GtkWidget* widget;
};

GtkWidget* new_form(const std::vector<FormRow>& rows);
// A GimpIntComboBox of the IDs of the layers and channels of all open images.
GtkWidget* new_drawable_list();

}  // namespace correlate::gimp::host
