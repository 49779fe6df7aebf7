#pragma once

#include <vector>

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

// A picture's luminance, with what the proposers have made of it so far.
class Frame : public Pyramid {
 public:
  using Pyramid::Pyramid;

  Detail detail(int level);
  // With `tilted`, of views from several sides.
  const std::vector<Keypoint>& keypoints(int level, bool tilted = false);
  Colours colours() { return read_colours ? read_colours() : Colours::grey(level(0)); }
  void release_all();

  std::function<Colours()> read_colours;  // empty for a grey picture

 private:
  std::map<int, Detail> details_;
  std::map<std::pair<int, bool>, std::vector<Keypoint>> keypoints_;
};

}  // namespace correlate::registration
