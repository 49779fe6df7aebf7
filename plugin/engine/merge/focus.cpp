// Each band comes from the frames that have the most detail there, and in the finer bands at that place.

#include <set>

#include "core/quantile.h"
#include "image/filters.h"
#include "merge/stand_ins.h"
#include "tones/comparison.h"

namespace correlate::merge {
namespace {

// Detail counts once its energy is this many times that of the noise. Where there is none, frames are
// averaged.
constexpr float noise_margin = 2;
// The distance, as a share of the diagonal, over which an edge's claim (see claims_of) decays by a factor of
// e.
constexpr double glow_length = 0.003;

// The energy of the finest band in the plainer parts of a frame, and at least that of a step of 8 bits.
float noise_energy(const PreparedLayer& pixels, const Plan& plan) {
  constexpr int side = 10, blocks = 300;
  const Layer& layer = pixels.layer();
  const auto seen = [&](float value) {
    return static_cast<float>(plan.stack.viewing_curve().stored_for(value / plan.white));
  };
  std::vector<float> energies;
  for (const Point corner : pixels.survey().sample(blocks)) {
    const Raster block = read_raster(pixels, {corner.x, corner.y, side, side}, layer.colours());
    const Rect inner = block.bounds().grown(-1);
    if (inner.empty() || block.count() < static_cast<double>(block.bounds().area())) continue;
    const Raster grey = combined(seen, grey_of(block)), smooth = blurred(grey, 1);
    float sum = 0;
    for (int y = inner.y; y < inner.bottom(); ++y)
      for (int x = inner.x; x < inner.right(); ++x)
        sum += std::pow(*grey.at(0, x, y) - *smooth.at(0, x, y), 2.0F);
    // The pyramid's band is wider than this one.
    energies.push_back(1.6F * sum / static_cast<float>(inner.area()));
  }
  const float step = seen(static_cast<float>(pixels.typical_range(1) / full_scale(layer.pixels.type))) / 255;
  return std::max({energies.empty() ? 0 : quantile(energies, 1, 5), step * step / 24, 1e-20F});
}

// An unfocused frame smears an edge far over a plain background, which has no detail to show which frame is
// sharp. So each edge's energy is spread around it, and claims that background for the frames in which it is
// sharp.
Raster claims_of(const Raster& seen, int level, const Stack& stack) {
  const Raster detail =
      band_passed(seen.weighted() ? with_weights(grey_of(seen), weights_of(seen)) : grey_of(seen), 0, 1);
  const Raster energy =
      halved(combined([](float value) { return std::min(value * value, 1e6F); }, detail), top_level - level);
  return extended(
      spread(energy, std::max(1.0, glow_length * 2 * radius_of(stack.canvas()) / (1 << top_level))),
      at_level(stack.canvas(), top_level));
}

// What gives a frame's coarse bands the reference's exposure, or the result would be blotchy.
Raster matching_offsets(const Raster& picture, const tones::Colour& gain, const tones::Model& model) {
  const Raster offsets = filled_in(picture);
  for (int c = 0; c < offsets.channels(); ++c)
    update(offsets.plane(c), [&](float& value) {
      value = (1 - model.response.clipping(value)) *
              (model.response.value_of(gain.at(c) * model.response.tone_of(value)) - value);
    });
  return offsets;
}

}  // namespace

void plan_focus(Plan& plan, const Pacing& pacing) {
  const Stack& stack = plan.stack;
  Thumbnails thumbnails(plan, ghost_cells, compared_pixels, pacing.part(0, 0.6));
  const tones::Model model = thumbnails.fit_tones(false);
  plan.response = model.response;
  chain_to_reference(plan, std::vector(plan.order));
  std::vector<float> noises;
  for (const int index : std::set{0, stack.reference, stack.count() - 1})
    noises.push_back(noise_energy(
        PreparedLayer(stack.frames[index].read(stack.frames[index].rect()).layer, pacing.control), plan));
  const float noise = quantile(noises, 1, 2);

  const Rect canvas = at_level(stack.canvas(), plan.level), top = at_level(stack.canvas(), top_level);
  const Raster strongest = zeros(top);
  std::optional<Raster> base_weights;
  for (double done = 0; const int index : plan.order) {
    pacing.at(0.6 + 0.4 * done++ / stack.count());
    Guidance& guidance = plan.frames[index];
    const Raster fine = thumbnails.take_fine(index), cells = halved(fine, plan.level - thumbnails.fine_level),
                 weights = extended(weights_of(cells), canvas);
    if (!base_weights) base_weights = weights;
    if (index != stack.reference) {
      guidance.guide = faded_at_end(weights, *base_weights);
      const tones::Colour gain = model.gain(guidance.partner.value_or(index), index);
      if (!model.exact) guidance.gains = tones::uniform({0, 0, 1, 1}, 6, gain);
      if (!model.exact && !cells.bounds().empty())
        guidance.offsets = matching_offsets(halved(cells, top_level - plan.level),
                                            model.gain(index, stack.reference), model);
    }
    guidance.preference = fine.bounds().empty() ? zeros(top) : claims_of(fine, thumbnails.fine_level, stack);
    update(strongest, [](float& most, float claim) { most = std::max(most, claim); }, *guidance.preference);
  }
  for (Guidance& guidance : plan.frames) {
    guidance.preference = combined(
        [noise](float own, float most) { return 1e-4F + std::pow((own + noise) / (most + noise), 3.0F); },
        guidance.preference.value_or(strongest), strongest);
    guidance.influence = enlarged(*guidance.preference, canvas, top_level - plan.level);
  }
  plan.weigh = kernels::merge_weigh_focus;
  plan.detail = {.power = 6, .least_energy = noise_margin * noise, .inheritance = 1};
}

}  // namespace correlate::merge
