// The mean of the light, of the frames that show what the reference does.

#include "merge/ghosts.h"
#include "merge/thumbnail.h"

namespace correlate::merge {

Plan plan_mean(const Stack& stack, bool without_ghosts, const Pacing& pacing) {
  Plan plan{std::vector<Guidance>(stack.frames.size())};
  plan.in_light = true;
  plan.weighing.vetoes = plan.weighing.bounded = 1;
  if (!without_ghosts) return plan;
  const int level = survey_level(stack, GhostFinder::pixels, 1);
  const GhostFinder finder(thumbnail(stack, stack.reference, level, pacing.control), false);
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(1.0 * index / stack.count());
    if (index == stack.reference) continue;
    if (const Raster seen = thumbnail(stack, index, level, pacing.control); !seen.bounds().empty())
      plan.frames[index].guide = {finder.compare(seen).agreement, level};
  }
  return plan;
}

}  // namespace correlate::merge
