#pragma once

#include <vector>

#include "image/masked_raster.h"
#include "register/fit.h"

namespace correlate::registration {

// How the two sides of a patch may differ, beyond brightness and contrast.
struct Photometry {
  bool inverted = false;  // one is a negative
  bool shading = false;   // they are lit unevenly
  bool defocus = false;   // one is more blurred
};

// What can be precomputed from a patch's fixed side, as in inverse compositional Lucas-Kanade alignment.
struct Template;

// The parts of the fixed picture on which a transform is measured.
struct Patches {
  MaskedRaster fixed, moving;
  std::vector<Rect> areas;
  Photometry photometry;
  std::vector<double> stands_for{};  // if they are a sample: how many patches each represents
  std::vector<std::shared_ptr<const Template>> templates{};  // none, or one for each area
};

// For a patch that will be measured often, and without defocus.
std::shared_ptr<const Template> template_of(const Patches& patches, const Rect& area, int blocks);

// How well the gradients of a patch's two sides agree along one axis.
struct Agreement {
  double correlation = 0;
  double covariance = 0, energy = 0, moving_energy = 0;
  double sparseness = 0;  // log(the patch's area / the area that its detail fills)
  double samples = 0;     // how many independent ones the correlation rests on
};

// A small part of the fixed picture, and the part of the moving one that a warp maps onto it. These two sides
// are smoothed alike.
class Patch {
 public:
  // `warp` goes from the fixed picture to the moving one.
  Patch(const Patches& patches, const Rect& area, const Transform& warp, const Template* known = nullptr);

  struct Measurement {
    std::vector<Correspondence> correspondences;
    double correlation = 0, gradient_correlation = 0;  // NCC, of the values and of their gradients
    double focus = 0;  // log of the ratio of sharpness, moving side over fixed side
  };
  // Where the patch lies in the moving picture, if that is within about a pixel of the warp. Cut into
  // `blocks` by `blocks` parts, it gives a correspondence for each.
  [[nodiscard]] Measurement measure(int blocks) const;

  // Along the axis in which the fixed side varies most, then along that in which it varies least.
  [[nodiscard]] std::array<Agreement, 2> agreement() const;

  // For each side, the gradient across and down, times the weight.
  [[nodiscard]] std::array<std::array<Raster, 2>, 2> gradients() const;

 private:
  void match_focus();

  Rect area_;
  Transform warp_;
  Photometry photometry_;
  const Template* known_;
  std::array<Raster, 2> sides_;  // the fixed and the moving one, with a margin; empty if they do not meet
};

}  // namespace correlate::registration
