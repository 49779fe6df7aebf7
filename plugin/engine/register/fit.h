#pragma once

#include <span>

#include "geometry/motion_model.h"

namespace correlate::registration {

// In square pixels. Along an axis with more variance than this, a point's position counts as unknown.
constexpr double vague_variance = 0.1;

// One point as both pictures show it. Its covariance, in the fixed picture, is given by its principal axes.
struct Correspondence {
  Spot moving, fixed;
  Spot axis = 1;                         // of length 1
  std::array<double, 2> variance{1, 1};  // along the axis and across it
  double contrast = 1;  // the energy of the gradient across the axis, which makes a misfit visible

  // What `transform` misses it by, along the axis and across it.
  [[nodiscard]] Spot residual(const Transform& transform) const {
    return (fixed - transform(moving)) * std::conj(axis);
  }
  // The length of an offset without its parts along axes in which a patch with such pixels cannot be located.
  [[nodiscard]] double sure_length(Spot offset, double pixel) const {
    offset *= std::conj(axis);
    const auto sure = [&](int k) { return variance[k] < vague_variance * pixel * pixel ? 1 : 0; };
    return std::hypot(sure(0) * offset.real(), sure(1) * offset.imag());
  }
};

struct Fit {
  Transform transform;  // from the moving picture to the fixed one
  MotionModel model;
  // In pixels: the standard error at the rim of the correspondences, in `model` and in the richest model that
  // was allowed. Only the latter can be compared between fits, since a simpler model always has a lower
  // error.
  std::optional<double> error{}, richest_error{};
};

// Iteratively reweighted least squares from `start`, in which outliers count for next to nothing.
Fit robust_fit(std::span<const Correspondence> correspondences, const Transform& start, MotionModel model);

// When a simpler model is preferred, beyond the test of significance.
struct Parsimony {
  double negligible = 0;  // in pixels: if it differs from the richer one by less
  bool final = false;     // makes the test stricter, by allowing for correlated residuals
};

// The same in the simplest of the nested models that `richest` does not significantly beat.
Fit simplest_fit(std::span<const Correspondence> correspondences, const Transform& start, MotionModel richest,
                 Parsimony parsimony);

}  // namespace correlate::registration
