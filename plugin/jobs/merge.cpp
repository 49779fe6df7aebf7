#include "jobs/merge.h"

#include "jobs/limits.h"
#include "jobs/merge_wording.h"
#include "jobs/procedures.h"

namespace correlate::jobs {

MergeSettings::MergeSettings(const Procedure& procedure, const Values& values)
    : method(procedure.choice<merge::Method>(values, "method")),
      aligns(procedure.word(values, "motion") != "none"),
      without_ghosts(procedure.word(values, "ghosts") == "remove"),
      with_masks(procedure.word(values, "output") == "masks"),
      name(_(procedure.argument("method").choices[static_cast<int>(method)].label)) {
  if (with_masks && (method == merge::Method::mean || method == merge::Method::median))
    refuse(_("A mean or a median cannot be shown by masks. Choose the output \"layer\", or another method."));
  alignment.device = std::get<std::string>(values.at("device"));
  align::Options& options = alignment.options;
  options.scored = false;
  if (aligns) options.motion = find_procedure(align_name).choice<align::Motion>(values, "motion");
  if (method != merge::Method::seams) return;
  options.arrangement = align::Arrangement::mosaic;
  // Merge has no argument for it, and the tiles of microscopes share little.
  options.min_overlap = 0.02;
}

Layout::Layout(const MergeSettings& settings, const MergeSource& source, std::vector<align::Placement> found)
    : Placed{source.layers.places, source.layers.reference, std::move(found),
             std::vector<const char*>(source.layers.places.size())},
      area(places[reference]) {
  const bool pieces = settings.method == merge::Method::seams;
  std::vector<Move> moves;
  for (int index = static_cast<int>(places.size()) - 1; index >= 0; --index) {
    const align::Placement& placement = placements[index];
    const Move move{index, places[index], placement.warp};
    const char*& reason = why_skipped[index];
    reason = placement.failure ? why_left_out(*placement.failure, settings.alignment.options)
                               : overstretched(move);
    if (reason == nullptr && !pieces && intersection(move.bounds(), area).empty())
      reason = _("it lies wholly beside the reference");
    if (reason != nullptr) continue;
    if (pieces) area = enclosure(area, move.bounds());
    moves.push_back(move);
  }
  stack = {{}, 0, area.size(), source.pixels.colours, source.pixels.type, source.pixels.encoding};
  std::size_t pixels = settings.with_masks ? 0 : area.area();
  for (const Move& move : moves) {
    if (move.index == reference) stack.reference = stack.count();
    stack.frames.push_back({move.place.size(), move.from_layer().moved(0, -spot_of({area.x, area.y})),
                            std::bind_front(source.read, move.index)});
    members.push_back(move.index);
    if (settings.with_masks) pixels += stack.bounds_of(stack.count() - 1).area();
  }
  check_size(stack.size);
  check_memory(pixels * stack.pixel_bytes());
}

Layout merge_layers(const MergeSettings& settings, const MergeSource& source,
                    const std::function<merge::Sinks(const Layout&)>& sinks, EngineTask& engine,
                    Progress& progress, Span span) {
  const double measured = settings.aligns ? 0.35 : 0;
  const Span rest = span.part(measured, 1);
  Layout layout(settings, source,
                settings.aligns ? measure_layers(source.layers, settings.alignment.options, engine, progress,
                                                 span.part(0, measured))
                                : std::vector<align::Placement>(source.layers.places.size()));
  if (layout.members.size() < 2) return layout;
  merge::Plan plan;
  progress.follow(
      [&] { plan = plan_for(layout.stack, settings.method, settings.without_ghosts, progress.control()); },
      rest.part(0, 0.2));
  progress.working = _("Merging the layers");
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        merge_frames(correlator.context(), layout.stack, plan, sinks(layout), control);
      },
      progress, rest.part(0.2, 1));
  return layout;
}

}  // namespace correlate::jobs
