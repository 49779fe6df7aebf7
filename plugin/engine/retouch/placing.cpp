#include "retouch/placing.h"

#include "correlate/best_match.h"
#include "correlate/peaks.h"
#include "image/morphology.h"
#include "register/flexible.h"
#include "register/register_pair.h"

namespace correlate::retouch {
namespace {

// The surroundings are this share of the selection's size wide, and at least so many pixels. They are sought
// up to the second share of that size away, and count as found with this score.
constexpr double surroundings_share = 0.4, local_shift_share = 1, least_local_score = 0.4;
constexpr int least_surroundings = 24;
// The most pixels that are searched, and that are registered.
constexpr std::size_t most_sought_pixels = 150'000, most_surrounding_pixels = 800'000;
// Bending by more than this share of the size would distort a face.
constexpr double most_bend_share = 0.05;

Rect surroundings_of(const Raster& selection, const Pairing& pairing) {
  const int width = std::max(static_cast<int>(surroundings_share * std::sqrt(selection.bounds().area())),
                             least_surroundings);
  return intersection(selection.bounds().grown(width), pairing.target->layer().rect());
}

Raster grey_with_weights(const Raster& picture) {
  return with_weights(grey_of(picture), weights_of(picture));
}

registration::Frame frame_of(const Raster& grey) {
  return {grey.bounds(), [grey](int) { return grey; }};
}

// The shift that lays the source on the weighted part of the target.
std::optional<Spot> best_shift(Correlator& correlator, const Raster& target, const Raster& source,
                               const Control& control) {
  const int level = level_within(source.bounds(), most_sought_pixels);
  const Raster pattern = halved(target, level), scene = halved(source, level);
  if (pattern.count() == 0 || scene.count() == 0) return std::nullopt;
  const Comparison comparison(scene.prepared(), pattern.prepared(), Measure::normalized, Channels::color,
                              0.7);
  const Rect placements = map_placements(Extent::valid, scene.bounds().size(), pattern.bounds().size());
  const std::optional<Match> best =
      best_match(comparison, rough_map(correlator, comparison, placements, control));
  if (!best || best->score < least_local_score) return std::nullopt;
  return std::ldexp(1.0, level) * Spot(pattern.bounds().x - scene.bounds().x - best->x,
                                       pattern.bounds().y - scene.bounds().y - best->y);
}

struct Placed {
  Layer layer;
  Point corner;
};

std::optional<Warp> source_onto(Correlator& correlator, const Placed& fixed, const Pairing& pairing,
                                align::Motion motion, const Control& control) try {
  const std::array both{fixed, Placed{pairing.source->layer(), pairing.warp.whole_pixel_shift().value()}};
  align::Layers layers{{}, 0, [&](int index) { return both.at(index).layer; }, {}, {}};
  for (const auto& [layer, corner] : both) layers.places.push_back(layer.rect().moved(corner.x, corner.y));
  const align::Placement placement =
      align_layers(correlator, layers, {.motion = motion, .scored = false}, {control.stop, {}})[1];
  return placement.failure ? std::nullopt
                           : std::optional(placement.warp.after(pairing.warp.nearest_homography()));
} catch (const Error& error) {
  if (error.fault() != Fault::blank_reference) throw;
  return std::nullopt;
}

}  // namespace

// The whole picture comes first, since a part alone may repeat, or be blank.
std::optional<Warp> place_whole(Correlator& correlator, const Pairing& pairing,
                                const std::optional<Raster>& selection, align::Motion motion,
                                const Control& control) {
  std::optional<Warp> warp = source_onto(correlator, {pairing.target->layer(), {}}, pairing, motion, control);
  if (warp || !selection) return warp;
  const Raster part = pairing.target_in(surroundings_of(*selection, pairing), 0);
  return source_onto(correlator, {part.prepared()->layer(), {part.bounds().x, part.bounds().y}}, pairing,
                     motion, control);
}

std::vector<Warp> local_placings(Correlator& correlator, const Pairing& whole, const Raster& selection,
                                 const Control& control) {
  const Rect area = surroundings_of(selection, whole);
  const double size = std::sqrt(selection.bounds().area());
  const Rect reach = area.grown(std::max(static_cast<int>(local_shift_share * size), least_surroundings));
  const int level = level_within(reach, most_surrounding_pixels);
  const Raster target = whole.target_in(area, level), source = whole.source_in(reach, level);
  const Raster selected = above(halved(extended(selection, area), level));
  const Control quiet{control.stop, {}};
  registration::Frame moving = frame_of(grey_with_weights(source));
  std::vector<Warp> warps;
  const auto add = [&](const Warp& local) {
    warps.push_back(local.between_levels(-level, -level).after(whole.warp.nearest_homography()));
  };
  for (const Raster& part : {complement(selected), selected}) {
    const Raster own = with_weights(target, premultiplied(part, target));
    const std::optional<Spot> shift = best_shift(correlator, own, source, control);
    if (!shift) continue;
    registration::Frame fixed = frame_of(grey_with_weights(own));
    // A richer motion, fitted to so small a part, would distort the rest of the copy.
    const registration::FramePair pair{
        {models::similarity, align::whole_pixel_tolerance}, correlator, quiet, fixed, moving};
    const registration::Outcome outcome = register_near(pair, Transform::translation(*shift));
    const auto* found = std::get_if<registration::Registration>(&outcome);
    const Transform pose = found != nullptr ? found->transform : Transform::translation(rounded(*shift));
    add(pose);
    const registration::Anchor anchor{pair, {}, {.shading = true}};
    if (const Warp bent = registration::bend_onto({&anchor, 1}, pose).warp;
        !bent.is_homography() && bent.deviation() < std::ldexp(most_bend_share * size, -level) + 2)
      add(bent);
  }
  return warps;
}

}  // namespace correlate::retouch
