#pragma once

#include <functional>
#include <map>
#include <vector>

#include "align/detail.h"

namespace correlate::align {

// A layer's luminance at every level of reduction. It is read when it is first needed, and again if the
// large levels are needed after they were released.
class Frame {
 public:
  explicit Frame(std::function<Raster()> read) : read_(std::move(read)) {}

  // Halved `level` times.
  Raster level(int level);
  Detail detail(int level);
  const Rect& bounds() { return facts().bounds; }
  // The number of pixels with weight.
  double count() { return facts().count; }
  bool opaque() { return count() == static_cast<double>(bounds().area()); }

  [[nodiscard]] std::size_t large_bytes() const;
  void release_large();
  void release_all();

 private:
  struct Facts {
    Rect bounds;
    double count = 0;
  };
  const Facts& facts();
  void load();

  std::function<Raster()> read_;
  std::optional<Facts> facts_;
  std::vector<Raster> levels_;
  std::map<int, Detail> details_;
};

}  // namespace correlate::align
