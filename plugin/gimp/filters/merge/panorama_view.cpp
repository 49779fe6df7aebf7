#include "filters/merge/panorama_view.h"

#include "image/filters.h"
#include "jobs/procedures.h"
#include "resample/resample.h"

namespace correlate::gimp {
namespace {

Spot corner_of(const stitch::Projected& projected) {
  return spot_of({projected.area.x, projected.area.y});
}

}  // namespace

Raster PanoramaView::seen_as(const stitch::Projected& other, const Transform& view, const Rect& room) const {
  const int halvings = std::max(-std::ilogb(view.scale()) - 1 - level, 0);
  const double pixel = std::ldexp(1.0, level + halvings);
  const Transform back = view.inverse();
  const auto mapping = [&](Spot point) {
    const Ray ray = other.view(other.surface.ray_of(back(point) + corner_of(other)));
    return (projected.surface.point_of(projected.view.undo(ray)) - corner_of(projected)) / pixel;
  };
  return remapped(halved(picture, halvings), mapping,
                  intersection(view.bounds_of({0, 0, other.area.width, other.area.height}), room), 4);
}

Raster laid_over(const merge::Stack& stack) {
  const Raster all = with_weights(zeros(stack.canvas(), stack.colours), zeros(stack.canvas()));
  for (int index = 0; index < stack.count(); ++index) {
    const merge::Frame& frame = stack.frames[index];
    const Raster own =
        remapped(read_raster(PreparedLayer(frame.read(frame.rect()).layer), frame.rect(), stack.colours),
                 std::bind_front(&Warp::backward, frame.warp), stack.bounds_of(index));
    for_each_pixel(own.bounds(), [&](Point at) {
      if (own.weight(at) <= all.weight(at)) return;
      for (int plane = 0; plane < all.planes(); ++plane)
        *all.at(plane, at.x, at.y) = *own.at(plane, at.x, at.y);
    });
  }
  return all;
}

Turning turning_of(const stitch::Projected& projected, const Transform& view) {
  return [surface = projected.surface, before = projected.view,
          middle = view(spot_of({projected.area.width, projected.area.height}) / 2.0),
          onto = Transform::translation(corner_of(projected)).after(view.inverse())](Spot from, Spot to,
                                                                                     bool rolls) {
    Rotation turned;
    if (rolls) {
      turned = before.after(Rotation::about({0, 0, std::arg((from - middle) * std::conj(to - middle))}));
    } else {
      // What is under the pointer follows it. Sideways that is about the upright axis, so the horizon stays
      // level.
      const Ray start = surface.ray_of(onto(from)), aside = surface.ray_of(onto({to.real(), from.imag()}));
      const Rotation yaw =
          Rotation::about({0, std::atan2(start.x, start.z) - std::atan2(aside.x, aside.z), 0});
      turned = before.after(yaw).after(Rotation::taking(surface.ray_of(onto(to)), aside));
    }
    const auto [yaw, pitch, roll] = turned.angles();
    return Values{{"yaw", yaw}, {"pitch", pitch}, {"roll", roll}};
  };
}

std::string describe(const Layout& layout, int crop_level) {
  const Rect all = layout.stack.canvas(),
             kept = layout.crop
                        ? intersection(Transform().between_levels(crop_level, 0).bounds_of(*layout.crop), all)
                        : all;
  const std::vector<Choice>& choices = find_procedure(stitch_name).argument("projection").choices;
  const Choice& projection = layout.projected
                                 ? choices[static_cast<int>(layout.projected->surface.projection()) + 1]
                                 : choices.back();
  return format(layout.crop && crop_level > 0 ? _("%s: about %d × %d pixels.") : _("%s: %d × %d pixels."),
                _(projection.label), kept.width, kept.height);
}

}  // namespace correlate::gimp
