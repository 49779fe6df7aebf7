#include "jobs/map_painter.h"

#include "image/lanes.h"
#include "jobs/heat_ramp.h"

namespace correlate::jobs {
namespace {

// Turns scores into the pixels of a layer.
template <typename Sample, int colours>
class Painter {
 public:
  Painter(const ScoreMap& map, Output output, bool linear) : output_(output), low_(map.lowest()) {
    const double range = map.highest() - low_;
    stretch_ = range > 0 ? 1 / range : 0;
    if (is_coloured(output) && colours == 3) {
      for (int step = 0; step <= last_heat_step; ++step) {
        const auto colour = heat_colour(static_cast<double>(step) / last_heat_step);
        Pixel& pixel = ramp_.emplace_back(grey(static_cast<double>(step) / last_heat_step));
        for (int c = 0; c < colours; ++c)
          pixel[c] = to_sample<Sample>(linear ? colour[c] : srgb_encoding.stored_for(colour[c]));
      }
    } else if (sizeof(Sample) == 1) {
      for (int step = 0; step < 256; ++step) ramp_.push_back(grey(step / 255.0));
    }
    if (!ramp_.empty()) ramp_.emplace_back();
  }

  void paint(const float* scores, int count, std::byte* memory) const {
    auto* pixels = reinterpret_cast<Pixel*>(memory);
    if (output_ == Output::values) {
      // Adding zero turns the unscored mark into a plain 0.
      for (int i = 0; i < count; ++i)
        std::fill_n(reinterpret_cast<Sample*>(memory) + std::ptrdiff_t{i} * colours, colours,
                    to_sample<Sample>(scores[i] + 0.0));
    } else if (ramp_.empty()) {
      for (int i = 0; i < count; ++i)
        pixels[i] = is_scored(scores[i]) ? grey((scores[i] - low_) * stretch_) : Pixel{};
    } else {
      with_widest_lanes([&](auto) { paint_by_ramp(scores, count, pixels); });
    }
  }

 private:
  using Pixel = std::array<Sample, colours + 1>;
  static constexpr int last_heat_step = 4095;

  // The steps have a loop of their own, which the compiler can do in vectors.
  void paint_by_ramp(const float* scores, int count, Pixel* pixels) const {
    constexpr int run = 256;
    const int clear = static_cast<int>(ramp_.size()) - 1;
    const double low = low_, steps = stretch_ * (clear - 1);
    const Pixel* ramp = ramp_.data();
    std::array<int, run> chosen{};
    for (int first = 0; first < count; first += run) {
      const int length = std::min(run, count - first);
      for (int i = 0; i < length; ++i) {
        const bool scored = is_scored(scores[first + i]);
        const double rounded_up = (scores[first + i] - low) * steps + 0.5;
        chosen[i] = static_cast<int>(scored ? rounded_up : clear);
      }
      for (int i = 0; i < length; ++i) pixels[first + i] = ramp[chosen[i]];
    }
  }

  [[nodiscard]] Pixel grey(double share) const {
    Pixel pixel;
    pixel.fill(to_sample<Sample>(share));
    pixel.back() = to_sample<Sample>(output_ == Output::peaks ? glow_alpha(share) : 1);
    return pixel;
  }

  Output output_;
  double low_, stretch_;
  std::vector<Pixel> ramp_;  // and then a clear pixel
};

template <typename Sample, int colours>
std::function<void(const Rect&, std::byte*)> row_painter(const ScoreMap& map, Output output, bool linear) {
  return
      [&map, painter = Painter<Sample, colours>(map, output, linear)](const Rect& rows, std::byte* samples) {
        painter.paint(map.data() + Size{rows.width, rows.y}.area(), static_cast<int>(rows.area()), samples);
      };
}

}  // namespace

std::function<void(const Rect&, std::byte*)> map_painter(const ScoreMap& map, Output output,
                                                         const PixelFormat& pixels) {
  return with_sample_type(pixels.type, [&]<typename Sample>(Sample) {
    return (pixels.colours == 1 ? row_painter<Sample, 1>
                                : row_painter<Sample, 3>)(map, output, pixels.encoding.gamma == 1);
  });
}

}  // namespace correlate::jobs
