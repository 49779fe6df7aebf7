#include "find/edge_tracker.h"

#include "core/quantile.h"
#include "correlate/exact_score.h"

namespace correlate::find {
namespace {

struct EdgePoint {
  Spot place;  // in the pattern's own pixels
  Spot direction;
  double share = 0;
};

// At most `most` points that stand for all, by systematic sampling. A copy scores the sum of share ×
// agreement.
std::vector<EdgePoint> edge_points(const Raster& directions, int level, int most) {
  const double step = directions.total_weight() / most,
               copy = std::max(mean_product(directions, directions), 0.25);
  std::vector<EdgePoint> points;
  double owed = step / 2;
  for (int y = directions.bounds().y; step > 0 && y < directions.bounds().bottom(); ++y) {
    for (int x = directions.bounds().x; x < directions.bounds().right(); ++x) {
      const double draws = std::floor((owed += directions.weight({x, y})) / step);
      owed -= draws * step;
      if (draws > 0)
        points.push_back({std::ldexp(1.0, level) * Spot(x + 0.5, y + 0.5),
                          {*directions.at(0, x, y), *directions.at(1, x, y)},
                          draws / (most * copy)});
    }
  }
  return points;
}

// A scene's structure tensor at one level. It is interpolated before it is normalised, so that an edge
// between two pixels counts in full.
struct EdgeField {
  Raster tensor;
  int level;

  // Calls `visit` with each point that lands on the scene, its product with the tensor there, and the trace.
  void sample(std::span<const EdgePoint> points, const Transform& pose, const auto& visit) const {
    const Spot turn = std::ldexp(1.0, -level) * pose.turn(),
               shift = std::ldexp(1.0, -level) * pose.shift() - Spot(0.5, 0.5);
    const Spot twice = pose.turn() * pose.turn() / std::norm(pose.turn());
    const Rect& all = tensor.bounds();
    for (const EdgePoint& point : points) {
      const double u = turn.real() * point.place.real() - turn.imag() * point.place.imag() + shift.real(),
                   v = turn.imag() * point.place.real() + turn.real() * point.place.imag() + shift.imag();
      if (u < all.x - 0.5 || v < all.y - 0.5 || u > all.right() - 0.5 || v > all.bottom() - 0.5) continue;
      const int x = std::max(static_cast<int>(u), all.x), y = std::max(static_cast<int>(v), all.y);
      const std::ptrdiff_t right = x + 1 < all.right() ? 1 : 0,
                           down = y + 1 < all.bottom() ? tensor.pitch() : 0;
      const auto across = static_cast<float>(std::max(u - x, 0.0)),
                 along = static_cast<float>(std::max(v - y, 0.0));
      const auto at = [&](int plane) {
        const float* first = tensor.at(plane, x, y);
        const float top = first[0] + across * (first[right] - first[0]),
                    bottom = first[down] + across * (first[down + right] - first[down]);
        return top + along * (bottom - top);
      };
      if (tensor.weighted() && at(3) < 0.5F) continue;
      const double a = point.direction.real(), b = point.direction.imag();
      visit(point,
            (twice.real() * a - twice.imag() * b) * at(0) + (twice.imag() * a + twice.real() * b) * at(1),
            at(2));
    }
  }
};

class EdgeTracker {
 public:
  EdgeTracker(const Comparison& comparison, const Model& model, const Options& options,
              const CoarseSearch& coarse)
      : comparison_(comparison), model_(model), options_(options), coarse_(coarse) {
    for (int level = 0; level < model.levels(); ++level) {
      few_.push_back(edge_points(model.level(level), level, 256));
      many_.push_back(edge_points(model.level(level), level, 4096));
    }
  }

  std::optional<Found> operator()(const Lead& lead, bool hopeful) const {
    Found found = lead.found;
    // An enlarged copy has edges as wide as the pattern's only where the scene is reduced to match.
    const int last = std::clamp(static_cast<int>(std::lround(std::log2(found.pose.scale()))), 0, lead.level);
    EdgeField field{{}, -1};
    for (int level = lead.level; level >= last; --level) {
      field = field_around(found.pose, level, level == lead.level);
      found = climbed(field, few_, found.pose, faint_slope * faint_slope, 0.5, 0.2);
      if (hopeful && found.score < (level > last ? 0.6 : 0.8) * options_.threshold)
        return Found{found.pose, -HUGE_VAL};
    }
    // A normalised direction is the same all across a wide edge. The last climb weighs by the edge's
    // strength, which peaks in its middle.
    std::vector<float> traces{0};
    field.sample(points_for(few_, found.pose, last), found.pose,
                 [&](const EdgePoint&, double, float trace) { traces.push_back(trace); });
    const Transform pose =
        climbed(field, many_, found.pose, quantile(traces, 1, 2) + faint_slope * faint_slope, 0.25, 0.03)
            .pose;
    std::optional<Found> best = scored(field, pose);
    if (const auto whole = pose.snapped(model_.rect(), 0.3))
      if (const auto other = scored(field, *whole); other && (!best || other->score >= best->score - 0.01))
        best = other;
    return best;
  }

 private:
  using Levels = std::vector<std::vector<EdgePoint>>;

  [[nodiscard]] EdgeField field_around(const Transform& pose, int level, bool searched) const {
    const Rect place = pose.bounds_of(model_.rect());
    const Comparison::Edges& edges = comparison_.edges.value();
    const Raster picture =
        searched && level > 0
            ? coarse_.scene_levels.at(level).cropped(at_level(place, level).grown(5))
            : scene_around(*comparison_.scene, place, edges.channels, level, edges.pattern.gain());
    return {picture.bounds().empty() ? picture : structure_tensor(picture, picture.bounds()), level};
  }

  [[nodiscard]] const std::vector<EdgePoint>& points_for(const Levels& levels, const Transform& pose,
                                                         int level) const {
    return levels[model_.level_for(pose.scale(), level)];
  }

  // Returns the score, and the share of the edges that lie on the scene.
  static std::pair<double, double> agreement(const EdgeField& field, std::span<const EdgePoint> points,
                                             const Transform& pose, float faint) {
    double sum = 0, landed = 0, all = 1e-30;
    for (const EdgePoint& point : points) all += point.share;
    field.sample(points, pose, [&](const EdgePoint& point, double product, float trace) {
      sum += point.share * product / (trace + faint);
      landed += point.share;
    });
    return {std::min(sum / std::max(landed / all, 0.5), 1.0), landed / all};
  }

  // Steps are in the pixels of the field.
  [[nodiscard]] Found climbed(const EdgeField& field, const Levels& levels, const Transform& start,
                              float faint, double step, double least_step) const {
    const std::vector<EdgePoint>& points = points_for(levels, start, field.level);
    const double pixel = std::ldexp(1 / start.scale(), field.level);
    const auto at = [&](const Transform& pose) {
      return Found{pose, agreement(field, points, pose, faint).first};
    };
    return polished(at(start), step * pixel, least_step * pixel, model_, [&](const Transform& pose) {
      return within_limits(pose, model_, options_).turn() == pose.turn() ? std::optional(at(pose))
                                                                         : std::nullopt;
    });
  }

  [[nodiscard]] std::optional<Found> scored(const EdgeField& field, const Transform& pose) const {
    const auto [score, share] =
        agreement(field, points_for(many_, pose, field.level), pose, faint_slope * faint_slope);
    if (!is_allowed(pose, model_, options_) || share < 0.98 * comparison_.min_overlap) return std::nullopt;
    const bool on_pixels = pose.is_shift() && pose.snapped(model_.rect(), 0);
    return Found{pose, on_pixels ? exact_score(comparison_, pixel_at(pose.shift())).score : score};
  }

  const Comparison& comparison_;
  const Model& model_;
  const Options& options_;
  const CoarseSearch& coarse_;
  Levels few_, many_;
};

}  // namespace

Follow edge_tracker(const Comparison& comparison, const Model& model, const Options& options,
                    const CoarseSearch& coarse) {
  return EdgeTracker(comparison, model, options, coarse);
}

}  // namespace correlate::find
