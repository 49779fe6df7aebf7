#include "filters/align/align_preview.h"

#include "filters/align/align_painter.h"
#include "jobs/move.h"

namespace correlate::gimp {
namespace {

// What outlasts one preview. Only one job runs at a time, and never beside the previewer.
struct Remembered {
  std::map<int, Thumbnail> thumbnails;  // by layer
  std::optional<AlignInputs> measured;
  std::vector<align::Placement> placements;
};

}  // namespace

// It measures at full size, so that it shows what OK will do.
Previewer align_previewer(const Procedure& procedure, Errands& errands) {
  return [&procedure, &errands, remembered = std::make_shared<Remembered>()](
             const Call& call, const RowsMoved& moved) -> PreviewJob {
    const auto inputs = std::make_shared<const AlignInputs>(procedure, call);
    AlignStage stage{inputs, {}, &errands};
    for (int index = 0; const host::Drawable& layer : inputs->layers) {
      const bool stays = index == inputs->reference || inputs->apply == Apply::none;
      stage.obstacles.push_back(stays ? nullptr : inputs->obstacle_to({index, layer.bounds, {}}));
      ++index;
    }
    return [=, &errands, described = inputs->describe()](Correlator& correlator, const Control& control,
                                                         const auto& show) {
      const std::size_t count = inputs->layers.size();
      AlignProgress progress{decltype(progress.thumbnails)(count), decltype(progress.placements)(count)};
      const auto show_progress = [&] { show(std::bind_front(paint_alignment, stage, progress)); };
      std::map<int, Thumbnail>& thumbnails = remembered->thumbnails;
      for (std::size_t index = 0; index < count; ++index)
        if (const auto known = thumbnails.find(inputs->layers[index].id); known != thumbnails.end())
          progress.thumbnails[index] = known->second;

      if (!remembered->measured || !remembered->measured->measures_as(*inputs)) {
        const LayerReader reader(inputs, errands, moved);
        align::Layers layers = described;
        layers.read = [&](int index) {
          Layer layer = reader.seen(index, control);
          if (!progress.thumbnails[index]) {
            progress.thumbnails[index] =
                thumbnails
                    .try_emplace(inputs->layers[index].id, layer,
                                 std::min<std::size_t>(1'600'000, 24'000'000 / count))
                    .first->second;
            show_progress();
          }
          return layer;
        };
        remembered->placements = align::align_layers(correlator, layers, inputs->options, control,
                                                     [&](int index, const align::Placement& placement) {
                                                       progress.placements[index] = placement;
                                                       show_progress();
                                                     });
        remembered->measured = *inputs;
      }
      std::ranges::copy(remembered->placements, progress.placements.begin());
      show_progress();
    };
  };
}

}  // namespace correlate::gimp
