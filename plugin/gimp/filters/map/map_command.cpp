#include "filters/map/map_command.h"

#include <libgimp/gimp.h>

#include "correlate/best_match.h"
#include "handles.h"
#include "host/wording.h"

namespace correlate::gimp {
namespace {

std::string layer_name(const Roles& roles) {
  const char* scene = roles.scene.name.c_str();
  if (roles.pattern) return format(_("Correlation of %s in %s"), roles.pattern->name.c_str(), scene);
  return roles.selection ? format(_("Correlation of the selection in %s"), scene)
                         : format(_("Autocorrelation of %s"), scene);
}

}  // namespace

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

Values correlation_map(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const MapSettings settings(procedure, call.arguments);
  const Roles roles(call);
  const Rect& bounds = roles.scene.bounds;
  const Rect expected = MapPlacements(settings.extent, bounds.size(), roles.pattern_size(),
                                      roles.searched_area({bounds.x, bounds.y}))
                            .all;
  roles.check_limits(settings.terms.measure, expected.size());

  constexpr Span reading{0, 0.1}, correlating{0.1, 0.9}, writing{0.9, 1};
  engine.start(settings.device, settings.method);
  const Expectation pages =
      engine.allocator() == allocate_pages
          ? expect_pages({bytes_to_read(roles.scene, bounds.size()), expected.area() * sizeof(float)})
          : nullptr;
  Progress progress(call, _("Correlating"));
  const auto read = read_and_compare(roles, settings.terms, engine, progress, reading);
  const Inputs& inputs = read.first;
  const Comparison& comparison = read.second;
  const MapPlacements placements(settings.extent, inputs.scene.size, inputs.pattern.size,
                                 roles.searched_area(inputs.origin));

  // While the device is still starting.
  ScoreMap map(placements.all, engine.allocator());
  std::optional<Match> best;
  const std::string device = engine.run(
      [&](Correlator& correlator, const Control& control) {
        correlator.fill(comparison, settings.method, placements.computed, map, control);
        best = best_match(comparison, map, control);
      },
      progress, correlating);
  if (!best) fail(lack_of_overlap_message());

  const Point anchor = map_anchor(settings.extent, inputs.pattern.size);
  const Point offset{inputs.origin.x + placements.all.x + anchor.x,
                     inputs.origin.y + placements.all.y + anchor.y};
  const RowsMoved written = [&](double done) { progress.show(_("Writing the map"), writing.at(done)); };
  const host::Drawable layer =
      call.batch ? new_map_image(map, settings.output, layer_name(roles), written)
                 : add_map_layer(map, settings.output, roles.scene, offset, layer_name(roles), written);
  if (call.mode != RunMode::scripted) {
    if (layer.image != call.image) gimp_display_new(host::image_of(layer.image));
    gimp_displays_flush();
  }
  if (comparison.is_flat() && (call.batch || call.mode != RunMode::scripted))
    progress.note(flat_pattern_warning());
  return {{"layer", layer.id},
          {"x", inputs.origin.x + best->x},
          {"y", inputs.origin.y + best->y},
          {"score", best->score},
          {"device-used", device}};
}

}  // namespace correlate::gimp
