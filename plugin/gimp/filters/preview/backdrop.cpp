#include "filters/preview/backdrop.h"

#include "filters/preview/stages.h"
#include "image/filters.h"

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
  paint(sketch, view, look);
  return {sketch, "", false, view, subject};
}

void Backdrop::paint(Sketch& sketch, const Transform& view, const Look& look) const {
  const Transform own = view.after(Transform::translation(spot_of(origin_)));
  const int level = std::clamp(static_cast<int>(std::floor(0.5 - std::log2(view.scale()))), 0, level_);
  const Rect sight =
      intersection(own.inverse().bounds_of(look.room).grown(4 << level), layer_->layer().rect());
  if (sight.empty()) return;
  Raster part = level == level_ ? overview_.cropped(at_level(sight, level))
                                : read_raster(*layer_, sight, layer_->layer().colours(), level);
  if (retouch && !look.before) {
    part = with_weights(part, weights_of(part));
    retouch(part, level, look);
  }
  sketch.paint(part, own.between_levels(level, 0), appearance_);
}

}  // namespace correlate::gimp
