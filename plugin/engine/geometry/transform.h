#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <numbers>
#include <optional>

#include "geometry/rect.h"

namespace correlate {

// A position, x + iy. Pixel (x, y) has its centre at (x + 0.5, y + 0.5), so halving a picture halves it.
using Spot = std::complex<double>;

constexpr double degree = std::numbers::pi / 180;

inline Spot spot_of(Point point) {
  return {static_cast<double>(point.x), static_cast<double>(point.y)};
}
inline Spot centre_of(const Rect& rect) {
  return {rect.x + rect.width / 2.0, rect.y + rect.height / 2.0};
}
inline double radius_of(const Rect& rect) {
  return std::hypot(rect.width, rect.height) / 2;
}
inline std::array<Spot, 4> corners_of(const Rect& rect) {
  return {spot_of({rect.x, rect.y}), spot_of({rect.right(), rect.y}), spot_of({rect.right(), rect.bottom()}),
          spot_of({rect.x, rect.bottom()})};
}
inline Point pixel_at(Spot spot) {
  // Without SSE4, std::floor is a call.
  const auto floor = [](double value) {
    return static_cast<int>(value) - (value < static_cast<int>(value) ? 1 : 0);
  };
  return {floor(spot.real()), floor(spot.imag())};
}
inline Spot rounded(Spot spot) {
  // Adding zero gets rid of negative zero.
  return {std::round(spot.real()) + 0.0, std::round(spot.imag()) + 0.0};
}

// Turns and scales about the origin, then shifts. A positive angle is clockwise on screen.
struct Pose {
  Spot turn = 1, shift = 0;

  // The pose that takes `from` to `to`.
  static Pose taking(Spot from, Spot to, Spot turn) { return {turn, to - turn * from}; }

  Spot operator()(Spot spot) const { return turn * spot + shift; }
  [[nodiscard]] Pose inverse() const { return {1.0 / turn, -shift / turn}; }
  [[nodiscard]] Pose after(const Pose& first) const { return {turn * first.turn, (*this)(first.shift)}; }
  // The same pose between the two pictures once they are halved `from` and `to` times.
  [[nodiscard]] Pose between_levels(int from, int to) const {
    return {turn * std::ldexp(1.0, from - to), shift * std::ldexp(1.0, -to)};
  }
  [[nodiscard]] double degrees() const { return std::arg(turn) / degree + 0.0; }
  [[nodiscard]] double scale() const { return std::abs(turn); }
  [[nodiscard]] bool is_shift() const { return turn == 1.0; }

  // The pixels that `rect` touches.
  [[nodiscard]] Rect bounds_of(const Rect& rect) const;
  // How far apart the two poses put any point of `rect`, at most.
  [[nodiscard]] double distance_to(const Pose& other, const Rect& rect) const;
  // The pose that lays pixels on pixels, by quarter turns, if one is within `tolerance` all over `rect`.
  [[nodiscard]] std::optional<Pose> snapped(const Rect& rect, double tolerance) const;
};

// The documented form: the move of the centre of `rect`, the angle and scale about that centre, and the
// score.
std::array<double, 5> row_of(const Pose& pose, const Rect& rect, double score);

}  // namespace correlate
