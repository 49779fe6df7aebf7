#include "filters/align/align_command.h"

#include <libgimp/gimp.h>

#include "filters/align/align_wording.h"
#include "filters/align/move_layers.h"
#include "geometry/coverage.h"
#include "host/engine_task.h"
#include "host/wording.h"

namespace correlate::gimp {
namespace {

class AlignCommand {
 public:
  AlignCommand(const Procedure& procedure, const Call& call, EngineTask& engine)
      : call_(call),
        engine_(engine),
        shared_inputs_(std::make_shared<AlignInputs>(procedure, call)),
        inputs_(*shared_inputs_),
        progress_(call, _("Comparing the layers")),
        reader_(shared_inputs_, progress_.errands(), [](double) {}) {
    engine.start(inputs_.device);
    report_.options = inputs_.options;
    report_.by_selection = inputs_.feature.has_value();
  }

  AlignReport run(const std::map<int, align::Placement>& known) {
    const double measured = !known.empty() ? 0 : inputs_.apply == Apply::transform ? 0.5 : 0.95;
    const Span rest{measured, 1};
    const std::vector<align::Placement> placements = known.empty() ? measure({0, measured}) : adopt(known);
    const std::vector<Move> moves = decide(placements);
    if (inputs_.apply == Apply::none || moves.size() < 2) return scored(placements);
    ResampledLayers resampled(moves);
    if (!resampled.empty()) {
      progress_.working = _("Resampling the layers");
      report_.device = engine_.run(std::bind_front(&ResampledLayers::compute, &resampled, std::cref(reader_)),
                                   progress_, rest.part(0, 0.6));
    }
    // Moving the layers keeps only one core busy.
    std::future<AlignReport> report = std::async(std::launch::async, [&] {
      reader_.release_kept();
      return scored(placements);
    });
    move(moves, resampled, rest.part(resampled.empty() ? 0 : 0.6, 1));
    return report.get();
  }

 private:
  [[nodiscard]] AlignReport scored(const std::vector<align::Placement>& placements) const {
    AlignReport report = report_;
    for (int index = 0; AlignReport::Outcome & outcome : report.outcomes) {
      if (index == inputs_.reference) ++index;
      outcome.row =
          row_of(placements[index].similarity, inputs_.layers[index].bounds, *placements[index].score);
      ++index;
    }
    return report;
  }

  std::vector<align::Placement> measure(Span span) {
    align::Layers layers = inputs_.describe();
    layers.read = [&](int index) { return reader_.seen(index, progress_.control()); };
    std::vector<align::Placement> placements;
    report_.device = engine_.run(
        [&](Correlator& correlator, const Control& control) {
          placements = align::align_layers(correlator, layers, inputs_.options, control);
        },
        progress_, span);
    return placements;
  }

  [[nodiscard]] std::vector<align::Placement> adopt(const std::map<int, align::Placement>& known) const {
    std::vector<align::Placement> placements;
    for (const host::Drawable& layer : inputs_.layers) {
      align::Placement& placement = placements.emplace_back(known.at(layer.id));
      const Transform pose = placement.warp.nearest_homography();
      const Rect shared = shared_part(layer.bounds, inputs_.layers[inputs_.reference].bounds, pose);
      placement.similarity = pose.similarity_over(shared.empty() ? layer.bounds : shared);
      if (!inputs_.options.whole_pixels) continue;
      const Spot middle = centre_of(layer.bounds);
      placement.warp = placement.similarity = Transform::translation(rounded(pose(middle) - middle));
      if (placement.similarity.distance_to(pose, layer.bounds) > 1)
        placement.failure = align::Failure::richer_motion;
    }
    return placements;
  }

  // The reference's comes first, and stays put.
  std::vector<Move> decide(const std::vector<align::Placement>& placements) {
    std::vector<Move> moves{{inputs_.reference, inputs_.layers[inputs_.reference], {}}};
    for (int index = 0; index < std::ssize(placements); ++index) {
      inputs_.check_unchanged(index);
      if (index == inputs_.reference) continue;
      const align::Placement& placement = placements[index];
      Move move{index, inputs_.layers[index], placement.warp};
      const char* reason = inputs_.apply == Apply::none ? nullptr : obstacle_to(move);
      if (reason == nullptr && placement.failure) reason = describe(*placement.failure, inputs_.options);
      report_.outcomes.push_back(
          {move.layer.id, reason, {}, elements_of(move.warp.nearest_homography()), placement.misfit});
      if (reason != nullptr) continue;
      if (inputs_.apply != Apply::none && !move.warp.is_homography() &&
          !host::is_plain_layer(move.layer.id)) {
        move.warp = Transform(move.warp.nearest_homography());
        progress_.note(format(_("\"%s\" got only the perspective, since groups and text, link and indexed "
                                "layers cannot be bent."),
                              move.layer.name.c_str()));
      }
      moves.push_back(move);
    }
    return moves;
  }

  void move(const std::vector<Move>& moves, ResampledLayers& resampled, Span span) {
    for (const Move& move : moves) inputs_.check_unchanged(move.index);
    const int count = static_cast<int>(moves.size()) - 1;
    const auto moved = [&, flushed = call_.mode == RunMode::scripted](double made) mutable {
      // GIMP 2.10 enables Undo only at a flush, and none follows a click on Cancel.
      if (!std::exchange(flushed, true)) gimp_displays_flush();
      progress_.show(
          format(_("Moving layer %d of %d"), std::min(static_cast<int>(made), count), count).c_str(),
          span.at((made - 1) / count));
    };
    if (!move_layers(call_.image, moves, resampled, inputs_.canvas, moved))
      progress_.note(
          inputs_.canvas == Canvas::common
              ? _("The canvas was kept, since no part of it is covered by all the aligned layers.")
              : _("The canvas was kept, since GIMP has none large enough for all the aligned layers."));
  }

  const Call& call_;
  EngineTask& engine_;
  std::shared_ptr<const AlignInputs> shared_inputs_;
  const AlignInputs& inputs_;
  Progress progress_;
  LayerReader reader_;
  AlignReport report_;
};

void report_worst_misfit(const AlignReport& alignment) {
  const AlignReport::Outcome& worst = *std::ranges::max_element(
      alignment.outcomes, {},
      [](const AlignReport::Outcome& one) { return one.why_skipped == nullptr ? one.misfit : 0; });
  if (worst.why_skipped == nullptr && worst.misfit > visible_misfit)
    gimp_message(
        misfit_message(host::describe_drawable(worst.layer).value().name, worst.misfit, alignment.options)
            .c_str());
}

}  // namespace

std::string list_of_skipped(const AlignReport& alignment) {
  // A message has only so much room.
  constexpr int most_listed = 20;
  std::string listed;
  for (int count = 0; const AlignReport::Outcome& outcome : alignment.outcomes) {
    if (outcome.why_skipped == nullptr) continue;
    if (++count > most_listed) return listed + "\n…";
    (listed += '\n') += format(_("\"%s\": %s."), host::describe_drawable(outcome.layer).value().name.c_str(),
                               outcome.why_skipped);
  }
  return listed;
}

AlignReport align_image(const Procedure& procedure, const Call& call, EngineTask& engine,
                        const std::map<int, align::Placement>& known) {
  return AlignCommand(procedure, call, engine).run(known);
}

Values align_by_content(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const AlignReport alignment = align_image(procedure, call, engine);
  if (call.mode != RunMode::scripted) {
    gimp_displays_flush();
    report_worst_misfit(alignment);
  }
  std::vector<int> aligned, skipped;
  std::vector<double> transforms;
  std::string listed = list_of_skipped(alignment);
  for (const auto& [layer, why_skipped, row, matrix, misfit] : alignment.outcomes) {
    if (why_skipped == nullptr) {
      aligned.push_back(layer);
      transforms.insert(transforms.end(), row.begin(), row.end());
      continue;
    }
    skipped.push_back(layer);
  }
  if (alignment.by_selection)
    (listed += '\n') += _("Only the selection was compared; select none to align whole layers.");
  if (const auto count = static_cast<int>(skipped.size()); count > 0)
    gimp_message(
        (plural("%d layer was not aligned:", "%d layers were not aligned:", count) + listed).c_str());
  return {{"aligned", aligned},
          {"transforms", transforms},
          {"skipped", skipped},
          {"device-used", alignment.device}};
}

Values register_layers(const Procedure& procedure, const Call& call, EngineTask& engine) {
  const AlignReport alignment = align_image(procedure, call, engine);
  std::vector<int> aligned, skipped;
  std::vector<double> matrices;
  for (const auto& [layer, why_skipped, row, matrix, misfit] : alignment.outcomes) {
    (why_skipped == nullptr ? aligned : skipped).push_back(layer);
    if (why_skipped != nullptr) continue;
    matrices.insert(matrices.end(), matrix.begin(), matrix.end());
    matrices.insert(matrices.end(), {row.back(), misfit});
  }
  return {
      {"aligned", aligned}, {"matrices", matrices}, {"skipped", skipped}, {"device-used", alignment.device}};
}

}  // namespace correlate::gimp
