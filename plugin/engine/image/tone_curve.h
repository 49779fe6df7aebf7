#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace correlate {

inline double mean_of(std::span<const float> tones) {
  return std::reduce(tones.begin(), tones.end(), 0.0) / static_cast<double>(tones.size());
}

// Matches two histograms. It goes through the mean of each run of the sorted samples, so that noise and steps
// of 8 bits leave no kinks.
class ToneCurve {
 public:
  ToneCurve(std::span<const float> from, std::span<const float> to);

  // The range that it was fitted to.
  [[nodiscard]] float first() const { return inputs_.front(); }
  [[nodiscard]] float last() const { return inputs_.back(); }

  float operator()(float value) const {
    if (inputs_.size() < 2) return outputs_[0];
    const auto step = static_cast<int>(std::clamp((value - inputs_.front()) * per_step_, 0.0F, steps - 1.0F));
    const std::size_t i = segment_of(value, shortcuts_[step]);
    return outputs_[i - 1] + (outputs_[i] - outputs_[i - 1]) *
                                 ((value - inputs_[i - 1]) / (inputs_[i] - inputs_[i - 1] + 1e-30F));
  }

 private:
  [[nodiscard]] std::size_t segment_of(float value, std::size_t least) const {
    while (least + 1 < inputs_.size() && inputs_[least] <= value) ++least;
    return least;
  }

  static constexpr int steps = 4096;
  std::vector<float> inputs_, outputs_;
  std::vector<std::size_t> shortcuts_;  // the segment at each of the even steps
  float per_step_ = 0;
};

}  // namespace correlate
