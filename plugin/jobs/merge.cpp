#include "jobs/merge.h"

#include "jobs/limits.h"
#include "jobs/merge_wording.h"
#include "jobs/procedures.h"
#include "jobs/whole_area.h"

namespace correlate::jobs {

namespace {

void check_has_masks(merge::Method method) {
  if (method == merge::Method::mean || method == merge::Method::median || method == merge::Method::hdr)
    refuse(
        _("A mean, a median or an HDR picture cannot be shown by masks. Choose the output \"layer\", or "
          "another method."));
}

}  // namespace

MergeSettings::MergeSettings(const Procedure& procedure, const Values& values)
    : wish{procedure.choice<merge::Method>(values, "method"), std::nullopt,
           std::get<int>(values.at("reference")) >= 0},
      without_ghosts(procedure.word(values, "ghosts") == "remove"),
      with_masks(procedure.word(values, "output") == "masks"),
      crops(procedure.word(values, "canvas") == "common"),
      brightness(procedure.number(values, "brightness")) {
  if (with_masks) check_has_masks(wish.method);
  alignment.device = std::get<std::string>(values.at("device"));
  if (procedure.word(values, "motion") != "none")
    wish.motion = find_procedure(align_name).choice<align::Motion>(values, "motion");
}

Layout::Layout(const MergeSettings& settings, const MergeSource& source,
               const merge::Arrangement& arrangement)
    : Placed{source.layers.places, arrangement.reference, arrangement.placements,
             std::vector<const char*>(source.layers.places.size())},
      recipe{arrangement.method, settings.without_ghosts, settings.brightness,
             settings.wish.motion.has_value(), source.light_encoding},
      name(name_of(recipe.method)),
      area(places[reference]) {
  if (settings.with_masks) check_has_masks(recipe.method);
  const bool pieces = recipe.method == merge::Method::seams;
  std::vector<Move> moves;
  for (const int index : arrangement.order) {
    const align::Placement& placement = placements[index];
    const Move move{index, places[index], placement.warp};
    const char*& reason = why_skipped[index];
    reason = placement.failure ? why_left_out(*placement.failure, arrangement.options) : overstretched(move);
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
                            std::bind_front(source.read, move.index),
                            source.exposure_of && recipe.method == merge::Method::hdr
                                ? source.exposure_of(move.index)
                                : std::nullopt});
    members.push_back(move.index);
    if (settings.with_masks) pixels += stack.bounds_of(stack.count() - 1).area();
  }
  common = pieces ? stack.canvas() : fitted_canvas(area, moves, Canvas::common).moved(-area.x, -area.y);
  check_size(stack.size);
  check_memory(pixels * (stack.colours + 1) * sample_size(result_format().type));
}

Layout merge_layers(const MergeSettings& settings, const MergeSource& source,
                    const std::function<merge::Sinks(const Layout&)>& sinks, EngineTask& engine,
                    Progress& progress, Span span) {
  const double measured = settings.wish.motion ? 0.35 : 0.05;
  const Span rest = span.part(measured, 1);
  merge::Arrangement arrangement;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        arrangement = arrange(correlator, source.layers, settings.wish, control);
      },
      progress, span.part(0, measured));
  Layout layout(settings, source, arrangement);
  if (layout.members.size() < 2) return layout;
  merge::Plan plan;
  progress.follow([&] { plan = plan_for(layout.stack, layout.recipe, progress.control()); },
                  rest.part(0, 0.25));
  progress.working = _("Merging the layers");
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        WholeArea whole(settings.crops ? layout.common : Rect(), plan.result_format());
        merge::Sinks own = sinks(layout);
        own.result = [&, deliver = own.result](const Rect& tile, const std::byte* samples) {
          whole.add(tile, samples);
          deliver(tile, samples);
        };
        merge_frames(correlator.context(), plan, own, control);
        if (const Rect crop = whole.largest(); !crop.empty()) layout.crop = crop;
      },
      progress, rest.part(0.25, 1));
  if (settings.crops && !layout.crop)
    progress.note(_("The canvas was kept, since no part of it is covered by all the aligned layers."));
  return layout;
}

}  // namespace correlate::jobs
