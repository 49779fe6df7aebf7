#include "align/agreement.h"

#include <numeric>

#include "core/parallel.h"

namespace correlate::align {
namespace {

// Stripes have nothing to say along themselves, where they have less than this of their energy.
constexpr double blank_share = 1e-6;

// How much detail a cell has, judged two levels up.
float contrast_in(const Raster& coarse, const Rect& cell) {
  const Raster part = coarse.cropped(at_level(cell, 2));
  float total = 0;
  for (int y = part.bounds().y + 1; y < part.bounds().bottom(); ++y) {
    const std::span<const float> row = part.row(0, y), above = part.row(0, y - 1);
    for (std::size_t x = 1; x < row.size(); ++x)
      total += std::abs(row[x] - row[x - 1]) + std::abs(row[x] - above[x]);
  }
  return total * coarse.weight(pixel_at(centre_of(part.bounds())));
}

}  // namespace

Meeting::Meeting(const Pair& pair, const Pose& pose, int level, int most_cells, int side)
    : pair_(pair),
      level_(level),
      moving_level_(std::max(level - static_cast<int>(std::lround(std::log2(pose.scale()))), 0)),
      fixed_(pair.fixed.level(level)),
      moving_(pair.moving.level(moving_level_)) {
  pair.control.check();
  const Pose forth = to_moving(pose);
  const Rect shared = intersection(fixed_.bounds(), forth.inverse().bounds_of(moving_.bounds()));
  if (shared.empty()) return;
  if (shared.area() < 40'000) side /= 2;
  const auto even = [&](int length) { return divide_up(length, divide_up(length, side)); };
  cells_ = cut(shared, {even(shared.width), even(shared.height)});
  std::erase_if(cells_, [&](const Rect& cell) {
    return intersection(forth.bounds_of(cell), moving_.bounds()).empty();
  });
  if (std::ssize(cells_) <= most_cells) return;

  const Raster coarse = pair.fixed.level(level + 2);
  std::vector<Rect> chosen(most_cells);
  parallel_for(most_cells, [&](int i) {
    float best = -1;
    for (std::size_t k = cells_.size() * i / most_cells; k < cells_.size() * (i + 1) / most_cells; ++k) {
      const float weight = moving_.weight(pixel_at(forth(centre_of(cells_[k]))));
      if (const float contrast = weight * contrast_in(coarse, cells_[k]); contrast > best)
        std::tie(best, chosen[i]) = std::pair(contrast, cells_[k]);
    }
  });
  cells_ = chosen;
}

Refined Meeting::refine(const Pose& pose, double tolerance, Freedom freedom) const {
  if (cells_.empty()) return {pose};
  Refined refined = correlate::refine(fixed_, cells_, moving_, to_moving(pose), freedom, tolerance);
  refined.pose = refined.pose.between_levels(-level_, -moving_level_).inverse();
  refined.error = std::ldexp(refined.error, level_);
  return refined;
}

std::vector<CellSums> Meeting::sums(const Pose& pose, const std::function<void(Cell&)>& prepare) const {
  std::vector<CellSums> cells(cells_.size());
  parallel_for(static_cast<int>(cells.size()), [&](int i) {
    Cell cell(fixed_, cells_[i], moving_, to_moving(pose));
    prepare(cell);
    cells[i] = CellSums(std::move(cell));
  });
  level_contrast(cells);
  return cells;
}

double Meeting::grip(const Pose& pose) const {
  const Rect all = std::accumulate(cells_.begin(), cells_.end(), Rect{}, enclosure);
  std::vector<Spot> places(cells_.size());
  std::ranges::transform(cells_, places.begin(), [&](const Rect& cell) {
    return (centre_of(cell) - centre_of(all)) / radius_of(all);
  });
  const std::vector<CellSums> plain = sums(pose, [](Cell&) {});
  const std::optional<Pose> motion = weakest_motion(plain, places, pair_.freedom());
  if (!motion) return HUGE_VAL;
  std::vector<CellSums> moved =
      sums(pose, [&](Cell& cell) { cell.keep_slopes_along(*motion, centre_of(all), radius_of(all)); });
  for (std::size_t i = 0; i < moved.size(); ++i)
    std::tie(moved[i].own_gain, moved[i].others_gain) = std::pair(plain[i].own_gain, plain[i].others_gain);
  Accord accord = accord_of(moved, &Tensor::total);
  const double share = accord.energy / accord_of(plain, &Tensor::total).energy;
  if (share < blank_share) return HUGE_VAL;
  // On a grid of pixels, a little of the slope across a line shows along it, alike in both pictures.
  constexpr double leak = 2e-3;
  accord.correlation *= share / (share + leak);
  return accord.evidence();
}

Agreement Meeting::agreement(const Pose& pose) const {
  const std::vector<CellSums> cells = sums(pose, [](Cell&) {});
  const Accord overall = accord_of(cells, &Tensor::total);
  Agreement result{overall.correlation, 1, HUGE_VAL, HUGE_VAL, lower_quartile_of_misfits(cells)};
  constexpr int directions = 8;
  for (int i = 0; i < directions; ++i) {
    const Spot way = std::polar(1.0, 180 * degree * i / directions);
    const Accord accord = accord_of(cells, [&](const Tensor& tensor) { return tensor.along(way); });
    if (i > 0 && accord.energy < blank_share * overall.energy) continue;
    result.weakest = std::min(result.weakest, accord.correlation);
    result.evidence = std::min(result.evidence, accord.evidence());
    result.steadiness = std::min(result.steadiness, accord.steadiness);
  }
  return result;
}

double overlap_of(const Pair& pair, const Pose& pose) {
  const Rect shared = intersection(pair.fixed.bounds(), pose.bounds_of(pair.moving.bounds()));
  double share = 1;
  if (!pose.is_shift() || !pair.fixed.opaque() || !pair.moving.opaque()) {
    constexpr int samples = 96;
    const int level = search_level(pair);
    const Raster fixed = pair.fixed.level(level), moving = pair.moving.level(level);
    const Pose back = pose.inverse().between_levels(level, level);
    int inside = 0;
    for (int row = 0; row < samples; ++row) {
      for (int column = 0; column < samples; ++column) {
        const Spot spot = std::ldexp(1.0, -level) * Spot(shared.x + (column + 0.5) * shared.width / samples,
                                                         shared.y + (row + 0.5) * shared.height / samples);
        inside += fixed.weight(pixel_at(spot)) > 0 && moving.weight(pixel_at(back(spot))) > 0 ? 1 : 0;
      }
    }
    share = inside / static_cast<double>(samples * samples);
  }
  return share * static_cast<double>(shared.area()) /
         std::min(pair.fixed.count(), pair.moving.count() * std::norm(pose.turn));
}

std::optional<Failure> broken_limit(const Pair& pair, const Pose& pose, double slack, double share) {
  const Spot move = pair.move_of(pose);
  if (std::max(std::abs(move.real()), std::abs(move.imag())) > pair.reach + slack) return Failure::too_far;
  if (overlap_of(pair, pose) < pair.options.min_overlap * share) return Failure::small_overlap;
  return std::nullopt;
}

}  // namespace correlate::align
