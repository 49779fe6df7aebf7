#include "image/survey.h"

#include <cmath>
#include <random>

#include "core/parallel.h"
#include "image/lanes.h"

namespace correlate {
namespace {

// Blocks are surveyed in runs narrow enough for their columns' totals to stay in the cache.
constexpr int run_width = 1024;

// The least, greatest and sum of each column of samples. Treating a row as a flat array lets the
// compiler vectorise this for any number of components.
template <typename Sample>
class Columns {
 public:
  using Total = std::conditional_t<sizeof(Sample) == 4 && std::is_integral_v<Sample>, double,
                                   std::conditional_t<sizeof(Sample) == 1, std::uint16_t, float>>;

  Columns(const Sample* first, std::size_t pitch, int width, int height)
      : low_(first, first + width), high_(low_), sum_(width) {
    int y = 0;
    with_widest_lanes([&](auto) {
      for (; y + 4 <= height; y += 4) add_rows<4>(first + y * pitch, pitch);
    });
    for (; y < height; ++y) add_rows<1>(first + y * pitch, pitch);
  }

  struct Totals {
    double low = Statistics::infinity, high = -Statistics::infinity, sum = 0;
  };

  [[nodiscard]] Totals totals(int first, int count, int step) const {
    Totals totals;
    for (int i = first; i < first + count * step; i += step) {
      totals.low = std::min<double>(totals.low, low_[i]);
      totals.high = std::max<double>(totals.high, high_[i]);
      totals.sum += sum_[i];
    }
    return totals;
  }

 private:
  template <int rows>
  void add_rows(const Sample* __restrict row, std::size_t pitch) {
    Sample* __restrict lows = low_.data();
    Sample* __restrict highs = high_.data();
    Total* __restrict sums = sum_.data();
    const std::size_t width = sum_.size();
    for (std::size_t x = 0; x < width; ++x) {
      Sample low = lows[x], high = highs[x];
      Total sum = sums[x];
      for (int r = 0; r < rows; ++r) {
        const Sample sample = row[r * pitch + x];
        low = low < sample ? low : sample;
        high = high > sample ? high : sample;
        sum += sample;
      }
      lows[x] = low;
      highs[x] = high;
      sums[x] = sum;
    }
  }

  std::vector<Sample> low_, high_;
  std::vector<Total> sum_;
};

Statistics survey_exactly(const Layer& layer, std::optional<double> background, const Rect& block) {
  Statistics found;
  PixelRun run;
  for (int y = block.y; y < block.bottom(); ++y) {
    run.read(layer, background, block.x, y, block.width);
    for (int i = 0; i < block.width; ++i) {
      const double weight = run.weights[i];
      found.least_cover = std::min(found.least_cover, run.covers[i]);
      found.most_cover = std::max(found.most_cover, run.covers[i]);
      found.opaque &= weight == 1;
      if (weight == 0) continue;
      found.binary &= weight == 1;
      found.heaviest = std::max(found.heaviest, weight);
      found.weight += weight;
      ++found.count;
      for (int c = 0; c < layer.colours(); ++c) {
        found.low[c] = std::min(found.low[c], run.values[c][i]);
        found.high[c] = std::max(found.high[c], run.values[c][i]);
        found.weighted_sum[c] += weight * run.values[c][i];
      }
    }
  }
  return found;
}

// The statistics of a block that turns out to be wholly opaque or wholly transparent.
template <typename Sample>
std::optional<Statistics> survey_quickly(const Layer& layer, bool flattened, const Columns<Sample>& columns,
                                         int first, const Rect& block) {
  Statistics found;
  if (layer.has_alpha()) {
    const auto alpha = columns.totals(first + layer.components - 1, block.width, layer.components);
    if (!std::isfinite(alpha.sum)) return std::nullopt;
    if (alpha.high <= 0 && !flattened) {
      found.least_cover = 0;
      found.opaque = false;
      return found;
    }
    if (alpha.low < full_scale_of<Sample>()) return std::nullopt;
  }
  for (int c = 0; c < layer.colours(); ++c) {
    const auto colour = columns.totals(first + c, block.width, layer.components);
    if (!std::isfinite(colour.sum)) return std::nullopt;
    found.low[c] = colour.low;
    found.high[c] = colour.high;
    found.weighted_sum[c] = colour.sum;
  }
  found.count = static_cast<std::int64_t>(block.area());
  found.weight = static_cast<double>(found.count);
  found.heaviest = found.most_cover = 1;
  return found;
}

template <typename Sample>
void survey_run(const Layer& layer, std::optional<double> background, const Rect& run, int block_side,
                Statistics* results) {
  const std::vector<Rect> blocks = cut(run, {block_side, block_side});
  if constexpr (std::is_arithmetic_v<Sample>) {
    if (!layer.mask.data && !layer.selection.data) {
      const Columns<Sample> columns(
          layer.pixels.as<Sample>() + layer.rect().index_of(run.x, run.y) * layer.components,
          static_cast<std::size_t>(layer.size.width) * layer.components, run.width * layer.components,
          run.height);
      for (const Rect& block : blocks) {
        const auto quick = survey_quickly(layer, background.has_value(), columns,
                                          (block.x - run.x) * layer.components, block);
        *results++ = quick ? *quick : survey_exactly(layer, background, block);
      }
      return;
    }
  }
  for (const Rect& block : blocks) *results++ = survey_exactly(layer, background, block);
}

}  // namespace

void Statistics::merge(const Statistics& other) {
  for (int c = 0; c < 3; ++c) {
    low[c] = std::min(low[c], other.low[c]);
    high[c] = std::max(high[c], other.high[c]);
    weighted_sum[c] += other.weighted_sum[c];
  }
  weight += other.weight;
  heaviest = std::max(heaviest, other.heaviest);
  least_cover = std::min(least_cover, other.least_cover);
  most_cover = std::max(most_cover, other.most_cover);
  count += other.count;
  opaque &= other.opaque;
  binary &= other.binary;
}

bool Statistics::one_colour(int colours) const {
  return std::equal(low.begin(), low.begin() + colours, high.begin());
}

Survey::Survey(const Layer& layer)
    : samples_{layer.pixels.data, layer.mask.data, layer.selection.data},
      layer_(layer.rect()),
      block_side_(layer_.area() > 8'000'000 ? 128 : 64),
      grid_{0, 0, divide_up(layer_.width, block_side_), divide_up(layer_.height, block_side_)},
      blocks_(grid_.area()) {}

Survey::Survey(const Layer& layer, std::optional<double> background, const Control& control) : Survey(layer) {
  const auto same = [](const auto& one, const auto& other) { return one.lock() == other.lock(); };
  if (layer.survey && !background && layer.survey->layer_ == layer_ &&
      std::ranges::equal(layer.survey->samples_, samples_, same))
    *this = *layer.survey;
  survey_rows(layer, background, layer_.height, threads_for_memory, control);
  whole_ = around(layer_);
}

void Survey::advance(const Layer& layer, int rows) {
  constexpr int most_pixels = 1 << 20;
  const int end = std::min(rows, rows_ + round_up(divide_up(most_pixels, layer_.width), block_side_));
  survey_rows(layer, std::nullopt, end < layer_.height ? end / block_side_ * block_side_ : end, 1, {});
}

void Survey::survey_rows(const Layer& layer, std::optional<double> background, int end, int threads,
                         const Control& control) {
  if (end <= rows_) return;
  const std::vector<Rect> runs = cut({0, rows_, layer_.width, end - rows_}, {run_width, block_side_});
  share_out(threads, static_cast<int>(runs.size()), [&](int, int index) {
    control.check();
    const Rect& run = runs[index];
    with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
      survey_run<Sample>(layer, background, run, block_side_,
                         &blocks_[grid_.index_of(run.x / block_side_, run.y / block_side_)]);
    });
  });
  rows_ = end;
}

Statistics Survey::around(const Rect& area) const {
  const Rect inside = intersection(area, layer_);
  Statistics total;
  for (int y = inside.y / block_side_; y < divide_up(inside.bottom(), block_side_); ++y)
    for (int x = inside.x / block_side_; x < divide_up(inside.right(), block_side_); ++x)
      total.merge(blocks_[grid_.index_of(x, y)]);
  return total;
}

std::vector<Point> Survey::sample(int count) const {
  std::vector<int> filled;
  for (int i = 0; i < static_cast<int>(blocks_.size()); ++i)
    if (blocks_[i].count > 0) filled.push_back(i);
  std::minstd_rand random;
  std::vector<Point> points;
  for (int i = 0; i < count && !filled.empty(); ++i) {
    const int index = filled[filled.size() * i / count];
    const Rect block = intersection(layer_, {index % grid_.width * block_side_,
                                             index / grid_.width * block_side_, block_side_, block_side_});
    const int x = block.x + static_cast<int>(random() % block.width);
    points.push_back({x, block.y + static_cast<int>(random() % block.height)});
  }
  return points;
}

}  // namespace correlate
