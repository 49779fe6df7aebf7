#include "find/core.h"

#include <atomic>

#include "core/parallel.h"
#include "image/filters.h"
#include "register/overlap_score.h"

namespace correlate::find {
namespace {

// The least that a core must have of the pattern's area, of its variation, and of its loss of score in a
// wrong pose.
constexpr double least_area_share = 0.5, least_variation_share = 0.3, least_loss_share = 0.25;
// Resampling alone loses about this much.
constexpr double least_telling_loss = 0.003;

// The weighted sum of the squares of the values' distances from their mean.
double variation_of(const Raster& raster) {
  double squares = 0;
  for (int c = 0; c < raster.channels(); ++c) {
    double sum = 0, own = 0;
    for_each_pixel(raster.bounds(), [&](Point at) {
      const double value = *raster.at(c, at.x, at.y), weight = raster.weight(at);
      sum += weight * value;
      own += weight * value * value;
    });
    squares += own - sum * sum / (raster.total_weight() + 1e-30);
  }
  return squares;
}

// Wrong poses: turned at every few degrees, resized, and moved a little each way.
std::vector<Transform> wrong_poses(Spot centre) {
  constexpr int step = 5;
  std::vector<Transform> poses;
  for (int angle = step; angle <= 180; angle += step)
    poses.push_back(Transform::taking(centre, centre, std::polar(1.0, angle * degree)));
  for (const double scale : {0.8, 1.25}) poses.push_back(Transform::taking(centre, centre, scale));
  for (int angle = 0; angle < 180; angle += 3 * step)
    poses.push_back(Transform::translation(std::polar(centre.real() / 4, angle * degree)));
  return poses;
}

// Rings, spokes or stripes in the middle would leave it to the corners to tell how a copy lies.
bool tells_poses_apart(const Raster& whole, const Raster& core, Spot centre) {
  const std::vector<Transform> poses = wrong_poses(centre);
  std::atomic<bool> tells = true;
  parallel_for(static_cast<int>(poses.size()), [&](int index) {
    const auto loss = [&](const Raster& part) {
      return 1 - overlap_score(part, whole, poses[index], Measure::normalized).score;
    };
    if (loss(core) + least_telling_loss < least_loss_share * loss(whole)) tells = false;
  });
  return tells;
}

}  // namespace

double core_of(const Model& model) {
  const Raster& pattern = model.plain(0);
  const Rect& all = pattern.bounds();
  const float heaviest = pattern.weighted() ? extremes_of(weights_of(pattern)).second : 1;
  double radius = std::min(all.width, all.height) / 2.0;
  for_each_pixel(all, [&](Point at) {
    if (pattern.weight(at) < 0.9F * heaviest)
      radius = std::min(radius, std::abs(spot_of(at) + Spot(0.5, 0.5) - centre_of(all)) - 0.5);
  });
  // As it is searched for.
  const int level = model.level_for(1, model.search_level(1));
  const double size = std::ldexp(1.0, -level);
  const Spot centre = size * centre_of(all);
  const Raster &whole = model.plain(level), core = in_disc(whole, centre, size * radius);
  const bool serves = core.count() >= least_area_share * whole.count() &&
                      variation_of(core) * heaviest > least_variation_share * variation_of(whole) &&
                      tells_poses_apart(whole, in_disc(whole, centre, size * radius - 0.5), centre);
  return serves ? radius : 0;
}

Raster in_disc(const Raster& picture, Spot centre, double radius) {
  const Raster disc(picture.bounds(), 1, false);
  for_each_pixel(disc.bounds(), [&](Point at) {
    *disc.at(0, at.x, at.y) = std::abs(spot_of(at) + Spot(0.5, 0.5) - centre) < radius ? 1 : 0;
  });
  return with_weights(picture, disc);
}

}  // namespace correlate::find
