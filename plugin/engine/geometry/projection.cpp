#include "geometry/projection.h"

#include <algorithm>

namespace correlate {
namespace {

// In focal lengths from the middle, in the order of Projection. That is 85° off the axis; latitudes of 75°,
// 90° and 85°; and 127° off the axis.
constexpr std::array surface_reaches{11.4, 3.7, std::numbers::pi / 2, 3.1, 4.0};

}  // namespace

Surface::Surface(Projection projection, double focal) : projection_(projection), scale_(focal) {
  const auto pixels = [](double length) {
    return static_cast<int>(std::clamp(std::round(length), 1.0, 1e8));
  };
  // A full turn is a whole and even number of pixels.
  const int half_turn = pixels(std::numbers::pi * focal);
  if (wraps()) scale_ = half_turn / std::numbers::pi;
  const int height = pixels(2 * surface_reaches.at(static_cast<int>(projection)) * scale_);
  bounds_ = {0, 0, wraps() ? 2 * half_turn : height, height};
}

Ray Surface::ray_of(Spot point) const {
  const Spot place = (point - centre_of(bounds_)) / scale_;
  const double x = place.real(), y = place.imag();
  switch (projection_) {
    case Projection::rectilinear:
      return {x, y, 1};
    case Projection::cylindrical:
      return {std::sin(x), y, std::cos(x)};
    case Projection::equirectangular:
      return {std::sin(x) * std::cos(y), std::sin(y), std::cos(x) * std::cos(y)};
    case Projection::mercator:
      return {std::sin(x), std::sinh(y), std::cos(x)};
    case Projection::stereographic:
      break;
  }
  return {x, y, 1 - std::norm(place) / 4};
}

Spot Surface::point_of(const Ray& ray) const {
  const auto [x, y, z] = ray.unit();
  constexpr double tiny = 1e-12;
  Spot place;
  if (!wraps()) {
    place = Spot(x, y) / std::max(projection_ == Projection::rectilinear ? z : (1 + z) / 2, tiny);
  } else {
    const double rise = y / (std::sqrt(x * x + z * z) + tiny);
    place = {std::atan2(x, z), projection_ == Projection::cylindrical ? rise
                               : projection_ == Projection::mercator  ? std::asinh(rise)
                                                                      : std::atan(rise)};
  }
  const Spot point = centre_of(bounds_) + scale_ * place;
  return {std::clamp(point.real(), 0.0, bounds_.width - 1e-6),
          std::clamp(point.imag(), 0.0, bounds_.height - 1e-6)};
}

std::vector<Surface::Pole> Surface::poles() const {
  if (!wraps()) return {{{0, 0, -1}, bounds_}};
  return {{{0, -1, 0}, {0, 0, bounds_.width, 1}}, {{0, 1, 0}, {0, bounds_.height - 1, bounds_.width, 1}}};
}

}  // namespace correlate
