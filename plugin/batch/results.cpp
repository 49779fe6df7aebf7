#include "results.h"

#include <json-glib/json-glib.h>
#include <unistd.h>

#include <iostream>

#include "procedures/procedures.h"

namespace correlate::batch {

Results::Results(const Request& request) : request_(request), on_terminal_(isatty(STDERR_FILENO) != 0) {
  progress(0);
}

void Results::add(GVariant* fields, bool last) {
  GVariantBuilder builder;
  g_variant_builder_init(&builder, G_VARIANT_TYPE_VARDICT);
  if (count_ < std::ssize(request_.names))
    g_variant_builder_add(&builder, "{sv}", "file",
                          g_variant_new_string(gimp::valid_text(request_.names[count_]).c_str()));
  for (gsize i = 0; i < g_variant_n_children(fields); ++i) {
    g_autoptr(GVariant) field = g_variant_get_child_value(fields, i);
    g_variant_builder_add_value(&builder, field);
  }
  g_autoptr(GVariant) all = g_variant_ref_sink(g_variant_builder_end(&builder));
  any_failed_ |= g_variant_lookup(all, "error", "s", nullptr) != FALSE;
  show_progress("");
  std::cout << gimp::taken(json_gvariant_serialize_data(all, nullptr)) + '\n' << std::flush;
  if (!std::cout) gimp::fail(_("The results could not be written."));
  if (!last) return;
  ++count_;
  progress(0);
}

void Results::add_error(const std::string& message, bool last) {
  g_autoptr(GVariant) fields = g_variant_ref_sink(g_variant_new_parsed("{'error': <%s>}", message.c_str()));
  add(fields, last);
}

void Results::note(const std::string& text) {
  if (!noted_.insert(text).second) return;
  show_progress("");
  std::cerr << "gimp-correlate: " << text << '\n';
}

void Results::progress(double done) {
  const auto total = static_cast<int>(request_.names.size());
  if (count_ >= total) return;
  const bool together = request_.order.is_one_stack();
  if (together && count_ > 0) done = 1;
  show_progress(gimp::format(_("%d of %d files, %d %%"), count_, total,
                             static_cast<int>(100 * (together ? done : (count_ + done) / total))));
}

void Results::show_progress(const std::string& text) {
  if (on_terminal_ && text != shown_) std::cerr << "\r\033[K" << (shown_ = text) << std::flush;
}

}  // namespace correlate::batch
