#include "find/rounds.h"

#include "core/parallel.h"
#include "find/core.h"
#include "find/leads.h"
#include "register/overlap_score.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

// A smaller disc matches by chance too often.
constexpr double least_core = 4;
// Of its score, a copy may lose this much by being half a step from the nearest angle.
constexpr double most_turn_loss = 0.15;
// The work for each placement grows with the square of a core's angles, so more make another round.
constexpr double most_core_angles = 64;

// Evenly spaced, from 0 outwards, with nothing in ±`limit` more than half a `step` from one.
std::vector<double> steps_within(double limit, double step) {
  const int count = std::max(static_cast<int>(std::ceil(limit / step - 0.5)), 0);
  std::vector<double> steps;
  for (int i = 0; i <= 2 * count; ++i) steps.push_back((i % 2 == 0 ? -i : i + 1) * limit / (2 * count + 1));
  return steps;
}

// The score of an exact copy that is moved and turned this much, in the round's pixels.
double score_when_off(const Model& model, const Round& round, Spot move, Spot turn, Measure measure) {
  const Raster& pattern = model.level(model.level_for(round.scale, round.level));
  const Spot centre = centre_of(pattern.bounds());
  return overlap_score(pattern, pattern, Transform::taking(centre, centre + move, turn), measure).score;
}

// Spokes and teeth fall out of step sooner than other detail does, and the refiner would then not find its
// way.
double angle_step_of(const Model& model, const Round& round, Measure measure) {
  // Directions are followed by a climb, which needs no close start.
  if (measure == Measure::edges) return round.step;
  const double loss = 1 - score_when_off(model, round, 0, std::polar(1.0, round.step / 2), measure);
  // The loss grows with the square of the angle.
  return round.step * std::max(std::sqrt(most_turn_loss / std::max(loss, most_turn_loss)), 0.5);
}

Round round_at(const Model& model, double scale, double own_core) {
  const int level = model.search_level(scale);
  const double size = std::ldexp(scale, -level);
  Round round{level, scale, pose_step / (size * model.spread()),
              static_cast<int>(2 * radius_of(model.rect()) * size) + 2};
  // The outermost pixels are mixed with the surroundings.
  if (const double core = size * own_core - 0.5; core >= least_core) {
    round.core = core;
    round.step = pose_step / (core / std::sqrt(2));
  }
  return round;
}

// A direction holds twice its edge's angle, so it turns by twice `angle`.
void turn_directions(const Raster& directions, double angle) {
  const std::complex<float> turn = std::polar(1.0F, static_cast<float>(2 * angle));
  for (int y = 0; y < directions.bounds().height; ++y) {
    for (int x = 0; x < directions.bounds().width; ++x) {
      const std::complex<float> way = turn * std::complex(*directions.at(0, x, y), *directions.at(1, x, y));
      *directions.at(0, x, y) = way.real();
      *directions.at(1, x, y) = way.imag();
    }
  }
}

std::optional<Drawing> draw(const Model& model, const Round& round, double angle, bool directions) {
  const int own = model.level_for(round.scale, round.level);
  const Rect searched = round.searched(),
             square = Rect{0, 0, round.side, round.side}.moved(-searched.x, -searched.y);
  const Transform pose = Transform::taking(centre_of(model.rect()),
                                           std::ldexp(1.0, round.level) * centre_of(square),
                                           std::polar(round.scale, angle)),
                  back = pose.inverse().between_levels(round.level, own);
  const Raster drawn = resampled(model.level(own), back, square);
  if (drawn.count() == 0) return std::nullopt;
  if (directions) turn_directions(drawn, angle);
  const Raster part =
      round.core > 0 ? in_disc(resampled(model.plain(own), back, {0, 0, searched.width, searched.height}),
                               centre_of(square), round.core)
                     : drawn;
  return Drawing{angle, drawn, part, pose};
}

}  // namespace

std::vector<Round> rounds_for(const Model& model, Measure measure, const Options& options, double core) {
  std::vector<Round> rounds;
  const auto add = [&](double scale) {
    const Round round = round_at(model, scale, core);
    // A round's drawings are all in memory at once.
    const auto most = static_cast<std::size_t>(
        std::min(1 + 4e6 / std::pow(round.side, 2), round.core > 0 ? most_core_angles : HUGE_VAL));
    for (std::size_t i = 0; const double angle :
                            steps_within(options.max_angle * degree, angle_step_of(model, round, measure))) {
      if (i++ % most == 0) rounds.push_back(round);
      rounds.back().angles.push_back(angle);
    }
    return round.step;
  };
  const double first_step = add(1), limit = std::log(options.max_scale);
  for (const double way : {-1.0, 1.0}) {
    for (double done = 0, step = first_step; done + step / 2 < limit;) {
      done = std::min(done + step, limit);
      step = add(std::exp(way * done));
    }
  }
  for (Round& round : rounds)
    if (round.core > 0) std::ranges::sort(round.angles);
  return rounds;
}

std::vector<Drawing> drawings_for(const Model& model, const Round& round, bool directions) {
  std::vector<std::optional<Drawing>> drawn(round.angles.size());
  parallel_for(static_cast<int>(drawn.size()),
               [&](int i) { drawn[i] = draw(model, round, round.angles[i], directions); });
  std::vector<Drawing> drawings;
  for (std::optional<Drawing>& drawing : drawn)
    if (drawing) drawings.push_back(std::move(*drawing));
  return drawings;
}

double kept_score(const Model& model, const Round& round, Measure measure) {
  return score_when_off(model, round, {0.5, 0.5}, std::exp(Spot(0.5, 0.5) * round.step), measure);
}

double needed_score(const Model& model, const Round& round, Measure measure, double threshold) {
  if (measure == Measure::edges) return std::min(threshold, 0.55 * threshold);
  const double kept = kept_score(model, round, measure);
  return measure == Measure::difference ? threshold + kept - 1.03
                                        : std::min(threshold, threshold * kept) - 0.08;
}

std::vector<Raster> RoundSearch::searched() const {
  std::vector<Raster> patterns(drawings.size());
  std::ranges::transform(drawings, patterns.begin(), &Drawing::searched);
  return patterns;
}

std::vector<Comparison> RoundSearch::comparisons_of(std::span<const Raster> patterns) const {
  const double overlap = 0.8 * full.min_overlap;
  std::vector<Comparison> comparisons(patterns.size(), full);
  parallel_for(static_cast<int>(patterns.size()), [&](int i) {
    comparisons[i] = full.edges ? full.of_directions(scene, patterns[i], overlap)
                                : full.of(scene, patterns[i].prepared(), overlap);
  });
  return comparisons;
}

std::vector<Rect> RoundSearch::regions(int maps) const {
  // A CPU should keep them in its cache.
  const device::Context& context = correlator.context();
  return cut_evenly(placements,
                    std::min(context.device().lanes ? 640 : 1600,
                             static_cast<int>(std::sqrt(context.largest_share() / sizeof(float) / maps))));
}

}  // namespace correlate::find
