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
  // Without SSE4, std::floor is a slow call into the library.
  const auto floor = [](double value) {
    return static_cast<int>(value) - (value < static_cast<int>(value) ? 1 : 0);
  };
  return {floor(spot.real()), floor(spot.imag())};
}
inline Spot rounded(Spot spot) {
  // Adding zero gets rid of negative zero.
  return {std::round(spot.real()) + 0.0, std::round(spot.imag()) + 0.0};
}
inline double inner(Spot a, Spot b) {
  return a.real() * b.real() + a.imag() * b.imag();
}

// A homography. A `turn` is a rotation and a scale as one complex factor; a positive angle is clockwise on
// screen.
class Transform {
 public:
  using Matrix = std::array<double, 9>;  // row by row

  Transform() = default;
  explicit Transform(const Matrix& matrix) noexcept;
  // The affine map that takes 0 to `origin`, and steps of 1 and i to `across` and `down`.
  static Transform affine(Spot across, Spot down, Spot origin) {
    return Transform(
        {across.real(), down.real(), origin.real(), across.imag(), down.imag(), origin.imag(), 0, 0, 1});
  }
  // The similarity that takes `from` to `to`.
  static Transform taking(Spot from, Spot to, Spot turn) {
    return affine(turn, {0.0 - turn.imag(), turn.real()}, to - turn * from);
  }
  static Transform translation(Spot shift) { return taking(0, shift, 1); }
  static Transform scaling(double factor) { return taking(0, 0, factor); }
  static Transform scaling(double across, double down) { return affine(across, {0, down}, 0); }

  bool operator==(const Transform&) const = default;

  // Its last element is 1, or -1 if the origin lies beyond the horizon.
  [[nodiscard]] const Matrix& matrix() const { return m_; }
  // The divisor of the homogeneous coordinates, which is positive on this side of the horizon.
  [[nodiscard]] double depth_at(Spot spot) const { return m_[6] * spot.real() + m_[7] * spot.imag() + m_[8]; }
  Spot operator()(Spot spot) const {
    return (Spot(m_[0], m_[3]) * spot.real() + Spot(m_[1], m_[4]) * spot.imag() + shift()) / depth_at(spot);
  }
  [[nodiscard]] Transform inverse() const;
  [[nodiscard]] Transform after(const Transform& first) const;
  // The same between the two pictures once they are halved `from` and `to` times.
  [[nodiscard]] Transform between_levels(int from, int to) const;

  // These four describe a similarity.
  [[nodiscard]] Spot shift() const { return {m_[2], m_[5]}; }
  [[nodiscard]] Spot turn() const { return {(m_[0] + m_[4]) / 2, (m_[3] - m_[1]) / 2}; }
  [[nodiscard]] double degrees() const { return std::arg(turn()) / degree + 0.0; }
  [[nodiscard]] double scale() const { return std::abs(turn()); }

  [[nodiscard]] bool is_affine() const { return m_[6] == 0 && m_[7] == 0; }
  [[nodiscard]] bool is_shift() const {
    return is_affine() && m_[0] == 1 && m_[1] == 0 && m_[3] == 0 && m_[4] == 1;
  }
  // The Jacobian at `spot`, applied to `step`.
  [[nodiscard]] Spot step_at(Spot spot, Spot step) const;
  // The local scale: the square root of the Jacobian's determinant at `spot`. 0 where the transform mirrors,
  // or beyond the horizon.
  [[nodiscard]] double scale_at(Spot spot) const;
  // The nearest similarity over `rect`, by least squares.
  [[nodiscard]] Transform similarity_over(const Rect& rect) const;

  // The pixels that `rect` touches; vast if it reaches the horizon.
  [[nodiscard]] Rect bounds_of(const Rect& rect) const;
  // How far apart the two put any corner of `rect`, at most.
  [[nodiscard]] double distance_to(const Transform& other, const Rect& rect) const;
  // The transform that lays pixels on pixels, by quarter turns, if one is within `tolerance` all over `rect`.
  [[nodiscard]] std::optional<Transform> snapped(const Rect& rect, double tolerance) const;

 private:
  Matrix m_{1, 0, 0, 0, 1, 0, 0, 0, 1};
};

// The documented form of a similarity: the move of the centre of `rect`, the angle and scale about that
// centre, and the score.
std::array<double, 5> row_of(const Transform& similarity, const Rect& rect, double score);
// The documented form of a matrix, whose last element is 1.
Transform::Matrix elements_of(const Transform& transform);

}  // namespace correlate
