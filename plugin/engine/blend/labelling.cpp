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

// Where a label is allowed. If the area wraps, this may go on beyond its last column, and leaves out at least
// one: with no better choice, the one that `sweep` names.
Rect reach_of(const Labelling& labelling, const Raster& data, int sweep) {
  const Rect all = intersection(data.bounds(), labelling.area);
  if (!labelling.wraps || all.width < labelling.area.width) return all;
  std::vector<bool> allowed(all.width);
  for_each_pixel(all, [&](Point at) {
    if (*data.at(0, at.x, at.y) < HUGE_VALF) allowed[at.x - all.x] = true;
  });
  int longest = 0, end = (sweep * all.width / 2 + sweep) % all.width;
  for (int x = 0, run = 0; x < 2 * all.width; ++x) {
    run = allowed[x % all.width] ? 0 : std::min(run + 1, all.width);
    if (run > longest) std::tie(longest, end) = std::pair(run, (x + 1) % all.width);
  }
  return {all.x + end, all.y, all.width - std::max(longest, 1), all.height};
}

// Lets one label take over all the pixels at which that lowers the cost. Returns how many those are.
class Expansion {
 public:
  Expansion(Labelling& labelling, const Costs& costs, int label, const Rect& area)
      : labelling_(labelling),
        costs_(costs),
        label_(label),
        area_(area),
        around_(area.grown(1)),
        cut_(area_) {}

  std::size_t run() {
    std::vector<Cell> above(around_.width), row(around_.width);
    for (int y = around_.y; y < around_.bottom(); ++y) {
      read_row(y, row);
      for (int i = 0; i < around_.width; ++i) {
        if (i > 0) add_pair(row[i - 1], row[i], 0);
        add_pair(above[i], row[i], 2);
      }
      std::swap(above, row);
    }
    cut_.solve();
    std::size_t taken = 0;
    for_each_pixel(area_, [&](Point at) {
      if (!cut_.is_chosen(at)) return;
      labelling_.labels[labelling_.area.index_of(labelling_.wrapped(at).x, at.y)] = label_;
      ++taken;
    });
    return taken;
  }

 private:
  struct Cell {
    Point at, wrapped;
    int label = Labelling::none;
    bool open = false;    // whether it may take the new label
    float to_label = -1;  // the seam between its own label and that, once it has been asked for
  };

  // Adds the row's data costs too.
  void read_row(int y, std::span<Cell> row) {
    float gathered = 0;
    for (int x = around_.x; Cell & cell : row) {
      const Point at{x++, y};
      cell = {at, labelling_.wrapped(at), labelling_.at(at)};
      const auto cost_of = [&](int label) { return *costs_.data[label].at(0, cell.wrapped.x, y); };
      cell.open = area_.contains({at.x, y, 1, 1}) && cell.label != label_ && cost_of(label_) < HUGE_VALF;
      if (!cell.open) continue;
      gathered += cost_of(label_) - cost_of(cell.label);
      if (std::abs(gathered) >= costs_.step) cut_.add_cost(at, std::exchange(gathered, 0));
    }
  }

  // The seam between the new label and `label`, at a cell.
  float seam_to(int label, Cell& cell) const {
    if (label == label_) return 0;
    if (label != cell.label) return costs_.seam(label, label_, cell.wrapped);
    if (cell.to_label < 0) cell.to_label = costs_.seam(label, label_, cell.wrapped);
    return cell.to_label;
  }

  // `other` is on that side of `one`.
  void add_pair(Cell& one, Cell& other, int side) {
    const int first = one.label, second = other.label;
    if (first == Labelling::none || second == Labelling::none || !(one.open || other.open)) return;
    const float only_first = seam_to(second, one) + seam_to(second, other),
                only_second = seam_to(first, one) + seam_to(first, other);
    float neither = first == second
                        ? 0
                        : costs_.seam(first, second, one.wrapped) + costs_.seam(first, second, other.wrapped);
    if (!other.open) return cut_.add_cost(one.at, only_first - neither);
    if (!one.open) return cut_.add_cost(other.at, only_second - neither);
    // A cut can only express costs that obey the triangle inequality.
    neither = std::min(neither, only_first + only_second);
    const float own = std::min(std::max(neither / 2, neither - only_second), only_first);
    cut_.add_cost(one.at, own - neither);
    cut_.add_cost(other.at, -own);
    cut_.add_edge(one.at, side, std::max(only_first - own, 0.0F));
    cut_.add_edge(other.at, side ^ 1, std::max(only_second - neither + own, 0.0F));
  }

  Labelling& labelling_;
  const Costs& costs_;
  int label_;
  Rect area_, around_;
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
  Labelling labelling{area, std::vector<int>(area.area(), Labelling::none), costs.wraps};
  std::vector<float> least(area.area(), HUGE_VALF);
  for (int label = 0; label < count; ++label) {
    for_each_pixel(intersection(costs.data[label].bounds(), area), [&](Point at) {
      const std::size_t index = area.index_of(at.x, at.y);
      const float cost = *costs.data[label].at(0, at.x, at.y);
      if (cost < least[index]) std::tie(least[index], labelling.labels[index]) = std::pair(cost, label);
    });
  }
  for (int sweep = 0; sweep < (count > 2 || costs.wraps ? most_sweeps : 1); ++sweep) {
    std::size_t changed = 0;
    for (int label = 0; label < count; ++label) {
      control.check();
      if (const Rect reach = reach_of(labelling, costs.data[label], sweep); !reach.empty())
        changed += Expansion(labelling, costs, label, reach).run();
    }
    if (static_cast<double>(changed) < settled_share * static_cast<double>(area.area())) break;
  }
  return labelling;
}

}  // namespace correlate::blend
