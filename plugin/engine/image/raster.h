#pragma once

#include <functional>
#include <memory>
#include <span>

#include "image/prepared_layer.h"

namespace correlate {

// Part of a picture as planes of floats: the channels, then the weights unless they are all 1. Values
// without weight are 0. Copies and crops share the memory, and keep the picture's coordinates.
class Raster {
 public:
  Raster() = default;
  // Uninitialised.
  Raster(const Rect& bounds, int channels, bool weighted);
  // One channel, over memory that must not be written.
  Raster(const Rect& bounds, const std::shared_ptr<const std::byte>& floats);

  [[nodiscard]] const Rect& bounds() const { return bounds_; }
  [[nodiscard]] int channels() const { return channels_; }
  [[nodiscard]] bool weighted() const { return weighted_; }
  [[nodiscard]] int planes() const { return channels_ + (weighted_ ? 1 : 0); }
  [[nodiscard]] std::size_t bytes() const { return stored_.area() * planes() * sizeof(float); }
  [[nodiscard]] std::ptrdiff_t pitch() const { return stored_.width; }

  [[nodiscard]] float* at(int plane, int x, int y) const {
    return reinterpret_cast<float*>(memory_.get()) + plane * stored_.area() + stored_.index_of(x, y);
  }
  [[nodiscard]] std::span<float> row(int plane, int y) const {
    return {at(plane, bounds_.x, y), static_cast<std::size_t>(bounds_.width)};
  }
  // Outside the bounds, the nearest pixel inside.
  [[nodiscard]] float nearest(int plane, int x, int y) const {
    return *at(plane, std::clamp(x, bounds_.x, bounds_.right() - 1),
               std::clamp(y, bounds_.y, bounds_.bottom() - 1));
  }
  // 0 outside the bounds.
  [[nodiscard]] float weight(Point pixel) const {
    if (!bounds_.contains({pixel.x, pixel.y, 1, 1})) return 0;
    return weighted_ ? *at(channels_, pixel.x, pixel.y) : 1;
  }
  [[nodiscard]] double total_weight() const;
  // Of the pixels with weight.
  [[nodiscard]] double count() const;

  [[nodiscard]] Raster cropped(const Rect& area) const;
  // The same memory, as one channel without weights.
  [[nodiscard]] Raster plane(int index) const;
  // The same memory, as if all its weights were 1.
  [[nodiscard]] Raster without_weights() const;
  // The same memory, with its coordinates moved.
  [[nodiscard]] Raster moved(int dx, int dy) const;
  // A copy whose weights are multiplied by those of `other`, which has the same bounds.
  [[nodiscard]] Raster weighted_by(const Raster& other) const;
  // For the correlator, which counts pixels from the first one.
  [[nodiscard]] SharedLayer prepared() const;

 private:
  std::shared_ptr<std::byte> memory_;
  Rect stored_, bounds_;
  int channels_ = 0;
  bool weighted_ = false;
};

// The values of `area` of a layer, times `gain`, averaged over squares of 2^level pixels.
Raster read_raster(const PreparedLayer& layer, const Rect& area, int channels, int level = 0,
                   double gain = 1);
// All of it in one channel, which is only to be read, since it may be the layer's own memory.
Raster luminance_of(const PreparedLayer& layer, double gain);
// A power of two that brings a layer's usual values near 1, so that sums of their powers stay finite.
double safe_gain(const PreparedLayer& layer);

// The pixels of the picture halved `levels` times that `area` touches.
Rect at_level(const Rect& area, int levels);
// The pixels of the picture that `area` of it stands for, once it is halved `levels` times.
inline Rect at_level_zero(const Rect& area, int levels) {
  const int side = 1 << levels;
  return {area.x * side, area.y * side, area.width * side, area.height * side};
}
// The first level at which `area` has at most so many pixels.
int level_within(const Rect& area, std::size_t pixels);

// Like parallel_for, for strips of `area` that are each large enough to be worth a thread.
void parallel_rows(const Rect& area, const std::function<void(const Rect&)>& work);
// The same for each row. A small area is done on the calling thread.
void for_each_row(const Rect& area, const auto& work) {
  const auto rows = [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) work(y);
  };
  constexpr std::size_t least_shared = 1 << 17;
  area.area() < least_shared ? rows(area) : parallel_rows(area, rows);
}

}  // namespace correlate
