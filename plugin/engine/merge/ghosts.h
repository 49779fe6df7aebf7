#pragma once

#include "merge/tone_match.h"

namespace correlate::merge {

// Compares the thumbnails of frames with that of the reference.
class GhostFinder {
 public:
  // The most pixels of a thumbnail. With fewer, a bird or a wire would go unnoticed.
  static constexpr std::size_t pixels = 1'600'000;

  // In a `bracket`, frames differ by a tone curve. Fusion takes each texture from a single frame, so a
  // texture that is only slightly displaced does not count as a ghost.
  GhostFinder(const Raster& reference, bool bracket);

  struct Finding {
    ToneMatch tones;
    Raster agreement;  // 0 in and around what the two show differently, and 1 far from it
  };
  [[nodiscard]] Finding compare(const Raster& frame) const;

 private:
  // How far the frame lies outside what the reference allows, with weights where both have pixels.
  [[nodiscard]] Raster excess(const Raster& frame, const ToneMatch& tones) const;

  bool bracket_;
  Raster reference_, leeway_;
  std::vector<Raster> glare_;  // for each channel, over 0 near what is burnt out
};

}  // namespace correlate::merge
