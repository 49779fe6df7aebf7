// What the steps of stitching share. Coordinates are those of the frames as they are measured, which are
// reduced if they are large.
#pragma once

#include <memory>

#include "geometry/warp.h"
#include "register/fit.h"

namespace correlate::stitch {

using registration::Correspondence;

// The same points in two frames.
struct Overlap {
  int fixed, moving;
  std::vector<Correspondence> points;
};

// A camera that has turned about one point, and its frames.
struct Rig {
  struct Frame {
    Rect bounds;
    bool placed = false;
    Rotation rotation{};
    double zoom = 0;  // the logarithm of its own factor on the focal length
    // From a point as the camera has it to the pixel that shows it.
    std::shared_ptr<const DisplacementField> correction{};
  };
  // The lens's unknowns, in halves of a frame's diagonal, so that they hold for frames of any size.
  enum { log_focal, centre_x, centre_y, distortion, lens_size = distortion + 3 };

  [[nodiscard]] int count() const { return static_cast<int>(frames.size()); }
  [[nodiscard]] Camera camera(int index) const {
    const Frame& frame = frames[index];
    const double radius = radius_of(frame.bounds);
    return {{centre_of(frame.bounds) + radius * Spot(lens[centre_x], lens[centre_y]),
             radius,
             radius * std::exp(lens[log_focal] + frame.zoom),
             {lens[distortion], lens[distortion + 1], lens[distortion + 2]}},
            frame.rotation};
  }
  // From a frame's pixels to its camera's points.
  [[nodiscard]] Warp corrected(int index) const { return {Transform(), frames[index].correction}; }

  std::vector<Frame> frames;
  std::array<double, lens_size> lens{};
  bool focal_is_known = false;
};

// The range of the focal length, in halves of the diagonal: fields of 150° to half a degree.
constexpr double shortest_focal = 0.27, longest_focal = 200;

// Where the pixels of one frame lie in another.
class Transfer {
 public:
  Transfer(const Rig& rig, int from, int to)
      : from_(rig.camera(from)), to_(rig.camera(to)), own_(rig.corrected(from)), other_(rig.corrected(to)) {}

  // As a point of the other's camera.
  [[nodiscard]] Spot point_of(Spot pixel) const { return to_.point_of(from_.ray_of(own_.forward(pixel))); }
  Spot operator()(Spot pixel) const { return other_.backward(point_of(pixel)); }

 private:
  Camera from_, to_;
  Warp own_, other_;
};

}  // namespace correlate::stitch
