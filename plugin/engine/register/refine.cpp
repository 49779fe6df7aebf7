// Newton's method on: the other picture is uncorrelated with every small motion of the fixed one. Only the
// other is interpolated and only the fixed one gives the motions, so noise draws the result neither to
// whole pixels nor away from them, as it does when a score is maximised.
#include "register/refine.h"

#include <numeric>

#include "core/linear_system.h"
#include "core/parallel.h"
#include "image/lanes.h"
#include "register/cell.h"

namespace correlate {
namespace {

constexpr int most_unknowns = 4;

// The unknowns are the shift, then the turn and the growth, in pixels at `radius` from `centre`.
struct Motions {
  Freedom freedom;
  Spot centre;
  double radius;

  [[nodiscard]] std::vector<std::vector<float>> changes(const Cell& cell, const Cell::Side& side) const {
    std::vector<std::vector<float>> all{side.across, side.down};
    if (freedom.angle) all.push_back(cell.change(side, true, centre, radius));
    if (freedom.scale) all.push_back(cell.change(side, false, centre, radius));
    for (std::vector<float>& change : all)
      if (freedom.shading) cell.remove_ramps(change);
    return all;
  }

  [[nodiscard]] Pose pose_of(const std::vector<double>& step, double share) const {
    const Spot exponent(freedom.scale ? step.back() : 0, freedom.angle ? step[2] : 0);
    return Pose::taking(centre, centre + share * Spot(step[0], step[1]), std::exp(share / radius * exponent));
  }
};

struct Vote {
  double weight = 0, correlation = 0;
  std::array<double, most_unknowns> pull{}, own_stiffness{};
  std::array<std::array<double, most_unknowns>, most_unknowns> stiffness{};
};

Vote vote_of(Cell cell, const Motions& motions) {
  Vote vote;
  if (!cell.varies()) return vote;
  for (Cell::Side* side : {&cell.own, &cell.others}) {
    if (!motions.freedom.shading) break;
    cell.remove_ramps(side->values);
    side->energy = dot(side->values, side->values) + 1e-30;
  }
  const std::vector<float>&own = cell.own.values, &other = cell.others.values;
  const double norm = std::sqrt(cell.own.energy * cell.others.energy), cross = dot(own, other);
  vote.weight = cell.weight;
  vote.correlation = cross / norm;
  if (cross <= 0) return vote;
  // The inverse of the residual's variance, which makes a cell of something else count for little.
  const double agreed = std::min(vote.correlation * vote.correlation, 1.0);
  // Slopes that are mostly noise would add nothing else.
  const auto slopes = [](const Cell::Side& a, const Cell::Side& b) {
    return dot(a.across, b.across) + dot(a.down, b.down);
  };
  const double signal = slopes(cell.own, cell.others) /
                        std::sqrt(slopes(cell.own, cell.own) * slopes(cell.others, cell.others) + 1e-60);
  const double trust = cell.weight * agreed / (1.001 - agreed) * std::max(signal, 0.02);

  const auto mine = motions.changes(cell, cell.own), theirs = motions.changes(cell, cell.others);
  std::array<double, most_unknowns> their_gain{};
  for (int k = 0; k < motions.freedom.unknowns(); ++k) {
    // The part of a motion that a change of contrast would explain is left out.
    const double gain = dot(mine[k], own) / cell.own.energy;
    their_gain[k] = dot(theirs[k], own);
    vote.pull[k] = trust / norm * (gain * cross - dot(mine[k], other));
    vote.own_stiffness[k] = trust / cell.own.energy * dot(mine[k], mine[k]);
    for (int l = 0; l <= k; ++l)
      vote.stiffness[k][l] = trust / norm * (dot(mine[k], theirs[l]) - gain * their_gain[l]);
  }
  return vote;
}

// Damped until it can be solved: far from the answer, and along stripes, the plain one cannot.
std::optional<LinearSystem> system_of(const std::vector<Vote>& votes, int unknowns) {
  LinearSystem plain(unknowns);
  std::array<double, most_unknowns> own{};
  for (const Vote& vote : votes) {
    for (int k = 0; k < unknowns; ++k) {
      plain.right[k] += vote.pull[k];
      own[k] += vote.own_stiffness[k];
      for (int l = 0; l <= k; ++l) plain.at(k, l) += vote.stiffness[k][l];
    }
  }
  const auto damped = [&](double damping) {
    LinearSystem system = plain;
    for (int k = 0; k < unknowns; ++k) system.at(k, k) += damping * (own[k] + 0.01 * (own[0] + own[1]));
    return system;
  };
  for (const double damping : {0.005, 0.05, 0.5, 5.0})
    if (solve(damped(damping / 2))) return damped(damping);
  return std::nullopt;
}

// Each cell's pull would move the answer a little; those moves add up as independent errors do.
double error_of(const std::vector<Vote>& votes, LinearSystem system) {
  constexpr int least_votes = 12;
  if (std::ranges::count_if(votes, [](const Vote& vote) { return vote.correlation > 0; }) < least_votes)
    return 0;
  double variance = 0;
  for (int unknown = 0; unknown < system.size; ++unknown) {
    std::ranges::fill(system.right, 0.0);
    system.right[unknown] = 1;
    const std::vector<double> response = solve(system).value();
    for (const Vote& vote : votes)
      variance += std::pow(std::inner_product(response.begin(), response.end(), vote.pull.begin(), 0.0), 2);
  }
  return std::sqrt(variance);
}

}  // namespace

Refined refine(const Raster& fixed, std::span<const Rect> cells, const Raster& other, const Pose& start,
               Freedom freedom, double tolerance, int most_steps) {
  Rect all;
  for (const Rect& cell : cells) all = enclosure(all, cell);
  const Motions motions{freedom, centre_of(all), radius_of(all)};
  Refined refined{start};
  std::vector<Vote> votes(cells.size());
  for (int steps = 1;; ++steps) {
    parallel_for(static_cast<int>(cells.size()), [&](int index) {
      votes[index] = vote_of(Cell(fixed, cells[index], other, refined.pose, freedom.focus), motions);
    });
    double weight = 1e-30, correlation = 0;
    for (const Vote& vote : votes) {
      weight += vote.weight;
      correlation += vote.weight * vote.correlation;
    }
    refined.correlation = correlation / weight;
    const std::optional<LinearSystem> system = system_of(votes, motions.freedom.unknowns());
    if (!system) return refined;
    const std::vector<double> step = solve(*system).value();
    const double length = std::sqrt(std::inner_product(step.begin(), step.end(), step.begin(), 0.0));
    constexpr double longest_step = 1.5;
    refined.pose = refined.pose.after(motions.pose_of(step, longest_step / std::max(length, longest_step)));
    if (length < tolerance || steps == most_steps) {
      refined.error = error_of(votes, *system);
      // A pose that is still on the move is no surer than its last step.
      if (refined.error > 0 && length >= tolerance) refined.error = std::max(refined.error, length);
      return refined;
    }
  }
}

}  // namespace correlate
