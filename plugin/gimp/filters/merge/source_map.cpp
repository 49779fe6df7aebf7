#include "filters/merge/source_map.h"

namespace correlate::gimp {
namespace {

// The hues of neighbours lie far apart, however many there are.
Sketch::Colour tint_of(int frame) {
  const double hue = frame * 137.5 * degree;
  const auto share = [&](int third) { return 0.55 + 0.45 * std::cos(hue - third * 120 * degree); };
  return {share(0), share(1), share(2), 0.4};
}

float value_at(const std::optional<Raster>& raster, Spot place, int level) {
  const Point at = pixel_at(place * std::ldexp(1.0, -level));
  return raster && raster->bounds().contains({at.x, at.y, 1, 1}) ? *raster->at(0, at.x, at.y) : 0;
}

}  // namespace

bool has_sources(const merge::Plan& plan) {
  return plan.ghosts ||
         std::ranges::any_of(plan.frames, [](const auto& frame) { return frame.influence.has_value(); });
}

void paint_sources(Sketch& sketch, const Rect& room, const merge::Plan& plan, const Transform& view,
                   const std::function<std::string(int)>& name_of) {
  const Transform back = view.inverse();
  // Each frame is named in the middle of its longest run of pixels.
  std::vector<std::pair<int, Point>> longest(plan.frames.size());
  int last = -1, run = 0;
  const Rect shown = intersection(view.bounds_of(plan.stack.canvas()), room);
  sketch.tint(shown, [&](Point at) -> Sketch::Colour {
    const Spot place = back(spot_of(at) + Spot(0.5, 0.5));
    int frame = -1;
    float most = 1e-6F;
    for (int index = 0; index < plan.stack.count(); ++index)
      if (const float own = value_at(plan.frames[index].influence, place, plan.level); own > most)
        std::tie(most, frame) = std::pair(own, index);
    run = std::exchange(last, frame) == frame && at.x > shown.x ? run + 1 : 1;
    if (frame >= 0 && run > longest[frame].first) longest[frame] = {run, {at.x - run / 2, at.y}};
    constexpr int hatch = 8;
    if (value_at(plan.ghosts, place, plan.level) > 0 && (at.x + at.y) % hatch < 3)
      return (at.x + at.y) % hatch < 2 ? Sketch::Colour{1, 1, 1, 0.8} : Sketch::Colour{0, 0, 0, 0.6};
    return frame < 0 ? Sketch::Colour{} : tint_of(frame);
  });
  constexpr int least_named = 20;
  for (int frame = 0; frame < plan.stack.count(); ++frame)
    if (longest[frame].first >= least_named) sketch.label(name_of(frame), spot_of(longest[frame].second));
}

}  // namespace correlate::gimp
