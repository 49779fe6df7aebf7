#pragma once

#include "correlate/correlator.h"
#include "correlate/score_map.h"
#include "retouch/donor_fit.h"

namespace correlate::retouch {

// Finds the places near a site whose surroundings are most like its own, by masked correlation. Only
// `correlate` needs the device, so the other steps of several searches can run side by side.
class DonorSearch {
 public:
  DonorSearch(const Ground& ground, const Site& site);

  void correlate(Correlator& correlator, const Control& control);
  // The share of the places that could fill all of the hole.
  [[nodiscard]] double choice() const { return choice_; }
  // The best for the whole site, and then those that suit a part of it far better. None if there is no
  // choice.
  [[nodiscard]] std::vector<Donor> best() const;

 private:
  struct Quarter {
    Rect cells;
    SharedLayer pattern;
    double weight;
    Raster costs{};  // for each placement, the weighted sum of squared differences
  };

  // For a set of quarters, as bits. A place that cannot fill the hole costs infinitely much.
  [[nodiscard]] Raster costs_of(unsigned quarters) const;
  // From the site to a placement, in pixels.
  [[nodiscard]] Point offset_of(Point placement) const;

  const Ground& ground_;
  const Site& site_;
  Rect window_, placements_;
  SharedLayer features_, obstacles_, foreign_, footprint_;
  std::vector<Quarter> quarters_;
  Raster base_costs_;  // of what each placement has inside; infinite if it cannot fill the hole
  double choice_ = 0;
};

}  // namespace correlate::retouch
