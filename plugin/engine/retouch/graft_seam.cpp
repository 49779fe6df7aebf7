#include "retouch/graft_seam.h"

#include "blend/labelling.h"
#include "blend/membrane.h"
#include "image/morphology.h"

namespace correlate::retouch {
namespace {

// The seam may run this share of the selection's size beyond it, and at least so many pixels.
constexpr double seam_reach = 0.8;
constexpr int least_seam_reach = 16;
// For a cell, where a seam through the usual difference costs 1: a seam as such, and at most.
constexpr float graft_seam_cost = 0.5F, worst_seam_cost = 40;
// The light is matched on so many cells before the seam is known, and afterwards.
constexpr std::size_t rough_light_cells = 100, fine_light_cells = 2500;

}  // namespace

GraftSeam::GraftSeam(const Pairing& pairing, const tones::ColourMap& colours, const Raster& selection,
                     float usual, std::size_t most_cells, const Control& control)
    : selection_(selection),
      usual_(usual),
      reach_(std::max(static_cast<int>(seam_reach * std::sqrt(selection.bounds().area())), least_seam_reach)),
      level_(level_within(selection.bounds().grown(reach_), most_cells)) {
  const Rect area = selection.bounds().grown(reach_);
  const Raster target = pairing.target_in(area, level_), source = pairing.source_in(area, level_);
  const Rect& cells = target.bounds();
  const Raster selected = dilated(above(halved(extended(above(selection, 0.499F), area), level_)), 1);
  colours.apply(source);
  differences_ = blend::differences(target, source, shared_pixels(target, source));
  update(
      source, [](float& value, float more) { value += more; },
      offsets_outside(selected, rough_light_cells).in(cells, level_));

  // Beyond the target a seam is free, and where the source ends it is as visible as beside that.
  const Raster covered = above(weights_of(source), 0.5F);
  const Raster visibility = combined(
      [usual](float distance, float inside) {
        return inside * (graft_seam_cost + std::min(distance / usual, worst_seam_cost));
      },
      filled_in(blurred(with_weights(blend::distances(target, source), weights_of(differences_)), 2)),
      above(weights_of(target)));
  // Widening the graft by its reach costs about as much as a plain seam around it.
  const float spill = 2 * graft_seam_cost * static_cast<float>(1 << level_) / static_cast<float>(reach_);
  const Raster allowed = extended(
      combined([](float theirs, float own) { return own > 0 ? theirs : 1; }, covered, weights_of(target))
          .cropped(cells.grown(-2)),
      cells);
  const blend::Costs costs{
      {combined([](float inside, float may) { return inside * may > 0 ? HUGE_VALF : 0; }, selected, allowed),
       combined([spill](float may) { return may > 0 ? spill : HUGE_VALF; }, allowed)},
      [&](int, int, Point at) { return *visibility.at(0, at.x, at.y); },
      graft_seam_cost / 2};
  taken_ = cheapest_labelling(cells, costs, control).mask_of(1, cells);
  for_each_pixel(cells.grown(-1), [&](Point at) {
    const float own = *taken_.at(0, at.x, at.y);
    for (const auto [x, y] : neighbours_of(at))
      if (*taken_.at(0, x, y) != own) cost_ += *visibility.at(0, at.x, at.y);
    cost_ += own > 0 ? spill : worst_seam_cost * *selected.at(0, at.x, at.y);
  });
}

// They fade out around the area, since they say nothing of the rest of the copy.
Reduced GraftSeam::offsets_outside(const Raster& excluded, std::size_t most_cells) const {
  const auto [offsets, level] = membrane_outside({differences_, level_}, excluded, usual_, most_cells);
  const Rect &inner = offsets.bounds(), outer = inner.grown(std::max(inner.width, inner.height));
  const Raster fixed = ones(outer);
  update(fixed.cropped(outer.grown(-1)), [](float& weight) { weight = 0; });
  update(fixed.cropped(inner), [](float& weight) { weight = 1; });
  return {filled_in(with_weights(extended(offsets, outer), fixed)), level};
}

Reduced GraftSeam::offsets() const {
  return offsets_outside(eroded(taken_, 2), fine_light_cells);
}

Raster GraftSeam::mask(const Rect& within) const {
  const Rect pixels = intersection(
      enclosure(at_level_zero(bounds_within(taken_).grown(3), level_), selection_.bounds()), within);
  return combined(std::ranges::max, Reduced{blurred(taken_, 2), level_}.in(pixels),
                  extended(selection_, pixels));
}

}  // namespace correlate::retouch
