#include "filters/find/picks.h"

namespace correlate::gimp {

bool is_same_copy(const Transform& one, const Transform& other, const Rect& pattern) {
  return std::abs(one(centre_of(pattern)) - other(centre_of(pattern))) < 1.5;
}

std::vector<find::Found> with_picks(std::vector<find::Found> matches, std::span<const Pick> picks,
                                    const Rect& pattern) {
  const Spot centre = centre_of(pattern);
  for (const auto& [row, wanted] : picks) {
    const auto [x, y, angle, scale, score] = row;
    const Transform pose = Transform::taking(centre, centre + Spot(x, y), std::polar(scale, angle * degree));
    std::erase_if(matches, [&](const find::Found& match) { return is_same_copy(match.pose, pose, pattern); });
    if (wanted) matches.push_back({pose, score});
  }
  if (!picks.empty()) std::ranges::sort(matches, find::comes_first);
  return matches;
}

}  // namespace correlate::gimp
