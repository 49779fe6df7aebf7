#include "filters/merge/merge_command.h"

#include "filters/align/layer_reader.h"
#include "filters/merge/merge_wording.h"
#include "filters/merge/merged_layers.h"
#include "handles.h"
#include "host/engine_task.h"
#include "procedures/text.h"

namespace correlate::gimp {
namespace {

// The others are read piece by piece as they are needed, so that memory does not grow with their number.
constexpr std::size_t most_kept_layers = 5;

class MergeCommand {
 public:
  MergeCommand(const Procedure& procedure, const Call& call, EngineTask& engine)
      : engine_(engine),
        shared_inputs_(std::make_shared<MergeInputs>(procedure, call)),
        inputs_(*shared_inputs_),
        progress_(call, _("Comparing the layers")),
        reader_(
            shared_inputs_, progress_.errands(), [](double) {}, most_kept_layers),
        name_(_(procedure.argument("method").choices[static_cast<int>(inputs_.method)].label)) {
    engine.start(inputs_.device);
  }

  int run(AlignReport& report) {
    const Span measuring{0, inputs_.aligns ? 0.35 : 0}, rest{measuring.to, 1};
    const Layout layout = measure(report, measuring);
    if (layout.members.size() < 2) return host::none;
    merge::Plan plan;
    progress_.follow(
        [&] { plan = plan_for(layout.stack, inputs_.method, inputs_.without_ghosts, progress_.control()); },
        rest.part(0, 0.2));
    MergedLayers merged(inputs_, layout);
    progress_.working = _("Merging the layers");
    report.device = engine_.run(
        [&](Correlator& correlator, const Control& control) {
          merge_frames(correlator, layout.stack, plan, merged.sinks(), control);
        },
        progress_, rest.part(0.2, 0.9));
    reader_.release_kept();
    for (const int index : layout.members) inputs_.check_unchanged(index);
    return merged.install(
        name_, [&](double done) { progress_.show(_("Writing the result"), rest.part(0.9, 1).at(done)); });
  }

 private:
  Layout measure(AlignReport& report, Span span) {
    std::vector<align::Placement> placements(inputs_.layers.size());
    if (inputs_.aligns) {
      align::Layers layers = inputs_.describe();
      layers.read = [&](int index) { return reader_.seen(index, progress_.control()); };
      engine_.run(
          [&](Correlator& correlator, const Control& control) {
            placements = align::align_layers(correlator, layers, inputs_.options, control);
          },
          progress_, span);
    }
    Layout layout = inputs_.lay_out(placements, std::bind_front(&MergeCommand::read, this));
    report.options = inputs_.options;
    for (int index = 0; const align::Placement& placement : placements) {
      const host::Drawable& layer = inputs_.layers[index];
      if (index != inputs_.reference)
        report.outcomes.push_back({layer.id, layout.why_skipped[index],
                                   row_of(placement.similarity, layer.bounds, *placement.score),
                                   elements_of(placement.warp.nearest_homography()), placement.misfit});
      ++index;
    }
    return layout;
  }

  merge::Excerpt read(int index, const Rect& area) {
    if (reader_.keeps(index)) return {reader_.seen(index, progress_.control())};
    const auto errand = [this, index, area] {
      const host::Drawable& layer = inputs_.layers[index];
      // Filters are applied once, and not for each piece.
      if (!sources_.contains(index)) inputs_.check_unchanged(index);
      return sources_.try_emplace(index, layer, layer.image)
          .first->second.read(area.moved(layer.bounds.x, layer.bounds.y), [](double) {});
    };
    return {Errands::await(progress_.errands().post(errand), progress_.control()), {area.x, area.y}};
  }

  EngineTask& engine_;
  std::shared_ptr<const MergeInputs> shared_inputs_;
  const MergeInputs& inputs_;
  Progress progress_;
  LayerReader reader_;
  std::map<int, Source> sources_;
  std::string name_;
};

}  // namespace

int merge_image(const Procedure& procedure, const Call& call, EngineTask& engine, AlignReport& report) {
  return MergeCommand(procedure, call, engine).run(report);
}

Values merge_layers(const Procedure& procedure, const Call& call, EngineTask& engine) {
  AlignReport report;
  const int layer = merge_image(procedure, call, engine, report);
  if (layer == host::none) fail(too_few_aligned() + list_of_skipped(report));
  if (call.mode != RunMode::scripted) gimp_displays_flush();
  std::vector<int> skipped;
  for (const AlignReport::Outcome& outcome : report.outcomes)
    if (outcome.why_skipped != nullptr) skipped.push_back(outcome.layer);
  if (const auto count = static_cast<int>(skipped.size()); count > 0)
    gimp_message(
        (plural("%d layer was left out:", "%d layers were left out:", count) + list_of_skipped(report))
            .c_str());
  return {{"layer", layer}, {"skipped", skipped}, {"device-used", report.device}};
}

}  // namespace correlate::gimp
