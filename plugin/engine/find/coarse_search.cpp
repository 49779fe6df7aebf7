#include "find/coarse_search.h"

#include "core/parallel.h"
#include "find/core.h"
#include "find/rounds.h"
#include "image/filters.h"
#include "platform/host_memory.h"
#include "register/overlap_score.h"

namespace correlate::find {
namespace {

// The poses that are scored in one run. Between runs, the least score that is still wanted can rise.
constexpr std::size_t poses_at_once = 16;

// Of all rounds together, so many peaks of the pattern's core are scored as a whole, and of one at least so
// many.
constexpr double most_rescored = 16'384, least_rescored = 1024;

// In a rough pose, the whole pattern's rim may lie on surroundings that drown it. So the core's score counts
// too, less this much.
constexpr double core_discount = 0.1;

// Fills `result` without ever holding the whole of what `read` gives.
Raster halved_in_parts(Raster result, const std::function<Raster(const Rect&)>& read) {
  const std::vector<Rect> parts = cut(result.bounds(), {512, 32});
  parallel_for(static_cast<int>(parts.size()), [&](int index) {
    const Rect& part = parts[index];
    const Raster own = halved(read(at_level_zero(part.grown(1), 1)));
    for (int plane = 0; plane < result.planes(); ++plane)
      for (int y = part.y; y < part.bottom(); ++y)
        plane < own.planes() ? std::copy_n(own.at(plane, part.x, y), part.width, result.at(plane, part.x, y))
                             : std::fill_n(result.at(plane, part.x, y), part.width, 1.0F);
  });
  return result;
}

// For the correlator. `levels` gets the rasters that are made on the way.
SharedLayer reduced_scene(const Comparison& comparison, int level, double gain, std::map<int, Raster>& levels,
                          const Control& control) {
  if (level == 0 && !comparison.edges) return comparison.scene;
  control.check();
  const PreparedLayer& picture = *comparison.scene_picture;
  const Rect all = picture.layer().rect();
  // Floats with weights, once as planes and once for the correlator.
  const std::size_t bytes = at_level(all, level).area() * 2 * sizeof(float) * (comparison.channels + 1);
  if (bytes > available_host_memory().value_or(bytes)) throw Error(Fault::host_out_of_memory);
  const int channels = comparison.picture_channels();
  const auto read = [&](const Rect& area) {
    return read_raster(picture, area, channels, std::max(level - 1, 0), gain);
  };
  Raster scene = level == 1
                     ? halved_in_parts({at_level(all, 1), channels, !picture.survey().whole().opaque}, read)
                     : read(all);
  // Nearly every lead is refined there too.
  if (level > 1 && !comparison.edges) levels.try_emplace(level - 1, scene);
  if (level > 1) scene = halved(scene);
  levels[level] = scene;
  return comparison.edges ? scene_directions(scene.bounds().size(), !scene.weighted(),
                                             std::bind_front(&Raster::cropped, scene), control)
                          : scene.prepared();
}

// Adds the peaks of each drawing's map to `leads`.
void search_round(Correlator& correlator, const std::vector<Drawing>& drawings, int level,
                  const Rect& placements, Leads& leads, const Control& control, Span span) {
  PeakSink sink(correlator.context(), leads, control);
  // As much of the scene as the device can keep transformed, and a CPU in its cache.
  const int side =
      std::min(correlator.context().device().lanes ? 640 : 1600,
               static_cast<int>(std::sqrt(correlator.context().largest_share() / sizeof(float))));
  for (double done = 0; const Rect& region : cut_evenly(placements, side)) {
    for (std::size_t first = 0; first < drawings.size() && !leads.saturated(); first += poses_at_once) {
      std::vector<Comparison> batch;
      for (std::size_t i = first; i < std::min(first + poses_at_once, drawings.size()); ++i)
        batch.push_back(drawings[i].searched);
      const double share = static_cast<double>(region.area() * batch.size()) /
                           static_cast<double>(placements.area() * drawings.size());
      const auto begin = [&](std::size_t i) {
        leads.begin(drawings[first + i].pose, level, static_cast<int>(first + i));
      };
      sink.pick_from_each(correlator, batch, region, begin, control, span.part(done, done + share));
      done += share;
    }
  }
}

void add_rescored(std::vector<Lead> peaks, const std::vector<Drawing>& drawings, double gain, Leads& leads,
                  const Control& control) {
  parallel_for(static_cast<int>(peaks.size()), [&](int index) {
    control.check();
    auto& [found, level, number] = peaks[index];
    const Drawing& drawing = drawings[number];
    const Point at =
        pixel_at((found.pose.shift() - drawing.pose.shift()) / std::ldexp(1.0, level) + Spot(0.5, 0.5));
    const Raster whole = drawing.whole.moved(at.x, at.y),
                 scene = read_raster(*drawing.searched.scene, whole.bounds(), whole.channels(), 0, gain);
    found.score = std::max(overlap_score(scene, whole, {}, drawing.searched.measure).score,
                           found.score - core_discount);
  });
  for (const Lead& lead : peaks) {
    if (lead.found.score < leads.least(0)) continue;
    Peak peak{0, 0, 1, static_cast<float>(lead.found.score), 0};
    leads.begin(lead.found.pose, lead.level);
    leads.add({&peak, 1});
  }
}

}  // namespace

CoarseSearch search_coarsely(Correlator& correlator, const Comparison& comparison, const Model& model,
                             double gain, const Options& options, const Control& control, Span span) {
  // With less, a copy's centre may lie outside the scene.
  const bool mostly_inside = comparison.min_overlap > 0.6;
  const std::vector<Round> rounds =
      rounds_for(model, options, mostly_inside && !comparison.edges ? core_of(model) : 0);
  const auto effort = [](const Round& round) {
    return std::ldexp(static_cast<double>(round.angles.size()), -2 * round.level);
  };
  double total = 0, done = 0;
  CoarseSearch coarse;
  std::map<int, SharedLayer> scenes;
  for (const Round& round : rounds) {
    total += effort(round);
    if (!scenes.contains(round.level))
      scenes[round.level] = reduced_scene(comparison, round.level, gain, coarse.scene_levels, control);
  }

  const std::size_t most_leads = 4096 + 4 * static_cast<std::size_t>(options.max_matches);
  Leads& leads = *(coarse.leads = std::make_unique<Leads>(model, most_leads));
  for (const Round& round : rounds) {
    control.check();
    const Span own = span.part(done / total, (done + effort(round)) / total);
    done += effort(round);
    const SharedLayer& scene = scenes[round.level];
    const std::vector<Drawing> drawings = drawings_for(comparison, scene, model, round);
    const Size square = round.searched().size();
    // A pattern's weight may lie far from its centre, which can then be outside the scene.
    const bool centred =
        round.core > 0 || (mostly_inside && comparison.pattern_picture->survey().whole().opaque);
    Rect all = map_placements(centred ? Extent::same : Extent::full, scene->layer().size, square);
    if (options.centres)
      all =
          intersection(all, placements_centred_in(at_level(*options.centres, round.level).grown(2), square));
    if (all.empty() || drawings.empty() || leads.saturated()) continue;
    leads.needed = needed_score(model, round, comparison.measure, options.threshold);
    if (round.core == 0) {
      search_round(correlator, drawings, round.level, all, leads, control, own);
      continue;
    }
    const std::size_t most =
        static_cast<std::size_t>(std::max(most_rescored * effort(round) / total, least_rescored)) +
        2 * static_cast<std::size_t>(options.max_matches);
    Leads cores(model, most);
    cores.needed = leads.needed;
    search_round(correlator, drawings, round.level, all, cores, control, own);
    add_rescored(cores.take(most), drawings, round.level == 0 ? gain : 1, leads, control);
  }
  return coarse;
}

}  // namespace correlate::find
