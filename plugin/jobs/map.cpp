#include "jobs/map.h"

#include "jobs/text.h"

namespace correlate::jobs {

MapSettings::MapSettings(const Procedure& procedure, const Values& values)
    : terms{procedure.choice<Measure>(values, "measure"), procedure.choice<Channels>(values, "channels"),
            procedure.number(values, "min-overlap")},
      extent(procedure.choice<Extent>(values, "extent")),
      output(procedure.choice<Output>(values, "output")),
      method(procedure.choice<Method>(values, "method")),
      device(std::get<std::string>(values.at("device"))) {
  if (terms.measure >= Measure::phase && method == Method::direct) throw Error(Fault::needs_fft);
}

MapPlacements::MapPlacements(Extent extent, Size scene, Size pattern, const std::optional<Rect>& searched)
    : all(map_placements(extent, scene, pattern)), computed(all) {
  if (all.empty())
    fail(format(
        _("The pattern (%d × %d) does not fit inside the scene (%d × %d), as the extent \"valid\" needs. "
          "Choose another extent, or swap the two layers."),
        pattern.width, pattern.height, scene.width, scene.height));
  if (searched) computed = intersection(all, placements_centred_in(*searched, pattern));
  if (computed.empty())
    fail(
        _("The pattern's center cannot lie within the selection at this extent. Select a larger area, or "
          "choose the extent \"same\"."));
}

const char* lack_of_overlap_message() {
  return _(
      "The pattern and the scene do not overlap enough at any placement. Lower the minimum overlap, or "
      "choose the extent \"full\".");
}

const char* flat_pattern_warning() {
  return _(
      "The pattern is one flat color, so every score is 0. Use the measure \"difference\" to find a color.");
}

Map compute_map(const MapSettings& settings, const SearchSource& source, EngineTask& engine,
                Progress& progress, Span span) {
  const Rect expected = MapPlacements(settings.extent, source.scene, source.pattern, source.searched).all;
  source.check_limits(settings.terms.measure, expected.size());
  engine.start(settings.device, settings.method);
  // The map's memory is made ready while the layers are read.
  std::future<ScoreMap> room = std::async(std::launch::async, [expected, allocator = engine.allocator()] {
    ScoreMap map(expected, allocator);
    fault_in(map.memory().get(), expected.area() * sizeof(float));
    return map;
  });
  const auto read = source.read_and_compare(settings.terms, engine, progress, span.part(0, 0.1));
  const Inputs& inputs = read.first;
  const Comparison& comparison = read.second;
  const MapPlacements placements(settings.extent, inputs.scene.size, inputs.pattern.size, inputs.searched);

  ScoreMap scores = room.get();
  // A layer's filters can make it larger than it was said to be.
  if (placements.all != expected) scores = ScoreMap(placements.all, engine.allocator());
  std::optional<Match> best;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        correlator.fill(comparison, settings.method, placements.computed, scores, control);
        best = best_match(comparison, scores, control);
      },
      progress, span.part(0.1, 1));
  if (!best) fail(lack_of_overlap_message());
  best->x += inputs.origin.x;
  best->y += inputs.origin.y;
  const Point anchor = map_anchor(settings.extent, inputs.pattern.size);
  return {scores,
          {inputs.origin.x + placements.all.x + anchor.x, inputs.origin.y + placements.all.y + anchor.y},
          *best,
          comparison.is_flat()};
}

}  // namespace correlate::jobs
