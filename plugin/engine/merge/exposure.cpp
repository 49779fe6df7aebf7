// Exposure fusion after Mertens, Kautz and Van Reeth. The coarse bands go by how well a frame is exposed, and
// each fine one also by its own contrast.

#include <cmath>

#include "core/parallel.h"
#include "image/filters.h"
#include "merge/coarse_bands.h"
#include "merge/ghosts.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

// As in blend.cl.
float exposedness(float grey) {
  float bell = std::max(1 - (grey - 0.6F) * (grey - 0.6F) * (12.5F / 16), 0.0F);
  for (int i = 0; i < 4; ++i) bell *= bell;
  return bell + 0.001F;
}

// Falls to 0 towards where the reference must stand in, since no tone curve hides a step at a frame's edge.
Raster faded_at_edges(const Raster& frame, const Raster& reference, const Rect& canvas) {
  const Raster lacking =
      combined([](float own, float theirs) { return own == 0 && theirs > 0 ? 1.0F : 0.0F; },
               extended(weights_of(frame), canvas), extended(weights_of(reference), canvas));
  return combined([](float nearness) { return std::clamp(1.1F - 1.2F * nearness, 0.0F, 1.0F); },
                  spread(lacking, std::sqrt(canvas.area()) / 50).cropped(frame.bounds()));
}

// The frame as merge_load will see it: the reference stands in, with the frame's tones, wherever it has
// nothing or something else. The weights tell where either has anything.
Raster completed(const Raster& frame, const Raster& reference, const ToneMatch& tones, const Raster& trust,
                 const Rect& canvas) {
  Raster result(canvas, frame.channels(), true);
  const Raster own = extended(frame, canvas), theirs = extended(reference, canvas),
               cover = extended(weights_of(reference), canvas),
               valid = extended(premultiplied(trust, frame), canvas);
  parallel_rows(canvas, [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      const std::span<const float> shares = valid.row(0, y);
      const std::span<float> weights = result.row(frame.channels(), y);
      std::ranges::transform(shares, cover.row(0, y), weights.begin(), std::ranges::max);
      for (int c = 0; c < frame.channels(); ++c) {
        const std::span<float> row = result.row(c, y);
        std::ranges::copy(own.row(c, y), row.begin());
        for (int x = 0; x < canvas.width; ++x)
          if (shares[x] < weights[x])
            row[x] = std::lerp(tones(c, theirs.row(c, y)[x]), row[x], shares[x] / weights[x]);
      }
    }
  });
  return result;
}

}  // namespace

Plan plan_exposure(const Stack& stack, bool without_ghosts, const Pacing& pacing) {
  const int level = survey_level(stack, GhostFinder::pixels / (without_ghosts ? 1 : 4), 1);
  const Rect canvas = at_level(stack.canvas(), level);
  const Raster reference = thumbnail(stack, stack.reference, level, pacing.control);
  const std::optional<GhostFinder> finder =
      without_ghosts ? std::optional(GhostFinder(reference, true)) : std::nullopt;
  Plan plan{std::vector<Guidance>(stack.frames.size())};
  CoarseBands bands(stack);
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(1.0 * index / stack.count());
    Raster seen = reference;
    if (index != stack.reference) {
      Guidance& guidance = plan.frames[index];
      seen = thumbnail(stack, index, level, pacing.control);
      std::optional<GhostFinder::Finding> found;
      Raster trust = faded_at_edges(seen, reference, canvas);
      if (finder && !seen.bounds().empty())
        trust = combined(std::multiplies(), trust, found.emplace(finder->compare(seen)).agreement);
      if (!seen.bounds().empty()) guidance.guide = {trust, level};
      const ToneMatch tones = found ? found->tones : ToneMatch(reference, seen, true);
      guidance.tones = tones.tables();
      seen = completed(seen, reference, tones, trust, canvas);
    }
    bands.add(at_top(extended(seen, canvas), level),
              at_top(extended(premultiplied(combined(exposedness, grey_of(seen)), seen), canvas), level));
  }
  bands.finish(plan);
  plan.weighing = {.in_bands = 1,
                   .vetoes = 1,
                   .by_exposure = 1,
                   .power = 4,
                   .least_energy = 1e-6F,
                   .inheritance = 0,
                   .bounded = 1,
                   .cut_only = 0};
  return plan;
}

}  // namespace correlate::merge
