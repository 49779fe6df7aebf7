#include "filters/preview/backdrop.h"

#include "filters/preview/stages.h"

namespace correlate::gimp {

Backdrop::Backdrop(SharedLayer layer, Point origin, const Appearance& appearance)
    : layer_(std::move(layer)),
      origin_(origin),
      appearance_(appearance),
      level_(level_within(layer_->layer().rect(), quick_pixels)),
      overview_(read_raster(*layer_, layer_->layer().rect(), layer_->layer().colours(), level_)) {}

Preview Backdrop::seen(const Look& look) const {
  const Rect subject = layer_->layer().rect().moved(origin_.x, origin_.y);
  const Transform view = look.view.value_or(Sketch::fitting(subject, look.room));
  Sketch sketch(look.room);
  paint(sketch, view, look.room);
  return {sketch, "", false, view, subject};
}

void Backdrop::paint(Sketch& sketch, const Transform& view, const Rect& room) const {
  const Transform own = view.after(Transform::translation(spot_of(origin_)));
  const int level = std::clamp(static_cast<int>(std::floor(0.5 - std::log2(view.scale()))), 0, level_);
  const Rect sight = intersection(own.inverse().bounds_of(room).grown(4 << level), layer_->layer().rect());
  if (sight.empty()) return;
  sketch.paint(level == level_ ? overview_.cropped(at_level(sight, level))
                               : read_raster(*layer_, sight, layer_->layer().colours(), level),
               own.between_levels(level, 0), appearance_);
}

}  // namespace correlate::gimp
