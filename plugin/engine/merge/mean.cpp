// The mean of the light, of the frames that show what the reference does.

#include "image/filters.h"
#include "merge/stand_ins.h"

namespace correlate::merge {

void plan_mean(Plan& plan, const Pacing& pacing) {
  if (!plan.recipe.without_ghosts) return;
  const Stack& stack = plan.stack;
  Thumbnails thumbnails(plan, ghost_cells, compared_pixels, pacing.part(0, 0.4));
  const tones::Model model = thumbnails.fit_tones(false);
  const Rect canvas = at_level(stack.canvas(), thumbnails.fine_level);
  const View reference(thumbnails.take_fine(stack.reference), canvas, plan.level - thumbnails.fine_level);
  double total = 0;
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(0.4 + 0.6 * index / stack.count());
    Guidance& guidance = plan.frames[index];
    const tones::Colour gain = model.gain(stack.reference, index);
    total += guidance.weight = std::pow(gain[1], plan.light_gamma);
    if (index == stack.reference) continue;
    const View frame(thumbnails.take_fine(index), canvas, reference.levels);
    const Raster ghosts = Difference(frame, reference, model, gain).ghosts(pacing.control);
    guidance.guide = clear_of(ghosts);
    plan.ghosts = combined(std::ranges::max, ghosts, plan.ghosts.value_or(ghosts));
  }
  for (Guidance& guidance : plan.frames) guidance.weight *= static_cast<float>(stack.count() / total);
  // The light is that of the stored values, however few of their bits are used.
  plan.white = 1;
}

}  // namespace correlate::merge
