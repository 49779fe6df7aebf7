#include "tones/response.h"

namespace correlate::tones {

Response::Response(const std::function<double(double)>& tone_for, float ceiling)
    : tones_(steps + 1), values_(steps + 1), ceiling_(ceiling) {
  for (int step = 1; step < steps; ++step) tones_[step] = static_cast<float>(tone_for(1.0 * step / steps));
  tones_[steps] = values_[steps] = 1;
  for (int step = 1, below = 0; step < steps; ++step) {
    const float tone = static_cast<float>(step) / steps;
    while (tones_[below + 1] < tone) ++below;
    values_[step] =
        (static_cast<float>(below) + (tone - tones_[below]) / (tones_[below + 1] - tones_[below])) / steps;
  }
}

Response Response::rendering(const std::function<float(float)>& change) const {
  Response changed = *this;
  for (int step = 0; step <= steps; ++step)
    changed.values_[step] = value_of(change(static_cast<float>(step) / steps));
  return changed;
}

// The knee lies as far below the top as the peak lies above it, so the highlights keep half of their
// contrast, but it leaves the middle tones alone.
Shoulder::Shoulder(float peak, float top)
    : knee(std::max(2 * top - std::max(peak, top), 0.55F * top)),
      bend(peak > top ? 1 / (top - knee) - 1 / (peak - knee) : 0) {}

}  // namespace correlate::tones
