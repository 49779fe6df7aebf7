#pragma once

#include <optional>

#include "geometry/rect.h"

namespace correlate::jobs {

// GIMP's own, so that it can open whatever the command writes.
constexpr int longest_side = 524288;

// These refuse what is past the limits, before anything is read.
void check_size(Size size);
void check_memory(std::size_t bytes, std::optional<Size> result = {});

}  // namespace correlate::jobs
