#pragma once

#include <unordered_map>
#include <vector>

#include "find/find.h"

namespace correlate::find {

// The pattern's pixels with weight.
class Footprint {
 public:
  explicit Footprint(const PreparedLayer& pattern);

  // Whether two copies share over a quarter of the smaller one's area.
  [[nodiscard]] bool overlap_much(const Transform& a, const Transform& b) const;
  [[nodiscard]] const Rect& rect() const { return rect_; }

 private:
  [[nodiscard]] bool mostly_lands(const Transform& relative) const;

  Rect rect_;
  std::vector<bool> present_;  // empty if all are
  std::vector<Spot> samples_;
  mutable std::unordered_map<std::int64_t, bool> by_shift_;
};

// Matches of which no two overlap much.
class DistinctMatches {
 public:
  DistinctMatches(const Footprint& footprint, double max_scale);

  // Whether a member that scores `least` or more leaves no room for a copy at `pose`.
  [[nodiscard]] bool excludes(const Transform& pose, double least = -HUGE_VAL) const;
  void add(const Found& found);
  [[nodiscard]] const std::vector<Found>& members() const { return members_; }

 private:
  [[nodiscard]] Point square_of(Spot spot) const { return pixel_at(spot / side_); }

  const Footprint* footprint_;
  double side_;
  std::vector<Found> members_;
  mutable std::size_t last_in_the_way_ = 0;  // neighbouring peaks mostly meet the same member
  // A spatial hash. Each member is listed in every square that can hold the centre of a copy that it
  // excludes.
  std::unordered_map<std::int64_t, std::vector<int>> squares_;
};

}  // namespace correlate::find
