#include "filters/preview/search_previews.h"

#include "correlate/best_match.h"
#include "filters/find/find_command.h"
#include "filters/map/map_command.h"
#include "filters/preview/heat_ramp.h"
#include "find/shape.h"
#include "host/wording.h"

namespace correlate::gimp {
namespace {

constexpr std::size_t quick_pixels = 1'000'000, most_pixels = 40'000'000;

// The scene and the pattern, read again only when they, their places or the selection change.
class InputCache {
 public:
  const Inputs& read(const Roles& roles, const RowsMoved& moved) {
    const host::Drawable pattern = roles.pattern.value_or(host::Drawable{});
    const Key wanted{roles.scene.id, pattern.id, roles.scene.bounds, pattern.bounds, roles.selection};
    if (wanted != held_) {
      roles.check_limits();
      inputs_ = read_inputs(roles, moved);
    }
    held_ = wanted;
    return inputs_;
  }

 private:
  using Key = std::tuple<int, int, Rect, Rect, std::optional<Rect>>;
  std::optional<Key> held_;
  Inputs inputs_;
};

// Shows a comparison at a reduced size first, and then at its own if that is affordable.
void in_stages(const Comparison& full, const std::function<void(const Comparison&, int level)>& stage) {
  const Rect scene = full.scene->layer().rect(), pattern = full.pattern->layer().rect();
  const Rect both = enclosure(scene, pattern);
  int level = level_within(both, quick_pixels);
  while (level > level_within(both, most_pixels) && std::min(pattern.width, pattern.height) >> level < 12)
    --level;
  if (level > 0) {
    const auto reduced = [&](const SharedLayer& layer) {
      return read_raster(*layer, layer->layer().rect(), full.channels, level).prepared();
    };
    const Comparison small = full.of(reduced(full.scene), reduced(full.pattern), full.min_overlap);
    if (full.is_flat() || !small.is_flat()) stage(small, level);
  }
  if (both.area() <= most_pixels && (level == 0 || pattern.area() <= 4 * quick_pixels)) stage(full, 0);
}

std::optional<Rect> reduced_area(const std::optional<Rect>& area, int level) {
  return area ? std::optional(at_level(*area, level)) : std::nullopt;
}

// Each pixel shows the highest score under it, or a sharp peak would vanish.
Sketch sketch_of(const ScoreMap& map, const Rect& room, const Pose& view, Output output) {
  const double low = map.lowest();
  const double range = map.highest() - low;
  Sketch sketch(room);
  sketch.paint(view.bounds_of(map.placements()), [&](Point at) -> Sketch::Colour {
    const Rect under = intersection(view.inverse().bounds_of({at.x, at.y, 1, 1}), map.placements());
    double highest = -HUGE_VAL;
    for (int y = under.y; y < under.bottom(); ++y)
      for (const float value : std::span(map.data() + map.placements().index_of(under.x, y), under.width))
        if (is_scored(value)) highest = std::max<double>(highest, value);
    if (highest < low) return {};
    const double share = range > 0 ? (highest - low) / range : 0;
    if (output != Output::heat) return {share, share, share, 1};
    const auto [red, green, blue] = heat_colour(share);
    return {srgb_encoded(red), srgb_encoded(green), srgb_encoded(blue), 1};
  });
  return sketch;
}

PreviewPainter map_painter(const Comparison& comparison, int level, const ScoreMap& map, Output output,
                           Point origin, const Control& control) {
  const std::optional<Match> best = best_match(comparison, map, control);
  if (!best) return warning_alone(lack_of_overlap_message());
  const double x = origin.x + std::ldexp(best->x, level), y = origin.y + std::ldexp(best->y, level);
  // `raw` is a sum over the pixels.
  const double score = std::ldexp(best->score, comparison.measure == Measure::raw ? 2 * level : 0);
  const std::string caption =
      level > 0 ? format(_("Best match near %.0f, %.0f, with a score of about %.2g"), x, y, score)
                : format(_("Best match at %.1f, %.1f, with a score of %.4g"), x, y, score);
  const Rect pattern = comparison.pattern->layer().rect();
  const Pose on_map = Pose::taking(centre_of(pattern), Spot(best->x + 0.5, best->y + 0.5), 1);
  return [=, flat = comparison.is_flat()](const Rect& room) -> Preview {
    const Pose view = Sketch::fitting(map.placements(), room), unmoved;
    Sketch sketch = sketch_of(map, room, view, output);
    if (flat) return {sketch, flat_pattern_warning(), true};
    const Rect mark = view.after(on_map).bounds_of(pattern);
    sketch.outline(corners_of(mark.grown(std::max(5 - std::min(mark.width, mark.height) / 2, 0))),
                   {&unmoved, 1});
    return {sketch, caption};
  };
}

std::string count_caption(const find::Findings& findings, const find::Options& options, bool reduced) {
  const auto count = static_cast<int>(findings.matches.size());
  if (count == 0)
    return reduced ? _("No match at the preview's reduced size")
                   : no_match_message(findings, options.threshold);
  if (count == options.max_matches)
    return plural("%d match, the most allowed", "%d matches, the most allowed", count);
  return reduced ? plural("About %d match", "About %d matches", count)
                 : plural("%d match", "%d matches", count);
}

}  // namespace

Previewer map_previewer(const Procedure& procedure) {
  return [&procedure, cache = InputCache()](const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const MapSettings settings(procedure, call.arguments);
    const Roles roles(call);
    const Inputs inputs = cache.read(roles, moved);
    const std::optional<Rect> searched = roles.searched_area(inputs.origin);
    check_size(MapPlacements(settings.extent, inputs.scene.size, inputs.pattern.size, searched).all.size());
    return [=](Correlator& correlator, const Control& control, const auto& show) {
      in_stages(inputs.compare(settings.terms, control), [&](const Comparison& comparison, int level) {
        const MapPlacements placements(
            settings.extent, comparison.scene->layer().size, comparison.pattern->layer().size,
            searched ? std::optional(at_level(*searched, level).grown(std::min(level, 1))) : std::nullopt);
        ScoreMap map(placements.all);
        correlator.fill(comparison, Method::rough, placements.computed, map, control);
        show(map_painter(comparison, level, map, settings.output, inputs.origin, control));
      });
    };
  };
}

Previewer find_previewer(const Procedure& procedure) {
  return [&procedure, cache = InputCache()](const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const FindSettings settings(procedure, call.arguments);
    const Roles roles(call);
    const Inputs inputs = cache.read(roles, moved);
    const bool linear = host::describe_image(call.image).linear;
    return [=, searched = roles.searched_area(inputs.origin)](Correlator& correlator, const Control& control,
                                                              const auto& show) {
      const Comparison full = inputs.compare(settings.terms, control);
      const Rect scene = inputs.scene.rect();
      const int shown = level_within(scene, quick_pixels);
      const Raster backdrop = read_raster(*full.scene, scene, inputs.scene.colours(), shown);
      const std::vector<Spot> outline = find::Shape(inputs.pattern).outline();
      in_stages(full, [&](const Comparison& comparison, int level) {
        find::Options options = settings.options;
        options.centres = reduced_area(searched, level);
        const find::Findings findings = find::find_matches(correlator, comparison, options, control);
        // More would only cover the picture.
        std::vector<Pose> poses(std::min<std::size_t>(findings.matches.size(), 3000));
        for (std::size_t i = 0; i < poses.size(); ++i)
          poses[i] = findings.matches[i].pose.between_levels(-level, -level);
        show([=, caption = count_caption(findings, options, level > 0)](const Rect& room) -> Preview {
          const Pose view = Sketch::fitting(scene, room);
          Sketch sketch(room);
          sketch.paint(backdrop, view.between_levels(shown, 0), linear);
          if (searched) sketch.dim_outside(view.bounds_of(*searched));
          std::vector<Pose> seen = poses;
          for (Pose& pose : seen) pose = view.after(pose);
          sketch.outline(outline, seen);
          return {sketch, caption, poses.empty() && level == 0};
        });
      });
    };
  };
}

}  // namespace correlate::gimp
