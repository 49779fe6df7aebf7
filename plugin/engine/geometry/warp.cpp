#include "geometry/warp.h"

#include <utility>

namespace correlate {

Warp::Warp(const Transform& homography, std::shared_ptr<const DisplacementField> field,
           const Transform& from_field)
    : homography_(homography),
      inverse_(homography.inverse()),
      field_(std::move(field)),
      from_field_(from_field),
      to_field_(from_field.inverse()) {}

Spot Warp::in_destination(Spot point, Spot step) const {
  // The ratio of depths makes a homography's derivative exact for a step of any length.
  return from_field_.step_at(point, step) *
         (from_field_.depth_at(point) / from_field_.depth_at(point + step));
}

Spot Warp::forward(Spot source) const {
  if (!field_) return homography_(source);
  const Spot unbent = to_field_(homography_(source));
  Spot point = unbent;
  // The field is a contraction, so this converges.
  for (double step = 1; step > 1e-8;) {
    const Spot last = std::exchange(point, unbent - (*field_)(point));
    step = std::norm(last - point);
  }
  return from_field_(point);
}

Spot Warp::backward(Spot destination) const {
  if (field_) {
    const Spot point = to_field_(destination);
    destination += in_destination(point, (*field_)(point));
  }
  return inverse_.depth_at(destination) > 0 ? inverse_(destination) : Spot(NAN, NAN);
}

Rect Warp::bounds_of(const Rect& rect) const {
  if (!field_) return homography_.bounds_of(rect);
  Rect bounds;
  const auto corners = corners_of(rect);
  const int steps = std::max(rect.width, rect.height) / 4 + 1;
  for (int side = 0; side < 4; ++side) {
    for (int step = 0; step < steps; ++step) {
      const Point pixel =
          pixel_at(forward(corners[side] + (corners[(side + 1) % 4] - corners[side]) * (1.0 * step / steps)));
      bounds = enclosure(bounds, {pixel.x, pixel.y, 1, 1});
    }
  }
  return bounds;
}

double Warp::deviation() const {
  // A spline stays within the hull of its control points.
  double farthest = 0;
  for (int i = 0; field_ && i < std::ssize(field_->points); ++i)
    farthest = std::max(farthest, std::norm(in_destination(field_->place_of(i), field_->points[i])));
  return std::sqrt(farthest);
}

std::optional<Transform> Warp::snapped(const Rect& rect, double tolerance) const {
  return field_ ? std::nullopt : homography_.snapped(rect, tolerance);
}

std::optional<Point> Warp::whole_pixel_shift() const {
  const Spot shift = homography_.shift();
  if (field_ || !homography_.is_shift() || shift != rounded(shift)) return std::nullopt;
  return pixel_at(shift);
}

Warp Warp::after(const Transform& first) const {
  return {homography_.after(first), field_, from_field_};
}

Warp Warp::before(const Transform& last) const {
  return {last.after(homography_), field_, last.after(from_field_)};
}

Warp Warp::moved(Spot from, Spot to) const {
  return before(Transform::translation(to)).after(Transform::translation(-from));
}

Warp Warp::between_levels(int from, int to) const {
  return before(Transform::scaling(std::ldexp(1.0, -to))).after(Transform::scaling(std::ldexp(1.0, from)));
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
