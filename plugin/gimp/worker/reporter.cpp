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

void Reporter::result(Fields fields, int page, bool last) const {
  if (page > 0) fields.emplace(fields.begin(), "page", g_variant_new_int32(page));
  tell(last ? News::result : News::page, dictionary_of(fields));
}

Batch Reporter::batch(Span span) const {
  return {[this, span](double done) { progress(span.at(done)); },
          [this](const std::string& text) { note(text); }};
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

}  // namespace correlate::gimp
