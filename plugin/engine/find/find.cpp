#include "find/find.h"

#include "find/shortlist.h"
#include "find/turned.h"

namespace correlate::find {

bool comes_first(const Found& a, const Found& b) {
  const auto key = [](const Found& found) {
    return std::tuple(-found.score, found.pose.shift.imag(), found.pose.shift.real());
  };
  return key(a) < key(b);
}

Rect placements_meeting(Size scene, Size pattern, std::int64_t least_count) {
  const auto needed = [&](int across) { return static_cast<int>((least_count + across - 1) / across); };
  const int columns = needed(std::min(scene.height, pattern.height)),
            rows = needed(std::min(scene.width, pattern.width));
  return {columns - pattern.width, rows - pattern.height, scene.width + pattern.width - 2 * columns + 1,
          scene.height + pattern.height - 2 * rows + 1};
}

Findings find_matches(Correlator& correlator, const Comparison& comparison, const Options& options,
                      const Control& control) {
  if (comparison.is_flat()) throw Error(Fault::flat_pattern);
  if (options.max_angle > 0 || options.max_scale > 1)
    return find_turned(correlator, comparison, options, control);

  Shortlist shortlist(comparison, options, control);
  PeakSink sink(correlator.session(), shortlist, control);
  Rect placements = placements_meeting(comparison.scene->layer().size, comparison.pattern->layer().size,
                                       comparison.least_count);
  if (options.centres)
    placements =
        intersection(placements, placements_centred_in(*options.centres, comparison.pattern->layer().size));
  correlator.correlate(comparison, Method::automatic, placements, sink, control, {0, 0.95});
  Findings findings = shortlist.finish();
  if (!findings.best) findings.best = sink.highest();
  return findings;
}

}  // namespace correlate::find
