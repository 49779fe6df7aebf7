#pragma once

#include <vector>

#include "geometry/transform.h"

namespace correlate {

// A smooth displacement over an area: a quadratic B-spline on a square grid. Beyond the area it goes on as at
// the nearest point within.
class DisplacementField {
 public:
  // Zero everywhere.
  DisplacementField(const Rect& area, double spacing);
  DisplacementField(Spot origin, double spacing, Size grid)
      : points(grid.area()), origin_(origin), spacing_(spacing), grid_(grid) {}

  // The 3 × 3 control points that a spot depends on.
  struct Support {
    std::array<int, 9> points;
    std::array<double, 9> weights;
  };
  [[nodiscard]] Support support_at(Spot spot) const;
  Spot operator()(Spot spot) const;

  [[nodiscard]] Spot origin() const { return origin_; }
  [[nodiscard]] Size grid() const { return grid_; }
  [[nodiscard]] double spacing() const { return spacing_; }
  [[nodiscard]] Spot place_of(int point) const;
  // Whether it is so steep anywhere that adding it to a place could fold the plane.
  [[nodiscard]] bool may_fold() const;
  // Evens it out there.
  void prevent_folding();

  std::vector<Spot> points;  // row by row

 private:
  Spot origin_;
  double spacing_;
  Size grid_;
};

}  // namespace correlate
