#include "geometry/motion_model.h"

namespace correlate {

std::array<Spot, MotionModel::generators> MotionModel::jacobian(Spot spot, const Rect& area) const {
  const double radius = std::sqrt(std::norm(Spot(area.width, area.height))) / 2;
  const Spot z = (spot - centre_of(area)) / radius;
  const double x = z.real(), y = z.imag();
  const std::array<Spot, generators> all{1, {0, 1}, {-y, x}, z, {x, -y}, {y, x}, x * z, y * z};
  std::array<Spot, generators> own;
  for (int generator = 0, count = 0; generator < generators; ++generator)
    if (has(generator)) own[count++] = all[generator];
  return own;
}

Transform MotionModel::update(std::span<const double> parameters, const Rect& area) const {
  const Spot centre = centre_of(area), shift(parameters[shift_x], parameters[shift_y]);
  if (*this == models::shift) return Transform::translation(shift);
  const double radius = radius_of(area);
  std::array<double, generators> p{};
  for (int generator = 0, count = 0; generator < generators; ++generator)
    if (has(generator)) p[generator] = parameters[count++] / radius;
  const Transform distortion({1 + p[aspect], p[shear], 0, p[shear], 1 - p[aspect], 0, -p[keystone_x] / radius,
                              -p[keystone_y] / radius, 1});
  return Transform::taking(0, centre + shift, std::exp(Spot(p[zoom], p[rotation])))
      .after(distortion)
      .after(Transform::translation(-centre));
}

Transform MotionModel::nearest(const Transform& transform, const Rect& area) const {
  if (has(keystone_x)) return transform;
  const Spot centre = centre_of(area);
  if (has(shear))
    return Transform::affine(transform.step_at(centre, 1), transform.step_at(centre, {0, 1}),
                             transform(centre))
        .after(Transform::translation(-centre));
  const Transform similar = transform.similarity_over(area);
  return Transform::taking(
      centre, similar(centre),
      std::polar(has(zoom) ? similar.scale() : 1, has(rotation) ? std::arg(similar.turn()) : 0));
}

MotionModel MotionModel::simplest_with(const Transform& transform) {
  constexpr Rect area{0, 0, 100, 100};
  for (const MotionModel model : models::nested)
    if (model.nearest(transform, area).distance_to(transform, area) < 1e-6) return model;
  return models::perspective;
}

}  // namespace correlate
