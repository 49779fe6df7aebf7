#include "correlate/comparison.h"

#include <cmath>
#include <utility>

namespace correlate {
namespace {

SharedLayer flattened(const SharedLayer& prepared, double background, const Control& control) {
  if (prepared->survey().whole().opaque) return prepared;
  return std::make_shared<PreparedLayer>(prepared->layer(), control, background);
}

// The least count whose share of `whole` is not under `min_overlap`, however the product rounds.
std::int64_t least_count_for(double min_overlap, std::int64_t whole) {
  auto count = std::max<std::int64_t>(1, std::llround(min_overlap * static_cast<double>(whole)) - 1);
  while (static_cast<double>(count) / static_cast<double>(whole) < min_overlap) ++count;
  return count;
}

}  // namespace

Comparison::Comparison(SharedLayer scene_layer, SharedLayer pattern_layer, Measure wanted, Channels mode,
                       double least_overlap, const Control& control)
    : scene(std::move(scene_layer)),
      pattern(std::move(pattern_layer)),
      measure(wanted),
      channels(mode == Channels::color ? std::max(scene->layer().colours(), pattern->layer().colours()) : 1),
      min_overlap(least_overlap) {
  if (scene->survey().whole().count == 0) throw Error(Fault::empty_scene);
  if (pattern->survey().whole().count == 0) throw Error(Fault::empty_pattern);

  if (measure == Measure::normalized || measure == Measure::phase) {
    auto background = pattern->line_art_background();
    if (!background) background = scene->line_art_background();
    if (background) {
      scene = flattened(scene, *background, control);
      pattern = flattened(pattern, *background, control);
    }
  }
  if (measure == Measure::phase) whitening = fit_whitening(*scene, *pattern, channels);
  smaller_count = std::min(scene->survey().whole().count, pattern->survey().whole().count);
  if (measure != Measure::raw) least_count = least_count_for(min_overlap, smaller_count);
}

bool Comparison::is_flat() const {
  return (measure == Measure::normalized || measure == Measure::phase) &&
         pattern->survey().whole().one_colour(pattern->layer().colours());
}

Rect Comparison::weighted_rect(const PreparedLayer& layer) const {
  const Rect whole = layer.layer().rect();
  return intersection(whole, whole.moved(reach().width, reach().height));
}

Rect Comparison::needed_for(const Rect& area) const {
  return enclosure(area, area.moved(-reach().width, -reach().height));
}

}  // namespace correlate
