#pragma once

#include <span>

#include "host/host.h"

// A merged layer remembers its sources, so that a later merge of the same layers does not count them twice.
namespace correlate::gimp {

// For a layer that is not yet in the image. The sources are not changed.
void record_sources(int result, std::span<const host::Drawable> sources);
// Whether `layer` is a result of Merge with a source among `others`.
bool is_merged_from(const host::Drawable& layer, std::span<const host::Drawable> others);

}  // namespace correlate::gimp
