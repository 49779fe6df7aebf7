#pragma once

#include <algorithm>
#include <vector>

#include "image/raster.h"
#include "merge_records.h"

namespace correlate::merge {

// How the tones of the reference appear in a frame that lies on it, judged by the pixels that show the same.
class ToneMatch {
 public:
  // Without `curved`, by a gain alone.
  ToneMatch(const Raster& reference, const Raster& frame, bool curved);

  [[nodiscard]] float operator()(int channel, float value) const {
    const float place = std::clamp(value, 0.0F, 1.0F) * records::TONE_STEPS;
    const int step = std::min(static_cast<int>(place), records::TONE_STEPS - 1);
    const float* low = &tables_[channel * table_length + step];
    return (low[0] + (low[1] - low[0]) * (place - static_cast<float>(step))) * std::max(value, 1.0F);
  }
  // As blend.cl takes them.
  [[nodiscard]] const std::vector<float>& tables() const { return tables_; }
  // The frame's usual value, over the reference's.
  [[nodiscard]] float gain() const { return gain_; }
  // The median residual of the match, where each pixel counts with its worst channel.
  [[nodiscard]] float usual_error() const { return usual_error_; }

 private:
  static constexpr int table_length = records::TONE_STEPS + 1;
  struct Pair {
    std::array<float, 3> reference, frame;
  };

  [[nodiscard]] float error_of(const Pair& pair) const;
  void fit_gains(const std::vector<Pair>& pairs);
  void fit_curves(const std::vector<Pair>& pairs);
  void tabulate(int table, float ceiling, const std::function<float(float)>& curve);

  int colours_;
  float reference_ceiling_ = 1, frame_ceiling_ = 1;
  std::array<float, 3> balance_{1, 1, 1};
  float gain_ = 1, usual_error_ = 0;
  std::vector<float> tables_ = std::vector<float>(std::size_t{6} * table_length);
};

}  // namespace correlate::merge
