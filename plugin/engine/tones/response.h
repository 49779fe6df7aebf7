#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

namespace correlate::tones {

// A *tone* is light to the power of 1 / `tone_gamma`. Exposure multiplies it as it does light, but it is
// spaced much as stored values are, so tables of it need few steps.
constexpr double tone_gamma = 2.2;

// A camera's response curve, between its values and tones. Both are 1 for white, and beyond 0 and 1 they are
// equal.
class Response {
 public:
  static constexpr int steps = 1024;

  // `tone_for` must rise from 0 to 1. Values clip at `ceiling`, which is more than 1 only for floats.
  explicit Response(const std::function<double(double value)>& tone_for = std::identity(), float ceiling = 1);

  [[nodiscard]] float tone_of(float value) const { return through(tones_, value); }
  [[nodiscard]] float value_of(float tone) const { return through(values_, tone); }
  // Of the tone, by the value.
  [[nodiscard]] float slope_at(float value) const {
    return (tone_of(value + slope_reach) - tone_of(value - slope_reach)) / (2 * slope_reach);
  }
  [[nodiscard]] float ceiling() const { return ceiling_; }
  // From 0 to 1: how likely the true light is more than the value says. As `clipping` in frames.cl.
  [[nodiscard]] float clipping(float value) const {
    const float t =
        std::clamp((value / ceiling_ - first_clipped) / (all_clipped - first_clipped), 0.0F, 1.0F);
    return t * t * (3 - 2 * t);
  }
  // Cameras roll off, and JPEG rings, well below white.
  static constexpr float first_clipped = 0.88F, all_clipped = 0.98F;

  // The same, but `value_of` first passes a tone through `change`, which also rises from 0 to 1.
  [[nodiscard]] Response rendering(const std::function<float(float tone)>& change) const;

  // Each has `steps` + 1 entries.
  [[nodiscard]] std::span<const float> tones() const { return tones_; }
  [[nodiscard]] std::span<const float> values() const { return values_; }

 private:
  // Two steps of 8 bits, since the slope at black may be infinite.
  static constexpr float slope_reach = 2.0F / 255;

  static float through(const std::vector<float>& table, float number) {
    const float inside = std::min(std::max(number, 0.0F), 1.0F), place = inside * steps;
    const int step = std::min(static_cast<int>(place), steps - 1);
    return table[step] + (table[step + 1] - table[step]) * (place - static_cast<float>(step)) +
           (number - inside);
  }

  std::vector<float> tones_, values_;
  float ceiling_;
};

// A highlight roll-off: the identity up to a knee, and from there a curve that takes `peak` to `top`.
struct Shoulder {
  Shoulder(float peak, float top);
  float operator()(float value) const {
    const float over = std::max(value - knee, 0.0F);
    return std::min(value, knee) + over / (1 + bend * over);
  }

  float knee, bend;
};

}  // namespace correlate::tones
