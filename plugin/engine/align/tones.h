#pragma once

#include <optional>

#include "align/search.h"

namespace correlate::align {

// An edge whose bright side is burnt out in one frame only seems to have moved, and a frame that is mostly
// burnt out looks like no other. So the darker frame is given the other's tones, rank for rank, and colour by
// colour since each burns out on its own.
class Retoner {
 public:
  explicit Retoner(const Pair& pair) : pair_(pair) {}

  // The pair with a stand-in for the darker frame, which lasts until the next call. None if the frames differ
  // only in brightness and contrast. With a pose, it goes by their overlap, and else by all of each.
  std::optional<Pair> retoned(const std::optional<Pose>& pose);

 private:
  const Pair& pair_;
  std::optional<std::array<Colours, 2>> colours_;  // of the fixed and the moving frame
  std::optional<Frame> stand_in_;
};

}  // namespace correlate::align
