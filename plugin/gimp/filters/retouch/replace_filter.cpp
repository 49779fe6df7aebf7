#include "filters/retouch/replace_filter.h"

#include "filters/find/find_command.h"
#include "filters/retouch/target.h"
#include "handles.h"
#include "host/editing.h"
#include "host/painted_layer.h"
#include "jobs/limits.h"

namespace correlate::gimp {

Replacement read_replacement(const Procedure& procedure, const Call& call, const Roles& roles,
                             const RowsMoved& moved) {
  check_can_be_retouched(roles.scene);
  if (roles.pattern ? roles.pattern->id == roles.scene.id : !roles.selection)
    refuse(_("Select one copy of the thing that is to be erased or replaced, or choose a pattern."));
  Replacement replacement{std::nullopt, ReplaceSettings(procedure, call.arguments).matches_light};
  const int given = std::get<int>(call.arguments.at("replacement"));
  if (given == host::none) return replacement;
  const std::optional<host::Drawable> drawable = host::describe_drawable(given);
  if (!drawable)
    refuse(
        _("The replacement is not a layer or channel of an open image. Choose another, or none (-1) to "
          "erase."));
  check_size(drawable->bounds.size());
  const Source source(*drawable, call.image);
  replacement.picture = source.read(source.bounds(), moved);
  return replacement;
}

Values replace_in_layer(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const ReplaceSettings settings(procedure, call.arguments);
  const Roles roles(call);
  const Replacement replacement = read_replacement(procedure, call, roles, [](double) {});
  Progress progress(gimp_listener(), _("Searching"));
  const Picked picked(settings, call, roles, engine, progress, {0, 0.45});
  int added = host::none;
  if (!picked.matches.empty()) {
    const Point origin = picked.copies.inputs.origin;
    const retouch::Overlay overlay = replacement.of(picked.copies, moved_by(picked.matches, -spot_of(origin)),
                                                    engine, progress, {0.45, 0.85});
    const Rect& area = overlay.bounds();
    const host::Drawable layer = painted_layer(
        call.image, replacement.name(), area, true, std::bind_front(&retouch::Overlay::alone, &overlay),
        [&](double done) { progress.show(_("Writing the new layer"), Span{0.85, 1}.at(done)); });
    add_retouching(layer, {origin.x + area.x, origin.y + area.y}, roles.scene);
    if (call.mode != RunMode::scripted) gimp_displays_flush();
    added = layer.id;
  }
  return {{"layer", added}, {"matches", picked.rows}, {"device-used", engine.device_used()}};
}

}  // namespace correlate::gimp
