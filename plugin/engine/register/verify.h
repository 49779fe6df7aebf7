#pragma once

#include <numeric>

#include "register/patch.h"

namespace correlate::registration {

struct Verification {
  // The logarithm of the odds that the pictures show the same thing under the transform, against chance.
  // This alone decides whether a transform is believed; the rest describes it.
  double evidence = 0;
  double agreement = 0;       // the mean correlation of the patches' gradients, weighted by their detail
  double best_agreement = 0;  // what the best quarter of the detailed patches reach
  std::vector<Rect> matches;  // the patches that match

  [[nodiscard]] Rect support() const {
    return std::reduce(matches.begin(), matches.end(), Rect(), enclosure);
  }
};

// Judges a transform from the moving picture to the fixed one, for which `parameters` numbers were chosen.
Verification verify(const Patches& patches, const Transform& transform, int parameters);

}  // namespace correlate::registration
