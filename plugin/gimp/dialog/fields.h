#pragma once

#include <gtk/gtk.h>

#include <functional>

#include "host/call.h"

namespace correlate::gimp {

// The widget of one argument.
struct Field {
  GtkWidget* widget;
  GtkWidget* focus;  // what its mnemonic goes to
  gpointer emitter;  // of `signal`, when the value changes
  const char* signal;
  std::function<Value()> read;
  // A value that is not on offer, such as a layer that is gone, gives way to the default.
  std::function<void(const Value&)> write;
};

Field field_for(const Parameter& parameter, int image);

// For a combo box with a row for each of `values`.
Field list_field(GtkWidget* widget, const std::vector<Value>& values);
// Names of devices and layers can be far wider than a dialog should be.
void shorten_texts(GtkWidget* list);

}  // namespace correlate::gimp
