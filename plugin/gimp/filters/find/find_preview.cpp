#include "filters/find/find_preview.h"

#include "filters/find/picks.h"
#include "filters/preview/backdrop.h"
#include "filters/preview/stages.h"
#include "filters/retouch/replace_filter.h"
#include "find/shape.h"
#include "jobs/procedures.h"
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
  std::string lack{};            // what to say if nothing is found
  Values settled{};              // the arguments that the search has chosen
  std::optional<bool> erased{};  // once the matches are retouched: whether all could be

  Preview operator()(const Look& look, const Control&) const {
    const std::vector<find::Found> chosen = with_picks(matches, look.picks, pattern);
    Preview preview = backdrop.seen(look);
    preview.caption = caption(chosen);
    preview.warns = (chosen.empty() && !reduced) || erased == false;
    preview.chosen = settled;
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
    if (erased == false) return not_erased_message();
    std::string text = lack;
    if (count > 0)
      text =
          (count == most_matches ? plural("%d match, the most allowed", "%d matches, the most allowed", count)
                                 : plural("%d match", "%d matches", count)) +
          ". " + format(_("The lowest score is %.2f."), std::floor(chosen.back().score * 100) / 100);
    if (count == 1 && isolated)
      (text += ' ') += _("To find other things of this shape, do not ignore the background.");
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
    for (std::size_t i = 0;
         i < poses.size() && poses.size() <= most_scores && !reduced && !(erased && chosen); ++i) {
      const Rect box = poses[i].bounds_of(pattern);
      // Rounded down, so that it is a threshold which keeps the match.
      sketch.label(format("%.2f", std::floor(scores[i] * 100) / 100),
                   Spot(box.x + box.width / 2.0, box.y - 9), !chosen);
    }
  }
};

std::vector<find::Found> on_canvas(std::vector<find::Found> copies, int level, Point origin) {
  for (find::Found& copy : copies) copy.pose = copy.pose.between_levels(-level, -level);
  return moved_by(copies, spot_of(origin));
}

// A search at full size, which a click or another replacement does not change.
struct Searched {
  Values arguments;
  Layer scene;
  std::optional<Search> search{};
  std::optional<FindPainter> painter{};
};

struct FindJob {
  FindSettings settings;
  Inputs inputs;
  Appearance appearance;
  std::optional<Rect> selection;  // if it limits the search
  std::shared_ptr<Searched> searched;
  std::optional<Replacement> replacement;
  std::vector<Pick> picks;

  void operator()(Correlator& correlator, const Control& control,
                  const std::function<void(PreviewPainter)>& show) const {
    if (!searched->search) search(correlator, control, show);
    if (!searched->search) return;
    FindPainter painter = searched->painter.value();
    if (replacement) {
      const std::vector<find::Found> matches =
          moved_by(with_picks(painter.matches, picks, painter.pattern), -spot_of(inputs.origin));
      const auto erasure = std::make_shared<retouch::Erasure>(
          (*replacement)(correlator, inputs, *searched->search, matches, control));
      painter.erased = erasure->complete;
      painter.backdrop.retouch = [erasure](const Raster& part, int level, const Look&) {
        erasure->overlay.lay_on(part, level);
      };
    }
    show(painter);
  }

  void search(Correlator& correlator, const Control& control,
              const std::function<void(PreviewPainter)>& show) const {
    const Comparison full = inputs.compare(settings.terms, control);
    FindPainter painter{{full.scene, inputs.origin, appearance},
                        inputs.pattern.rect(),
                        find::Shape(inputs.pattern).outline(),
                        selection,
                        settings.options.max_matches,
                        settings.terms.isolate && !settings.automatic && inputs.cut_from};
    in_stages(full, [&](const Comparison& comparison, int level) {
      painter.reduced = level > 0;
      if (painter.reduced) {
        find::Options options = settings.options;
        if (inputs.searched) options.centres = at_level(*inputs.searched, level);
        painter.matches = on_canvas(find::find_matches(correlator, comparison, options, control).matches,
                                    level, inputs.origin);
        return show(painter);
      }
      const Search found = search_in(correlator, inputs, comparison, settings, control);
      const auto& [terms, options, automatic, device] = found.settings;
      painter.matches = on_canvas(found.findings.matches, 0, inputs.origin);
      painter.lack = painter.matches.empty() ? no_match_message(found.findings, options.threshold) : "";
      if (automatic)
        painter.settled = {{"threshold", options.threshold},
                           {"isolate", terms.isolate ? 1 : 0},
                           {"faint", terms.faint ? 1 : 0}};
      show(painter);
      if (std::ssize(painter.matches) < options.max_matches)
        add_near_misses(correlator, found, painter, control);
      searched->painter = painter;
      searched->search = found;
    });
  }

  void add_near_misses(Correlator& correlator, const Search& found, FindPainter& painter,
                       const Control& control) const {
    const find::Options& options = found.settings.options;
    find::Options lower = options;
    lower.threshold = std::max(options.threshold - near_miss_range, -1.0);
    lower.max_matches = static_cast<int>(painter.matches.size() + most_near_misses);
    painter.near_misses =
        on_canvas(find::find_matches(correlator, found.comparison, lower, control).matches, 0, inputs.origin);
    std::erase_if(painter.near_misses,
                  [&](const find::Found& copy) { return copy.score >= options.threshold; });
    if (painter.matches.empty())
      painter.lack += advice_on_edges(correlator, inputs, found.settings.terms, options, control);
  }
};

}  // namespace

Previewer find_previewer(const Procedure& procedure) {
  return [&procedure, cache = InputCache(), searched = std::make_shared<Searched>()](
             const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const FindSettings settings(procedure, call.arguments);
    const Roles roles(call);
    const std::optional<Replacement> replacement =
        procedure.name == replace_name ? std::optional(read_replacement(procedure, call, roles, moved))
                                       : std::nullopt;
    const Inputs inputs = cache.read(roles, moved);
    Values arguments = call.arguments;
    for (const char* name : {"replacement", "lighting", "output"}) arguments.erase(name);
    for (const Parameter& parameter : procedure.arguments)
      if (settings.automatic && parameter.chosen_by != nullptr) arguments.erase(parameter.name);
    if (searched->arguments != arguments || searched->scene.pixels.data != inputs.scene.pixels.data)
      searched = std::make_shared<Searched>(Searched{arguments, inputs.scene});
    return FindJob{settings,
                   inputs,
                   Appearance::of(call.image),
                   inputs.searched ? roles.selection : std::nullopt,
                   searched,
                   replacement,
                   call.picks};
  };
}

}  // namespace correlate::gimp
