// Each band comes from the frames that have the most detail there, and in the finer bands at that place.

#include <algorithm>

#include "core/quantile.h"
#include "image/filters.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

// Detail counts once its energy is this many times that of the noise. Where there is none, frames are
// averaged.
constexpr float noise_margin = 2;
// The distance, as a share of the diagonal, over which an edge's claim (see claims_of) decays by a factor of
// e.
constexpr double glow_length = 0.003;

// The energy of the finest band in the plainer parts of a frame, and at least that of a step of 8 bits.
float noise_energy(const PreparedLayer& pixels, const Encoding& curve) {
  constexpr int side = 10, blocks = 300;
  const Layer& layer = pixels.layer();
  const auto seen = [&](float value) { return static_cast<float>(curve.stored_for(value)); };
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
      at_top(combined([](float value) { return std::min(value * value, 1e6F); }, detail), level);
  return extended(
      spread(energy, std::max(1.0, glow_length * 2 * radius_of(stack.canvas()) / (1 << top_level))),
      at_level(stack.canvas(), top_level));
}

}  // namespace

Plan plan_focus(const Stack& stack, const Pacing& pacing) {
  const int level = survey_level(stack, 1'600'000, 1);
  Plan plan{std::vector<Guidance>(stack.frames.size())};
  std::vector<float> noises;
  std::optional<Raster> strongest;
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(1.0 * index / stack.count());
    const Frame& frame = stack.frames[index];
    const PreparedLayer pixels(frame.read(frame.rect()).layer, pacing.control);
    const Raster seen = thumbnail(stack, frame, pixels, level);
    if (seen.bounds().empty() || pixels.survey().whole().count == 0) continue;
    noises.push_back(noise_energy(pixels, stack.viewing_curve()));
    const Raster claims = plan.frames[index].preference.emplace(claims_of(seen, level, stack));
    strongest = combined([](float one, float other) { return std::max(one, other); }, claims,
                         strongest.value_or(claims));
  }
  const float noise = noises.empty() ? 1 : quantile(noises, 1, 2);
  for (Guidance& frame : plan.frames) {
    if (!frame.preference || !strongest) continue;
    frame.preference = combined(
        [noise](float own, float most) { return 1e-4F + std::pow((own + noise) / (most + noise), 3.0F); },
        *frame.preference, *strongest);
  }
  plan.weighing = {.in_bands = 1,
                   .vetoes = 1,
                   .by_exposure = 0,
                   .power = 6,
                   .least_energy = noise_margin * noise,
                   .inheritance = 1,
                   .bounded = 1,
                   .cut_only = 0};
  return plan;
}

}  // namespace correlate::merge
