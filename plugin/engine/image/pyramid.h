#pragma once

#include <functional>
#include <map>

#include "image/raster.h"

namespace correlate {

// A picture at every level of reduction. A level is made when it is first needed, and again if it is needed
// after it was released.
class Pyramid {
 public:
  // The most pixels of a level that is quick to search, and cheap to keep.
  static constexpr std::size_t small_area = 190'000;

  // `read` is asked for the levels up to `base`; the others are made from that one.
  Pyramid(const Rect& bounds, std::function<Raster(int level)> read, int base = 0)
      : bounds_(bounds), read_(std::move(read)), base_(base) {}

  [[nodiscard]] const Rect& bounds() const { return bounds_; }
  // Halved `level` times.
  Raster level(int level);
  // The number of pixels with weight.
  double count();
  bool opaque() { return count() >= static_cast<double>(bounds_.area()); }

  [[nodiscard]] std::size_t large_bytes() const;
  void release_large();
  void release_levels() { levels_.clear(); }

 private:
  Rect bounds_;
  std::function<Raster(int)> read_;
  int base_;
  std::optional<double> count_;
  std::map<int, Raster> levels_;
};

}  // namespace correlate
