#include "filters/map/map_preview.h"

#include "correlate/best_match.h"
#include "correlate/peaks.h"
#include "filters/preview/backdrop.h"
#include "filters/preview/stages.h"
#include "jobs/heat_ramp.h"
#include "jobs/limits.h"
#include "jobs/map.h"
#include "jobs/tile.h"
#include "jobs/wording.h"

namespace correlate::gimp {
namespace {

constexpr int legend_height = 26;

struct MapPainter {
  Backdrop backdrop;
  ScoreMap map;
  Transform on_canvas;  // of the map's pixels
  Output output;
  double score_unit;  // what a reduced map's scores are multiplied by
  Rect best;          // on the canvas
  std::string caption;
  bool warns;

  Preview operator()(const Look& look, const Control&) const {
    const Rect room{0, 0, look.room.width, look.room.height - legend_height},
        subject = on_canvas.bounds_of(map.placements());
    const Transform view = look.view.value_or(Sketch::fitting(subject, room)), unmoved;
    Sketch sketch(look.room);
    if (look.before || output == Output::peaks) backdrop.paint(sketch, view, look);
    if (!look.before) paint_scores(sketch, view.after(on_canvas), room);
    const Rect mark = view.bounds_of(best);
    sketch.outline(corners_of(mark.grown(std::max(5 - std::min(mark.width, mark.height) / 2, 0))),
                   {&unmoved, 1});
    if (!look.before) paint_legend(sketch, {0, room.height, room.width, legend_height});
    return {sketch, caption, warns, view, subject};
  }

  [[nodiscard]] Sketch::Colour colour_of(double share) const {
    if (!is_coloured(output)) return {share, share, share, 1};
    const auto [red, green, blue] = heat_colour(share);
    return {srgb_encoding.stored_for(red), srgb_encoding.stored_for(green), srgb_encoding.stored_for(blue),
            output == Output::peaks ? glow_alpha(share) : 1};
  }

  // Each pixel shows the highest score under it, or a sharp peak would vanish.
  void paint_scores(Sketch& sketch, const Transform& view, const Rect& room) const {
    const double low = map.lowest(), range = map.highest() - low;
    const Transform back = view.inverse();
    const auto colour_at = [&](Point at) -> Sketch::Colour {
      const Rect under = intersection(back.bounds_of({at.x, at.y, 1, 1}), map.placements());
      double highest = -HUGE_VAL;
      for (int y = under.y; y < under.bottom(); ++y)
        for (const float value : std::span(map.data() + map.placements().index_of(under.x, y), under.width))
          if (is_scored(value)) highest = std::max<double>(highest, value);
      return highest < low ? Sketch::Colour{} : colour_of(range > 0 ? (highest - low) / range : 0);
    };
    const Rect shown = intersection(view.bounds_of(map.placements()), room);
    output == Output::peaks ? sketch.tint(shown, colour_at) : sketch.paint(shown, colour_at);
  }

  void paint_legend(Sketch& sketch, const Rect& area) const {
    const Rect bar{area.x, area.y + 4, area.width, area.height - 4};
    sketch.paint(bar, [&](Point at) { return colour_of((at.x - bar.x) / (bar.width - 1.0)); });
    const double middle = centre_of(bar).imag();
    sketch.label(format(_("Worst match: %.3g"), score_unit * map.lowest()), Spot(bar.x, middle));
    sketch.label(format(_("Best match: %.3g"), score_unit * map.highest()), Spot(bar.right(), middle));
  }
};

// The best peak at which the pattern does not mostly cover the place that it was cut from.
std::optional<Match> best_other_match(const Comparison& comparison, const ScoreMap& map, Point own) {
  const Rect pattern = comparison.pattern->layer().rect();
  const std::optional<Point> peak = highest_peak(map, map.placements(), [&](Point at) {
    return 4 * intersection(pattern.moved(at.x, at.y), pattern.moved(own.x, own.y)).area() <= pattern.area();
  });
  if (!peak) return std::nullopt;
  const auto [dx, dy] = peak_offset(map, *peak, comparison.measure);
  return Match{*peak, peak->x + dx, peak->y + dy, map.at(peak->x, peak->y)};
}

std::string repeat_of(Correlator& correlator, const PreparedLayer& layer, const Control& control) {
  const std::optional<retouch::Lattice> lattice =
      retouch::lattice_of(correlator, layer, layer.layer().rect(), control);
  return lattice && !lattice->is_loose
             ? repeat_message(*lattice) + ' ' + _("Make Seamless Tile cuts one repeat out.")
             : _("It has no regular repeat.");
}

// `repeat` is the caption for a layer that meets itself.
PreviewPainter preview_of_map(const Comparison& comparison, int level, const ScoreMap& map, Output output,
                              const Backdrop& backdrop, const Inputs& inputs, const std::string& repeat,
                              const Control& control) {
  const Point origin = inputs.origin;
  const std::optional<Match> other =
      inputs.cut_from
          ? best_other_match(comparison, map, {inputs.cut_from->x >> level, inputs.cut_from->y >> level})
          : std::nullopt;
  const std::optional<Match> best = other ? other : best_match(comparison, map, control);
  if (!best) return warning_alone(lack_of_overlap_message());
  const double side = std::ldexp(1.0, level), x = origin.x + side * best->x, y = origin.y + side * best->y;
  // `raw` is a sum over the pixels.
  const double unit = comparison.measure == Measure::raw ? side * side : 1, score = unit * best->score;
  std::string caption =
      other
          ? format(
                _("The best match other than the selection itself is near %.0f, %.0f, with a score of %.2g"),
                x, y, score)
      : level > 0 ? format(_("Best match near %.0f, %.0f, with a score of about %.2g"), x, y, score)
                  : format(_("Best match at %.1f, %.1f, with a score of %.4g"), x, y, score);
  const Rect pattern = comparison.pattern->layer().rect(), scene = comparison.scene->layer().rect();
  const Rect place =
      pattern.moved(static_cast<int>(std::lround(best->x)), static_cast<int>(std::lround(best->y)));
  const bool overhangs =
      2 * pattern.area() < scene.area() && 10 * intersection(place, scene).area() < 9 * pattern.area();
  if (overhangs)
    caption += std::string(". ") + _("It hangs over the edge; a minimum overlap of 100 % rules that out.");
  const Size room{std::abs(scene.width - pattern.width) + 1, std::abs(scene.height - pattern.height) + 1};
  const bool cramped =
      comparison.min_overlap > 0.99 && comparison.measure != Measure::raw && 100 * room.area() < scene.area();
  if (!repeat.empty()) caption = repeat.substr(0, repeat.size() - 1);
  if (cramped)
    caption +=
        std::string(". ") + _("Hardly any place has a score; lower the minimum overlap, under Advanced.");
  const Transform enlarged = Transform::taking(0, spot_of(origin), side);
  return MapPainter{backdrop,
                    map,
                    enlarged.after(Transform::translation(spot_of(map_anchor(Extent::same, pattern.size())))),
                    output,
                    unit,
                    enlarged.bounds_of(place),
                    comparison.is_flat() ? flat_pattern_warning() : caption,
                    comparison.is_flat()};
}

}  // namespace

Previewer map_previewer(const Procedure& procedure) {
  return [&procedure, cache = InputCache()](const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const MapSettings settings(procedure, call.arguments);
    const Roles roles(call);
    const Inputs inputs = cache.read(roles, moved);
    const std::optional<Rect> searched = inputs.searched;
    check_size(MapPlacements(settings.extent, inputs.scene.size, inputs.pattern.size, searched).all.size());
    return [=, appearance = Appearance::of(call.image)](Correlator& correlator, const Control& control,
                                                        const auto& show) {
      const Comparison full = inputs.compare(settings.terms, control);
      const Backdrop backdrop(full.scene, inputs.origin, appearance);
      const std::string repeat = inputs.pattern.pixels.data == inputs.scene.pixels.data
                                     ? repeat_of(correlator, *full.scene, control)
                                     : "";
      in_stages(full, [&](const Comparison& comparison, int level) {
        const MapPlacements placements(
            settings.extent, comparison.scene->layer().size, comparison.pattern->layer().size,
            searched ? std::optional(at_level(*searched, level).grown(std::min(level, 1))) : std::nullopt);
        ScoreMap map(placements.all);
        correlator.fill(comparison, Method::rough, placements.computed, map, control);
        show(preview_of_map(comparison, level, map, settings.output, backdrop, inputs, repeat, control));
      });
    };
  };
}

}  // namespace correlate::gimp
