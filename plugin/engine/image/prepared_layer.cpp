#include "image/prepared_layer.h"

#include <atomic>
#include <utility>

namespace correlate {
namespace {

std::uint64_t new_identity() {
  static std::atomic<std::uint64_t> issued = 0;
  return ++issued;
}

double range_without_outliers(std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto [least, greatest] = std::ranges::minmax(values);
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  const std::size_t tail = values.size() / 20;
  const double bulk = ranked(values.size() - 1 - tail) - ranked(tail);
  return bulk > 0 ? std::min(greatest - least, 16 * bulk) : greatest - least;
}

}  // namespace

PreparedLayer::PreparedLayer(Layer layer, const Control& control, std::optional<double> background)
    : layer_(std::move(layer)),
      background_(background),
      survey_(layer_, background, control),
      identity_(new_identity()) {
  if (survey_.whole().count > 0) measure_spread();
}

void PreparedLayer::measure_spread() {
  constexpr int samples = 512;
  const Statistics& whole = survey_.whole();
  std::vector<double> colours, luminances;
  PixelRun run;
  for (const Point point : survey_.sample(samples)) {
    run.read(layer_, background_, point.x, point.y, 1);
    if (run.weights[0] == 0) continue;
    for (int c = 0; c < layer_.colours(); ++c) {
      const double deviation = run.values[c][0] - whole.weighted_sum[c] / whole.weight;
      variance_ += std::pow(run.weights[0] * deviation, 2);
      colours.push_back(deviation);
    }
    run.reduce(layer_.colours(), 1);
    luminances.push_back(run.values[0][0]);
  }
  if (!luminances.empty()) variance_ /= static_cast<double>(luminances.size());

  double widest = 0;
  for (int c = 0; c < layer_.colours(); ++c) widest = std::max(widest, whole.high[c] - whole.low[c]);
  ranges_ = {range_without_outliers(luminances), std::min(range_without_outliers(colours), widest)};
  // A nearly blank layer can hide all its marks from the sample.
  for (double& range : ranges_)
    if (range == 0) range = widest;
}

std::optional<double> PreparedLayer::line_art_background() const {
  const Statistics& whole = survey_.whole();
  if (!whole.one_colour(layer_.colours()) || whole.least_cover == whole.most_cover) return std::nullopt;
  return paper();
}

double PreparedLayer::paper() const {
  const Statistics& whole = survey_.whole();
  // Rounding in the mean must not decide between black and white for a layer that is exactly mid-grey.
  const auto mean = [&](int channel) {
    const int c = channel % layer_.colours();
    return std::clamp(whole.weighted_sum[c] / whole.weight, whole.low[c], whole.high[c]);
  };
  const double ink = scaled_luminance(mean(0), mean(1), mean(2)) / luminance_scale;
  return ink > 0.5 * full_scale(layer_.pixels.type) ? 0 : 1;
}

}  // namespace correlate
