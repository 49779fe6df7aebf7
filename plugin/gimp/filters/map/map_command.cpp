#include "filters/map/map_command.h"

#include <libgimp/gimp.h>

#include "filters/inputs.h"
#include "filters/map/map_layer.h"
#include "handles.h"
#include "jobs/map.h"

namespace correlate::gimp {
namespace {

std::string layer_name(const Roles& roles) {
  const char* scene = roles.scene.name.c_str();
  if (roles.pattern) return format(_("Correlation of %s in %s"), roles.pattern->name.c_str(), scene);
  return roles.selection ? format(_("Correlation of the selection in %s"), scene)
                         : format(_("Autocorrelation of %s"), scene);
}

}  // namespace

Values correlation_map(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const MapSettings settings(procedure, call.arguments);
  const Roles roles(call);
  Progress progress(gimp_listener(), _("Correlating"));
  constexpr Span computing{0, 0.9}, writing{0.9, 1};
  const Map map = compute_map(settings, roles.source(), engine, progress, computing);
  const host::Drawable layer =
      add_map_layer(map.scores, settings.output, roles.scene, map.offset, layer_name(roles),
                    [&](double done) { progress.show(_("Writing the map"), writing.at(done)); });
  if (call.mode != RunMode::scripted) {
    if (layer.image != call.image) gimp_display_new(host::image_of(layer.image));
    gimp_displays_flush();
    if (map.is_flat) progress.note(flat_pattern_warning());
  }
  return {{"layer", layer.id},
          {"x", map.best.x},
          {"y", map.best.y},
          {"score", map.best.score},
          {"device-used", engine.device_used()}};
}

}  // namespace correlate::gimp
