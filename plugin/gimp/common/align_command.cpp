#include "common/align_command.h"

#include <libgimp/gimp.h>

#include "common/engine_task.h"
#include "common/move_layers.h"
#include "common/wording.h"

namespace correlate::gimp {

Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const AlignInputs inputs(procedure, call);
  engine.start(inputs.device);
  const Span estimating{0, inputs.apply == Apply::transform ? 0.6 : 0.95}, moving{estimating.to, 1};
  Progress progress(call, _("Comparing the layers"));
  align::Layers layers = inputs.describe();
  layers.read = [&](int index) {
    Layer layer;
    progress.on_gimp_thread([&] { layer = inputs.read(index, [](double) {}); });
    return layer;
  };
  std::vector<align::Placement> placements;
  const std::string device = engine.run(
      [&](Correlator& correlator) {
        placements = align::align_layers(correlator, layers, inputs.options, progress.control());
      },
      progress, estimating);

  std::vector<Move> moves{{inputs.layers[inputs.reference], {}}};
  std::vector<int> aligned, skipped;
  std::vector<double> transforms;
  std::vector<std::string> reasons;
  std::string listed;
  for (int index = 0; index < std::ssize(placements); ++index) {
    if (index == inputs.reference) continue;
    const auto& [failure, pose, score] = placements[index];
    const Move move{inputs.layers[index], pose};
    const char* reason = inputs.apply == Apply::none ? nullptr : obstacle_to(move);
    if (reason == nullptr && failure) reason = describe(*failure);
    if (reason != nullptr) {
      // A message has only so much room.
      constexpr std::size_t most_listed = 20;
      if (skipped.size() <= most_listed)
        (listed += '\n') +=
            (skipped.size() == most_listed ? "…" : format(_("\"%s\": %s."), move.layer.name.c_str(), reason));
      skipped.push_back(move.layer.id);
      reasons.emplace_back(reason);
      continue;
    }
    moves.push_back(move);
    aligned.push_back(move.layer.id);
    std::ranges::copy(row_of(pose, move.layer.bounds, score), std::back_inserter(transforms));
  }

  if (inputs.apply != Apply::none && !aligned.empty() &&
      !move_layers(call.image, moves, inputs.canvas,
                   [&](double done) { progress.show(_("Moving the layers"), moving.at(done)); }))
    gimp_message(
        inputs.canvas == Canvas::common
            ? _("The canvas was kept, since no part of it is covered by all the aligned layers.")
            : _("The canvas was kept, since GIMP has none large enough for all the aligned layers."));
  if (call.mode != RunMode::scripted) gimp_displays_flush();
  if (const auto count = static_cast<int>(skipped.size()); count > 0)
    gimp_message(
        (plural("%d layer was not aligned:", "%d layers were not aligned:", count) + listed).c_str());
  return {{"aligned", aligned},
          {"transforms", transforms},
          {"skipped", skipped},
          {"device-used", device},
          {"reasons", reasons}};
}

}  // namespace correlate::gimp
