#include "merge/ghosts.h"

#include "image/filters.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

// The radius of the blur that takes noise out of the comparison, in pixels of the thumbnail.
constexpr int smoothing = 2;
// The difference that is tolerated: a misalignment of about half a thumbnail pixel, a few steps of 8 bits,
// and in a bracket, a share of the local texture.
constexpr float leeway_per_slope = 0.5F, least_leeway = 0.008F, leeway_per_texture = 1.5F;
// Where one channel is burnt out, a camera shifts the others too.
constexpr float leeway_in_glare = 0.08F;
// Above `burnt_out` the reference is clipped, and gives only a lower bound. A tone curve is unreliable from
// `last_sure_tone` on, since blurring mixes clipped pixels into their surroundings.
constexpr float burnt_out = 0.96F, last_sure_tone = 0.8F;
// Hysteresis: a ghost starts at a pixel over `sure_excess`, and grows over neighbours above `joining_excess`.
// Each threshold is at least so many times the usual error of the tone match.
constexpr float sure_excess = 0.03F, sure_errors = 5, joining_excess = 0.008F, joining_errors = 2.5F;

// The usual size of the fine detail around each pixel.
Raster texture_of(const Raster& picture) {
  const Raster detail = band_passed(with_weights(grey_of(picture), weights_of(picture)), 0, 3);
  return blurred(combined([](float value) { return std::abs(value); }, detail), 12);
}

// A blur of some ten cells, from a coarser level.
Raster surroundings(const Raster& picture, int levels = 2) {
  return levels == 0 ? blurred(picture, 12)
                     : doubled(surroundings(halved(picture), levels - 1), picture.bounds());
}

// 1 in the ghosts, and else 0. A seed must stand out from its surroundings, since a moved object has an
// outline and a change in the light has none.
Raster grown_from_seeds(const Raster& excess, float sure, float joining) {
  const Raster ghosts = combined(
      [sure](float value, float around) { return value > sure && value - around > sure / 2 ? 1.0F : 0.0F; },
      excess, surroundings(excess));
  const Rect& all = ghosts.bounds();
  std::vector<Point> open;
  for (int y = all.y; y < all.bottom(); ++y)
    for (int x = all.x; const float ghost : ghosts.row(0, y))
      if (++x; ghost > 0) open.push_back({x - 1, y});
  while (!open.empty()) {
    const Point from = open.back();
    open.pop_back();
    for (const Point to : neighbours_of(from)) {
      if (!all.contains({to.x, to.y, 1, 1}) || *ghosts.at(0, to.x, to.y) > 0 ||
          *excess.at(0, to.x, to.y) <= joining)
        continue;
      *ghosts.at(0, to.x, to.y) = 1;
      open.push_back(to);
    }
  }
  return ghosts;
}

}  // namespace

GhostFinder::GhostFinder(const Raster& reference, bool bracket)
    : bracket_(bracket),
      reference_(blurred(reference, smoothing)),
      leeway_(reference.bounds(), reference.channels(), false) {
  const Rect& all = reference_.bounds();
  for (int c = 0; c < reference.channels(); ++c)
    glare_.push_back(
        blurred(combined([](float value) { return value > burnt_out ? 1.0F : 0.0F; }, reference.plane(c)),
                smoothing + 1));
  const std::optional<Raster> texture = bracket ? std::optional(texture_of(reference)) : std::nullopt;
  parallel_rows(all, [&](const Rect& strip) {
    for (int c = 0; c < reference_.channels(); ++c) {
      for (int y = strip.y; y < strip.bottom(); ++y) {
        const std::span<const float> row = reference_.row(c, y),
                                     above = reference_.row(c, std::max(y - 1, all.y)),
                                     below = reference_.row(c, std::min(y + 1, all.bottom() - 1));
        float* leeway = leeway_.row(c, y).data();
        for (int x = 0; x < all.width; ++x) {
          const float across = row[std::min(x + 1, all.width - 1)] - row[std::max(x - 1, 0)];
          leeway[x] =
              least_leeway + leeway_per_slope / 2 * std::max(std::abs(across), std::abs(below[x] - above[x]));
        }
        for (int x = 0; texture && x < all.width; ++x)
          leeway[x] +=
              leeway_per_texture * texture->row(0, y)[x] +
              leeway_in_glare * std::max({glare_.front().row(0, y)[x], glare_[glare_.size() / 2].row(0, y)[x],
                                          glare_.back().row(0, y)[x]});
      }
    }
  });
}

Raster GhostFinder::excess(const Raster& frame, const ToneMatch& tones) const {
  const auto none = [](float) { return 0.0F; };
  const Raster excess = with_weights(combined(none, frame), combined(none, frame));
  const float darkest_burnt = bracket_ ? last_sure_tone : burnt_out;
  const Rect shared = intersection(frame.bounds(), reference_.bounds());
  parallel_rows(shared, [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      float* most = excess.at(0, shared.x, y);
      for (int c = 0; c < frame.channels(); ++c) {
        const float *own = frame.at(c, shared.x, y), *theirs = reference_.at(c, shared.x, y),
                    *leeway = leeway_.at(c, shared.x, y), *glare = glare_[c].at(0, shared.x, y);
        for (int x = 0; x < shared.width; ++x) {
          const float high = theirs[x] + leeway[x];
          const float beyond = std::max(
              tones(c, std::min(theirs[x] - leeway[x], theirs[x] > 1.01F ? HUGE_VALF : darkest_burnt)) -
                  own[x],
              (high > burnt_out || glare[x] > 0) && tones.gain() < 0.97F ? 0 : own[x] - tones(c, high));
          most[x] = std::max(most[x], beyond / std::max(own[x], 1.0F));
        }
      }
      float* known = excess.at(1, shared.x, y);
      std::fill_n(known, shared.width, 1.0F);
      for (const Raster* one : {&frame, &reference_})
        for (int x = 0; one->weighted() && x < shared.width; ++x)
          if (one->at(one->channels(), shared.x, y)[x] == 0) most[x] = known[x] = 0;
    }
  });
  return excess;
}

GhostFinder::Finding GhostFinder::compare(const Raster& frame) const {
  const Raster smooth = blurred(frame, smoothing);
  const ToneMatch tones(reference_, smooth, bracket_);
  const float scale = std::clamp(tones.gain(), 0.5F, 2.0F), error = tones.usual_error();
  const Raster ghosts =
      grown_from_seeds(excess(smooth, tones), std::max(scale * sure_excess, sure_errors * error),
                       std::max(scale * joining_excess, joining_errors * error));
  // The blur widens each ghost by about four pixels, which takes in soft edges and closes small holes, and
  // fades it out over two more.
  return {tones,
          combined([](float nearness) { return std::max(1 - 30 * nearness, 0.0F); }, blurred(ghosts, 8))};
}

}  // namespace correlate::merge
