#include "tones/matches.h"

#include <numeric>

#include "image/filters.h"

namespace correlate::tones {
namespace {

// Enough for a response curve, and for each frame's exposure however thin its overlaps are.
constexpr std::size_t least_matches = 4000, matches_per_frame = 300, most_tries = 200'000;

// None at the picture's rim, whose pixels are mixed with what lies beyond.
std::optional<Sample> sample_of(const Raster& picture, int frame, Point at) {
  if (!picture.bounds().contains({at.x - 1, at.y - 1, 3, 3})) return std::nullopt;
  if (const auto [least, most] = weights_around(picture, at.x, at.y); least <= 0.9F * most)
    return std::nullopt;
  Sample sample{frame};
  for (int c = 0; c < 3; ++c) {
    const int plane = c % picture.channels();
    sample.value.at(c) = *picture.at(plane, at.x, at.y);
    for (const auto [x, y] : neighbours_of(at))
      sample.spread = std::max(sample.spread, std::abs(*picture.at(plane, x, y) - sample.value.at(c)));
  }
  return sample;
}

}  // namespace

std::vector<Match> matches_between(std::span<const Raster> pictures,
                                   const std::function<Spot(int, Point)>& place_in) {
  std::vector<std::pair<double, int>> darkest_first;
  Rect canvas;
  for (const Raster& picture : pictures) {
    darkest_first.emplace_back(mean_value(picture), darkest_first.size());
    canvas = enclosure(canvas, picture.bounds());
  }
  std::ranges::sort(darkest_first);
  std::vector<Match> matches;
  const std::size_t wanted = std::max(least_matches, matches_per_frame * pictures.size());
  for (int i = 0; std::cmp_less(i, std::min(canvas.area(), most_tries)) && matches.size() < wanted; ++i) {
    const Point at = scattered_in(canvas, i);
    std::optional<Sample> darker;
    for (const auto& [mean, frame] : darkest_first) {
      const std::optional<Sample> sample = sample_of(pictures[frame], frame, at);
      if (sample && darker) matches.push_back({*darker, *sample});
      if (sample && darker)
        for (Sample& side : matches.back()) side.place = place_in(side.frame, at);
      if (sample) darker = sample;
    }
  }
  return matches;
}

double mean_value(const Raster& picture) {
  const Raster weighted = premultiplied(picture.plane(picture.channels() / 2), picture);
  double sum = 0;
  for (int y = picture.bounds().y; y < picture.bounds().bottom(); ++y)
    sum += std::reduce(weighted.row(0, y).begin(), weighted.row(0, y).end(), 0.0);
  return sum / (picture.total_weight() + 1e-30);
}

}  // namespace correlate::tones
