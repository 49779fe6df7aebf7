#include "filters/find/find_preview.h"

#include "filters/find/picks.h"
#include "filters/preview/backdrop.h"
#include "filters/preview/stages.h"
#include "find/shape.h"
#include "jobs/find.h"
#include "jobs/wording.h"

namespace correlate::gimp {
namespace {

// More would only cover the picture.
constexpr std::size_t most_outlines = 3000, most_scores = 200, most_near_misses = 12;
constexpr double near_miss_range = 0.3;

// Everything is on the canvas.
struct FindPainter {
  Backdrop backdrop;
  Rect pattern;
  std::vector<Spot> outline;
  std::optional<Rect> searched;
  int most_matches;
  bool isolated, reduced = false;
  std::vector<find::Found> matches{}, near_misses{};
  std::string lack{};  // what to say if nothing is found

  Preview operator()(const Look& look, const Control&) const {
    const std::vector<find::Found> chosen = with_picks(matches, look.picks, pattern);
    Preview preview = backdrop.seen(look);
    preview.caption = caption(chosen);
    preview.warns = chosen.empty() && !reduced;
    if (look.before) return preview;
    if (searched) preview.sketch.value().dim_outside(preview.view.value().bounds_of(*searched));
    std::vector<find::Found> others = near_misses;
    if (!look.picks.empty()) others.insert(others.end(), matches.begin(), matches.end());
    std::erase_if(others, [&](const find::Found& other) {
      return std::ranges::any_of(
          chosen, [&](const find::Found& one) { return is_same_copy(one.pose, other.pose, pattern); });
    });
    mark(others, false, look.room, preview);
    mark(chosen, true, look.room, preview);
    return preview;
  }

  [[nodiscard]] std::string caption(const std::vector<find::Found>& chosen) const {
    const auto count = static_cast<int>(chosen.size());
    if (reduced)
      return count == 0 ? _("No match at the preview's reduced size")
                        : plural("About %d match", "About %d matches", count);
    std::string text = lack;
    if (count > 0)
      text =
          (count == most_matches ? plural("%d match, the most allowed", "%d matches, the most allowed", count)
                                 : plural("%d match", "%d matches", count)) +
          ". " + format(_("The lowest score is %.2f."), std::floor(chosen.back().score * 100) / 100);
    if (count == 1 && isolated)
      (text += ' ') += _("To find other things of this shape, do not ignore the ground.");
    if (!near_misses.empty()) (text += ' ') += _("Dashed outlines are the next best.");
    if (count > 1 || !near_misses.empty()) (text += ' ') += _("Click an outline to take it in or out.");
    return text;
  }

  void mark(const std::vector<find::Found>& copies, bool chosen, const Rect& room, Preview& preview) const {
    Sketch& sketch = preview.sketch.value();
    std::vector<Transform> poses;
    std::vector<double> scores;
    for (const auto& [pose, score] : copies) {
      const Transform seen = preview.view.value().after(pose);
      if (intersection(seen.bounds_of(pattern), room).empty() || poses.size() == most_outlines) continue;
      poses.push_back(seen);
      scores.push_back(score);
      if (!reduced)
        preview.targets.push_back(
            {seen.bounds_of(pattern).grown(3), {row_of(pose, pattern, score), !chosen}});
    }
    sketch.outline(outline, poses, !chosen);
    for (std::size_t i = 0; i < poses.size() && poses.size() <= most_scores && !reduced; ++i) {
      const Rect box = poses[i].bounds_of(pattern);
      // Rounded down, so that it is a threshold which keeps the match.
      sketch.label(format("%.2f", std::floor(scores[i] * 100) / 100),
                   Spot(box.x + box.width / 2.0, box.y - 9), !chosen);
    }
  }
};

std::vector<find::Found> on_canvas(std::vector<find::Found> copies, int level, Point origin) {
  for (find::Found& copy : copies)
    copy.pose = Transform::translation(spot_of(origin)).after(copy.pose.between_levels(-level, -level));
  return copies;
}

}  // namespace

Previewer find_previewer(const Procedure& procedure) {
  return [&procedure, cache = InputCache()](const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const FindSettings settings(procedure, call.arguments);
    const Roles roles(call);
    const Inputs inputs = cache.read(roles, moved);
    const Appearance appearance = Appearance::of(call.image);
    return [=, searched = inputs.searched](Correlator& correlator, const Control& control, const auto& show) {
      const Comparison full = inputs.compare(settings.terms, control);
      FindPainter painter{{full.scene_picture, inputs.origin, appearance},
                          inputs.pattern.rect(),
                          find::Shape(inputs.pattern).outline(),
                          searched ? roles.selection : std::nullopt,
                          settings.options.max_matches,
                          settings.terms.isolate && !roles.pattern && roles.selection};
      in_stages(full, [&](const Comparison& comparison, int level) {
        find::Options options = settings.options;
        if (searched) options.centres = at_level(*searched, level);
        const find::Findings findings = find::find_matches(correlator, comparison, options, control);
        painter.reduced = level > 0;
        painter.matches = on_canvas(findings.matches, level, inputs.origin);
        painter.lack = findings.matches.empty() ? no_match_message(findings, options.threshold) : "";
        show(painter);
        if (level > 0 || std::ssize(findings.matches) == options.max_matches) return;

        find::Options lower = options;
        lower.threshold = std::max(options.threshold - near_miss_range, -1.0);
        lower.max_matches = static_cast<int>(findings.matches.size() + most_near_misses);
        painter.near_misses =
            on_canvas(find::find_matches(correlator, comparison, lower, control).matches, 0, inputs.origin);
        std::erase_if(painter.near_misses,
                      [&](const find::Found& copy) { return copy.score >= options.threshold; });
        if (findings.matches.empty())
          painter.lack += advice_on_edges(correlator, inputs, settings.terms, options, control);
        show(painter);
      });
    };
  };
}

}  // namespace correlate::gimp
