#include "find/threshold.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace correlate::find {
namespace {

// A gap is at least so many radians wide, so many times the mean of those on either side, and this share of
// the one under the best score. That share falls slowly with the number of scores above it.
constexpr double least_gap = 0.1, gap_per_neighbour = 4, gap_per_first = 0.4;
constexpr int gap_neighbours = 5;
// How often chance may pass in a search.
constexpr double chance_matches = 0.03;
constexpr std::size_t least_chance_peaks = 40;

// As a dialog shows it.
double in_hundredths(double score) {
  return std::floor(score * 100) / 100;
}

}  // namespace

std::optional<Gap> widest_gap(std::span<const double> scores, std::optional<double> floor,
                              double least_best) {
  if (scores.empty() || scores[0] < least_best) return std::nullopt;
  std::vector<double> angles;
  angles.reserve(scores.size() + 1);
  for (const double score : scores) angles.push_back(std::acos(std::clamp(score, -1.0, 1.0)));
  if (floor) angles.push_back(std::acos(*floor));
  const int gaps = static_cast<int>(angles.size()) - 1;
  const auto gap_at = [&](int index) -> std::optional<Gap> {
    const int first = std::max(index - gap_neighbours, 1), last = std::min(index + 1 + gap_neighbours, gaps);
    const double width = angles[index + 1] - angles[index];
    const double around = (angles[last] - angles[first] - width) / std::max(last - first - 1, 1);
    if (width < least_gap || width < gap_per_neighbour * around ||
        width < gap_per_first * (angles[1] - angles[0]) / std::pow(index, 0.25))
      return std::nullopt;
    // Near the copies, since more of them are likelier than chance that high.
    const double threshold = in_hundredths(std::cos(angles[index] + width / 3));
    return Gap{threshold > std::cos(angles[index + 1]) ? threshold : scores[index], width};
  };
  std::optional<Gap> widest;
  for (int index = 1; index < gaps; ++index)
    if (const std::optional<Gap> gap = gap_at(index); gap && (!widest || gap->width > widest->width))
      widest = gap;
  return widest;
}

// As in any Gaussian field, the logarithm of the number of peaks above a score falls with the score's square.
std::optional<double> beyond_chance(std::span<const double> scores) {
  if (scores.size() < least_chance_peaks) return std::nullopt;
  const double lowest = std::pow(scores.back(), 2),
               per_factor_e = (std::pow(scores[scores.size() / 3], 2) - lowest) / std::log(3.0);
  const double reach =
      std::sqrt(lowest + per_factor_e * std::log(static_cast<double>(scores.size()) / chance_matches));
  return in_hundredths(std::min(reach, 1.0));
}

}  // namespace correlate::find
