#pragma once

#include "image/raster.h"

// The linear filters average the pixels that have weight, and repeat those at the edges.
namespace correlate {

// The next level of a pyramid.
Raster halved(const Raster& raster);
inline Raster halved(Raster raster, int times) {
  for (; times > 0 && !raster.bounds().empty(); --times) raster = halved(raster);
  return raster;
}

// The level before that one, in `bounds`, by linear interpolation and without weights.
Raster doubled(const Raster& raster, const Rect& bounds);

// The same from so many levels coarser.
inline Raster enlarged(const Raster& raster, const Rect& bounds, int times) {
  return times == 0 ? raster : doubled(enlarged(raster, at_level(bounds.grown(2), 1), times - 1), bounds);
}

// Of one channel: a dilation with exponential decay. Each pixel becomes the largest of value × exp(-distance
// / `length`) over all pixels.
Raster spread(const Raster& raster, double length);

// A binomial blur that reaches at most `radius` pixels; its standard deviation is the root of half that.
// The weights stay as they are.
Raster blurred(const Raster& raster, int radius);

// Of one channel: the difference of two blurs, times the weight. It is 0 where they differ only by rounding.
Raster band_passed(const Raster& raster, int fine_radius, int coarse_radius);

// Of one channel: no pixel is left lighter or darker than all of its neighbours.
Raster despeckled(const Raster& raster);

// Of one channel: its least and its largest value.
std::pair<float, float> extremes_of(const Raster& raster);
inline float range_of(const Raster& raster) {
  const auto [low, high] = extremes_of(raster);
  return high - low;
}

// The first channels, combined pixel by pixel, without weights.
template <typename Combine, typename... Others>
Raster combined(const Combine& combine, const Raster& first, const Others&... others) {
  Raster result(first.bounds(), 1, false);
  for_each_row(first.bounds(), [&](int y) {
    [&, width = first.bounds().width](float* __restrict to, const auto*... rows) {
      for (int x = 0; x < width; ++x) to[x] = combine(rows[x]...);
    }(result.row(0, y).data(), first.row(0, y).data(), others.row(0, y).data()...);
  });
  return result;
}

// Calls `change` with each value of `target`, and the values of the others at that pixel. One that has a
// single channel serves for all.
template <typename Change, typename... Others>
void update(const Raster& target, const Change& change, const Others&... others) {
  const Rect& all = target.bounds();
  for_each_row(all, [&](int y) {
    for (int c = 0; c < target.channels(); ++c) {
      [&, width = all.width](float* __restrict to, const auto*... rows) {
        for (int x = 0; x < width; ++x) change(to[x], rows[x]...);
      }(target.at(c, all.x, y), others.at(c % others.channels(), all.x, y)...);
    }
  });
}

// A copy in `area`, without weights; 0 beyond its own bounds.
Raster extended(const Raster& raster, const Rect& area);

// Where a picture lacks weight, it gets the mean of what lies nearest, so that it goes on smoothly. A weight
// of 1 or more keeps a value as it is. The result has no weights, and is 0 if the picture has none at all.
Raster filled_in(const Raster& picture);

inline Raster zeros(const Rect& area, int channels = 1) {
  return extended(Raster({}, channels, false), area);
}

inline Raster ones(const Rect& area) {
  return combined([](float) { return 1.0F; }, zeros(area));
}

// The luminance of three channels, or the one that there is; without weights.
Raster grey_of(const Raster& raster);

// The largest of the channels.
inline Raster lightest_of(const Raster& raster) {
  return combined([](float a, float b, float c) { return std::max(std::max(a, b), c); }, raster.plane(0),
                  raster.plane(raster.channels() / 2), raster.plane(raster.channels() - 1));
}

// The weights as a picture of their own.
inline Raster weights_of(const Raster& raster) {
  return raster.weighted() ? raster.plane(raster.channels()) : combined([](float) { return 1.0F; }, raster);
}

// The least and the largest weight among the 3 × 3 pixels around (x, y).
inline std::pair<float, float> weights_around(const Raster& raster, int x, int y) {
  std::pair<float, float> range{1, 0};
  for (int i = 0; i < 9; ++i) {
    const float weight = raster.weight({x + i % 3 - 1, y + i / 3 - 1});
    range = {std::min(range.first, weight), std::max(range.second, weight)};
  }
  return range;
}

// The first channel of `values` times the weights of `of`.
inline Raster premultiplied(const Raster& values, const Raster& of) {
  return of.weighted() ? combined(std::multiplies(), values, weights_of(of)) : values;
}

// `values`, weighted by the first channel of `weights`.
Raster with_weights(const Raster& values, const Raster& weights);

// A weighted copy in `area`, with no weight beyond its own bounds.
inline Raster framed(const Raster& raster, const Rect& area) {
  return with_weights(extended(raster, area), extended(weights_of(raster), area));
}

}  // namespace correlate
