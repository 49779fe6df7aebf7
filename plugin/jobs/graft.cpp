#include "jobs/graft.h"

#include "jobs/align.h"
#include "jobs/limits.h"
#include "jobs/text.h"

namespace correlate::jobs {

GraftSettings::GraftSettings(const Procedure& procedure, const Values& values)
    : options{procedure.word(values, "area") == "changes", motion_in(procedure, values),
              procedure.word(values, "colors") == "match"},
      device(std::get<std::string>(values.at("device"))) {}

retouch::Graft graft_of(Correlator& correlator, const GraftInputs& inputs, const GraftSettings& settings,
                        const Control& control) {
  const retouch::Pairing pairing{std::make_shared<PreparedLayer>(inputs.target, control),
                                 std::make_shared<PreparedLayer>(inputs.source, control),
                                 Transform::translation(spot_of(inputs.source_corner))};
  std::optional<Raster> selection;
  if (const std::optional<Rect>& area = inputs.selected) {
    const PreparedLayer shares({area->size(), 1, inputs.selection, {}, {}});
    selection = read_raster(shares, shares.layer().rect(), 1).moved(area->x, area->y);
  }
  std::optional<retouch::Graft> graft = plan_graft(correlator, pairing, selection, settings.options, control);
  if (!graft)
    fail(settings.options.motion ? _("The source does not show this part of the picture, or cannot be "
                                     "aligned with it. Choose another source, "
                                     "or move it into place and choose the motion \"none\".")
                                 : _("The source does not lie on this part of the picture. Move it there, or "
                                     "choose the motion \"auto\"."));
  return std::move(*graft);
}

retouch::Graft graft_of(const GraftInputs& inputs, const GraftSettings& settings, EngineTask& engine,
                        Progress& progress, Span span) {
  retouch::Graft graft;
  engine.run([&](Correlator& correlator,
                 const Control& control) { graft = graft_of(correlator, inputs, settings, control); },
             progress, span);
  if (graft.mask.bounds().empty()) progress.note(no_changes_message());
  return graft;
}

void check_graft_limits(Size target, Size source, std::size_t bytes_to_read) {
  for (const Size size : {target, source}) check_size(size);
  // Aligning keeps the luminance of both.
  check_memory(bytes_to_read + (target.area() + source.area()) * 6);
}

const char* no_changes_message() {
  return _("The source shows nothing different there, so the mask is empty.");
}

std::string name_of_graft(const std::string& source) {
  return format(_("Taken from %s"), source.c_str());
}

}  // namespace correlate::jobs
