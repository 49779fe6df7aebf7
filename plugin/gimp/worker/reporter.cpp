#include "worker/reporter.h"

#include <cstdio>

#include "host/wording.h"

namespace correlate::gimp {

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

GVariant* text_variant(const std::string& text) {
  return g_variant_new_string(valid_text(text).c_str());
}

void Reporter::tell(News news, GVariant* content) const {
  g_autoptr(GVariant) held = g_variant_ref_sink(content);
  const std::string line = token_ + static_cast<char>(news) + taken(g_variant_print(held, TRUE)) + '\n';
  if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0) throw Error(Fault::cancelled);
}

Batch Reporter::batch(Span span) const {
  return {[this, span](double done) { progress(span.at(done)); },
          [this](const std::string& text) { note(text); }};
}

std::string error_for_one_file() {
  const Refusal refusal = current_refusal();
  if (refusal.kind != Refusal::Kind::failed) throw Refusal(refusal);
  return refusal.what();
}

}  // namespace correlate::gimp
