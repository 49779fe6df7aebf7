#pragma once

#include <vector>

#include "geometry/transform.h"
#include "image/raster.h"

namespace correlate {

// A small part of one picture beside what a pose lays on it from another, both smoothed alike. Each array
// lists the channels in turn, has its mean taken out, and is multiplied by the root of the joint weight,
// so that a dot product is a covariance.
class Cell {
 public:
  // With `refocus`, the sharper side is smoothed more, for as long as that makes the two more alike.
  Cell(const Raster& fixed, const Rect& area, const Raster& other, const Pose& pose, bool refocus = false);

  struct Side {
    std::vector<float> values, across, down;  // the last two are slopes
    double energy = 0;                        // of the values
  };

  // Whether both sides hold more than rounding errors.
  [[nodiscard]] bool varies() const { return own.energy > 0 && others.energy > 0; }
  // How a side's values change as it is turned, or else scaled, by a pixel at `radius` from `centre`.
  [[nodiscard]] std::vector<float> change(const Side& side, bool turned, Spot centre, double radius) const;

  // Leaves, as the slopes `across`, how the values change under a motion, and none `down`. It moves a point
  // at `radius` to the right of `centre` by motion(1).
  void keep_slopes_along(const Pose& motion, Spot centre, double radius);

  // Takes out of an array what a plane explains, as uneven lighting would add.
  void remove_ramps(std::vector<float>& array) const;

  Side own, others;
  double weight = 0;

 private:
  Side side_of(const Raster& smooth) const;
  // Returns whether it helped.
  bool blur_towards(Side& side, Raster smooth, const Side& target) const;
  // Of an array that is already multiplied by `roots_`. Returns the energy that this takes out.
  double remove_means(std::vector<float>& array) const;

  Rect area_;
  std::vector<float> roots_;
  mutable std::array<std::vector<float>, 2> ramps_;  // made on first use
};

}  // namespace correlate
