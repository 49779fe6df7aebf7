#include "retouch/replace.h"

#include "core/parallel.h"
#include "find/shape.h"
#include "image/morphology.h"
#include "resample/resample.h"

namespace correlate::retouch {
namespace {

// In pixels: a copy's soft edge, and the ringing of JPEG, reach this far beyond the pattern's shape.
constexpr int halo = 2;
// Light is compared on so many cells of the pattern, in which noise and small misfits have averaged out.
constexpr std::size_t light_cells = 400;
// A channel that is under this share of the mean says little about its own gain.
constexpr double dim_share = 0.15;
constexpr double most_gain = 8;

// A layer as large as the scene is a sheet with the thing somewhere on it.
Spot centre_of_thing(const Layer& layer, Size scene) {
  return centre_of(layer.size == scene ? weighted_bounds(layer) : layer.rect());
}

// value × gain + offset, where the offset, as of haze, is the same for all colours.
struct Relighting {
  std::array<double, 3> gains{1, 1, 1};
  double offset = 0;
};

Relighting relighting(const Raster& thing, const Raster& copy, double score) {
  struct Sums {
    double own = 0, theirs = 0, square = 0, product = 0;
  };
  std::vector<Sums> channels(thing.channels());
  double total = 0;
  for_each_pixel(thing.bounds(), [&](Point at) {
    // The outline's cells are mixed with the ground.
    const double weight = std::pow(thing.weight(at) * copy.weight(at), 4);
    total += weight;
    for (int c = 0; auto& [own, theirs, square, product] : channels) {
      const double one = *thing.at(c, at.x, at.y), other = *copy.at(c, at.x, at.y);
      ++c;
      own += weight * one;
      theirs += weight * other;
      square += weight * one * one;
      product += weight * one * other;
    }
  });
  if (total == 0) return {};
  // The least squares for the offset, with the gains eliminated. A plain thing does not tell it.
  double evidence = 0, certainty = 0.01 * total, own_mean = 0, their_mean = 0;
  for (const auto& [own, theirs, square, product] : channels) {
    evidence += theirs - own * product / (square + 1e-60);
    certainty += total - own * own / (square + 1e-60);
    own_mean += own / total / thing.channels();
    their_mean += theirs / total / thing.channels();
  }
  // What only looks alike regresses towards its mean, which is no haze.
  Relighting result{.offset = std::pow(std::max(score, 0.0), 8) * evidence / certainty};
  const double floor = dim_share * (std::abs(own_mean) + std::abs(their_mean)) / 2 + 1e-30;
  const double common = (their_mean - result.offset + floor / 10) / (own_mean + floor / 10);
  for (int c = 0; const Sums& sums : channels) {
    const double own = sums.own / total, theirs = sums.theirs / total - result.offset;
    result.gains.at(c++) = std::clamp((own * theirs + floor * floor * common) / (own * own + floor * floor),
                                      1 / most_gain, most_gain);
  }
  return result;
}

class Replacements {
 public:
  Replacements(const PreparedLayer& scene, const Substitution& substitution)
      : scene_(scene), matches_light_(substitution.matches_light) {
    const int colours = scene.layer().colours();
    const Layer& layer = substitution.replacement.value();
    const Rect used = weighted_bounds(layer);
    if (used.empty()) return;
    const Raster own = read_raster(PreparedLayer(layer), used, colours);
    // With a clear rim, for a smooth outline.
    picture_ = framed(own, used.grown(4));
    centring_ = centre_of_thing(substitution.pattern, scene.layer().size) -
                centre_of_thing(layer, scene.layer().size);
    const Rect thing = weighted_bounds(substitution.thing);
    level_ = level_within(thing, light_cells);
    thing_ = read_raster(PreparedLayer(substitution.thing), thing, colours);
  }

  // None if it would not show.
  [[nodiscard]] std::optional<Raster> on(const find::Found& match) const {
    const std::optional<Transform> exact = match.pose.snapped(thing_.bounds(), 0.01);
    // Half a pixel off is better than blurred.
    const Transform pose =
        exact.value_or(match.pose).after(Transform::translation(exact ? rounded(centring_) : centring_));
    const Rect area = intersection(pose.bounds_of(picture_.bounds().grown(-2)), scene_.layer().rect());
    if (picture_.bounds().empty() || area.empty()) return std::nullopt;
    const Raster seen = antialiased(picture_, pose.inverse(), area);
    Raster piece = with_weights(seen, weights_of(seen));
    if (!matches_light_) return piece;
    const Raster under = read_raster(
        scene_, intersection(match.pose.bounds_of(thing_.bounds()).grown(3), scene_.layer().rect()),
        piece.channels());
    const auto [gains, offset] = relighting(
        halved(thing_, level_), halved(antialiased(under, match.pose, thing_.bounds()), level_), match.score);
    for (int c = 0; c < piece.channels(); ++c)
      update(piece.plane(c), [gain = gains.at(c), more = offset](float& value) {
        value = static_cast<float>(gain * value + more);
      });
    return piece;
  }

 private:
  const PreparedLayer& scene_;
  bool matches_light_;
  Raster picture_, thing_;
  Spot centring_;
  int level_ = 0;
};

bool hides(const Raster& piece, const Raster& cover, const Rect& scene) {
  bool hidden = true;
  for_each_pixel(intersection(cover.bounds(), scene), [&](Point at) {
    hidden = hidden && (*cover.at(0, at.x, at.y) == 0 || piece.weight(at) > 0.99F);
  });
  return hidden;
}

}  // namespace

Erasure replace_matches(Correlator& correlator, const PreparedLayer& scene, const Substitution& substitution,
                        std::span<const find::Found> matches, const Control& control) {
  const find::Shape shape(substitution.pattern);
  const Rect used = weighted_bounds(substitution.pattern);
  std::optional<Replacements> replacements;
  if (substitution.replacement) replacements.emplace(scene, substitution);
  std::vector<std::optional<Raster>> pieces(matches.size());
  std::vector<Raster> holes, hidden;
  for (std::size_t index = 0; const find::Found& match : matches) {
    control.check();
    std::optional<Raster>& piece = pieces[index++];
    if (replacements) piece = replacements->on(match);
    const Raster cover = above(shape.drawn({&match.pose, 1}, match.pose.bounds_of(used).grown(halo + 1)));
    if (piece && hides(*piece, cover, scene.layer().rect()))
      hidden.push_back(cover);
    else
      holes.push_back(dilated(cover, halo));
  }
  Erasure erasure = erase(correlator, scene, holes, hidden, control);
  // The best match comes on top.
  std::ranges::reverse(pieces);
  for (const std::optional<Raster>& piece : pieces)
    if (piece) erasure.overlay.add(*piece);
  return erasure;
}

}  // namespace correlate::retouch
