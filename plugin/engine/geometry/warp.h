#pragma once

#include <functional>
#include <memory>

#include "geometry/displacement_field.h"

namespace correlate {

// A transform, and then perhaps a smooth local correction.
class Warp {
 public:
  Warp() = default;
  // What belongs at a place is what `transform` puts at that place plus the field's displacement there.
  Warp(const Transform& transform, std::shared_ptr<const DisplacementField> field = nullptr)
      : transform_(transform), inverse_(transform.inverse()), field_(std::move(field)) {}

  [[nodiscard]] const Transform& transform() const { return transform_; }
  [[nodiscard]] const std::shared_ptr<const DisplacementField>& field() const { return field_; }

  [[nodiscard]] Spot forth(Spot from) const;
  // Not a number beyond the horizon.
  [[nodiscard]] Spot back(Spot to) const;
  // The pixels that `rect` touches.
  [[nodiscard]] Rect bounds_of(const Rect& rect) const;
  // The same between pictures whose coordinates are larger by `from` and by `to`.
  [[nodiscard]] Warp moved(Spot from, Spot to) const;
  // The same between the two pictures once they are halved `from` and `to` times.
  [[nodiscard]] Warp between_levels(int from, int to) const;

 private:
  Transform transform_, inverse_;
  std::shared_ptr<const DisplacementField> field_;
};

using Mapping = std::function<Spot(Spot)>;
// The affine transform that is nearest to a smooth mapping over `area`; none if that is not finite there.
std::optional<Transform> linearized(const Mapping& mapping, const Rect& area);

}  // namespace correlate
