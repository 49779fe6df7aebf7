#pragma once

#include <functional>
#include <map>
#include <vector>

#include "align/detail.h"
#include "align/stars.h"

namespace correlate::align {

// The most pixels of a level that is quick to search, and cheap to keep.
constexpr std::size_t small_area = 190'000;

// A frame's channels at full size, made a part at a time.
struct Colours {
  static Colours grey(const Raster& raster) {
    return {1, [raster](const Rect& area) { return raster.cropped(area); }};
  }

  int count;
  std::function<Raster(const Rect&)> of;
};

// A layer's luminance at every level of reduction. It is read when it is first needed, and again if the
// large levels are needed after they were released.
class Frame {
 public:
  explicit Frame(std::function<Raster()> read, std::function<Colours()> read_colours = {})
      : read_(std::move(read)), read_colours_(std::move(read_colours)) {}

  // Halved `level` times.
  Raster level(int level);
  Detail detail(int level);
  const std::vector<Star>& stars(int level);
  Colours colours() { return read_colours_ ? read_colours_() : Colours::grey(level(0)); }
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
  std::function<Colours()> read_colours_;
  std::optional<Facts> facts_;
  std::vector<Raster> levels_;
  std::map<int, Detail> details_;
  std::map<int, std::vector<Star>> stars_;
};

}  // namespace correlate::align
