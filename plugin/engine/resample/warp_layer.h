#pragma once

#include "device/context.h"
#include "geometry/warp.h"
#include "image/encoding.h"

namespace correlate {

// Each has the value of its filter's radius.
enum class Interpolation { nearest = 0, linear = 1, lanczos = 3 };

struct Resampling {
  Warp warp;  // from the layer, counted from its first pixel's corner
  Rect area;  // of the result
  Interpolation interpolation = Interpolation::lanczos;
  Encoding encoding{};
  bool alpha = true;  // whether the result has it; either way, all is 0 beyond the layer

  [[nodiscard]] int components_for(const Layer& layer) const { return layer.colours() + (alpha ? 1 : 0); }
};

// Takes whole rows of the result, from the top down, as packed samples of the layer's type.
using BandSink = std::function<void(const Rect& band, const std::byte* samples)>;

// Resamples a layer's pixels, without its mask, on the device.
void warp_layer(device::Context& context, const Layer& layer, const Resampling& resampling,
                const BandSink& sink, const Control& control, Span span = {});

// Adds the steps that do the same, and leave the packed rows in `result`.
void schedule_warp(device::Context& context, const Layer& layer, const Resampling& resampling,
                   const device::Buffer& result, device::Schedule& schedule, const Control& control);

// Tests the device on a small layer with this many components, unless it has passed that already.
void rehearse_warp(device::Context& context, int components, const Control& control);

}  // namespace correlate
