#pragma once

#include "device/context.h"
#include "merge/plan.h"

namespace correlate::merge {

// Looks the whole stack over, at a reduced size and on the host.
Plan plan_for(const Stack& stack, const Recipe& recipe, const Control& control, Span span = {});

// Each is given a tile's packed rows, which have alpha. The result has the plan's format, and the copies the
// stack's.
struct Sinks {
  std::function<void(const Rect& tile, const std::byte* samples)> result;
  // If it is set: the frames where they lie, and the masks with which they add up to the result. Where a
  // value is chosen and not blended, there is no mask.
  std::function<void(int frame, const Rect& tile, const std::byte* samples, const std::uint16_t* mask)>
      copy{};
  // Only these pixels are needed; by default, all.
  std::optional<Rect> part{};
};

// Resamples and merges, tile by tile, on the device.
void merge_frames(device::Context& context, const Plan& plan, const Sinks& sinks, const Control& control,
                  Span span = {});

}  // namespace correlate::merge
