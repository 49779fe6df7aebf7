// Exposure fusion after Mertens, Kautz and Van Reeth. The coarse bands go by how well a frame is exposed, and
// each fine one also by its own contrast.

#include <cmath>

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

// A weight that fades to 0 towards where the frame ends and the reference must stand in, since no tone curve
// would hide a sharp border.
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

// Where a picture lacks weight, it gets the mean of what lies nearest.
Raster filled_in(const Raster& picture) {
  const Raster around =
      picture.bounds().area() > 1 ? doubled(filled_in(halved(picture)), picture.bounds()) : picture.plane(0);
  return combined(
      [](float own, float weight, float other) { return std::lerp(other, own, std::min(4 * weight, 1.0F)); },
      picture, weights_of(picture), around);
}

// What to add to the reference where it stands in for the frame, so that it continues the frame's lighting: a
// tone curve cannot describe a flash or a vignette. All rasters are at the top level.
Raster lighting(const Raster& frame, const Raster& reference, const ToneMatch& tones, const Raster& trust) {
  const Raster change(frame.bounds(), frame.channels(), false);
  for (int c = 0; c < frame.channels(); ++c) {
    const Raster residual = combined([&](float own, float theirs) { return own - tones(c, theirs); },
                                     frame.plane(c), reference.plane(c));
    const Raster known = combined([](float share) { return share > 0.99F ? 1.0F : 0.0F; }, trust);
    const Raster missed = combined([](float value, float share) { return value * (1 - share); },
                                   filled_in(with_weights(residual, known)), trust);
    for (int y = frame.bounds().y; y < frame.bounds().bottom(); ++y)
      std::ranges::copy(missed.row(0, y), change.row(c, y).begin());
  }
  return change;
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
  const auto on_top = [&](const Raster& picture) { return at_top(extended(picture, canvas), level); };
  const auto weights_for = [&](const Raster& seen) {
    return on_top(premultiplied(combined(exposedness, grey_of(seen)), seen));
  };
  const Raster top_reference = on_top(reference);
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(1.0 * index / stack.count());
    if (index == stack.reference) {
      bands.add(top_reference, weights_for(reference));
      continue;
    }
    Guidance& guidance = plan.frames[index];
    const Raster frame = thumbnail(stack, index, level, pacing.control);
    std::optional<GhostFinder::Finding> found;
    Raster trust = faded_at_edges(frame, reference, canvas);
    if (finder && !frame.bounds().empty())
      trust = combined(std::multiplies(), trust, found.emplace(finder->compare(frame)).agreement);
    if (!frame.bounds().empty()) guidance.guide = {trust, level};
    const ToneMatch tones = found ? found->tones : ToneMatch(reference, frame, true);
    guidance.tones = tones.tables();
    const Raster seen = completed(frame, reference, tones, trust, canvas), top = on_top(seen);
    bands.add(top, weights_for(seen),
              lighting(top, top_reference, tones, on_top(premultiplied(trust, frame))));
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
