#include "merge/tone_match.h"

#include "core/parallel.h"
#include "core/quantile.h"
#include "image/tone_curve.h"

namespace correlate::merge {
namespace {

constexpr int tone_samples = 5000;
// In each round, the curves are fitted to the pixels that the last ones explain this well. So they grow from
// the gain into the camera's toe and shoulder, and a thing that only one frame shows has no say.
constexpr std::array tolerances{0.2F, 0.15F, 0.12F, 0.1F, 0.08F};

}  // namespace

ToneMatch::ToneMatch(const Raster& reference, const Raster& frame, bool curved) : colours_(frame.channels()) {
  const Rect shared = intersection(reference.bounds(), frame.bounds());
  std::vector<Pair> pairs;
  for (int i = 0; i < tone_samples && !shared.empty(); ++i) {
    const auto [u, v] = scattered(i);
    const Point at{shared.x + static_cast<int>(u * shared.width),
                   shared.y + static_cast<int>(v * shared.height)};
    if (reference.weight(at) == 0 || frame.weight(at) == 0) continue;
    Pair& pair = pairs.emplace_back();
    for (int c = 0; c < colours_; ++c) {
      reference_ceiling_ = std::max(reference_ceiling_, pair.reference[c] = *reference.at(c, at.x, at.y));
      frame_ceiling_ = std::max(frame_ceiling_, pair.frame[c] = *frame.at(c, at.x, at.y));
    }
  }
  fit_gains(pairs);
  if (pairs.empty()) return;
  const auto median_error = [&] {
    std::vector<float> errors(pairs.size());
    std::ranges::transform(pairs, errors.begin(), std::bind_front(&ToneMatch::error_of, this));
    return quantile(errors, 1, 2);
  };
  for (const float tolerance : std::span(tolerances).first(curved ? tolerances.size() : 0)) {
    std::vector<Pair> explained;
    std::ranges::copy_if(pairs, std::back_inserter(explained),
                         [&, most = std::max(tolerance, 3 * median_error())](const Pair& pair) {
                           return error_of(pair) <= most;
                         });
    fit_curves(explained);
  }
  usual_error_ = median_error();
}

float ToneMatch::error_of(const Pair& pair) const {
  float error = 0;
  for (int c = 0; c < colours_; ++c)
    error = std::max(error, std::abs(pair.frame[c] - (*this)(c, pair.reference[c])));
  return error;
}

void ToneMatch::fit_gains(const std::vector<Pair>& pairs) {
  for (int c = 0; c < colours_; ++c) {
    std::vector<float> ratios;
    const auto telling = [](float value) { return value > 0.02F && std::abs(value - 1) > 0.05F; };
    for (const Pair& pair : pairs)
      if (telling(pair.reference[c]) && telling(pair.frame[c]))
        ratios.push_back(pair.frame[c] / pair.reference[c]);
    // A few pixels may all be of one thing that has moved.
    const float gain = 10 * ratios.size() > pairs.size() ? quantile(ratios, 1, 2) : 1;
    tabulate(c, frame_ceiling_, [&](float value) { return value * gain; });
    tabulate(3 + c, reference_ceiling_, [&](float value) { return value / gain; });
    balance_[c] = gain;
  }
  gain_ = balance_[colours_ / 2];
  for (float& gain : balance_) gain /= gain_;
}

// One curve serves all colours, as in a camera, or textures would change their hue. The white balance may
// differ.
void ToneMatch::fit_curves(const std::vector<Pair>& pairs) {
  std::vector<float> theirs, own;
  for (const Pair& pair : pairs) {
    for (int c = 0; c < colours_; ++c) {
      // What the reference has burnt out would bend the curve's end upwards.
      if (std::abs(pair.reference[c] - 1) < 0.03F && pair.frame[c] < 0.97F) continue;
      theirs.push_back(pair.reference[c] * balance_[c]);
      own.push_back(pair.frame[c]);
    }
  }
  if (theirs.empty()) return;
  parallel_for(2, [&](int which) { std::ranges::sort(which == 0 ? theirs : own); });
  // Beyond the range that it was fitted to, a curve goes on in proportion to the value.
  const auto through = [](const ToneCurve& curve, float value) {
    const float seen = std::clamp(value, curve.first(), curve.last());
    return seen > 0.02F ? curve(seen) * value / seen : curve(seen) + value - seen;
  };
  const ToneCurve forth(theirs, own), back(own, theirs);
  for (int c = 0; c < colours_; ++c) {
    tabulate(c, frame_ceiling_, [&](float value) { return through(forth, value * balance_[c]); });
    tabulate(3 + c, reference_ceiling_, [&](float value) { return through(back, value) / balance_[c]; });
  }
}

void ToneMatch::tabulate(int table, float ceiling, const std::function<float(float)>& curve) {
  const std::span<float> values = std::span(tables_).subspan(std::size_t{table_length} * table, table_length);
  for (int step = 0; step < table_length; ++step)
    values[step] = curve(static_cast<float>(step) / records::TONE_STEPS);
  // Where few pixels have a tone, the curve has kinks, which would show in a texture.
  for (int round = 0; round < 8; ++round) {
    float before = values[0];
    for (int step = 1; step < records::TONE_STEPS; ++step) {
      const float smooth = (before + 2 * values[step] + values[step + 1]) / 4;
      before = std::exchange(values[step], smooth);
    }
  }
  for (float& value : values) value = std::clamp(value, 0.0F, ceiling);
}

}  // namespace correlate::merge
