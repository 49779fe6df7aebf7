#pragma once

#include "align/align.h"
#include "command/results.h"

namespace correlate::command {

// The fields of --explain for one registration, after those that name the other file.
Fields explanation_fields(const registration::Explanation& explanation);

// An array of one dictionary for each item.
GVariant* list_of(const auto& items, const auto& fields_for) {
  GVariantBuilder builder;
  g_variant_builder_init(&builder, G_VARIANT_TYPE("aa{sv}"));
  for (const auto& item : items) g_variant_builder_add_value(&builder, dictionary_of(fields_for(item)));
  return g_variant_builder_end(&builder);
}

}  // namespace correlate::command
