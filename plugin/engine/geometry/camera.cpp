#include "geometry/camera.h"

namespace correlate {
namespace {

// In radii. The polynomial means nothing further out.
constexpr double lens_rim = 1.1;
// Keeps a lens that has been fitted badly from folding the picture.
constexpr double least_lens_slope = 0.2;

// The factor on a distance whose square is given, and the derivative of their product.
std::pair<double, double> undistortion(const std::array<double, 3>& k, double square) {
  return {1 + square * (k[0] + square * (k[1] + square * k[2])),
          std::max(1 + square * (3 * k[0] + square * (5 * k[1] + square * 7 * k[2])), least_lens_slope)};
}

// The angle at the rim, and its growth with the distance there.
std::pair<double, double> at_rim(const Lens& lens) {
  const auto [factor, slope] = undistortion(lens.distortion, lens_rim * lens_rim);
  const double tangent = lens_rim * factor * lens.radius / lens.focal;
  return {std::atan(tangent), slope * lens.radius / lens.focal / (1 + tangent * tangent)};
}

}  // namespace

Ray Lens::ray_of(Spot point) const {
  const Spot offset = point - centre;
  const double square = std::norm(offset) / (radius * radius);
  if (square <= lens_rim * lens_rim) {
    const double factor = undistortion(distortion, square).first;
    return {factor * offset.real(), factor * offset.imag(), focal};
  }
  const auto [start, growth] = at_rim(*this);
  const double angle = start + growth * (std::sqrt(square) - lens_rim);
  const Spot aside = offset * (std::sin(angle) / std::abs(offset));
  return {aside.real(), aside.imag(), std::cos(angle)};
}

Spot Lens::point_of(const Ray& ray) const {
  const Spot aside(ray.x, ray.y);
  const double length = std::sqrt(std::norm(aside)) + 1e-100, ideal = focal / radius * length / ray.z,
               ideal_rim = lens_rim * undistortion(distortion, lens_rim * lens_rim).first;
  if (!(ray.z > 0 && ideal <= ideal_rim)) {
    const auto [start, growth] = at_rim(*this);
    return centre +
           (aside + 1e-100) * (radius * (lens_rim + (std::atan2(length, ray.z) - start) / growth) / length);
  }
  double distance = ideal * lens_rim / ideal_rim;
  for (int round = 0; round < 4; ++round) {
    const auto [factor, slope] = undistortion(distortion, distance * distance);
    distance -= (distance * factor - ideal) / slope;
  }
  return centre + aside * (radius * distance / length);
}

}  // namespace correlate
