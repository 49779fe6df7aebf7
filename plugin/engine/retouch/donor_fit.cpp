#include "retouch/donor_fit.h"

#include "geometry/motion_model.h"
#include "image/morphology.h"
#include "resample/resample.h"
#include "tones/matches.h"

namespace correlate::retouch {
namespace {

// The surroundings are this share of the hole's size wide, and at least so many pixels.
constexpr double ring_share = 0.3;
constexpr int least_ring = 8;
constexpr std::size_t most_site_cells = 2200, most_compared = 500;
// A plausible donor's foreign share is at most so many times that of the hole's rim, plus the second number.
constexpr double foreign_per_outlier = 3, least_foreign = 0.03;
// For a site that is not small, it differs from the surroundings by less than this share of their brightness.
// In the dark, noise alone would do that.
constexpr double gross_misfit_share = 0.35, dim_value = 0.25;
// Stretching moves the site's corners by at most this share of its radius, and must leave at most the second
// share of the misfit.
constexpr double most_stretch = 0.4, better_stretched = 0.65;

int ring_of(const Rect& hole) {
  return std::max(static_cast<int>(ring_share * std::sqrt(hole.area())), least_ring);
}

}  // namespace

Rect Site::box_around(const Rect& hole, const Rect& scene) {
  return intersection(hole.grown(ring_of(hole)), scene);
}

Site::Site(const Ground& ground, int number, const ColourRange& along_rim)
    : box(box_around(ground.mask_of(number).bounds(), ground.rect())),
      hole(extended(ground.mask_of(number), box)),
      nearness(spread(hole, 0.8 * ring_of(ground.mask_of(number).bounds()))),
      around(ground.view(box)),
      colours(along_rim),
      level(level_within(box, most_site_cells)) {
  // So that no filter can smear the things that are to go.
  around.picture = filled_in(with_weights(around.picture, around.known));
}

bool Donor::is_plausible(const Site& site) const {
  const double brightness = tones::mean_value(site.around.picture);
  return foreign < foreign_per_outlier * site.colours.outliers() + least_foreign &&
         std::abs(std::log2(strength)) < 1 &&
         (site.level == 0 || std::sqrt(misfit) <= gross_misfit_share * std::max(brightness, dim_value));
}

DonorFit::DonorFit(const Ground& ground, const Site& site, const Rect& part)
    : ground_(ground), site_(site), part_(part) {
  const Raster& picture = site.around.picture;
  for (int i = 0; std::cmp_less(i, part.area()) && points_.size() < most_compared; ++i) {
    const auto [x, y] = scattered_in(part, i);
    if (*site.around.known.at(0, x, y) * *site.nearness.at(0, x, y) <= std::fmod(i * std::numbers::phi, 1))
      continue;
    points_.push_back(centre_of({x, y, 1, 1}));
    colours_.push_back(colour_at(picture, {x, y}));
  }
  for (int i = 0; std::cmp_less(i, std::min(part.area(), most_compared)); ++i)
    if (const auto [x, y] = scattered_in(part, i); *site.hole.at(0, x, y) > 0)
      inside_.push_back(centre_of({x, y, 1, 1}));
  roughness_ = roughness_of(picture, {});
}

// By the nearest pixels, since interpolated ones are smoother, and would always seem to fit better.
double DonorFit::misfit_of(const Raster& picture, const Transform& pose) const {
  const Rect& all = picture.bounds();
  const Transform::Matrix& m = pose.matrix();
  const int channels = picture.channels();
  std::array<const float*, 3> planes{};
  for (int c = 0; c < channels; ++c) planes.at(c) = picture.at(c, all.x, all.y);
  std::array<double, 3> sums{};
  double squares = 0;
  for (std::size_t i = 0; const Spot point : points_) {
    const int x = std::clamp(static_cast<int>(inner({m[0], m[1]}, point) + m[2] - all.x), 0, all.width - 1),
              y = std::clamp(static_cast<int>(inner({m[3], m[4]}, point) + m[5] - all.y), 0, all.height - 1);
    for (int c = 0; c < channels; ++c) {
      const double difference = colours_[i][c] - planes[c][y * picture.pitch() + x];
      sums[c] += difference;
      squares += difference * difference;
    }
    ++i;
  }
  const auto count = static_cast<double>(std::max<std::size_t>(points_.size(), 1));
  return (squares - (sums[0] * sums[0] + sums[1] * sums[1] + sums[2] * sums[2]) / count) / count / channels;
}

// The root mean square of the Laplacian, over two pixels.
double DonorFit::roughness_of(const Raster& picture, const Transform& pose) const {
  const int middle = picture.channels() / 2;
  double squares = 1e-60;
  for (const Spot point : points_) {
    const Point own = pixel_at(point), at = pixel_at(pose(point));
    double bend = 0;
    for (const auto [dx, dy] : neighbours_of({})) {
      if (site_.around.known.nearest(0, own.x + 2 * dx, own.y + 2 * dy) > 0)
        bend += picture.nearest(middle, at.x + 2 * dx, at.y + 2 * dy) - picture.nearest(middle, at.x, at.y);
    }
    squares += bend * bend;
  }
  return std::sqrt(squares);
}

double DonorFit::foreign_share(const Raster& picture, const Transform& pose) const {
  const auto count = std::ranges::count_if(
      inside_, [&](Spot point) { return !site_.colours.holds(colour_at(picture, pixel_at(pose(point)))); });
  return static_cast<double>(count) / static_cast<double>(inside_.size() + 1);
}

Donor DonorFit::shifted(Point offset) const {
  const Rect &box = site_.box, scene = ground_.rect();
  const auto inside = [&](Spot shift) {
    return Transform::translation({std::clamp<double>(shift.real(), -box.x, scene.right() - box.right()),
                                   std::clamp<double>(shift.imag(), -box.y, scene.bottom() - box.bottom())});
  };
  const int side = 1 << site_.level;
  Donor best{inside(spot_of(offset)), part_};
  const Raster picture = ground_.view(intersection(best.pose.bounds_of(box).grown(side), scene)).picture;
  best.misfit = misfit_of(picture, best.pose);
  for (int step = side / 2; step > 0; step /= 2) {
    for_each_pixel({-1, -1, 3, 3}, [&, from = best.pose.shift()](Point way) {
      const Transform pose = inside(from + double(step) * spot_of(way));
      if (const double misfit = way == Point{} ? HUGE_VAL : misfit_of(picture, pose); misfit < best.misfit)
        best = {pose, part_, misfit};
    });
  }
  best.strength = roughness_of(picture, best.pose) / roughness_;
  best.foreign = foreign_share(picture, best.pose);
  return best;
}

// A descent along each of the affine model's generators, with ever shorter steps.
Donor DonorFit::stretched(const Donor& donor) const {
  const Rect& box = site_.box;
  const double reach = most_stretch * radius_of(box);
  const View view = ground_.view(
      intersection(donor.pose.bounds_of(box).grown(static_cast<int>(reach) + 3), ground_.rect()));
  Donor best = donor;
  const auto improves = [&](int generator, double length) {
    std::array<double, models::affine.size()> parameters{};
    parameters.at(generator) = length;
    const Transform pose = best.pose.after(models::affine.update(parameters, box));
    const double misfit =
        pose.distance_to(donor.pose, box) <= reach ? misfit_of(view.picture, pose) : HUGE_VAL;
    if (misfit >= 0.995 * best.misfit) return false;
    std::tie(best.pose, best.misfit) = std::pair(pose, misfit);
    return true;
  };
  for (int halvings = 2; std::ldexp(reach, -halvings) > 0.5; ++halvings) {
    for (bool moved = true; std::exchange(moved, false);)
      for (int generator = 0; generator < models::affine.size(); ++generator)
        moved |= improves(generator, std::ldexp(reach, -halvings)) ||
                 improves(generator, -std::ldexp(reach, -halvings));
  }
  if (best.misfit > better_stretched * donor.misfit) return donor;
  const Raster known = resampled(view.known, best.pose, box);
  const Raster missing =
      combined([](float inside, float value,
                  float weight) { return inside * (value * weight < 0.999F ? 1.0F : 0.0F); },
               site_.hole, known, weights_of(known));
  return bounds_within(missing).empty() ? best : donor;
}

}  // namespace correlate::retouch
