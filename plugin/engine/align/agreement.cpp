#include "align/agreement.h"

#include <numeric>

#include "core/parallel.h"
#include "register/cell.h"
#include "register/lanes.h"
#include "register/linear_system.h"

namespace correlate::align {
namespace {

// Sums of products of slopes.
struct Tensor {
  Tensor() = default;
  Tensor(const Cell::Side& a, const Cell::Side& b)
      : xx(dot(a.across, b.across)),
        xy(dot(a.across, b.down) + dot(a.down, b.across)),
        yy(dot(a.down, b.down)) {}

  [[nodiscard]] double between(Spot a, Spot b) const {
    return xx * a.real() * b.real() + xy * (a * b).imag() / 2 + yy * a.imag() * b.imag();
  }
  [[nodiscard]] double along(Spot way) const { return between(way, way); }
  [[nodiscard]] double total() const { return xx + yy; }

  double xx = 0, xy = 0, yy = 0;
};

struct CellSums {
  CellSums() = default;
  CellSums(Cell cell, Spot where) : place(where), weight(cell.weight) {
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

  Spot place;  // from the middle of all the cells, which lie within 1 of it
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
  [[nodiscard]] double evidence() const { return std::atanh(std::clamp(correlation, 0.0, 0.9999)) * std::sqrt(pixels); }
  // Stripes have nothing to say along themselves.
  [[nodiscard]] bool is_blank_beside(const Accord& overall) const { return energy < 1e-6 * overall.energy; }

  double correlation = 0, energy = 0, pixels = 0;
  double steadiness = 0;  // the correlation over its standard error from cell to cell
};

template <typename Part>
Accord accord_of(const std::vector<CellSums>& cells, const Part& part) {
  double own = 1e-30, others = 1e-30, cross = 0, concentration = 1e-30;
  const auto cross_of = [&](const CellSums& cell) {
    return std::sqrt(cell.own_gain * cell.others_gain) * part(cell.cross, cell.place);
  };
  for (const CellSums& cell : cells) {
    own += cell.own_gain * part(cell.own, cell.place);
    others += cell.others_gain * part(cell.others, cell.place);
    cross += cross_of(cell);
    concentration += std::pow(cell.own_gain * part(cell.own, cell.place), 2) * cell.concentration;
  }
  const double correlation = std::min(cross / std::sqrt(own * others), 1.0);
  double scatter = 1e-30;
  for (const CellSums& cell : cells) {
    const double share =
        (cell.own_gain * part(cell.own, cell.place) / own + cell.others_gain * part(cell.others, cell.place) / others) / 2;
    scatter += std::pow(cross_of(cell) - cross * share, 2);
  }
  return {correlation, std::max(own, others), own * own / concentration, cross / std::sqrt(scatter)};
}

// The small motion whose effects on the two pictures are least alike, as a map from a cell's place to its move.
// Lines that converge or curve look the same when they are slid along themselves by scaling or turning.
std::optional<Pose> weakest_motion(const std::vector<CellSums>& cells, Freedom freedom) {
  const int unknowns = freedom.unknowns();
  LinearSystem both(unknowns), unlike(unknowns);
  for (const CellSums& cell : cells) {
    const auto moves = small_moves_at(cell.place);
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
    const double length = next ? std::sqrt(std::inner_product(next->begin(), next->end(), next->begin(), 0.0)) : 0;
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
  Refined refined = correlate::refine(fixed_, cells_, moving_, to_moving(pose),
                                      freedom, tolerance);
  refined.pose = refined.pose.between_levels(-level_, -moving_level_).inverse();
  refined.error = std::ldexp(refined.error, level_);
  return refined;
}

Agreement Meeting::agreement(const Pose& pose) const {
  std::vector<CellSums> cells(cells_.size());
  const Rect all = std::accumulate(cells_.begin(), cells_.end(), Rect{}, enclosure);
  parallel_for(static_cast<int>(cells.size()), [&](int i) {
    cells[i] = CellSums(Cell(fixed_, cells_[i], moving_, to_moving(pose)),
                        (centre_of(cells_[i]) - centre_of(all)) / radius_of(all));
  });
  level_contrast(cells);
  const Accord overall = accord_of(cells, [](const Tensor& tensor, Spot) { return tensor.total(); });
  Agreement result{overall.correlation, 1, HUGE_VAL, HUGE_VAL, lower_quartile_of_misfits(cells)};
  constexpr int directions = 8;
  for (int i = 0; i < directions; ++i) {
    const Spot way = std::polar(1.0, 180 * degree * i / directions);
    const Accord accord = accord_of(cells, [&](const Tensor& tensor, Spot) { return tensor.along(way); });
    if (i > 0 && accord.is_blank_beside(overall)) continue;
    result.weakest = std::min(result.weakest, accord.correlation);
    result.evidence = std::min(result.evidence, accord.evidence());
    result.steadiness = std::min(result.steadiness, accord.steadiness);
  }
  if (const auto motion = pair_.freedom().angle ? weakest_motion(cells, pair_.freedom()) : std::nullopt) {
    const Accord accord =
        accord_of(cells, [&](const Tensor& tensor, Spot place) { return tensor.along((*motion)(place)); });
    if (!accord.is_blank_beside(overall)) result.grip = accord.evidence();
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
