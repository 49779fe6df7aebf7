#pragma once

#include <functional>

#include "register/patch.h"

namespace correlate::registration {

struct Refinement {
  MotionModel model;
  std::optional<Parsimony> parsimony;  // without it, no simpler model is tried
  double tolerance = 0.01;             // in pixels: a shorter step is the last
  int most_steps = 8;
  double hopeless = -1;  // with a lower NCC, it gives up
  // Finds patches that are several pixels from where a warp puts them. Without it, the start must be within
  // a pixel or two.
  std::function<std::vector<Spot>(std::span<const Rect> areas, const Transform& warp)> search{};
};

struct Refined : Fit {
  double correlation = 0;                        // the mean NCC of the patches, before the last step
  double defocus = 0;                            // the absolute mean of the patches' `focus`
  static constexpr double clear_defocus = 0.45;  // noise alone gives less
  std::optional<double> misfit{};  // in pixels: the 90th percentile of the matching patches' residuals
  static constexpr double gross_misfit = 2;  // more is parallax
};

// Precomputes the fixed side of each patch, for a picture that is refined against many moving ones.
Patches with_templates(Patches patches);

// Improves a transform from the moving picture to the fixed one, by measuring the patches and fitting to
// them in turn.
Refined refine(const Patches& patches, const Transform& start, const Refinement& refinement);

}  // namespace correlate::registration
