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
  pattern_picture = pattern;
  if (measure == Measure::phase) whitening = fit_whitening(*scene, *pattern, channels);
  if (measure == Measure::edges) {
    const int colours = std::exchange(channels, 2);
    const EdgePattern own(*pattern, *scene, colours);
    edges = Edges{own, colours, own.gain()};
    take_directions(own.directions(0));
  }
  count_overlap();
}

void Comparison::take_directions(const Raster& directions) {
  pattern = direction_layer(directions);
  // A copy has the directions from before they were rounded to 8 bits, and is to score exactly 1.
  const Rect& all = directions.bounds();
  edges.value().copy_product =
      mean_product(directions, stored_directions(*pattern, pattern->layer().rect()).moved(all.x, all.y));
}

Comparison Comparison::of_directions(SharedLayer other_scene, const Raster& directions,
                                     double least_overlap) const {
  Comparison other = *this;
  if (other_scene != scene) other.edges.value().scene_gain = 1;
  other.scene = std::move(other_scene);
  other.min_overlap = least_overlap;
  other.take_directions(directions);
  other.count_overlap();
  return other;
}

Comparison Comparison::cropped_to(const Rect& part, const Control& control) const {
  Comparison tight = *this;
  if (part == pattern->layer().rect()) return tight;
  tight.weights_identity = 0;
  tight.pattern =
      std::make_shared<PreparedLayer>(cropped(pattern->layer(), part), control, pattern->background());
  if (tight.edges) tight.edges->pattern = tight.edges->pattern.cropped(part);
  return tight;
}

double Comparison::least_edge_weight() const {
  const Statistics& whole = pattern->survey().whole();
  return whole.weight / 2 * static_cast<double>(smaller_count) / static_cast<double>(whole.count);
}

void Comparison::count_overlap() {
  smaller_count = std::min(scene->survey().whole().count, pattern->survey().whole().count);
  if (measure != Measure::raw) least_count = least_count_for(min_overlap, smaller_count);
}

bool Comparison::is_flat() const {
  if (edges) return edges->copy_product < 1e-3;
  return (measure == Measure::normalized || measure == Measure::phase) &&
         pattern->survey().whole().one_colour(pattern->layer().colours());
}

Rect Comparison::weighted_rect(const PreparedLayer& layer) const {
  const Rect whole = layer.layer().rect();
  return intersection(whole, whole.moved(reach().width, reach().height));
}

Rect Comparison::needed_for(const Rect& area) const {
  return edges ? area.grown(1) : enclosure(area, area.moved(-reach().width, -reach().height));
}

}  // namespace correlate
