#pragma once

#include <optional>

#include "register/frame_pair.h"

namespace correlate::registration {

// An edge whose bright side is burnt out in one frame only seems to have moved, and a frame that is mostly
// burnt out looks like no other. So the darker frame is given the other's tones, rank for rank, and colour by
// colour since each burns out on its own.
class ToneMapping {
 public:
  explicit ToneMapping(const FramePair& pair) : pair_(pair) {}

  // The pair with a stand-in for the darker frame, which lasts until the next call. None if the frames differ
  // only in brightness and contrast. With a transform, it goes by their overlap, and else by all of each.
  std::optional<FramePair> mapped(const std::optional<Transform>& transform);

 private:
  const FramePair& pair_;
  std::optional<std::array<Colours, 2>> colours_;  // of the fixed and the moving frame
  std::optional<Frame> stand_in_;
};

}  // namespace correlate::registration
