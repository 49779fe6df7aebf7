#pragma once

#include <unordered_map>

#include "image/raster.h"

namespace correlate::retouch {

// Small rasters that are scattered over a large picture, in a spatial hash.
class Pieces {
 public:
  // Returns its number.
  int add(const Raster& piece);
  [[nodiscard]] const Raster& operator[](int number) const { return all_[number]; }
  // The numbers of those that meet `area`, in the order in which they were added.
  [[nodiscard]] std::vector<int> within(const Rect& area) const;
  [[nodiscard]] const Rect& bounds() const { return bounds_; }

 private:
  static constexpr int square_level = 8;

  std::vector<Raster> all_;
  Rect bounds_;
  std::unordered_map<std::int64_t, std::vector<int>> squares_;
};

// What retouching lays over a picture: pieces whose weights are their alpha, each over the earlier ones.
class Overlay {
 public:
  explicit Overlay(int colours = 1) : colours_(colours) {}

  void add(const Raster& piece) { pieces_.add(piece); }
  [[nodiscard]] const Rect& bounds() const { return pieces_.bounds(); }
  [[nodiscard]] bool meets(const Rect& area) const { return !pieces_.within(area).empty(); }
  // `ground` is part of the picture, halved `level` times.
  void lay_on(const Raster& ground, int level = 0) const;
  [[nodiscard]] Raster alone(const Rect& area) const;

 private:
  int colours_;
  Pieces pieces_;
};

// Composites the two where they meet. The weights are alpha.
void lay_over(const Raster& ground, const Raster& piece);

}  // namespace correlate::retouch
