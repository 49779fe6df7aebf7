#include "filters/align/align_command.h"

#include <libgimp/gimp.h>

#include "filters/align/move_layers.h"
#include "jobs/align_wording.h"

namespace correlate::gimp {
namespace {

class AlignCommand {
 public:
  AlignCommand(const Procedure& procedure, const Call& call, EngineTask& engine)
      : call_(call),
        engine_(engine),
        shared_inputs_(std::make_shared<AlignInputs>(procedure, call)),
        inputs_(*shared_inputs_),
        progress_(gimp_listener(), _("Comparing the layers")),
        reader_(
            shared_inputs_, progress_.errands(), [](double) {}, engine.start(inputs_.device).allocator()) {}

  // `add_row` is given the outcome of each layer that was aligned.
  Values run(const std::function<void(const Outcome&)>& add_row) {
    const Span measuring{0, inputs_.apply == Apply::transform ? 0.5 : 0.95};
    const align::Layers layers = reader_.layers(progress_.control());
    std::vector<align::Placement> placements =
        measure_layers(layers, inputs_.options, engine_, progress_, measuring);
    for (int index = 0; index < std::ssize(placements); ++index) inputs_.check_unchanged(index);
    Alignment alignment(inputs_, layers, std::move(placements),
                        std::bind_front(&AlignInputs::obstacle_to, &inputs_));
    const std::vector<Outcome> outcomes =
        alignment.changes_anything() ? apply(alignment, {measuring.to, 1}) : alignment.outcomes();

    std::vector<int> aligned;
    for (const Move& move : std::span(alignment.moves).subspan(1)) {
      aligned.push_back(inputs_.layers[move.index].id);
      add_row(outcomes[move.index]);
    }
    const Skipped skipped(inputs_, alignment);
    if (call_.arguments.contains("apply")) tell_user(alignment, skipped);
    return {{"aligned", aligned}, {"skipped", skipped.layers}, {"device-used", engine_.device_used()}};
  }

 private:
  std::vector<Outcome> apply(Alignment& alignment, Span span) {
    for (Move& move : alignment.moves) {
      const host::Drawable& layer = inputs_.layers[move.index];
      if (move.warp.is_homography() || host::is_plain_layer(layer.id)) continue;
      move.warp = Transform(move.warp.nearest_homography());
      progress_.note(format(_("\"%s\" got only the perspective, since groups and text, link and indexed "
                              "layers cannot be bent."),
                            layer.name.c_str()));
    }
    ResampledLayers resampled(inputs_, alignment.moves);
    if (!resampled.empty()) {
      progress_.working = _("Resampling the layers");
      engine_.run(std::bind_front(&ResampledLayers::compute, &resampled, std::cref(reader_)), progress_,
                  span.part(0, 0.6));
      span = span.part(0.6, 1);
    }
    // Moving the layers keeps only one core busy.
    std::future<std::vector<Outcome>> outcomes = std::async(std::launch::async, [&] {
      reader_.release_kept();
      return alignment.outcomes();
    });
    for (const Move& move : alignment.moves) inputs_.check_unchanged(move.index);
    const int count = static_cast<int>(alignment.moves.size()) - 1;
    const auto moved = [&, flushed = call_.mode == RunMode::scripted](double made) mutable {
      // GIMP 2.10 enables Undo only at a flush, and none follows a click on Cancel.
      if (!std::exchange(flushed, true)) gimp_displays_flush();
      progress_.show(
          format(_("Moving layer %d of %d"), std::min(static_cast<int>(made), count), count).c_str(),
          span.at((made - 1) / count));
    };
    move_layers(inputs_, alignment.moves, resampled,
                alignment.fitted_canvas(inputs_.image.canvas(), progress_), moved);
    return outcomes.get();
  }

  void tell_user(const Alignment& alignment, const Skipped& skipped) const {
    const auto misfit_of = [&](const Move& move) { return alignment.placements[move.index].misfit; };
    const Move& worst = *std::ranges::max_element(alignment.moves, {}, misfit_of);
    if (call_.mode != RunMode::scripted) {
      gimp_displays_flush();
      if (misfit_of(worst) > visible_misfit)
        progress_.note(misfit_message(inputs_.layers[worst.index].name, misfit_of(worst), inputs_.options));
    }
    if (const auto count = static_cast<int>(skipped.layers.size()); count > 0)
      progress_.note(
          plural("%d layer was not aligned:", "%d layers were not aligned:", count) + skipped.lines +
          (inputs_.feature
               ? std::string("\n") + _("Only the selection was compared; select none to align whole layers.")
               : ""));
  }

  const Call& call_;
  EngineTask& engine_;
  std::shared_ptr<const AlignInputs> shared_inputs_;
  const AlignInputs& inputs_;
  Progress progress_;
  LayerReader reader_;
};

}  // namespace

Skipped::Skipped(const AlignInputs& inputs, const Placed& placed) {
  // A message has only so much room.
  constexpr std::size_t most_listed = 20;
  for (int index = 0; const host::Drawable& layer : inputs.layers) {
    const char* reason = placed.why_skipped[index++];
    if (reason == nullptr) continue;
    layers.push_back(layer.id);
    if (layers.size() <= most_listed) (lines += '\n') += format(_("\"%s\": %s."), layer.name.c_str(), reason);
  }
  if (layers.size() > most_listed) lines += "\n…";
}

Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine) {
  std::vector<double> rows;
  Values results = AlignCommand(procedure, call, engine).run([&](const Outcome& outcome) {
    rows.insert(rows.end(), outcome.row.begin(), outcome.row.end());
  });
  results["transforms"] = rows;
  return results;
}

Values register_layers(const Procedure& procedure, const Call& call, EngineTask& engine) {
  std::vector<double> rows;
  Values results = AlignCommand(procedure, call, engine).run([&](const Outcome& outcome) {
    std::ranges::copy(elements_of(outcome.warp.nearest_homography()), std::back_inserter(rows));
    rows.insert(rows.end(), {outcome.row.back(), outcome.misfit});
  });
  results["matrices"] = rows;
  return results;
}

}  // namespace correlate::gimp
