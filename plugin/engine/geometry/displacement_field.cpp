#include "geometry/displacement_field.h"

#include <utility>

namespace correlate {

DisplacementField::DisplacementField(const Rect& area, double spacing)
    : DisplacementField(
          spot_of({area.x, area.y}), spacing,
          {static_cast<int>(area.width / spacing) + 3, static_cast<int>(area.height / spacing) + 3}) {}

DisplacementField::Support DisplacementField::support_at(Spot spot) const {
  const auto along = [this](double offset, int count) {
    const double cells = offset > 0 ? std::min(offset / spacing_, count - 2 - 1e-9) : 0;
    const auto first = static_cast<int>(cells);
    const double t = cells - first;
    return std::pair(first, std::array{(1 - t) * (1 - t) / 2, 0.5 + t * (1 - t), t * t / 2});
  };
  const auto [left, across] = along((spot - origin_).real(), grid_.width);
  const auto [top, down] = along((spot - origin_).imag(), grid_.height);
  Support support{};
  for (int i = 0; i < 9; ++i) {
    support.points[i] = (top + i / 3) * grid_.width + left + i % 3;
    support.weights[i] = down[i / 3] * across[i % 3];
  }
  return support;
}

Spot DisplacementField::operator()(Spot spot) const {
  const Support support = support_at(spot);
  Spot sum;
  for (int i = 0; i < 9; ++i) sum += support.weights[i] * points[support.points[i]];
  return sum;
}

Spot DisplacementField::place_of(int point) const {
  return origin_ + spacing_ * (spot_of({point % grid_.width, point / grid_.width}) - Spot(0.5, 0.5));
}

// The spline's slope along an axis is a weighted mean of the slopes between its control points. If those are
// under 1 / √2 along both axes, the field is a contraction, so no two points are moved to one place.
constexpr double steepest_slope = 0.4;

bool DisplacementField::may_fold() const {
  const auto is_steep = [&](int one, int other) {
    return std::abs(points[other] - points[one]) > steepest_slope * spacing_;
  };
  for (int point = 0; point < std::ssize(points); ++point)
    if ((point % grid_.width > 0 && is_steep(point - 1, point)) ||
        (point >= grid_.width && is_steep(point - grid_.width, point)))
      return true;
  return false;
}

void DisplacementField::prevent_folding() {
  const double steepest = steepest_slope * spacing_, aim = 0.95 * steepest;
  const auto even_out = [&](Spot& one, Spot& other) {
    if (const Spot step = other - one; std::abs(step) > steepest) {
      const Spot excess = step * (1 - aim / std::abs(step)) / 2.0;
      one += excess;
      other -= excess;
    }
  };
  while (may_fold()) {
    for (int point = 0; point < std::ssize(points); ++point) {
      if (point % grid_.width > 0) even_out(points[point - 1], points[point]);
      if (point >= grid_.width) even_out(points[point - grid_.width], points[point]);
    }
  }
}

}  // namespace correlate
