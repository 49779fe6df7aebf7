#pragma once

#include <bit>
#include <span>

#include "geometry/transform.h"

namespace correlate {

// A family of transforms, as the set of generators that span it. The parameter of a generator is how many
// pixels it moves a point at the rim of a given area, so that all parameters are comparable.
class MotionModel {
 public:
  enum Generator { shift_x, shift_y, rotation, zoom, aspect, shear, keystone_x, keystone_y, generators };

  // The shifts, and these.
  constexpr MotionModel(std::initializer_list<Generator> more = {}) {
    for (const Generator generator : more) set_ |= 1U << generator;
  }
  // The first of the nested models that has this transform.
  static MotionModel simplest_with(const Transform& transform);
  bool operator==(const MotionModel&) const = default;

  [[nodiscard]] constexpr bool has(int generator) const { return (set_ >> generator & 1) != 0; }
  [[nodiscard]] constexpr int size() const { return std::popcount(set_); }
  [[nodiscard]] constexpr bool includes(MotionModel other) const { return (other.set_ & ~set_) == 0; }

  // The Jacobian: how `spot` moves for a unit of each parameter, in the first size() elements.
  [[nodiscard]] std::array<Spot, generators> jacobian(Spot spot, const Rect& area) const;
  // The transform with these parameters.
  [[nodiscard]] Transform update(std::span<const double> parameters, const Rect& area) const;
  // A member of the family that is near `transform` over `area`.
  [[nodiscard]] Transform nearest(const Transform& transform, const Rect& area) const;

 private:
  unsigned set_ = 1U << shift_x | 1U << shift_y;
};

namespace models {
using enum MotionModel::Generator;
constexpr MotionModel shift{};
constexpr MotionModel rigid{rotation};
constexpr MotionModel similarity{rotation, zoom};
constexpr MotionModel affine{rotation, zoom, aspect, shear};
constexpr MotionModel perspective{rotation, zoom, aspect, shear, keystone_x, keystone_y};
// Each includes those before it.
inline constexpr std::array nested{shift, rigid, similarity, affine, perspective};
}  // namespace models

}  // namespace correlate
