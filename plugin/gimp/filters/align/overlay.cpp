#include "filters/align/overlay.h"

#include "jobs/heat_ramp.h"

namespace correlate::gimp {

void paint_overlay(Sketch& sketch, const Rect& room, std::span<const Overlaid> layers, bool linear) {
  Rect area;
  for (const Overlaid& layer : layers) area = enclosure(area, layer.seen.bounds());
  area = intersection(area, room);
  std::vector<std::array<float, 4>> sums(area.area());
  for (const auto& [seen, magenta, gain] : layers) {
    const Rect own = intersection(seen.bounds(), area);
    for (int y = own.y; y < own.bottom(); ++y) {
      for (int x = own.x; x < own.right(); ++x) {
        float* sum = &sums[area.index_of(x, y)][magenta ? 2 : 0];
        sum[0] += seen.weight({x, y}) * std::clamp(static_cast<float>(gain) * *seen.at(0, x, y), 0.0F, 1.0F);
        sum[1] += seen.weight({x, y});
      }
    }
  }
  sketch.paint(area, [&](Point at) -> Sketch::Colour {
    const auto [green_sum, green_weight, magenta_sum, magenta_weight] = sums[area.index_of(at.x, at.y)];
    const double all = (green_sum + magenta_sum) / (green_weight + magenta_weight + 1e-9);
    const auto shown = [&](double sum, double weight) {
      const double value = weight > 0.01 ? sum / weight : all;
      return linear ? srgb_encoding.stored_for(value) : value;
    };
    const double magenta = shown(magenta_sum, magenta_weight);
    return {magenta, shown(green_sum, green_weight), magenta, std::min(green_weight + magenta_weight, 1.0F)};
  });
}

}  // namespace correlate::gimp
