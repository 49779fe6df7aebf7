#pragma once

#include "align/align.h"
#include "merge/plan.h"

namespace correlate::merge {

// What can be told of layers before they are aligned. The answers do not depend on the layers' order.
class Glances {
 public:
  Glances(const align::Layers& layers, const Control& control) : layers_(layers), control_(control) {}

  std::vector<int> darkest_first();
  int middle_exposure();
  // From one end of a focus stack to the other.
  std::vector<int> by_focus();
  // `seams`, `exposure`, `focus` or `mean`.
  Method likeliest_method(Correlator& correlator, bool may_move);

 private:
  struct Glance {
    Raster values, sharpness;  // tiny
    double mean, usable;       // of its values; the share of them that is neither black nor clipped
  };
  const std::vector<Glance>& all();

  const align::Layers& layers_;
  const Control& control_;
  std::vector<Glance> glances_;
};

// Aligns the layers of `order` as if they were stacked so. The placements are by their own indices.
std::vector<align::Placement> align_in_order(Correlator& correlator, const align::Layers& layers,
                                             std::span<const int> order, int reference,
                                             const align::Options& options, const Control& control,
                                             const align::OnPlaced& on_placed = {});

}  // namespace correlate::merge
