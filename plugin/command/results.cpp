#include "command/results.h"

#include <json-glib/json-glib.h>
#include <unistd.h>

#include <iostream>

#include "core/parallel.h"
#include "jobs/wording.h"

namespace correlate::command {

GVariant* dictionary_of(const Fields& fields) {
  GVariantBuilder builder;
  g_variant_builder_init(&builder, G_VARIANT_TYPE_VARDICT);
  for (const auto& [name, value] : fields) g_variant_builder_add(&builder, "{sv}", name, value);
  return g_variant_builder_end(&builder);
}

Fields named_numbers(std::span<const char* const> names, std::span<const double> numbers) {
  Fields fields;
  for (std::size_t i = 0; i < names.size(); ++i)
    fields.emplace_back(names[i], g_variant_new_double(numbers[i]));
  return fields;
}

GVariant* numbers_variant(std::span<const double> numbers) {
  return g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, numbers.data(), numbers.size(), sizeof(double));
}

GVariant* text_variant(const std::string& text) {
  return g_variant_new_string(valid_text(text).c_str());
}

std::string error_for_one_file(const std::string& model) {
  const Refusal refusal = current_refusal();
  if (refusal.kind != Refusal::Kind::failed) throw Refusal(refusal);
  // The filters' own words for these are about layers and selections.
  const auto is = [&](Fault fault) {
    return std::string_view(refusal.what()) == refusal_for(Error(fault)).what();
  };
  if (is(Fault::empty_scene))
    return _("The picture is wholly transparent, or holds no numbers. Leave the file out.");
  if (is(Fault::empty_pattern))
    return format(
        _("The pattern \"%s\" is wholly transparent, or holds no numbers. Give another with --pattern."),
        model.c_str());
  if (is(Fault::blank_reference))
    return format(_("The reference \"%s\" is empty or of one color, so nothing can be aligned with it. Give "
                    "another with --reference."),
                  model.c_str());
  return refusal.what();
}

Results::Results(const Request& request) : request_(request), on_terminal_(isatty(STDERR_FILENO) != 0) {
  listener().progress("", 0);
  for (const std::string& note : request.notes) listener().note(note);
}

void Results::wait() {
  for (const std::shared_future<void>& line : pending_) line.wait();
  show_progress("");
}

void Results::add(const Page& page, std::function<Finish()> prepare) {
  // Each holds a picture, so there are only as many as can be worked on.
  for (; std::ssize(pending_) >= std::min(most_workers(), most_pictures_under_way); pending_.pop_front())
    pending_.front().get();
  pending_.push_back(
      std::async(std::launch::async,
                 [=, this, work = std::move(prepare),
                  previous = pending_.empty() ? std::shared_future<void>() : pending_.back()]() mutable {
                   Fields fields;
                   try {
                     const Finish finish = std::exchange(work, {})();
                     if (previous.valid()) previous.wait();
                     fields = finish();
                   } catch (...) {
                     fields = {{"error", text_variant(error_for_one_file())}};
                   }
                   // Letting go of it keeps the lines from holding each other in one long chain.
                   if (previous.valid()) std::exchange(previous, {}).get();
                   print(page, fields);
                 }));
}

void Results::add(const Page& page, const Fields& fields) {
  add(page, [fields]() -> Finish { return [fields] { return fields; }; });
}

bool Results::finish() {
  for (; !pending_.empty(); pending_.pop_front()) pending_.front().get();
  return !any_failed_;
}

void Results::print(const Page& page, Fields fields) {
  const std::scoped_lock lock(terminal_);
  any_failed_ |= fields[0].first == std::string_view("error");
  if (page.count > 1) fields.emplace(fields.begin(), "page", g_variant_new_int32(page.index + 1));
  if (page.file < request_.names.size())
    fields.emplace(fields.begin(), "file", text_variant(request_.names[page.file]));
  g_autoptr(GVariant) all = g_variant_ref_sink(dictionary_of(fields));
  show_progress("");
  std::cout << taken(json_gvariant_serialize_data(all, nullptr)) + '\n' << std::flush;
  if (!std::cout) fail(_("The results could not be written."));
  if (page.index + 1 == page.count) ++files_done_;
}

Listener Results::listener(Span span) {
  return {
      [this, span](const char*, double done) {
        const std::scoped_lock lock(terminal_);
        if (request_.names.empty()) return;
        show_progress(format(_("%d of %d files, %d %%"), files_done_, static_cast<int>(request_.names.size()),
                             static_cast<int>(100 * span.at(done))));
      },
      [this](const std::string& text) {
        const std::scoped_lock lock(terminal_);
        if (!noted_.insert(text).second) return;
        show_progress("");
        std::cerr << "gimp-correlate: " << text << '\n';
      }};
}

void Results::show_progress(const std::string& text) {
  if (!on_terminal_ || text == shown_) return;
  // With spaces, since Windows' console takes no escape sequence unasked.
  std::cerr << '\r' + std::string(shown_.size(), ' ') + '\r' + text << std::flush;
  shown_ = text;
}

}  // namespace correlate::command
