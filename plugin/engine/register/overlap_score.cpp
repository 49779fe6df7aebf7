#include "register/overlap_score.h"

#include <numeric>

#include "core/parallel.h"
#include "image/lanes.h"
#include "image/moments.h"
#include "resample/resample.h"

namespace correlate {
namespace {

template <typename Doubles, std::size_t... lane>
void widen(Doubles& to, const float* from, std::index_sequence<lane...>) {
  to = Doubles{from[lane]...};
}

// The moments of a row of one channel. They are taken about the values at `anchor`, so that a flat row has a
// variance of exactly 0.
template <typename Wide>
void add_channel(const float* p, const float* s, std::span<const float> weights, std::size_t anchor,
                 int channel, Moments& row) {
  using Doubles = Wide::Doubles;
  constexpr int width = Wide::floats / 2;
  Doubles p_sum{}, s_sum{}, pp{}, ss{}, ps{}, gap{};
  const double p_anchor = p[anchor], s_anchor = s[anchor];
  const auto add = [&](const auto& read) {
    Doubles m, one, other;
    read(m, weights.data());
    read(one, p);
    read(other, s);
    const Doubles a = one - p_anchor, b = other - s_anchor, ma = m * a, mb = m * b;
    p_sum += ma;
    s_sum += mb;
    pp += ma * a;
    ss += mb * b;
    ps += ma * b;
    gap += m * (one - other) * (one - other);
  };
  std::size_t i = 0;
  for (; i + width <= weights.size(); i += width)
    add([&](Doubles& to, const float* from) { widen(to, from + i, std::make_index_sequence<width>()); });
  for (; i < weights.size(); ++i) add([&](Doubles& to, const float* from) { to = Doubles{from[i]}; });

  const auto total = [](const Doubles& sums) {
    double sum = 0;
    for (int lane = 0; lane < width; ++lane) sum += sums[lane];
    return sum;
  };
  const double p_mean = total(p_sum) / row.weight, s_mean = total(s_sum) / row.weight;
  row.pattern_mean[channel] = p_anchor + p_mean;
  row.scene_mean[channel] = s_anchor + s_mean;
  row.pattern_spread += total(pp) - row.weight * p_mean * p_mean;
  row.scene_spread += total(ss) - row.weight * s_mean * s_mean;
  row.covariance += total(ps) - row.weight * p_mean * s_mean;
  row.gap += total(gap);
}

std::pair<Moments, double> block_sums(const Raster& mine, const Raster& theirs) {
  const Rect& area = mine.bounds();
  Moments sums;
  double count = 0;
  const bool weighted = mine.weighted() || theirs.weighted();
  const Raster joint = weighted ? mine.weighted_by(theirs) : Raster();
  const std::vector<float> ones(area.width, 1);
  for (int y = area.y; y < area.bottom(); ++y) {
    const std::span<const float> weights = weighted ? joint.row(joint.channels(), y) : std::span(ones);
    const auto present = [](float weight) { return weight > 0; };
    Moments row;
    row.weight = weighted ? std::reduce(weights.begin(), weights.end(), 0.0) : area.width;
    if (row.weight == 0) continue;
    count += weighted ? static_cast<double>(std::ranges::count_if(weights, present)) : area.width;
    const std::size_t anchor = std::ranges::find_if(weights, present) - weights.begin();
    with_widest_lanes([&]<typename Wide>(Wide) {
      for (int c = 0; c < mine.channels(); ++c)
        add_channel<Wide>(mine.row(c, y).data(), theirs.row(c, y).data(), weights, anchor, c, row);
    });
    sums.merge(row);
  }
  return {sums, count};
}

OverlapScore score_in_blocks(const Raster& fixed, const std::function<Raster(const Rect&)>& other,
                             Measure measure) {
  // Near an edge the warped picture has weights, which are slow to apply, so the rim gets blocks of its own.
  constexpr int rim = 4;
  const Rect& all = fixed.bounds();
  std::vector<Rect> areas{all};
  if (std::min(all.width, all.height) > 32 * rim) {
    const Rect inner = all.grown(-rim);
    areas = {inner,
             {all.x, all.y, all.width, rim},
             {all.x, inner.bottom(), all.width, rim},
             {all.x, inner.y, rim, inner.height},
             {inner.right(), inner.y, rim, inner.height}};
  }
  std::vector<Rect> blocks;
  for (const Rect& area : areas) std::ranges::copy(cut(area, {512, 32}), std::back_inserter(blocks));
  std::vector<std::pair<Moments, double>> parts(blocks.size());
  parallel_for(static_cast<int>(blocks.size()), [&](int index) {
    parts[index] = block_sums(fixed.cropped(blocks[index]), other(blocks[index]));
  });
  Moments sums;
  OverlapScore result;
  for (const auto& [part, count] : parts) {
    sums.merge(part);
    result.count += count;
  }
  if (sums.weight == 0) return result;
  // Rounding the pixels to floats lowers the NCC of a copy with another brightness by up to this much.
  constexpr double rounding_loss = 1e-11;
  result.score =
      measure == Measure::difference ? 1 - sums.distance(fixed.channels()) : sums.correlation(rounding_loss);
  return result;
}

}  // namespace

OverlapScore overlap_score(const Raster& fixed, const Raster& other, const Transform& warp, Measure measure) {
  const Rect shared = intersection(fixed.bounds(), warp.inverse().bounds_of(other.bounds()));
  if (shared.empty()) return {};
  return score_in_blocks(
      fixed.cropped(shared), [&](const Rect& block) { return resampled(other, warp, block); }, measure);
}

OverlapScore remapped_score(const Raster& fixed, const Raster& other, const Mapping& mapping,
                            Measure measure) {
  return score_in_blocks(fixed, [&](const Rect& block) { return remapped(other, mapping, block); }, measure);
}

}  // namespace correlate
