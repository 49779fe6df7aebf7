#include "geometry/rotation.h"

#include "geometry/transform.h"

namespace correlate {

Rotation Rotation::of(const Angles& angles) {
  return about({0, angles.yaw * degree, 0})
      .after(about({angles.pitch * degree, 0, 0}))
      .after(about({0, 0, angles.roll * degree}));
}

// Rodrigues' formula.
Rotation Rotation::about(const Ray& axis) {
  const double angle = axis.length();
  if (angle == 0) return {};
  const auto turned = [unit = axis.unit(), cosine = std::cos(angle), sine = std::sin(angle)](const Ray& ray) {
    const Ray kept = ray.times(cosine), across = cross(unit, ray).times(sine),
              along = unit.times(inner(unit, ray) * (1 - cosine));
    return Ray{kept.x + across.x + along.x, kept.y + across.y + along.y, kept.z + across.z + along.z};
  };
  return {turned({1, 0, 0}), turned({0, 1, 0}), turned({0, 0, 1})};
}

Rotation Rotation::taking(const Ray& from, const Ray& to) {
  const Ray axis = cross(from, to);
  return about((axis.length() > 0 ? axis.unit() : Ray{0, 1, 0}).times(angle_between(from, to)));
}

Angles Rotation::angles() const {
  const double level = std::hypot(ahead().x, ahead().z), pitch = std::atan2(-ahead().y, level) / degree + 0.0;
  // Straight up or down, yaw and roll are the same thing.
  if (level < 1e-9) return {std::atan2(-right().z, right().x) / degree + 0.0, pitch, 0};
  return {std::atan2(ahead().x, ahead().z) / degree + 0.0, pitch,
          std::atan2(right().y, down().y) / degree + 0.0};
}

}  // namespace correlate
