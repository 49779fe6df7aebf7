// Stars all look alike, so only their places can be matched.
#include "image/filters.h"
#include "register/propose/proposers.h"

namespace correlate::registration {
namespace {

// The most pixels of the level at which stars are found.
constexpr std::size_t sky_pixels = 6'500'000;
// The radii of the band-pass filter that finds stars, and the radius within which a star must be the
// brightest point.
constexpr int star_radius = 3, sky_radius = 16, star_clearance = 6;
// Transforms are made from the brightest few stars, and judged by more.
constexpr std::size_t stars_to_pair = 14, stars_to_judge = 40;
// In pixels of the level: how near two stars must come to be one.
constexpr double star_tolerance = 2.5;
constexpr double largest_zoom = 2.04;
constexpr std::size_t least_stars_met = 4, most_constellations = 8;

// The brightest first, in the frame's own pixels.
std::vector<Spot> stars_of(Frame& frame, int level) {
  const Raster band = band_passed(frame.level(level), star_radius, sky_radius);
  const Rect inside = band.bounds().grown(-star_clearance);
  std::vector<std::pair<float, Spot>> peaks;
  float least = 0;
  const auto keep_brightest = [&] {
    std::ranges::stable_sort(peaks, std::greater(), &std::pair<float, Spot>::first);
    if (peaks.size() > stars_to_judge) least = peaks[stars_to_judge].first;
    peaks.resize(std::min(peaks.size(), stars_to_judge));
  };
  for (int y = inside.y; y < inside.bottom(); ++y) {
    for (int x = inside.x; x < inside.right(); ++x) {
      const float* at = band.at(0, x, y);
      constexpr int side = 2 * star_clearance + 1;
      bool top = *at > least && *at > at[-1] && *at >= at[1] && *at > at[-band.pitch()];
      for (int i = 0; top && i < side * side; ++i)
        top = at[(i / side - star_clearance) * band.pitch() + i % side - star_clearance] <= *at;
      const auto offset = [&](std::ptrdiff_t step) {
        return 0.5 + (at[step] - at[-step]) / (2.0 * (2 * *at - at[step] - at[-step]));
      };
      if (top)
        peaks.emplace_back(*at, std::ldexp(1.0, level) * Spot(x + offset(1), y + offset(band.pitch())));
    }
    if (peaks.size() > 8 * stars_to_judge) keep_brightest();
  }
  keep_brightest();
  std::vector<Spot> stars(peaks.size());
  std::ranges::transform(peaks, stars.begin(), &std::pair<float, Spot>::second);
  return stars;
}

// The rotation and scale within `model` that map one vector between two stars onto another, if there are any.
std::optional<Spot> turn_between(Spot from, Spot to, MotionModel model, double tolerance) {
  const Spot free = to / from;
  const Spot turn = model == models::shift ? 1 : free / (model == models::rigid ? std::abs(free) : 1);
  const bool fits = std::norm(turn * from - to) < tolerance * tolerance &&
                    std::abs(std::log(std::norm(turn))) < 2 * std::log(largest_zoom);
  return fits ? std::optional(turn) : std::nullopt;
}

}  // namespace

Proposals propose_from_stars(const FramePair& pair) {
  const int level =
      level_within(std::ranges::max(pair.fixed.bounds(), pair.moving.bounds(), {}, &Rect::area), sky_pixels);
  std::vector<Spot> fixed = stars_of(pair.fixed, level);
  const std::vector<Spot> moving = stars_of(pair.moving, level), brightest = fixed;
  const double tolerance = std::ldexp(star_tolerance, level);
  const auto across = [](Spot star) { return star.real(); };
  std::ranges::sort(fixed, {}, across);

  const MotionModel model = pair.model.includes(models::similarity) ? models::similarity : pair.model;
  Proposals proposals;
  const auto judge = [&](Spot from, Spot to, Spot turn) {
    std::vector<Correspondence> met;
    for (const Spot star : moving) {
      const Spot there = to + turn * (star - from);
      for (auto twin = std::ranges::lower_bound(fixed, there.real() - tolerance, {}, across);
           twin != fixed.end() && twin->real() < there.real() + tolerance; ++twin)
        if (std::norm(*twin - there) < tolerance * tolerance) met.push_back({star, *twin});
    }
    if (met.size() < least_stars_met) return;
    const Transform found = robust_fit(met, Transform::taking(from, to, turn), model).transform;
    const auto known = [&](const Proposal& other) {
      return other.transform.distance_to(found, pair.moving.bounds()) < 2 * tolerance;
    };
    if (std::ranges::none_of(proposals, known))
      proposals.push_back({found, level, static_cast<double>(met.size())});
    std::ranges::stable_sort(proposals, std::greater(), &Proposal::strength);
    proposals.resize(std::min(proposals.size(), most_constellations));
  };
  const auto few = [](std::span<const Spot> stars) {
    return stars.first(std::min(stars.size(), stars_to_pair));
  };
  for (std::size_t first = 0; first < few(brightest).size(); ++first) {
    pair.control.check();
    for (const Spot second : few(brightest).first(first))
      for (const Spot twin : few(moving))
        for (const Spot second_twin : few(moving))
          if (const auto turn = turn_between(second_twin - twin, second - brightest[first], model, tolerance))
            judge(twin, brightest[first], *turn);
  }
  return proposals;
}

}  // namespace correlate::registration
