#include "filters/merge/merge_command.h"

#include "filters/align/align_command.h"
#include "filters/align/layer_reader.h"
#include "filters/merge/merged_layers.h"
#include "handles.h"
#include "jobs/merge_wording.h"

namespace correlate::gimp {
namespace {

void add_cameras(const MergeInputs& inputs, const Layout& layout, Values& results) {
  std::vector<int> placed;
  std::vector<double> rows;
  for (int index = 0; index < std::ssize(inputs.layers); ++index) {
    if (layout.why_skipped[index] != nullptr) continue;
    placed.push_back(inputs.layers[index].id);
    std::ranges::copy(layout.cameras[index], std::back_inserter(rows));
    rows.push_back(layout.placements[index].misfit);
  }
  results["placed"] = placed;
  results["cameras"] = rows;
}

}  // namespace

Values merge_in_image(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const auto inputs = std::make_shared<const MergeInputs>(procedure, call);
  engine.start(inputs->device);
  std::map<int, Source> sources;
  Progress progress(gimp_listener(), _("Comparing the layers"));
  // The others are read piece by piece as they are needed, so that memory does not grow with their number.
  constexpr std::size_t most_kept_layers = 5;
  LayerReader reader(inputs, progress.errands(), [](double) {}, engine.allocator(), most_kept_layers);
  const auto read = [&](int index, const Rect& area) -> merge::Excerpt {
    if (reader.keeps(index)) return {reader.seen(index, progress.control())};
    const auto errand = [&, index, area] {
      const host::Drawable& layer = inputs->layers[index];
      // Filters are applied once, and not for each piece.
      if (!sources.contains(index)) inputs->check_unchanged(index);
      return sources.try_emplace(index, layer, layer.image)
          .first->second.read(area.moved(layer.bounds.x, layer.bounds.y), [](double) {});
    };
    return {Errands::await(progress.errands().post(errand), progress.control()), {area.x, area.y}};
  };

  constexpr Span merging{0, 0.93}, writing{0.93, 1};
  MergedLayers merged(*inputs);
  const Layout layout =
      merge_layers(*inputs, inputs->source(reader.layers(progress.control()), read),
                   std::bind_front(&MergedLayers::sinks, &merged), engine, progress, merging);
  const Skipped skipped(*inputs, layout);
  if (layout.members.size() < 2) fail(too_few_aligned(inputs->stitches) + skipped.lines);
  reader.release_kept();
  for (const int index : layout.members) inputs->check_unchanged(index);
  const int layer = merged.install(layout.crop, call.mode != RunMode::scripted, [&](double done) {
    progress.show(_("Writing the result"), writing.at(done));
  });
  if (call.mode != RunMode::scripted) gimp_displays_flush();
  if (const auto count = static_cast<int>(skipped.layers.size()); count > 0)
    progress.note(plural("%d layer was left out:", "%d layers were left out:", count) + skipped.lines);
  Values results{{"layer", layer}, {"skipped", skipped.layers}, {"device-used", engine.device_used()}};
  if (inputs->stitches) add_cameras(*inputs, layout, results);
  return results;
}

}  // namespace correlate::gimp
