#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/lazy.h"
#include "correlate/correlator.h"
#include "geometry/warp.h"
#include "register/explanation.h"

namespace correlate::align {

enum class Motion {
  shift,
  rigid,
  similarity,
  horizontal,
  vertical,
  affine,
  perspective,
  flexible,
  automatic
};
// In a stack, each layer is measured against the reference, and in a sequence against its neighbour.
enum class Arrangement { stack, mosaic, sequence };
using registration::Failure;

struct Options {
  Motion motion = Motion::shift;
  Arrangement arrangement = Arrangement::stack;
  double max_shift = 0;  // along either axis, from where a layer lies; 0 for no limit
  double min_overlap = 0.1;
  bool whole_pixels = false;  // with this, `automatic` means `shift`
  bool scored = true;
  bool explained = false;  // whether placements get their `attempts`
  // With `automatic`: a layer gets the flexible motion where that takes out much of its misfit.
  bool bends_if_better = false;
  // A sequence then takes the view that all its layers cover, and a mosaic the middle of its largest group.
  bool chooses_reference = false;
  bool operator==(const Options&) const = default;
};

// A layer that is this near to whole pixels is moved by them, and not resampled.
constexpr double whole_pixel_tolerance = 0.1;

// The layers, in the order of their stack.
struct Layers {
  std::vector<Rect> places;  // on the canvas
  int reference = 0;
  // May be called more than once for a layer, since only a few are kept in memory.
  std::function<Layer(int index)> read;
  // In a stack, the part of the reference to hold still: its pixels, and a weight for each.
  std::optional<Rect> feature;
  Samples feature_weights;
};

// One registration of a layer onto another.
struct Attempt {
  int onto;
  registration::Explanation explanation{};
};

// How the pieces of a mosaic lie on one plane. Those of a turning camera are stretched more and more away
// from the reference. Where that would have no bound, they get similarities and do not fit.
enum class Plane { fits, stretches, fails };

struct Placement {
  std::optional<Failure> failure;
  Warp warp{};                    // from where the layer lies on the canvas to where it belongs
  Transform similarity{};         // the best approximation of the warp over the overlap
  Motion motion = Motion::shift;  // the simplest model that can express the warp
  Lazy<double> score{};           // the NCC of the overlap; lazy, since it reads every pixel
  double misfit = 0;              // in pixels: the 90th percentile of the patches' residuals
  bool is_reference = false;
  Plane plane = Plane::fits;        // of a mosaic's reference
  std::vector<Attempt> attempts{};  // the registrations that had it as the moving frame
};

// Called as soon as a layer is placed. The placement has no `attempts` yet.
using OnPlaced = std::function<void(int index, const Placement&)>;

// A placement for each layer. Throws Fault::blank_reference if the reference or its feature is blank.
std::vector<Placement> align_layers(Correlator& correlator, const Layers& layers, const Options& options,
                                    const Control& control, const OnPlaced& on_placed = {});

}  // namespace correlate::align
