#include "image/layer.h"

#include <cmath>

#include "core/parallel.h"
#include "platform/host_memory.h"

namespace correlate {
namespace {

// Multiplies `shares` by the samples from `first` on, `step` apart, held to 0..1.
void multiply_shares(const Samples& samples, std::size_t first, std::size_t step,
                     std::vector<double>& shares) {
  if (!samples.data) return;
  with_sample_type(samples.type, [&]<typename Sample>(Sample) {
    const Sample* from = samples.as<Sample>() + first;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const double share = static_cast<double>(from[i * step]) / full_scale_of<Sample>();
      shares[i] *= share > 0 ? std::min(share, 1.0) : 0;
    }
  });
}

}  // namespace

Layer cropped(const Layer& layer, const Rect& area) {
  const auto part = [&](const Samples& samples, int components) -> Samples {
    if (!samples.data) return {};
    const std::size_t pixel = components * sample_size(samples.type);
    const std::shared_ptr<std::byte> copy = allocate_pages(area.area() * pixel);
    copy_rows(copy.get(), area.width * pixel,
              samples.data.get() + layer.rect().index_of(area.x, area.y) * pixel, layer.size.width * pixel,
              area.width * pixel, area.height);
    return {copy, samples.type};
  };
  return {area.size(), layer.components, part(layer.pixels, layer.components), part(layer.mask, 1),
          part(layer.selection, 1)};
}

Rect weighted_bounds(const Layer& layer, std::optional<double> background) {
  Rect bounds;
  PixelRun run;
  const auto present = [](double weight) { return weight > 0; };
  for (int y = 0; y < layer.size.height; ++y) {
    run.read(layer, background, 0, y, layer.size.width);
    const auto left = static_cast<int>(std::ranges::find_if(run.weights, present) - run.weights.begin());
    const auto right = static_cast<int>(run.weights.rend() -
                                        std::find_if(run.weights.rbegin(), run.weights.rend(), present));
    bounds = enclosure(bounds, {left, y, right - left, 1});
  }
  return bounds;
}

void PixelRun::read(const Layer& layer, std::optional<double> background, int x, int y, int count) {
  const std::size_t first = layer.rect().index_of(x, y), step = layer.components;
  covers.assign(count, 1);
  if (layer.has_alpha()) multiply_shares(layer.pixels, first * step + step - 1, step, covers);
  multiply_shares(layer.mask, first, 1, covers);
  weights = covers;

  for (int c = 0; c < layer.colours(); ++c) {
    values[c].resize(count);
    with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
      const Sample* from = layer.pixels.as<Sample>() + first * step + c;
      for (int i = 0; i < count; ++i) {
        values[c][i] = static_cast<double>(from[i * step]);
        if (!std::is_integral_v<Sample> && !std::isfinite(values[c][i])) weights[i] = 0;
      }
    });
  }
  for (int c = 0; c < layer.colours(); ++c) {
    for (int i = 0; i < count; ++i) values[c][i] = weights[i] > 0 ? values[c][i] : 0;
    if (!background) continue;
    const double paper = *background * full_scale(layer.pixels.type);
    for (int i = 0; i < count; ++i) values[c][i] = paper + weights[i] * (values[c][i] - paper);
  }
  if (background) weights.assign(count, 1);
  multiply_shares(layer.selection, first, 1, weights);
}

void PixelRun::reduce(int colours, int channels) {
  if (colours < channels) values[1] = values[2] = values[0];
  if (colours == 1 || channels > 1) return;
  for (std::size_t i = 0; i < weights.size(); ++i)
    values[0][i] = scaled_luminance(values[0][i], values[1][i], values[2][i]) / luminance_scale;
}

}  // namespace correlate
