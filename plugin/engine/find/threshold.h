// Where the scores of a search's peaks, best first, part copies from chance.
#pragma once

#include <optional>
#include <span>

namespace correlate::find {

struct Gap {
  double threshold;
  double width;  // as an angle, since a correlation is a cosine
};

// The widest gap that stands out from those around it. The best score is often the pattern's own, so the gap
// under that does not count. If it is under `least_best` there may be no copy at all, and chance leaves gaps
// too. `floor` is given if no other peak reaches it.
std::optional<Gap> widest_gap(std::span<const double> scores, std::optional<double> floor, double least_best);

// What chance hardly ever reaches, judged by the lower scores. None if there are too few.
std::optional<double> beyond_chance(std::span<const double> scores);

}  // namespace correlate::find
