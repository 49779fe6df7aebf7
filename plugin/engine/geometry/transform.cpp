#include "geometry/transform.h"

#include <Eigen/Core>
#include <Eigen/LU>

namespace correlate {
namespace {

using Square3 = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

Eigen::Map<const Square3> square_of(const Transform& transform) {
  return Eigen::Map<const Square3>(transform.matrix().data());
}

Transform transform_of(const Square3& square) {
  Transform::Matrix matrix;
  std::copy_n(square.data(), matrix.size(), matrix.begin());
  return Transform(matrix);
}

}  // namespace

Transform::Transform(const Matrix& matrix) noexcept : m_(matrix) {
  if (const double last = std::abs(m_[8]); last != 1 && last != 0)
    for (double& element : m_) element /= last;
}

Transform Transform::inverse() const {
  return transform_of(square_of(*this).inverse());
}

Transform Transform::after(const Transform& first) const {
  return transform_of(square_of(*this) * square_of(first));
}

Transform Transform::between_levels(int from, int to) const {
  return scaling(std::ldexp(1.0, -to)).after(*this).after(scaling(std::ldexp(1.0, from)));
}

Spot Transform::step_at(Spot spot, Spot step) const {
  const Spot linear = Spot(m_[0], m_[3]) * step.real() + Spot(m_[1], m_[4]) * step.imag();
  return (linear - (*this)(spot)*inner({m_[6], m_[7]}, step)) / depth_at(spot);
}

double Transform::scale_at(Spot spot) const {
  const double determinant = square_of(*this).determinant(), depth = depth_at(spot);
  return determinant > 0 && depth > 0 ? std::sqrt(determinant / depth) / depth : 0;
}

Transform Transform::similarity_over(const Rect& rect) const {
  if (is_affine() && m_[0] == m_[4] && m_[1] == -m_[3]) return *this;
  constexpr int side = 8;
  Spot mean, moment;
  double spread = 0;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const Spot offset(rect.width * ((column + 0.5) / side - 0.5), rect.height * ((row + 0.5) / side - 0.5));
      const Spot there = (*this)(centre_of(rect) + offset);
      mean += there / double{side * side};
      moment += there * std::conj(offset);
      spread += std::norm(offset);
    }
  }
  return taking(centre_of(rect), mean, moment / spread);
}

Rect Transform::bounds_of(const Rect& rect) const {
  // Rounding must not add a row of pixels.
  constexpr double slack = 1e-6;
  constexpr int vast = 1 << 28;
  Spot low(vast, vast), high = -low;
  for (const Spot corner : corners_of(rect)) {
    const Spot there = (*this)(corner);
    if (!(depth_at(corner) > 0 && std::abs(there.real()) + std::abs(there.imag()) < vast))
      return Rect{}.grown(vast);
    low = {std::min(low.real(), there.real() + slack), std::min(low.imag(), there.imag() + slack)};
    high = {std::max(high.real(), there.real() - slack), std::max(high.imag(), there.imag() - slack)};
  }
  const Point first = pixel_at(low), last = pixel_at(high);
  return {first.x, first.y, last.x - first.x + 1, last.y - first.y + 1};
}

double Transform::distance_to(const Transform& other, const Rect& rect) const {
  double farthest = 0;
  for (const Spot corner : corners_of(rect))
    farthest = std::max(farthest, std::norm((*this)(corner)-other(corner)));
  return std::sqrt(farthest);
}

std::optional<Transform> Transform::snapped(const Rect& rect, double tolerance) const {
  const Spot centre = centre_of(rect), quarters = rounded(step_at(centre, 1));
  const Transform whole = taking(0, rounded((*this)(centre)-quarters * centre), quarters);
  if (std::norm(quarters) != 1 || distance_to(whole, rect) > tolerance) return std::nullopt;
  return whole;
}

std::array<double, 5> row_of(const Transform& similarity, const Rect& rect, double score) {
  const Spot move = (similarity.turn() - 1.0) * centre_of(rect) + similarity.shift();
  // A pure rotation is to report a scale of exactly 1, despite rounding.
  const double scale = std::abs(similarity.scale() - 1) < 1e-12 ? 1 : similarity.scale();
  return {move.real() + 0.0, move.imag() + 0.0, similarity.degrees(), scale, score};
}

Transform::Matrix elements_of(const Transform& transform) {
  Transform::Matrix elements = transform.matrix();
  for (double& element : elements) element = element / transform.matrix()[8] + 0.0;
  return elements;
}

}  // namespace correlate
