#pragma once

#include "geometry/rotation.h"
#include "geometry/transform.h"

namespace correlate {

// A pinhole with radial distortion.
struct Lens {
  Spot centre;        // where its axis meets the picture
  double radius = 1;  // half the picture's diagonal, in pixels
  double focal = 1;   // in pixels
  // A point at r radii from the centre would lie at r (1 + k₁r² + k₂r⁴ + k₃r⁶) without the distortion.
  std::array<double, 3> distortion{};

  [[nodiscard]] Ray ray_of(Spot point) const;
  // Beyond the picture's corners, the distance grows evenly with the angle, so every ray has a point.
  [[nodiscard]] Spot point_of(const Ray& ray) const;
  // From the axis to a corner, in radians.
  [[nodiscard]] double reach() const { return angle_between(ray_of(centre + radius), {0, 0, 1}); }
};

struct Camera {
  Lens lens;
  Rotation rotation;

  [[nodiscard]] Ray ray_of(Spot point) const { return rotation(lens.ray_of(point)); }
  [[nodiscard]] Spot point_of(const Ray& ray) const { return lens.point_of(rotation.undo(ray)); }
};

}  // namespace correlate
