#include "image/tone_curve.h"

namespace correlate {

ToneCurve::ToneCurve(std::span<const float> from, std::span<const float> to) {
  const std::size_t count = from.size(), run = 1 + count / 160;
  // The first runs of samples are short, since in an overexposed frame only the darkest few are not clipped.
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const float limit = from[std::min(first + std::min(run, 16 + first / 3), count - 1)];
    end = std::ranges::upper_bound(from, limit) - from.begin();
    inputs_.push_back(static_cast<float>(mean_of(from.subspan(first, end - first))));
    outputs_.push_back(static_cast<float>(mean_of(to.subspan(first, end - first))));
  }
  if (inputs_.size() < 2) return;
  per_step_ = (steps - 1) / (inputs_.back() - inputs_.front() + 1e-30F);
  for (int step = 0; step < steps; ++step)
    shortcuts_.push_back(segment_of(inputs_.front() + static_cast<float>(step) / per_step_, 1));
}

}  // namespace correlate
