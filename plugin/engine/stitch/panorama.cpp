#include "stitch/panorama.h"

#include <algorithm>

#include "core/quantile.h"

namespace correlate::stitch {
namespace {

// Straight lines stay straight up to this angle from the middle, where things are stretched threefold.
constexpr double widest_rectilinear = 55 * degree;
// The highest latitudes at which a cylinder, and Mercator's projection, stretch things about as much.
constexpr double highest_cylindrical = 45 * degree, highest_mercator = 68 * degree;
// Of a full turn, the reference is among the frames that are at most this much further from the horizon than
// the nearest.
constexpr double horizon_band = 10 * degree;

// So many pixels make a radian, on the small surface from which the field is judged.
constexpr double survey_focal = 200;

Projected laid_on(const Panorama& panorama, const Surface& surface, const Rotation& view) {
  Projected result{surface, view, {}, {}};
  for (const std::optional<Shot>& shot : panorama.shots) {
    Warp& warp = result.warps.emplace_back();
    if (!shot) continue;
    warp =
        shot->correction.projected({shot->camera.lens, view.inverse().after(shot->camera.rotation)}, surface);
    result.area = enclosure(result.area, warp.bounds_of({0, 0, shot->size.width, shot->size.height}));
  }
  return result;
}

// The directions of points all over the frames, with their corners.
std::vector<Ray> rays_of(const Panorama& panorama) {
  constexpr int steps = 8;
  std::vector<Ray> rays;
  for (const std::optional<Shot>& shot : panorama.shots)
    if (shot)
      for_each_pixel({0, 0, steps + 1, steps + 1}, [&](Point at) {
        const Spot pixel = spot_of({at.x * shot->size.width, at.y * shot->size.height}) / double{steps};
        rays.push_back(shot->camera.ray_of(shot->correction.forward(pixel)).unit());
      });
  return rays;
}

// The middle of the longitudes that the scene takes up, and the angle that it leaves free.
std::pair<double, double> middle_and_gap(std::span<const Ray> rays) {
  std::vector<double> longitudes(rays.size());
  std::ranges::transform(rays, longitudes.begin(), [](const Ray& ray) { return std::atan2(ray.x, ray.z); });
  std::ranges::sort(longitudes);
  longitudes.push_back(longitudes.front() + 360 * degree);
  std::pair<double, double> best;
  for (std::size_t i = 1; i < longitudes.size(); ++i)
    if (const double gap = longitudes[i] - longitudes[i - 1]; gap > best.second)
      best = {longitudes[i] - gap / 2 + 180 * degree, gap};
  return best;
}

Projection suitable_projection(const Panorama& panorama, const Rotation& view) {
  double widest = 0, highest = 0;
  for (const Ray& ray : rays_of(panorama)) {
    const Ray seen = view.undo(ray);
    widest = std::max(widest, angle_between(seen, {0, 0, 1}));
    highest = std::max(highest, std::asin(std::min(std::abs(seen.y), 1.0)));
  }
  if (widest <= widest_rectilinear) return Projection::rectilinear;
  // Viewers expect a full turn to be equirectangular.
  if (highest > highest_mercator ||
      laid_on(panorama, {Projection::equirectangular, survey_focal}, view).is_full_turn())
    return Projection::equirectangular;
  return highest <= highest_cylindrical ? Projection::cylindrical : Projection::mercator;
}

}  // namespace

bool Projected::is_cut_off() const {
  const Rect& all = surface.bounds();
  return surface.projection() != Projection::equirectangular &&
         (area.y == all.y || area.bottom() == all.bottom() ||
          (!surface.wraps() && (area.x == all.x || area.right() == all.right())));
}

void Panorama::centre(std::optional<int> given) {
  std::vector<std::pair<int, const Shot*>> placed;
  for (int index = 0; index < std::ssize(shots); ++index)
    if (const std::optional<Shot>& shot = shots[index]) placed.emplace_back(index, &*shot);
  const std::vector<Ray> rays = rays_of(*this);
  auto [middle, gap] = middle_and_gap(rays);
  const bool all_round = gap < placed[0].second->camera.lens.reach() / 2;
  const auto ahead = [](const auto& one) { return one.second->camera.rotation.ahead(); };
  if (given) {
    reference = *given;
  } else if (all_round) {
    // It has no middle, so the reference is a frame of usual brightness.
    const auto height = [&](const auto& one) { return std::abs(std::asin(ahead(one).y)); };
    const double lowest = height(*std::ranges::min_element(placed, {}, height));
    std::vector<std::pair<double, int>> level;
    for (const auto& one : placed)
      if (height(one) <= lowest + horizon_band) level.emplace_back(one.second->brightness, one.first);
    reference = quantile(level, 1, 2).second;
  } else {
    const auto [top, bottom] = std::ranges::minmax(rays, {}, &Ray::y);
    const Ray aim =
        Rotation::of({middle / degree, -(std::asin(top.y) + std::asin(bottom.y)) / 2 / degree, 0}).ahead();
    reference =
        std::ranges::max_element(placed, {}, [&](const auto& one) { return inner(ahead(one), aim); })->first;
  }
  if (given || all_round)
    middle = std::ranges::find(placed, reference, &std::pair<int, const Shot*>::first)
                 ->second->camera.rotation.angles()
                 .yaw *
             degree;
  for (std::optional<Shot>& shot : shots)
    if (shot) shot->camera.rotation = Rotation::about({0, -middle, 0}).after(shot->camera.rotation);
}

Projected Panorama::projected(const Outlook& outlook) const {
  const Rotation view = Rotation::of(outlook.turn);
  const std::optional<Shot>& middle = shots[reference];
  return laid_on(*this,
                 {outlook.projection ? *outlook.projection : suitable_projection(*this, view),
                  middle ? middle->focal() : 1},
                 view);
}

}  // namespace correlate::stitch
