#include "jobs/align.h"

#include <set>

#include "jobs/align_wording.h"
#include "jobs/limits.h"
#include "jobs/procedures.h"
#include "jobs/text.h"

namespace correlate::jobs {

AlignSettings::AlignSettings(const Procedure& procedure, const Values& values)
    : options{procedure.choice<align::Motion>(values, "motion"),
              procedure.choice<align::Arrangement>(values, "arrangement"),
              procedure.number(values, "max-shift"), procedure.number(values, "min-overlap")},
      device(std::get<std::string>(values.at("device"))) {
  if (!values.contains("apply")) return;
  apply = procedure.choice<Apply>(values, "apply");
  canvas = procedure.choice<Canvas>(values, "canvas");
  options.whole_pixels = apply == Apply::whole_pixels;
  using enum align::Motion;
  if (options.whole_pixels &&
      std::set{rigid, similarity, affine, perspective, flexible}.contains(options.motion))
    refuse(
        _("Layers cannot be turned or scaled by whole pixels. Apply the moves exactly (\"transform\"), or "
          "choose a motion that only shifts."));
}

std::optional<align::Motion> motion_in(const Procedure& procedure, const Values& values) {
  if (procedure.word(values, "motion") == "none") return std::nullopt;
  return find_procedure(align_name).choice<align::Motion>(values, "motion");
}

std::vector<Outcome> Placed::outcomes() const {
  std::vector<Outcome> all(places.size());
  for (int index = 0; index < std::ssize(all); ++index)
    if (const align::Placement& placement = placements[index]; index != reference || !cameras.empty())
      all[index] = {why_skipped[index], row_of(placement.similarity, places[index], *placement.score),
                    placement.warp, placement.misfit};
  for (std::size_t index = 0; index < all.size(); ++index) all[index].attempts = placements[index].attempts;
  for (std::size_t index = 0; index < cameras.size(); ++index) all[index].camera = cameras[index];
  return all;
}

std::vector<align::Placement> measure_layers(const align::Layers& layers, const align::Options& options,
                                             EngineTask& engine, Progress& progress, Span span) {
  std::vector<align::Placement> placements;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        placements = align::align_layers(correlator, layers, options, control);
      },
      progress, span);
  if (placements[layers.reference].plane != align::Plane::fits) progress.note(needs_stitching_message());
  return placements;
}

Alignment::Alignment(const AlignSettings& settings, const align::Layers& layers,
                     std::vector<align::Placement> found, const Obstacle& obstacle)
    : Placed{layers.places, layers.reference, std::move(found),
             std::vector<const char*>(layers.places.size())},
      moves{{reference, places[reference], {}}},
      applied(settings.apply != Apply::none),
      canvas(settings.canvas) {
  for (int index = 0; index < std::ssize(places); ++index) {
    if (index == reference) continue;
    const align::Placement& placement = placements[index];
    const Move move{index, places[index], placement.warp};
    const char*& reason = why_skipped[index];
    if (applied) reason = overstretched(move);
    if (reason == nullptr && applied && obstacle) reason = obstacle(move);
    if (reason == nullptr && placement.failure) reason = describe(*placement.failure, settings.options);
    if (reason == nullptr) moves.push_back(move);
  }
}

Rect Alignment::fitted_canvas(const Rect& now, const Progress& progress) const {
  const Rect wanted = changes_anything() ? jobs::fitted_canvas(now, moves, canvas) : now;
  if (!wanted.empty() && std::max(wanted.width, wanted.height) <= longest_side) return wanted;
  progress.note(canvas == Canvas::common
                    ? _("The canvas was kept, since no part of it is covered by all the aligned layers.")
                    : _("The canvas was kept, since GIMP has none large enough for all the aligned layers."));
  return now;
}

}  // namespace correlate::jobs
