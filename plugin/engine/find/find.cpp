#include "find/find.h"

#include "find/shortlist.h"
#include "find/turned.h"

namespace correlate::find {
namespace {

// The placements at which `least_count` pixels of the two rectangles can meet.
Rect placements_meeting(Size scene, Size pattern, std::int64_t least_count) {
  const auto needed = [&](int across) { return static_cast<int>((least_count + across - 1) / across); };
  const int columns = needed(std::min(scene.height, pattern.height)),
            rows = needed(std::min(scene.width, pattern.width));
  return {columns - pattern.width, rows - pattern.height, scene.width + pattern.width - 2 * columns + 1,
          scene.height + pattern.height - 2 * rows + 1};
}

Findings find_unturned(Correlator& correlator, const Comparison& comparison, const Options& options,
                       const Control& control, Span span) {
  Shortlist shortlist(comparison, options, control);
  PeakSink sink(correlator.context(), shortlist, control);
  Rect placements = placements_meeting(comparison.scene->layer().size, comparison.pattern->layer().size,
                                       comparison.least_count);
  if (options.centres)
    placements =
        intersection(placements, placements_centred_in(*options.centres, comparison.pattern->layer().size));
  correlator.correlate(comparison, Method::automatic, placements, sink, control, span);
  Findings findings = shortlist.finish();
  if (!findings.best) findings.best = sink.highest();
  return findings;
}

}  // namespace

bool comes_first(const Found& a, const Found& b) {
  const auto key = [](const Found& found) {
    return std::tuple(-found.score, found.pose.shift().imag(), found.pose.shift().real());
  };
  return key(a) < key(b);
}

Findings find_matches(Correlator& correlator, const Comparison& comparison, const Options& options,
                      const Control& control) {
  if (comparison.is_flat()) throw Error(Fault::flat_pattern);
  // Crop the pattern to its visible pixels, since a sprite is often on a layer as large as the canvas.
  const PreparedLayer& pattern = *comparison.pattern;
  Rect used = weighted_bounds(pattern.layer(), pattern.background());
  // If matches are limited by their centres, the crop is symmetrical, so that the centre stays the layer's.
  if (const Size all = pattern.layer().size; options.centres)
    used = enclosure(used, {all.width - used.right(), all.height - used.bottom(), used.width, used.height});
  const Comparison tight = comparison.cropped_to(used, control);

  const bool turning = options.max_angle > 0 || options.max_scale > 1;
  Findings findings = find_unturned(correlator, tight, options, control, {0, turning ? 0.1 : 0.95});
  const bool unbeatable =
      std::ssize(findings.matches) == options.max_matches && findings.matches.back().score == 1;
  if (turning && !unbeatable)
    findings = with_turned(std::move(findings), correlator, tight, options, control, {0.1, 1});
  for (Found& found : findings.matches)
    found.pose = found.pose.after(Transform::translation(-spot_of({used.x, used.y})));
  return findings;
}

}  // namespace correlate::find
