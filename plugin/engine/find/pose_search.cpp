#include "find/pose_search.h"

namespace correlate::find {

Transform within_limits(const Transform& pose, const Model& model, const Options& options) {
  const double angle = std::clamp(pose.degrees(), -options.max_angle, options.max_angle);
  const double scale = std::clamp(pose.scale(), 1 / options.max_scale, options.max_scale);
  // A pose that was clamped to a limit may lie past it by a rounding error.
  if (std::abs(angle - pose.degrees()) < 1e-9 && std::abs(scale - pose.scale()) < 1e-12) return pose;
  const Spot centre = centre_of(model.rect());
  return Transform::taking(centre, pose(centre), std::polar(scale, angle * degree));
}

bool is_allowed(const Transform& pose, const Model& model, const Options& options) {
  const Point centre = pixel_at(pose(centre_of(model.rect())));
  return within_limits(pose, model, options).turn() == pose.turn() &&
         (!options.centres || options.centres->contains({centre.x, centre.y, 1, 1}));
}

Found polished(Found found, double step, double least_step, const Model& model,
               const std::function<std::optional<Found>(const Transform&)>& scored) {
  const Spot centre = centre_of(model.rect());
  for (int tries = 0; step > least_step && found.score < 1 && tries < 40; ++tries) {
    const Found before = found;
    for (const Spot way : {Spot(1, 0), Spot(-1, 0), Spot(0, 1), Spot(0, -1)}) {
      const Transform turned = Transform::taking(centre, centre, std::exp(way * (step / model.spread())));
      for (const Transform& move : {Transform::translation(way * step), turned})
        if (const auto other = scored(found.pose.after(move)); other && other->score > found.score)
          found = *other;
    }
    if (found.score == before.score) step /= 2;
  }
  return found;
}

Raster scene_around(const PreparedLayer& scene, const Rect& pattern, int channels, int level, double gain) {
  const Rect area = at_level(pattern, level).grown(6);
  const Rect pixels{area.x * (1 << level), area.y * (1 << level), area.width << level, area.height << level};
  const bool inside = !intersection(pixels, scene.layer().rect()).empty();
  return read_raster(scene, inside ? pixels : Rect{0, 0, 1, 1}, channels, level, gain);
}

}  // namespace correlate::find
