// The scene's light: each frame's through the fitted response, weighted by how well it tells it.

#include <numeric>

#include "image/filters.h"
#include "merge/stand_ins.h"

namespace correlate::merge {
namespace {

// Times that would need a power beyond this factor of the usual one do not belong to these pixels.
constexpr double most_correction = 2;

// Any power of the light fits the frames equally well. Known exposures tell which it is.
double light_gamma_for(const Plan& plan) {
  double count = 0, fitted = 0, known = 0, squares = 0, products = 0;
  for (int index = 0; index < plan.stack.count(); ++index) {
    const std::optional<double> exposure = plan.stack.frames[index].exposure;
    if (!exposure) continue;
    const double x = -std::log(plan.frames[index].to_reference[1]), y = std::log(*exposure);
    ++count;
    fitted += x;
    known += y;
    squares += x * x;
    products += x * y;
  }
  const double gamma = (count * products - fitted * known) / (count * squares - fitted * fitted);
  return gamma > tones::tone_gamma / most_correction && gamma < tones::tone_gamma * most_correction
             ? gamma
             : tones::tone_gamma;
}

}  // namespace

void plan_hdr(Plan& plan, const Pacing& pacing) {
  Thumbnails thumbnails(plan, ghost_cells, plan.recipe.without_ghosts ? compared_pixels : ghost_cells,
                        pacing.part(0, 0.4));
  const std::vector<Raster> frames =
      complete_bracket(plan, thumbnails, thumbnails.fit_tones(false), pacing.part(0.4, 1));
  plan.light_gamma = static_cast<float>(light_gamma_for(plan));
  const float darkest = std::ranges::max(plan.frames, {}, [](const Guidance& one) {
                          return one.to_reference[1];
                        }).to_reference[1];
  for (const int index : plan.order) {
    Guidance& guidance = plan.frames[index];
    // The variance of the light falls with the square of the exposure.
    guidance.weight = std::min(std::pow(darkest / guidance.to_reference[1], 2 * plan.light_gamma), 1e12F);
    guidance.influence = combined(
        [&](float lightest) {
          return guidance.weight * (1 - plan.response.clipping(lightest)) + 1e-3F / guidance.weight;
        },
        lightest_of(frames[index]));
  }
  plan.weigh = kernels::merge_weigh_light;
}

}  // namespace correlate::merge
