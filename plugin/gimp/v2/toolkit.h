#pragma once

#include <gtk/gtk.h>
#include <libgimp/gimp.h>

// libgimpui declares its stand-ins for GTK 3's calls without C linkage.
extern "C" {
#include <libgimp/gimpui.h>
}
