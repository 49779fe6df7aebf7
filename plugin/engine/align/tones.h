#pragma once

#include <optional>

#include "align/search.h"

namespace correlate::align {

// An edge whose bright side is burnt out in one frame only seems to have moved, and a frame that is mostly
// burnt out looks like no other. So the darker frame is given the other's tones, rank for rank.
struct Retoned {
  bool is_fixed;  // which frame this stands in for
  Frame frame;
};

// None if the frames differ only in brightness and contrast. With a pose, it goes by their overlap, and else
// by all of each.
std::optional<Retoned> retoned(const Pair& pair, const std::optional<Pose>& pose);

}  // namespace correlate::align
