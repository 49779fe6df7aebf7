#pragma once

#include <vector>

#include "geometry/rect.h"
#include "image/encoding.h"

namespace correlate::jobs {

// Finds the largest rectangle in which a picture that comes tile by tile has no gap.
class WholeArea {
 public:
  // Only pixels in `within` count.
  WholeArea(const Rect& within, const PixelFormat& format)
      : within_(within), format_(format), runs_(within.height) {}

  // The samples have alpha.
  void add(const Rect& tile, const std::byte* samples);
  // Empty if there is none.
  [[nodiscard]] Rect largest(bool of_full_width = false) const;

 private:
  Rect within_;
  PixelFormat format_;
  std::vector<std::vector<std::pair<int, int>>> runs_;  // of each row's opaque pixels: the first, and the end
};

}  // namespace correlate::jobs
