#include "find/model.h"

#include "image/filters.h"
#include "image/lanes.h"
#include "register/overlap_score.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

Raster halved_with_rim(const Raster& raster) {
  return halved(resampled(raster, {}, raster.bounds().grown(2)));
}

// Returns the raster with low weights pushed further down, and what is left of its area.
std::pair<Raster, double> eroded(const Raster& raster, float heaviest) {
  // A pose that is off by half a pixel mixes in more of the surroundings than the rim itself does.
  const Raster copy = raster.weighted_by(Raster(raster.bounds(), 0, false));
  for (int y = copy.bounds().y; y < copy.bounds().bottom(); ++y) {
    for (int x = copy.bounds().x; float& weight : copy.row(copy.channels(), y)) {
      weight = static_cast<float>(std::pow(weight / heaviest, 4) *
                                  std::min(2 * weights_around(raster, x++, y).first / (weight + 1e-9), 1.0));
      if (weight < 0.05F) weight = 0;
    }
  }
  return {copy, copy.total_weight()};
}

// Whether a level looks the same however the pattern lies on its pixels. A fine grid does not.
bool is_steady(const Raster& finer, const Raster& level, float heaviest) {
  return overlap_score(level, eroded(halved_with_rim(finer.moved(1, 1)), heaviest).first,
                       Transform::translation({0.5, 0.5}), Measure::normalized)
             .score > 0.6;
}

double spread_of(const Raster& raster) {
  Spot sum;
  double squares = 0;
  for (int y = raster.bounds().y; y < raster.bounds().bottom(); ++y) {
    for (int x = raster.bounds().x; x < raster.bounds().right(); ++x) {
      const double weight = raster.weight({x, y});
      sum += weight * spot_of({x, y});
      squares += weight * std::norm(spot_of({x, y}));
    }
  }
  const double total = raster.total_weight();
  return std::sqrt(std::max(squares / total - std::norm(sum / total), 1.0));
}

}  // namespace

Raster without_rim(const Raster& drawn) {
  const Raster copy = drawn.weighted_by(Raster(drawn.bounds(), 0, false));
  const Rect& all = copy.bounds();
  const Raster weights = weights_of(drawn);
  // The least of three rows, with a zero at either end.
  std::vector<float> columns(all.width + 2);
  for (int y = all.y; y < all.bottom(); ++y) {
    const bool inner = y > all.y && y + 1 < all.bottom();
    const std::span<const float> above = weights.row(0, inner ? y - 1 : y), own = weights.row(0, y),
                                 below = weights.row(0, inner ? y + 1 : y);
    for (int x = 0; x < all.width; ++x)
      columns[x + 1] = inner ? std::min(std::min(above[x], own[x]), below[x]) : 0;
    const std::span<float> to = copy.row(copy.channels(), y);
    for (int x = 0; x < all.width; ++x)
      to[x] = std::max(std::min(std::min(columns[x], columns[x + 1]), columns[x + 2]), own[x] / 50);
  }
  return copy;
}

Model::Model(const Comparison& comparison, double gain) : rect_(comparison.pattern->layer().rect()) {
  if (comparison.edges) {
    reduce_edges(comparison.edges->pattern);
    return;
  }
  plain_.push_back(read_raster(*comparison.pattern, rect_, comparison.channels, 0, gain));
  levels_.push_back(without_rim(plain_[0]));
  counts_.push_back(static_cast<double>(comparison.pattern->survey().whole().count));
  spread_ = spread_of(plain_[0]);
  const auto heaviest = static_cast<float>(comparison.pattern->survey().whole().heaviest);
  for (Raster rimmed = plain_[0]; plain_.size() < 3 || plain_.back().bounds().area() > 64;) {
    const Raster finer = std::exchange(rimmed, halved_with_rim(rimmed));
    const auto [level, count] = eroded(rimmed, heaviest);
    if (steady_levels_ == std::ssize(levels_) &&
        (comparison.pattern->survey().whole().one_colour(comparison.pattern->layer().colours()) ||
         is_steady(finer, level, heaviest)))
      ++steady_levels_;
    plain_.push_back(halved(plain_.back()));
    levels_.push_back(level);
    counts_.push_back(count);
  }
}

void Model::reduce_edges(const EdgePattern& pattern) {
  // Edge pixels count half: a direction tells less than a value does, and faint edges are lost on a busy
  // background.
  constexpr double edges_per_count = 2;
  do {
    const Raster& level = levels_.emplace_back(pattern.directions(levels()));
    double squares = 1e-30;
    for (int y = level.bounds().y; y < level.bounds().bottom(); ++y)
      squares += dot(level.row(2, y), level.row(2, y));
    counts_.push_back(std::pow(level.total_weight(), 2) / squares * mean_product(level, level) /
                      edges_per_count);
  } while (levels() < 3 || levels_.back().bounds().area() > 64);
  steady_levels_ = levels();
  spread_ = spread_of(levels_[0]);
}

int Model::level_for(double scale, int scene_level) const {
  int level = std::clamp(scene_level - static_cast<int>(std::lround(std::log2(scale))), 0,
                         static_cast<int>(levels_.size()) - 1);
  // A thin shape has too few pixels left at a coarse level, so a finer one is taken.
  while (level > 0 && counts_[level] < 16) --level;
  return level;
}

int Model::search_level(double scale) const {
  constexpr double least_count = 100;
  const auto count_at = [&](int scene_level) {
    const int own = scene_level - static_cast<int>(std::lround(std::log2(scale)));
    if (own >= steady_levels_) return 0.0;
    return counts_[std::max(own, 0)] * std::pow(std::ldexp(scale, std::max(own, 0) - scene_level), 2);
  };
  int level = 0;
  while (count_at(level + 1) >= least_count) ++level;
  return level;
}

}  // namespace correlate::find
