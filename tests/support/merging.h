#pragma once

#include "merge/merge.h"
#include "support/picture.h"

namespace testing {

struct Placed {
  Picture picture;
  correlate::Warp warp{};
};

struct MergeOptions {
  bool without_ghosts = true;
  bool as_masks = false;   // the composite of the masked copies, in place of the result
  correlate::Size size{};  // by default the first picture's
  std::size_t memory = 0;  // 0 for the usual amount
  double brightness = 0;
  bool aligned = false;
};

// On the shared device. The pictures are sRGB, and the first is the reference.
Picture merged(const std::vector<Placed>& frames, correlate::merge::Method method,
               const MergeOptions& options = {}, const correlate::Control& control = {});

// Checks a mean, a median, the highest or the lowest of frames on whole pixels against float64.
void check_formula(const std::vector<Placed>& frames, correlate::merge::Method method);

// Of the colours in `area`, by default all.
double largest_difference(const Picture& one, const Picture& other, Rect area = {});
double psnr(const Picture& one, const Picture& other, Rect area = {});

}  // namespace testing
