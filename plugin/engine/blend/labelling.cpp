#include "blend/labelling.h"

#include <cmath>
#include <utility>

#include "blend/min_cut.h"

namespace correlate::blend {
namespace {

// Each label is expanded this often at most. Later sweeps move little.
constexpr int most_sweeps = 3;
// A sweep that changes less than this share of the pixels is the last.
constexpr double settled_share = 0.005;

// Lets one label take over all the pixels at which that lowers the cost. Returns how many those are.
class Expansion {
 public:
  Expansion(Labelling& labelling, const Costs& costs, int label)
      : labelling_(labelling),
        costs_(costs),
        label_(label),
        area_(intersection(costs.data[label].bounds(), labelling.area)),
        around_(intersection(area_.grown(1), labelling.area)),
        to_label_(around_.area(), -1),
        cut_(area_) {}

  std::size_t run() {
    float gathered = 0;
    for_each_pixel(area_, [&](Point at) {
      if (at.x == area_.x) gathered = 0;
      if (!is_open(at)) return;
      gathered += cost_of(label_, at) - cost_of(labelling_.at(at), at);
      if (std::abs(gathered) >= costs_.step) cut_.add_cost(at, std::exchange(gathered, 0));
    });
    for_each_pixel(around_, [&](Point at) {
      for (const int side : {0, 2}) add_pair(at, side);
    });
    cut_.solve();
    std::size_t taken = 0;
    for_each_pixel(area_, [&](Point at) {
      if (!cut_.is_chosen(at)) return;
      labelling_.labels[labelling_.area.index_of(at.x, at.y)] = label_;
      ++taken;
    });
    return taken;
  }

 private:
  [[nodiscard]] float cost_of(int label, Point at) const { return *costs_.data[label].at(0, at.x, at.y); }
  [[nodiscard]] bool is_open(Point at) const {
    return area_.contains({at.x, at.y, 1, 1}) && labelling_.at(at) != label_ &&
           cost_of(label_, at) < HUGE_VALF;
  }

  // The seam between the new label and `label`, at a pixel. That for its own label is asked for four times.
  float seam_to(int label, Point at) {
    if (label == label_) return 0;
    if (label != labelling_.at(at)) return costs_.seam(label, label_, at);
    float& known = to_label_[around_.index_of(at.x, at.y)];
    return known >= 0 ? known : known = costs_.seam(label, label_, at);
  }

  void add_pair(Point one, int side) {
    const Point other = neighbours_of(one).at(side);
    const int first = labelling_.at(one), second = labelling_.at(other);
    const bool first_open = is_open(one), second_open = is_open(other);
    if (first == Labelling::none || second == Labelling::none || !(first_open || second_open)) return;
    const float only_first = seam_to(second, one) + seam_to(second, other),
                only_second = seam_to(first, one) + seam_to(first, other);
    float neither = first == second ? 0 : costs_.seam(first, second, one) + costs_.seam(first, second, other);
    if (!second_open) return cut_.add_cost(one, only_first - neither);
    if (!first_open) return cut_.add_cost(other, only_second - neither);
    // A cut can only express costs that obey the triangle inequality.
    neither = std::min(neither, only_first + only_second);
    const float own = std::min(std::max(neither / 2, neither - only_second), only_first);
    cut_.add_cost(one, own - neither);
    cut_.add_cost(other, -own);
    cut_.add_edge(one, side, std::max(only_first - own, 0.0F));
    cut_.add_edge(other, side ^ 1, std::max(only_second - neither + own, 0.0F));
  }

  Labelling& labelling_;
  const Costs& costs_;
  int label_;
  Rect area_, around_;
  std::vector<float> to_label_;
  MinCut cut_;
};

}  // namespace

Raster Labelling::mask_of(int label, const Rect& part) const {
  Raster mask(part, 1, false);
  for_each_pixel(part, [&](Point pixel) { *mask.at(0, pixel.x, pixel.y) = at(pixel) == label ? 1 : 0; });
  return mask;
}

Labelling cheapest_labelling(const Rect& area, const Costs& costs, const Control& control) {
  const auto count = static_cast<int>(costs.data.size());
  Labelling labelling{area, std::vector<int>(area.area(), Labelling::none)};
  std::vector<float> least(area.area(), HUGE_VALF);
  for (int label = 0; label < count; ++label) {
    for_each_pixel(intersection(costs.data[label].bounds(), area), [&](Point at) {
      const std::size_t index = area.index_of(at.x, at.y);
      const float cost = *costs.data[label].at(0, at.x, at.y);
      if (cost < least[index]) std::tie(least[index], labelling.labels[index]) = std::pair(cost, label);
    });
  }
  for (int sweep = 0; sweep < (count > 2 ? most_sweeps : 1); ++sweep) {
    std::size_t changed = 0;
    for (int label = 0; label < count; ++label) {
      control.check();
      if (!intersection(costs.data[label].bounds(), area).empty())
        changed += Expansion(labelling, costs, label).run();
    }
    if (static_cast<double>(changed) < settled_share * static_cast<double>(area.area())) break;
  }
  return labelling;
}

}  // namespace correlate::blend
