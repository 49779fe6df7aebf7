// The autocorrelation suggests two steps. One repeat is then followed from the middle outwards, and a
// homography is fitted to where it is found.
#include "retouch/lattice.h"

#include "core/quantile.h"
#include "correlate/best_match.h"
#include "correlate/peaks.h"
#include "image/filters.h"
#include "register/fit.h"
#include "resample/resample.h"

namespace correlate::retouch {
namespace {

using Steps = std::array<Spot, 2>;

// The most pixels that are autocorrelated, and that a repeat is followed over.
constexpr std::size_t autocorrelated_pixels = 160'000, followed_pixels = 700'000;
constexpr int least_lattice_side = 12;
// A peak of the autocorrelation scores at least this, and stands so far above a ring around it; a ridge does
// not.
constexpr float least_repeat_score = 0.12F, least_prominence = 0.008F;
// Steps at less than this sine of an angle are in line.
constexpr double least_sine = 0.25;
// A repeat is sought within this share of the shorter step, and is on the lattice within the second.
constexpr double node_reach = 0.3, node_tolerance = 0.12;
// A texture repeats if this share of the nodes is on the lattice, and they usually score this much.
constexpr double least_node_share = 0.55, least_node_score = 0.3;
// A node of a true repeat usually gets this share of the way from the scores around it to 1.
constexpr double firm_prominence = 0.35;
// With so many nodes or fewer, chance reaches the second score, and a perspective cannot be told.
constexpr double few_nodes = 8, score_of_few = 0.6;

double cross_of(Spot a, Spot b) {
  return (std::conj(a) * b).imag();
}

// Without the light and the finest noise. A shape that lies in the alpha counts too.
Raster texture_of(const PreparedLayer& layer, const Rect& area, int level) {
  const Raster picture = read_raster(layer, area, layer.layer().colours(), level, safe_gain(layer));
  Raster values = zeros(picture.bounds());
  // Uneven shares, so that few patterns of equal brightness vanish.
  for (int c = 0; c < picture.channels(); ++c)
    update(
        values,
        [share = std::array{0.45F, 0.65F, -0.1F}.at(c)](float& sum, float value) { sum += share * value; },
        picture.plane(c));
  if (picture.weighted())
    update(values, [](float& value, float weight) { value = (value + 0.5F) * weight; }, weights_of(picture));
  const int times = level_within(values.bounds(), 150);
  const Raster light = enlarged(blurred(halved(values, times), 4), values.bounds(), times);
  return combined(std::minus(), blurred(values, 2), light);
}

Spot top_of(const ScoreMap& map, Point peak) {
  const auto [dx, dy] = peak_offset(map, peak, Measure::normalized);
  return spot_of(peak) + Spot(dx, dy);
}

// The highest score on a ring around a peak; 1 if the ring leaves the map.
float ridge_around(const ScoreMap& map, Point peak, double radius) {
  float highest = -1;
  for (int turn = 0, turns = 8 * static_cast<int>(radius + 2); turn < turns; ++turn) {
    const Point near =
        pixel_at(rounded(spot_of(peak) + std::polar(radius, 2 * std::numbers::pi * turn / turns)));
    highest = std::max(highest, is_scored(map.at(near.x, near.y)) ? map.at(near.x, near.y) : 1);
  }
  return highest;
}

struct Repeat {
  Spot step;
  float score;
};

// Of each two opposite ones, the lower.
std::vector<Repeat> repeats_in(const ScoreMap& map) {
  std::vector<Repeat> repeats;
  for_each_pixel(map.placements().grown(-1), [&](Point at) {
    const float score = map.at(at.x, at.y);
    const double length = std::abs(spot_of(at));
    if (score < least_repeat_score || at.y < 0 || (at.y == 0 && at.x < 0) || length < 3 || !is_peak(map, at))
      return;
    if (score - ridge_around(map, at, std::clamp(length / 6, 1.5, 5.0)) > least_prominence)
      repeats.push_back({top_of(map, at), score});
  });
  return repeats;
}

// The shortest of those that are about as good as the best.
std::optional<Spot> shortest_of(std::vector<Repeat> repeats) {
  if (repeats.empty()) return std::nullopt;
  const float best = std::ranges::max(repeats, {}, &Repeat::score).score;
  std::erase_if(repeats,
                [&](const Repeat& repeat) { return repeat.score < best - 0.06F - 0.5F * best * (1 - best); });
  return std::ranges::min(repeats, {}, [](const Repeat& repeat) { return std::norm(repeat.step); }).step;
}

// The shortest two that span the same lattice, after Gauss.
Steps reduced(Steps steps) {
  auto& [one, other] = steps;
  for (int round = 0; round < 8; ++round) {
    if (std::norm(other) < std::norm(one)) std::swap(one, other);
    other -= std::round(inner(one, other) / std::norm(one) * 0.98) * one;
  }
  if (std::abs(std::cos(std::arg(one))) < std::abs(std::cos(std::arg(other)))) std::swap(one, other);
  return {one.real() < 0 ? -one : one, other.imag() < 0 ? -other : other};
}

std::optional<Steps> suggested_steps(Correlator& correlator, const Raster& texture, const Control& control) {
  const SharedLayer layer = texture.prepared();
  const int across = texture.bounds().width * 5 / 8, down = texture.bounds().height * 5 / 8;
  std::vector<Repeat> repeats =
      repeats_in(rough_map(correlator, {layer, layer, Measure::normalized, Channels::luminance, 0.15},
                           Rect{-across, 0, 2 * across + 1, down}.grown(6), control));
  const std::optional<Spot> first = shortest_of(repeats);
  if (!first) return std::nullopt;
  std::erase_if(repeats, [&](const Repeat& repeat) {
    return std::abs(cross_of(*first, repeat.step)) < least_sine * std::abs(*first * repeat.step);
  });
  const std::optional<Spot> second = shortest_of(repeats);
  return second ? std::optional(reduced({*first, *second})) : std::nullopt;
}

// Follows the repeat in the middle of a texture. It is sought in the texture as seen without the slant that
// is known so far, where the lattice has the suggested steps.
class Follower {
 public:
  Follower(const Raster& texture, const Steps& steps)
      : texture_(texture),
        middle_(rounded(centre_of(texture.bounds()))),
        plain_(Transform::affine(steps[0], steps[1], middle_)),
        shorter_(std::min(std::abs(steps[0]), std::abs(steps[1]))),
        longer_(std::max(std::abs(steps[0]), std::abs(steps[1]))) {
    const Rect& all = texture.bounds();
    const auto half = [&](double extent, int side) {
      return static_cast<int>(std::min(std::max(0.75 * extent, 8.0), std::max(extent / 2, side / 6.0)));
    };
    const int across = half(std::abs(steps[0].real()) + std::abs(steps[1].real()), all.width),
              down = half(std::abs(steps[0].imag()) + std::abs(steps[1].imag()), all.height);
    cell_ =
        intersection({pixel_at(middle_).x - across, pixel_at(middle_).y - down, 2 * across, 2 * down}, all);
  }

  // From whole numbers of steps to the texture.
  std::optional<Transform> nodes(Correlator& correlator, const Control& control) {
    const double farthest = radius_of(texture_.bounds());
    for (int doublings = 0;; ++doublings) {
      const double radius = std::ldexp(std::max(1.6 * longer_, 24.0), doublings);
      if (!measure(correlator, std::min(radius, farthest), control)) return std::nullopt;
      const MotionModel richest =
          static_cast<double>(found_.size()) > few_nodes ? models::perspective : models::affine;
      const registration::Fit fit = robust_fit(found_, slant_, richest);
      const Transform unslanted =
          robust_fit(found_, fit.transform.similarity_over(cell_), models::affine).transform;
      // A slant too slight to measure would only blur an exact pattern.
      slant_ = radius >= farthest && unslanted.distance_to(fit.transform, texture_.bounds()) < 0.3
                   ? unslanted
                   : fit.transform;
      if (radius >= farthest) return is_convincing() ? std::optional(slant_.after(plain_)) : std::nullopt;
    }
  }

  [[nodiscard]] bool is_loose() const {
    return !prominences_.empty() && quantile(prominences_, 1, 2) < firm_prominence;
  }

 private:
  // Returns false if too few nodes are in the picture.
  bool measure(Correlator& correlator, double radius, const Control& control) {
    const Rect area = intersection(cell_.grown(static_cast<int>(radius + shorter_)), texture_.bounds());
    const Raster seen = resampled(texture_, slant_, area), pattern = seen.cropped(cell_);
    if (pattern.count() == 0) return false;
    const Rect placements = intersection(map_placements(Extent::same, area.size(), cell_.size()).grown(2),
                                         map_placements(Extent::full, area.size(), cell_.size()));
    const ScoreMap map = rough_map(
        correlator, {seen.prepared(), pattern.prepared(), Measure::normalized, Channels::luminance, 0.4},
        placements, control);
    const Spot to_middle = middle_ - spot_of({cell_.x - area.x, cell_.y - area.y});
    const int reach = std::max(static_cast<int>(node_reach * shorter_), 1),
              most = static_cast<int>(1.2 * radius / shorter_) + 1;
    const int stride = divide_up(most, 20);
    found_.clear();
    scores_.clear();
    prominences_.clear();
    sought_ = 0;
    for_each_pixel(
        {-most / stride, -most / stride, 2 * (most / stride) + 1, 2 * (most / stride) + 1}, [&](Point index) {
          const Spot node = plain_(spot_of(index) * double(stride));
          const Point expected = pixel_at(rounded(node - to_middle));
          if (std::abs(node - middle_) > radius || !is_scored(map.at(expected.x, expected.y))) return;
          ++sought_;
          const std::optional<Point> peak =
              highest_peak(map, Rect{expected.x, expected.y, 1, 1}.grown(reach), [](Point) { return true; });
          if (!peak) return;
          const double score = map.at(peak->x, peak->y), variance = 0.002 + 0.02 * (1 - score) * shorter_;
          found_.push_back({node, slant_(top_of(map, *peak) + to_middle), 1, {variance, variance}});
          scores_.push_back(score);
          if (const float ridge = ridge_around(map, *peak, std::max(node_reach * shorter_, 1.5)); ridge < 1)
            prominences_.push_back((score - ridge) / (1 - ridge));
        });
    return found_.size() >= 4;
  }

  [[nodiscard]] bool is_convincing() const {
    std::vector<double> scores;
    for (std::size_t index = 0; index < found_.size(); ++index)
      if (std::abs(found_[index].residual(slant_)) < std::max(node_tolerance * shorter_, 0.6))
        scores.push_back(scores_[index]);
    const auto count = static_cast<double>(scores.size());
    return count >= std::max(least_node_share * sought_, 4.0) &&
           quantile(scores, 1, 3) >=
               std::max(least_node_score, score_of_few * std::sqrt(std::min(few_nodes / count, 1.0)));
  }

  Raster texture_;
  Spot middle_;
  Transform plain_;  // from whole numbers of steps to the texture without its slant
  Transform slant_;  // from there to the texture
  double shorter_, longer_;
  Rect cell_;
  std::vector<registration::Correspondence> found_;
  std::vector<double> scores_, prominences_;
  int sought_ = 0;
};

}  // namespace

// A fine repeat is lost in the reduced picture, and a slant blurs the autocorrelation of a large one. So ever
// smaller parts of the middle are tried.
std::optional<Lattice> lattice_of(Correlator& correlator, const PreparedLayer& layer, const Rect& area,
                                  const Control& control) {
  for (Rect part = area; std::min(part.width, part.height) >= (part == area ? 1 : 8) * least_lattice_side;
       part = middle_of(area, {part.width / 2, part.height / 2})) {
    const int level = level_within(part, autocorrelated_pixels);
    const std::optional<Steps> steps = suggested_steps(correlator, texture_of(layer, part, level), control);
    if (!steps) continue;
    const int finer = std::min(level, level_within(area, followed_pixels));
    const int side = static_cast<int>(std::sqrt(followed_pixels)) << finer;
    const Rect followed = level_within(area, followed_pixels) == finer ? area : middle_of(area, {side, side});
    const double ratio = 1 << (level - finer);
    Follower follower(texture_of(layer, followed, finer), {ratio * (*steps)[0], ratio * (*steps)[1]});
    if (const std::optional<Transform> nodes = follower.nodes(correlator, control))
      return Lattice{nodes->between_levels(0, -finer), follower.is_loose()};
  }
  return std::nullopt;
}

}  // namespace correlate::retouch
