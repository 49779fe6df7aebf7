#include "host/call.h"

#include <libgimp/gimp.h>

#include "jobs/installation.h"

namespace correlate::gimp {

std::optional<std::string> find_own_folder() {
  return set_plug_in_folder(taken(g_path_get_dirname(gimp_get_progname())).c_str());
}

std::string help_uri() {
  g_autofree char* folder = g_path_get_dirname(gimp_get_progname());
  g_autoptr(GFile) pages = g_file_new_build_filename(folder, "help", nullptr);
  return taken(g_file_get_uri(pages));
}

Listener gimp_listener() {
  return {[shown = std::string(), reached = 0.0](const char* phase, double done) mutable {
            if (shown.empty()) gimp_progress_init((shown = phase).c_str());
            // In this order, since GIMP's own transforms end the bar, and only an update brings it back.
            if (done > reached) gimp_progress_update(reached = done);
            if (shown != phase) gimp_progress_set_text((shown = phase).c_str());
          },
          [](const std::string& text) { gimp_message(valid_text(text).c_str()); }};
}

}  // namespace correlate::gimp
