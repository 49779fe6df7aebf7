#pragma once

#include <span>

#include "command/libvips.h"

namespace correlate::command {

struct TiffOptions {
  bool compressed = true, big = false;
  std::array<double, 2> pixels_per_mm{};
  std::span<const std::uint8_t> profile{};
  std::string_view xmp{};
};

// With its strips deflated on all cores. libvips would take several times as long as the rest of a job.
Bytes as_tiff(const Layer& layer, const TiffOptions& options);

}  // namespace correlate::command
