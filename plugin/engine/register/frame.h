#pragma once

#include <vector>

#include "image/masked_raster.h"
#include "image/pyramid.h"
#include "register/propose/detail.h"
#include "register/propose/keypoints.h"

namespace correlate::registration {

// A frame's channels at full size, made a part at a time.
struct Colours {
  static Colours grey(const Raster& raster) {
    return {1, [raster](const Rect& area) { return raster.cropped(area); }};
  }

  int count;
  std::function<Raster(const Rect&)> of;
};

// A pyramid of a picture's luminance, which also caches its detail and keypoints for the proposers.
class Frame : public Pyramid {
 public:
  using Pyramid::Pyramid;
  // A frame whose mask is stored at the level `base`, and enlarged as finer levels are read.
  static Frame masked(const Rect& bounds, const std::function<MaskedRaster(int level)>& read, int base);

  // A level to crop from. Its mask is applied only to the crops, which is quicker than masking all of it.
  MaskedRaster parts(int level) { return level < masked_levels_ ? read_masked_(level) : this->level(level); }
  Detail detail(int level);
  // With `tilted`, they come from simulated oblique views.
  const std::vector<Keypoint>& keypoints(int level, bool tilted = false);
  Colours colours() { return read_colours ? read_colours() : Colours::grey(level(0)); }
  void release_all();

  std::function<Colours()> read_colours;  // empty for a grey picture

 private:
  std::function<MaskedRaster(int)> read_masked_;
  int masked_levels_ = 0;
  std::map<int, Detail> details_;
  std::map<std::pair<int, bool>, std::vector<Keypoint>> keypoints_;
};

}  // namespace correlate::registration
