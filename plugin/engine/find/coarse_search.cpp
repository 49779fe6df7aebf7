#include "find/coarse_search.h"

#include "core/parallel.h"
#include "image/filters.h"
#include "platform/host_memory.h"
#include "register/overlap_score.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

// The poses that are scored in one run. Between runs, the least score that is still wanted can rise.
constexpr std::size_t poses_at_once = 16;

// Poses of one scale, which are drawn in squares of one size and so share the scene's transforms.
struct Round {
  int level;
  double scale;
  std::vector<double> angles;
};

// Evenly spaced, from 0 outwards, with nothing in ±`limit` more than half a `step` from one.
std::vector<double> steps_within(double limit, double step) {
  const int count = std::max(static_cast<int>(std::ceil(limit / step - 0.5)), 0);
  std::vector<double> steps;
  for (int i = 0; i <= 2 * count; ++i) steps.push_back((i % 2 == 0 ? -i : i + 1) * limit / (2 * count + 1));
  return steps;
}

int side_of_drawings(const Model& model, const Round& round) {
  return static_cast<int>(std::ldexp(2 * radius_of(model.rect()) * round.scale, -round.level)) + 2;
}

std::vector<Round> rounds_for(const Model& model, const Options& options) {
  std::vector<Round> rounds;
  const auto step_at = [&](double scale) {
    return pose_step / std::ldexp(model.spread() * scale, -model.search_level(scale));
  };
  const auto add = [&](double scale) {
    Round round{model.search_level(scale), scale, {}};
    // A round's drawings are all in memory at once.
    const auto most = static_cast<std::size_t>(1 + 4e6 / std::pow(side_of_drawings(model, round), 2));
    for (std::size_t i = 0; const double angle : steps_within(options.max_angle * degree, step_at(scale))) {
      if (i++ % most == 0) rounds.push_back(round);
      rounds.back().angles.push_back(angle);
    }
  };
  add(1);
  const double limit = std::log(options.max_scale);
  for (const double way : {-1.0, 1.0}) {
    for (double done = 0; done + step_at(std::exp(way * done)) / 2 < limit;) {
      done = std::min(done + step_at(std::exp(way * done)), limit);
      add(std::exp(way * done));
    }
  }
  return rounds;
}

struct Drawing {
  Comparison comparison;
  Transform pose;
};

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

// None if nothing is left of the pattern.
std::optional<Drawing> draw(const Comparison& full, const SharedLayer& scene, const Model& model,
                            const Round& round, double angle) {
  const int own = model.level_for(round.scale, round.level);
  const int side = side_of_drawings(model, round);
  const Rect square{0, 0, side, side};
  const Transform pose =
      Transform::taking(centre_of(model.rect()), std::ldexp(1.0, round.level) * centre_of(square),
                        std::polar(round.scale, angle));
  const Raster drawn = resampled(model.level(own), pose.inverse().between_levels(round.level, own), square);
  if (drawn.count() == 0) return std::nullopt;
  const double overlap = 0.8 * full.min_overlap;
  if (!full.edges) return Drawing{full.of(scene, drawn.prepared(), overlap), pose};
  turn_directions(drawn, angle);
  return Drawing{full.of_directions(scene, drawn, overlap), pose};
}

// The score that a match of `threshold` still has when its pose is as far from the nearest step as it can be.
double needed_score(const Model& model, const Round& round, Measure measure, double threshold) {
  if (measure == Measure::edges) return std::min(threshold, 0.55 * threshold);
  const Raster& pattern = model.level(model.level_for(round.scale, round.level));
  const double spread = std::ldexp(model.spread(), -model.level_for(round.scale, round.level));
  const Spot centre = centre_of(pattern.bounds());
  const Transform off =
      Transform::taking(centre, centre + Spot(0.5, 0.5), std::exp(Spot(0.5, 0.5) * (pose_step / spread)));
  const double kept = overlap_score(pattern, pattern, off, measure).score;
  return measure == Measure::difference ? threshold + kept - 1.03
                                        : std::min(threshold, threshold * kept) - 0.08;
}

}  // namespace

CoarseSearch search_coarsely(Correlator& correlator, const Comparison& comparison, const Model& model,
                             double gain, const Options& options, const Control& control, Span span) {
  const std::vector<Round> rounds = rounds_for(model, options);
  const auto effort = [](const Round& round) {
    return std::ldexp(static_cast<double>(round.angles.size()), -2 * round.level);
  };
  double total = 0, done = 0;
  CoarseSearch coarse;
  std::map<int, SharedLayer> scenes;
  for (const Round& round : rounds) {
    total += effort(round);
    if (scenes.contains(round.level)) continue;
    control.check();
    // Floats with weights, once as planes and once for the correlator.
    const std::size_t bytes = at_level(comparison.scene->layer().rect(), round.level).area() * 2 *
                              sizeof(float) * (comparison.channels + 1);
    if (bytes > available_host_memory().value_or(bytes)) throw Error(Fault::host_out_of_memory);
    Raster scene = read_raster(*comparison.scene_picture, comparison.scene->layer().rect(),
                               comparison.picture_channels(), std::max(round.level - 1, 0), gain);
    // Nearly every lead is refined there too.
    if (round.level > 1 && !comparison.edges) coarse.scene_levels.try_emplace(round.level - 1, scene);
    if (round.level > 0) scene = halved(scene);
    scenes[round.level] = comparison.edges
                              ? scene_directions(scene.bounds().size(), !scene.weighted(),
                                                 std::bind_front(&Raster::cropped, scene), control)
                              : scene.prepared();
    coarse.scene_levels[round.level] = scene;
  }

  Leads& leads = *(coarse.leads = std::make_unique<Leads>(model, options));
  PeakSink sink(correlator.context(), leads, control);
  for (const Round& round : rounds) {
    control.check();
    const SharedLayer& scene = scenes[round.level];
    std::vector<std::optional<Drawing>> drawings(round.angles.size());
    parallel_for(static_cast<int>(drawings.size()),
                 [&](int i) { drawings[i] = draw(comparison, scene, model, round, round.angles[i]); });
    std::erase_if(drawings, std::logical_not());
    if (drawings.empty()) continue;
    const Size square = drawings[0]->comparison.pattern->layer().size;
    // A pattern's weight may lie far from its centre, which can then be outside the scene.
    const bool centred = comparison.min_overlap > 0.6 && comparison.pattern_picture->survey().whole().opaque;
    Rect all = map_placements(centred ? Extent::same : Extent::full, scene->layer().size, square);
    if (options.centres)
      all =
          intersection(all, placements_centred_in(at_level(*options.centres, round.level).grown(2), square));
    if (all.empty()) continue;
    // As much of the scene as the device can keep transformed, and a CPU in its cache.
    const int side =
        std::min(correlator.context().device().lanes ? 640 : 1600,
                 static_cast<int>(std::sqrt(correlator.context().largest_share() / sizeof(float))));
    leads.needed = needed_score(model, round, comparison.measure, options.threshold);
    for (const Rect& region : cut_evenly(all, side)) {
      for (std::size_t first = 0; first < drawings.size() && !leads.saturated(); first += poses_at_once) {
        std::vector<Comparison> batch;
        for (std::size_t i = first; i < std::min(first + poses_at_once, drawings.size()); ++i)
          batch.push_back(drawings[i]->comparison);
        const double share = effort(round) * static_cast<double>(region.area() * batch.size()) /
                             static_cast<double>(all.area() * drawings.size());
        sink.pick_from_each(
            correlator, batch, region,
            [&](std::size_t i) { leads.begin(drawings[first + i]->pose, round.level); }, control,
            span.part(done / total, (done + share) / total));
        done += share;
      }
    }
  }
  return coarse;
}

}  // namespace correlate::find
