#pragma once

#include <functional>
#include <memory>
#include <span>

#include "geometry/camera.h"
#include "geometry/displacement_field.h"
#include "geometry/projection.h"

namespace correlate {

// A smooth, invertible map from a source picture to a destination.
class Warp {
 public:
  Warp() = default;
  // A destination point shows what `homography` puts at that point plus the field's displacement there.
  Warp(const Transform& homography, std::shared_ptr<const DisplacementField> field = nullptr)
      : Warp(homography, std::move(field), {}) {}

  // This, which must be flat, onto a camera's picture, and from there along its rays onto a surface.
  [[nodiscard]] Warp projected(const Camera& camera, const Surface& surface) const;

  [[nodiscard]] Spot forward(Spot source) const;
  // Not a number beyond the horizon, or behind a camera.
  [[nodiscard]] Spot backward(Spot destination) const;
  // The pixels of the destination that `rect` touches.
  [[nodiscard]] Rect bounds_of(const Rect& rect) const;

  [[nodiscard]] const Transform& nearest_homography() const { return view_ ? view_->nearest : homography_; }
  // Whether that says all, so that straight lines stay straight.
  [[nodiscard]] bool is_homography() const { return !field_ && !view_; }
  // Whether it goes through no camera.
  [[nodiscard]] bool is_flat() const { return !view_; }
  // How far its local correction moves a point at most, in pixels of the destination.
  [[nodiscard]] double deviation() const;
  // The transform that lays pixels on pixels, by quarter turns, if one is within `tolerance` all over `rect`.
  [[nodiscard]] std::optional<Transform> snapped(const Rect& rect, double tolerance) const;
  // Where the source's origin goes, if the warp is just a move by whole pixels.
  [[nodiscard]] std::optional<Point> whole_pixel_shift() const;

  // All that a flat one does beyond that homography, as numbers to store; none if it is a homography.
  [[nodiscard]] std::vector<double> correction() const;
  // The warp that gave these. None if they cannot be such numbers.
  static std::optional<Warp> corrected(const Transform& homography, std::span<const double> correction);

  // `first`, and then this.
  [[nodiscard]] Warp after(const Transform& first) const;
  // This, and then `last`.
  [[nodiscard]] Warp before(const Transform& last) const;
  // The same between pictures whose coordinates are larger by `from` and by `to`.
  [[nodiscard]] Warp moved(Spot from, Spot to) const;
  // The same between the two pictures once they are halved `from` and `to` times.
  [[nodiscard]] Warp between_levels(int from, int to) const;

 private:
  struct View {
    Camera camera;
    Surface surface;
    Transform from_surface, to_surface;
    Transform nearest;  // to the whole warp, at the camera's axis
  };

  // These leave out the view.
  [[nodiscard]] Spot flat_forward(Spot source) const;
  [[nodiscard]] Spot flat_backward(Spot destination) const;
  [[nodiscard]] Rect bounds_on_surface(const View& view, const Rect& rect) const;
  Warp(const Transform& homography, std::shared_ptr<const DisplacementField> field,
       const Transform& from_field);
  // A step from a point of the field, as seen in the destination.
  [[nodiscard]] Spot in_destination(Spot point, Spot step) const;

  Transform homography_, inverse_;
  std::shared_ptr<const DisplacementField> field_;
  // The field keeps the coordinates that it was fitted in, whatever the destination's become.
  Transform from_field_, to_field_;
  std::shared_ptr<const View> view_;  // which comes last
};

using Mapping = std::function<Spot(Spot)>;
// The affine transform that is nearest to a smooth mapping over `area`; none if that is not finite there.
std::optional<Transform> linearized(const Mapping& mapping, const Rect& area);

}  // namespace correlate
