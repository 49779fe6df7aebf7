#include "geometry/transform.h"

namespace correlate {

Rect Pose::bounds_of(const Rect& rect) const {
  // Rounding must not add a row of pixels.
  const Spot slack(1e-6, 1e-6);
  const Spot middle = (*this)(centre_of(rect));
  const double along = std::abs(turn.real()) / 2, across = std::abs(turn.imag()) / 2;
  const Spot reach(along * rect.width + across * rect.height, across * rect.width + along * rect.height);
  const Point first = pixel_at(middle - reach + slack), last = pixel_at(middle + reach - slack);
  return {first.x, first.y, last.x - first.x + 1, last.y - first.y + 1};
}

double Pose::distance_to(const Pose& other, const Rect& rect) const {
  double farthest = 0;
  for (const Spot corner : corners_of(rect))
    farthest = std::max(farthest, std::norm((*this)(corner)-other(corner)));
  return std::sqrt(farthest);
}

std::optional<Pose> Pose::snapped(const Rect& rect, double tolerance) const {
  const Spot centre = centre_of(rect);
  Pose whole = taking(centre, (*this)(centre), rounded(turn));
  whole.shift = rounded(whole.shift);
  if (std::norm(whole.turn) != 1 || distance_to(whole, rect) > tolerance) return std::nullopt;
  return whole;
}

std::array<double, 5> row_of(const Pose& pose, const Rect& rect, double score) {
  const Spot move = (pose.turn - 1.0) * centre_of(rect) + pose.shift;
  // Turning alone leaves the scale a rounding away from 1.
  const double scale = std::abs(pose.scale() - 1) < 1e-12 ? 1 : pose.scale();
  return {move.real() + 0.0, move.imag() + 0.0, pose.degrees(), scale, score};
}

}  // namespace correlate
