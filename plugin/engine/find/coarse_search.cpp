#include "find/coarse_search.h"

#include "core/parallel.h"
#include "find/core.h"
#include "find/core_search.h"
#include "image/filters.h"
#include "platform/host_memory.h"

namespace correlate::find {
namespace {

// The poses that are scored in one run. Between runs, the least score that is still wanted can rise.
constexpr std::size_t poses_at_once = 16;

// Of all rounds together, so many peaks of the pattern's core are scored as a whole, and of one at least so
// many.
constexpr double most_rescored = 16'384, least_rescored = 1024;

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
  if (level == 0) return comparison.scene;
  control.check();
  const PreparedLayer& picture = *comparison.scene;
  const Rect all = picture.layer().rect();
  const int channels = comparison.picture_channels();
  // Floats with weights, once as planes and once for the correlator.
  const std::size_t bytes = at_level(all, level).area() * 2 * sizeof(float) * (channels + 1);
  if (bytes > available_host_memory().value_or(bytes)) throw Error(Fault::host_out_of_memory);
  const auto read = [&](const Rect& area) { return read_raster(picture, area, channels, level - 1, gain); };
  Raster scene = level == 1
                     ? halved_in_parts({at_level(all, 1), channels, !picture.survey().whole().opaque}, read)
                     : read(all);
  // Nearly every lead is refined there too.
  if (level > 1 && !comparison.edges) levels.try_emplace(level - 1, scene);
  if (level > 1) scene = halved(scene);
  levels[level] = scene;
  return scene.prepared();
}

// Adds the peaks of each drawing's map to `leads`.
void search_each_drawing(const RoundSearch& search, Leads& leads, Span span) {
  const std::vector<Comparison> all = search.comparisons_of(search.searched());
  PeakSink sink(search.correlator.context(), leads, search.control);
  for (double done = 0; const Rect& region : search.regions(1)) {
    for (std::size_t first = 0; first < all.size() && !leads.saturated(); first += poses_at_once) {
      const auto batch = std::span(all).subspan(first, std::min(poses_at_once, all.size() - first));
      const double share = static_cast<double>(region.area() * batch.size()) /
                           static_cast<double>(search.placements.area() * all.size());
      const auto begin = [&](std::size_t i) {
        leads.begin(search.drawings[first + i].pose, search.round.level);
      };
      sink.pick_from_each(search.correlator, batch, region, begin, search.control,
                          span.part(done, done + share));
      done += share;
    }
  }
}

}  // namespace

CoarseSearch search_coarsely(Correlator& correlator, const Comparison& comparison, const Model& model,
                             double gain, const Options& options, const Control& control, Span span) {
  // With less, a copy's centre may lie outside the scene.
  const bool mostly_inside = comparison.min_overlap > 0.6;
  // Eigen-templates are orthonormal only over all of the core, so they would miss some copies that are cut.
  const bool by_core = comparison.measure == Measure::normalized && comparison.min_overlap > 0.95;
  const std::vector<Round> rounds =
      rounds_for(model, comparison.measure, options, by_core ? core_of(model) : 0);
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
    const Size square = round.searched().size();
    // A pattern's weight may lie far from its centre, which can then be outside the scene.
    const bool centred =
        round.core > 0 || (mostly_inside && comparison.pattern_picture->survey().whole().opaque);
    Rect all = map_placements(centred ? Extent::same : Extent::full, scene->layer().size, square);
    if (options.centres)
      all =
          intersection(all, placements_centred_in(at_level(*options.centres, round.level).grown(2), square));
    if (all.empty() || leads.saturated()) continue;
    const RoundSearch search{correlator,
                             comparison,
                             model,
                             round,
                             scene,
                             all,
                             drawings_for(model, round, comparison.edges.has_value()),
                             control};
    if (search.drawings.empty()) continue;
    leads.needed = needed_score(model, round, comparison.measure, options.threshold);
    if (round.core == 0) {
      search_each_drawing(search, leads, own);
      continue;
    }
    const std::size_t most =
        static_cast<std::size_t>(std::max(most_rescored * effort(round) / total, least_rescored)) +
        2 * static_cast<std::size_t>(options.max_matches);
    search_by_core(search, most, round.level == 0 ? gain : 1, leads, own);
  }
  return coarse;
}

}  // namespace correlate::find
