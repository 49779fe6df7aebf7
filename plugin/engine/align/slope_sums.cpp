#include "align/slope_sums.h"

#include <numeric>

#include "core/linear_system.h"
#include "image/lanes.h"

namespace correlate::align {

Tensor::Tensor(const Cell::Side& a, const Cell::Side& b)
    : xx(dot(a.across, b.across)),
      xy(dot(a.across, b.down) + dot(a.down, b.across)),
      yy(dot(a.down, b.down)) {}

CellSums::CellSums(Cell cell) : weight(cell.weight) {
  // A vignette bends alike everywhere, so it would agree with itself under any shift.
  for (std::vector<float>* slopes :
       {&cell.own.across, &cell.own.down, &cell.others.across, &cell.others.down})
    if (!slopes->empty()) cell.remove_ramps(*slopes);
  if (cell.own.energy > 0) own = {cell.own, cell.own};
  if (cell.others.energy > 0) others = {cell.others, cell.others};
  if (!cell.varies()) return;
  cross = {cell.own, cell.others};
  std::vector<float> squares(cell.own.across.size());
  const auto gain = static_cast<float>(1 / (own.total() + 1e-30));
  std::ranges::transform(cell.own.across, cell.own.down, squares.begin(),
                         [gain](float x, float y) { return gain * (x * x + y * y); });
  concentration = dot(squares, squares);
}

void level_contrast(std::vector<CellSums>& cells) {
  double weight = 1e-30, own = 0, others = 0;
  for (const CellSums& cell : cells) {
    weight += cell.weight;
    own += cell.own.total();
    others += cell.others.total();
  }
  constexpr double floor = 0.1;
  for (CellSums& cell : cells) {
    cell.own_gain = cell.weight / (cell.own.total() + floor * own * cell.weight / weight + 1e-30);
    cell.others_gain = cell.weight / (cell.others.total() + floor * others * cell.weight / weight + 1e-30);
  }
}

Accord accord_of(const std::vector<CellSums>& cells, const std::function<double(const Tensor&)>& part) {
  double own = 1e-30, others = 1e-30, cross = 0, concentration = 1e-30;
  const auto cross_of = [&](const CellSums& cell) {
    return std::sqrt(cell.own_gain * cell.others_gain) * part(cell.cross);
  };
  for (const CellSums& cell : cells) {
    own += cell.own_gain * part(cell.own);
    others += cell.others_gain * part(cell.others);
    cross += cross_of(cell);
    concentration += std::pow(cell.own_gain * part(cell.own), 2) * cell.concentration;
  }
  const double correlation = std::min(cross / std::sqrt(own * others), 1.0);
  double scatter = 1e-30;
  for (const CellSums& cell : cells) {
    const double share =
        (cell.own_gain * part(cell.own) / own + cell.others_gain * part(cell.others) / others) / 2;
    scatter += std::pow(cross_of(cell) - cross * share, 2);
  }
  return {correlation, std::max(own, others), own * own / concentration, cross / std::sqrt(scatter)};
}

std::optional<Pose> weakest_motion(const std::vector<CellSums>& cells, std::span<const Spot> places,
                                   Freedom freedom) {
  const int unknowns = freedom.unknowns();
  LinearSystem both(unknowns), unlike(unknowns);
  for (int i = 0; const CellSums& cell : cells) {
    const auto moves = small_moves_at(places[i++]);
    for (int k = 0; k < unknowns; ++k) {
      for (int l = 0; l < unknowns; ++l) {
        const double sum = cell.own_gain * cell.own.between(moves[k], moves[l]) +
                           cell.others_gain * cell.others.between(moves[k], moves[l]);
        both.at(k, l) += sum;
        unlike.at(k, l) +=
            sum - 2 * std::sqrt(cell.own_gain * cell.others_gain) * cell.cross.between(moves[k], moves[l]);
      }
    }
  }
  // Power iteration, for the largest ratio of the two forms.
  std::vector<double> motion{0.5, 0.4, 0.6, 0.7};
  motion.resize(unknowns);
  for (int round = 0; round < 30; ++round) {
    for (int k = 0; k < unknowns; ++k)
      both.right[k] = std::inner_product(motion.begin(), motion.end(), &unlike.at(k, 0), 0.0);
    const std::optional<std::vector<double>> next = solve(both);
    const double length =
        next ? std::sqrt(std::inner_product(next->begin(), next->end(), next->begin(), 0.0)) : 0;
    if (!(length > 1e-6)) return std::nullopt;
    std::ranges::transform(*next, motion.begin(), [length](double part) { return part / length; });
  }
  motion.resize(4);
  return Pose{{motion[3], motion[2]}, {motion[0], motion[1]}};
}

double lower_quartile_of_misfits(const std::vector<CellSums>& cells) {
  std::vector<std::pair<double, double>> misfits;
  double left = 0;
  for (const CellSums& cell : cells) {
    misfits.emplace_back(1 - cell.cross.total() / std::sqrt(cell.own.total() * cell.others.total() + 1e-60),
                         cell.own_gain * cell.own.total());
    left += misfits.back().second / 4;
  }
  std::ranges::sort(misfits);
  for (const auto& [misfit, weight] : misfits) {
    left -= weight;
    if (left < 0) return std::max(misfit, 0.0);
  }
  return 1;
}

}  // namespace correlate::align
