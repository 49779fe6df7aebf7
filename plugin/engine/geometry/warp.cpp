#include "geometry/warp.h"

#include <utility>

namespace correlate {

Spot Warp::forth(Spot from) const {
  const Spot plain = transform_(from);
  Spot to = plain;
  // The field is a contraction, so this converges.
  for (double step = 1; field_ && step > 1e-8;)
    step = std::norm(std::exchange(to, plain - (*field_)(to)) - to);
  return to;
}

Spot Warp::back(Spot to) const {
  if (field_) to += (*field_)(to);
  return inverse_.depth_at(to) > 0 ? inverse_(to) : Spot(NAN, NAN);
}

Rect Warp::bounds_of(const Rect& rect) const {
  if (!field_) return transform_.bounds_of(rect);
  Rect bounds;
  const auto corners = corners_of(rect);
  const int steps = std::max(rect.width, rect.height) / 4 + 1;
  for (int side = 0; side < 4; ++side) {
    for (int step = 0; step < steps; ++step) {
      const Point pixel =
          pixel_at(forth(corners[side] + (corners[(side + 1) % 4] - corners[side]) * (1.0 * step / steps)));
      bounds = enclosure(bounds, {pixel.x, pixel.y, 1, 1});
    }
  }
  return bounds;
}

Warp Warp::moved(Spot from, Spot to) const {
  return {Transform::translation(to).after(transform_).after(Transform::translation(-from)),
          field_ ? std::make_shared<DisplacementField>(field_->moved(to)) : nullptr};
}

Warp Warp::between_levels(int from, int to) const {
  return {transform_.between_levels(from, to),
          field_ ? std::make_shared<DisplacementField>(field_->scaled(std::ldexp(1.0, -to))) : nullptr};
}

std::optional<Transform> linearized(const Mapping& mapping, const Rect& area) {
  // Gauss's points, whose mean is that of the area.
  const Spot centre = centre_of(area), half = Spot(area.width, area.height) / std::sqrt(12.0);
  const Spot a = mapping(centre - half), b = mapping(centre + std::conj(half)), c = mapping(centre + half),
             d = mapping(centre - std::conj(half));
  const Spot mean = (a + b + c + d) / 4.0;
  if (!std::isfinite(std::norm(mean))) return std::nullopt;
  return Transform::affine((b - a + c - d) / (4 * half.real()), (d - a + c - b) / (4 * half.imag()), mean)
      .after(Transform::translation(-centre));
}

}  // namespace correlate
