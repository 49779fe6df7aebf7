#include "filters/subject.h"

#include "filters/align/align_inputs.h"
#include "filters/inputs.h"
#include "filters/merge/merge_inputs.h"
#include "filters/retouch/graft_filter.h"
#include "jobs/merge_wording.h"
#include "jobs/procedures.h"

namespace correlate::gimp {
namespace {

std::string subject_of(const AlignInputs& inputs) {
  const char* reference = inputs.layers[inputs.reference].name.c_str();
  return inputs.feature
             ? format(_("Holding the selected part of \"%s\" still. Select none to align whole layers."),
                      reference)
             : format(_("Aligning with \"%s\"."), reference);
}

std::string subject_of(const Roles& roles, bool map) {
  const char* scene = roles.scene.name.c_str();
  if (roles.pattern) {
    const std::string both = format(_("Looking for \"%s\" in \"%s\"."), roles.pattern->name.c_str(), scene);
    return roles.selection ? both + " " + selection_limits_message() : both;
  }
  if (map && !roles.selection)
    return format(_("Comparing \"%s\" with itself shows how it repeats, as for a seamless tile: each bright "
                    "spot beside the middle is a step after which it looks the same. To look for a thing, "
                    "select it or choose a pattern."),
                  scene);
  return roles.selection
             ? format(_("Looking for the selection in \"%s\"."), scene)
             : format(_("Comparing \"%s\" with itself. Select a part of it, or make the layer to search "
                        "the active one and choose a pattern."),
                      scene);
}

}  // namespace

std::string subject_of(const Procedure& procedure, const Call& call) try {
  if (procedure.name == stitch_name)
    return _("Drag the picture to turn it; with Shift or the right button, to roll it. Zoom in to pan.");
  if (procedure.name == tile_name)
    return _("The tile is made of the selected part, or of the whole layer, and opens as a new image.");
  if (procedure.name == graft_name) {
    const GraftRoles roles(call, {procedure, call.arguments});
    return format(_("Mending \"%s\" with a part of \"%s\"."), roles.target.name.c_str(),
                  roles.source.name.c_str());
  }
  if (procedure.name == merge_name) return purpose_of(MergeInputs(procedure, call).wish.method);
  return procedure.name == align_name ? subject_of(AlignInputs(procedure, call))
                                      : subject_of(Roles(call), procedure.name == map_name);
} catch (const Refusal&) {
  return {};
}

}  // namespace correlate::gimp
