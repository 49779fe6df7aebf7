#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "geometry/warp.h"
#include "image/encoding.h"
#include "image/layer.h"

namespace correlate::merge {

// Some of a frame's pixels, the first of which is its pixel `origin`.
struct Excerpt {
  Layer layer;
  Point origin{};

  [[nodiscard]] Rect bounds() const { return layer.rect().moved(origin.x, origin.y); }
  // Just `area`, in the frame's coordinates.
  [[nodiscard]] Excerpt cut_to(const Rect& area) const;
};

struct Frame {
  Size size;
  Warp warp;  // onto the canvas
  // Gives at least these pixels. It is called often, so that few of them are in memory at a time.
  std::function<Excerpt(const Rect&)> read;
  // In proportion to the light that the camera let in, if its file tells.
  std::optional<double> exposure{};

  [[nodiscard]] Rect rect() const { return {0, 0, size.width, size.height}; }
};

// Frames of one sample type and colour model, the lowest first. The result is the canvas.
struct Stack {
  std::vector<Frame> frames;
  int reference = 0;
  Size size;
  int colours = 3;
  SampleType type = SampleType::u8;
  Encoding encoding{};
  bool wraps = false;           // the canvas is a full turn, so its left and right ends join
  std::array<bool, 2> poles{};  // whether its top row, and its bottom row, is then one point of the scene

  [[nodiscard]] int count() const { return static_cast<int>(frames.size()); }
  [[nodiscard]] Rect canvas() const { return {0, 0, size.width, size.height}; }
  // The part of the canvas that a frame touches.
  [[nodiscard]] Rect bounds_of(int index) const;
  // Of a pixel with alpha.
  [[nodiscard]] std::size_t pixel_bytes() const { return (colours + 1) * sample_size(type); }
  // Pictures are judged as they look, so linear ones are seen through this curve.
  [[nodiscard]] Encoding viewing_curve() const { return encoding.gamma == 1 ? srgb_encoding : Encoding{}; }
};

}  // namespace correlate::merge
