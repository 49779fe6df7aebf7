#include "align/agreement.h"

#include "core/parallel.h"
#include "register/cell.h"
#include "register/lanes.h"

namespace correlate::align {
namespace {

// Sums of products of slopes.
struct Tensor {
  Tensor() = default;
  Tensor(const Cell::Side& a, const Cell::Side& b)
      : xx(dot(a.across, b.across)),
        xy(dot(a.across, b.down) + dot(a.down, b.across)),
        yy(dot(a.down, b.down)) {}

  [[nodiscard]] double along(Spot way) const {
    return xx * way.real() * way.real() + xy * way.real() * way.imag() + yy * way.imag() * way.imag();
  }
  [[nodiscard]] double total() const { return xx + yy; }

  double xx = 0, xy = 0, yy = 0;
};

struct CellSums {
  CellSums() = default;
  explicit CellSums(Cell cell) : weight(cell.weight) {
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

  double weight = 0;
  double concentration = 0;  // 1 over the number of pixels that the fixed side's slopes amount to
  Tensor own, others, cross;
  double own_gain = 0, others_gain = 0;
};

// Faint cells count for less than others, but far more than their contrast would give them.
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

struct Accord {
  double correlation = 0, energy = 0, pixels = 0;
  double steadiness = 0;  // the correlation over its standard error from cell to cell
};

template <typename Part>
Accord accord_of(const std::vector<CellSums>& cells, const Part& part) {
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

Refined Meeting::refine(const Pose& pose, double tolerance, bool shading) const {
  if (cells_.empty()) return {pose};
  Refined refined = correlate::refine(fixed_, cells_, moving_, to_moving(pose),
                                      {pair_.freedom().angle, pair_.freedom().scale, shading}, tolerance);
  refined.pose = refined.pose.between_levels(-level_, -moving_level_).inverse();
  refined.error = std::ldexp(refined.error, level_);
  return refined;
}

Agreement Meeting::agreement(const Pose& pose) const {
  std::vector<CellSums> cells(cells_.size());
  parallel_for(static_cast<int>(cells.size()),
               [&](int i) { cells[i] = CellSums(Cell(fixed_, cells_[i], moving_, to_moving(pose))); });
  level_contrast(cells);
  const Accord overall = accord_of(cells, [](const Tensor& tensor) { return tensor.total(); });
  Agreement result{overall.correlation, 1, HUGE_VAL, HUGE_VAL, lower_quartile_of_misfits(cells)};
  constexpr int directions = 8;
  for (int i = 0; i < directions; ++i) {
    const Spot way = std::polar(1.0, 180 * degree * i / directions);
    const Accord accord = accord_of(cells, [&](const Tensor& tensor) { return tensor.along(way); });
    // Stripes have nothing to say along themselves.
    if (i > 0 && accord.energy < 1e-6 * overall.energy) continue;
    const double by_pixels =
        std::atanh(std::clamp(accord.correlation, 0.0, 0.9999)) * std::sqrt(accord.pixels);
    result.weakest = std::min(result.weakest, accord.correlation);
    result.evidence = std::min(result.evidence, by_pixels);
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

}  // namespace correlate::align
