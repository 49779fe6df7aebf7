// Exposure fusion after Mertens, Kautz and Van Reeth. The coarse bands go by how well a frame is exposed, and
// each fine one also by its own contrast.

#include "blend/coarse_bands.h"
#include "core/quantile.h"
#include "image/filters.h"
#include "merge/stand_ins.h"

namespace correlate::merge {
namespace {

// Each edge of a fusion has the contrast of the frame that shows it best, so together they overshoot white. A
// tone curve brings the lightest broad area, such as a sky, down to the first value, and the highlights to
// the second.
constexpr float lightest_area = 0.86F, lightest_highlight = 0.97F;
// In thousandths: the quantiles of the deepest shadows, of that area and of the highlights.
constexpr int shadow_rank = 5, area_rank = 900, highlight_rank = 998;
// They also undershoot black. The quantile of the first number is lifted to the second, by at most the third.
constexpr int dark_rank = 20;
constexpr float darkest_area = 0.05F, most_lift = 0.12F;
// The fine bands add about this much to a highlight.
constexpr float fine_overshoot = 0.04F;
// The curve takes at most this share off the shadows, and then darkens by at most this factor.
constexpr float most_veil = 0.7F, least_gain = 0.8F;
// The widest band of the colours has about so many cells along the shorter side.
constexpr int colour_cells = 16;
// The slope at black of the curve for a stop of brightness, which then gives the middle tones most of that
// stop.
constexpr double slope_per_stop = 1.65;

// Near a Gaussian of 0.2 about 0.55, which is lighter than the middle since shadows hold less detail. As
// merge_weigh_exposure.
float exposedness(float grey, float clipping) {
  float bell = std::max(1 - (grey - 0.55F) * (grey - 0.55F) * (12.5F / 16), 0.0F);
  for (int i = 0; i < 4; ++i) bell *= bell;
  return (bell + 0.001F) * (1.1F - clipping);
}

records::Development development_for(const Raster& fused, const Raster& darkest, const Plan& plan) {
  const Raster grey = grey_of(fused), lightest = lightest_of(fused), held = lightest_of(darkest);
  std::vector<float> greys{0.5F}, highlights{0.5F};
  for_each_pixel(fused.bounds(), [&](Point at) {
    if (darkest.weight(at) == 0 || plan.response.clipping(*held.at(0, at.x, at.y)) > 0.9F) return;
    greys.push_back(*grey.at(0, at.x, at.y));
    highlights.push_back(*lightest.at(0, at.x, at.y));
  });
  const float area = quantile(greys, area_rank, 1000);
  const float veil = std::max(std::min(area - lightest_area, most_veil * quantile(greys, shadow_rank, 1000)),
                              0.0F),
              gain = area > lightest_area ? std::max(lightest_area / (area - veil), least_gain) : 1;
  const tones::Shoulder shoulder(gain * (quantile(highlights, highlight_rank, 1000) - veil) + fine_overshoot,
                                 lightest_highlight);
  const float lift = std::clamp(darkest_area - quantile(greys, dark_rank, 1000), 0.0F, most_lift);
  return {veil,          lift,          gain,
          shoulder.knee, shoulder.bend, static_cast<float>(std::pow(slope_per_stop, plan.recipe.brightness))};
}

}  // namespace

void plan_exposure(Plan& plan, const Pacing& pacing) {
  Thumbnails thumbnails(plan, ghost_cells, plan.recipe.without_ghosts ? compared_pixels : ghost_cells,
                        pacing.part(0, 0.4));
  const std::vector<Raster> frames =
      complete_bracket(plan, thumbnails, thumbnails.fit_tones(false), pacing.part(0.4, 0.9));
  const Rect& canvas = frames[0].bounds();
  const Raster total = zeros(canvas);
  int darkest = 0;
  for (const int index : plan.order) {
    const Raster& weights = plan.frames[index].influence.emplace(combined(
        [&](float grey, float lightest) { return exposedness(grey, plan.response.clipping(lightest)); },
        grey_of(frames[index]), lightest_of(frames[index])));
    update(total, [](float& sum, float weight) { sum += weight; }, weights);
    if (plan.frames[index].to_reference[1] > plan.frames[darkest].to_reference[1]) darkest = index;
  }
  const int levels = top_level - plan.level;
  blend::CoarseBands bands(canvas, plan.stack.colours),
      narrow_bands(at_level(canvas, levels), plan.stack.colours, colour_cells);
  for (const int index : plan.order) {
    pacing.control.check();
    Guidance& guidance = plan.frames[index];
    const Raster share = combined(std::divides(), guidance.influence.value_or(total), total);
    bands.add(frames[index], share);
    narrow_bands.add(guidance.offsets.emplace(halved(extended(frames[index], canvas), levels)),
                     halved(share, levels));
  }
  // Only the lightness comes from the widest bands, which would tint a sky with the colour of the trees under
  // it.
  const Raster coarse = narrow_bands.blend();
  update(
      coarse, [](float& value, float own, float wanted) { value += wanted - own; },
      combined(std::identity(), grey_of(coarse)), grey_of(bands.blend(levels)));
  for (Guidance& guidance : plan.frames)
    update(
        guidance.offsets.value_or(coarse), [](float& value, float blended) { value = blended - value; },
        coarse);
  plan.development = development_for(bands.blend(), frames[darkest], plan);
  plan.weigh = kernels::merge_weigh_exposure;
  plan.detail = {.power = 4, .least_energy = 1e-6F, .inheritance = 0};
}

}  // namespace correlate::merge
