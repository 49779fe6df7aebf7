#include "find/turned.h"

#include "core/parallel.h"
#include "correlate/exact_score.h"
#include "find/coarse_search.h"
#include "find/suppression.h"
#include "register/overlap_score.h"
#include "register/refine.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

// Follows leads down to the scene's own pixels.
class Tracker {
 public:
  Tracker(const Comparison& comparison, const Model& model, double gain, const Options& options,
          const CoarseSearch& coarse)
      : comparison_(comparison), model_(model), gain_(gain), options_(options), coarse_(coarse) {}

  // None if it leads outside the limits. With `hopeful`, it gives up on a lead that is not going to reach the
  // threshold, and scores it minus infinity.
  [[nodiscard]] std::optional<Found> follow(const Lead& lead, bool hopeful) const {
    Transform pose = lead.found.pose;
    bool steered = false;
    for (int level = lead.level; level >= 0; --level) {
      // A pattern that is reduced more than its copy loses the detail to steer by.
      const int own = model_.level_for(pose.scale() * 1.25, level);
      const bool last = level == 0 || own == 0 || model_.level(own).bounds().area() > 10'000;
      const Raster scene = level == lead.level ? coarse_.scene_levels.at(level) : scene_around(pose, level);
      const auto refined = [&](MotionModel motion) {
        const Raster& pattern = model_.level(own);
        const registration::Refined result = registration::refine(
            {pattern, scene, {pattern.bounds()}, {}}, pose.between_levels(own, level).inverse(),
            {motion, std::nullopt, last ? 0.01 : 0.1, last ? 8 : 3});
        pose = result.transform.inverse().between_levels(-own, -level);
        return result.correlation;
      };
      const double correlation = refined(motion_model());
      steered = correlation != 0;
      if (const Transform allowed = within_limits(pose); allowed.turn() != pose.turn()) {
        pose = allowed;
        refined(models::shift);
      }
      if (last) break;
      // A smoothed and reduced copy fits better than the copy itself, if anything.
      if (hopeful && comparison_.measure == Measure::normalized && correlation < options_.threshold - 0.05)
        return Found{pose, -HUGE_VAL};
    }
    const Raster scene = scene_around(pose, 0);
    std::optional<Found> found = scored(scene, pose);
    if (found && !steered) found = polished(*found, std::ldexp(0.5, lead.level));
    const auto whole = (found ? found->pose : pose).snapped(model_.rect(), 0.3);
    if (const auto other = whole ? scored(scene, *whole) : std::nullopt;
        other && (!found || other->score >= found->score))
      return other;
    return found;
  }

 private:
  [[nodiscard]] MotionModel motion_model() const {
    if (options_.max_scale == 1) return models::rigid;
    return options_.max_angle > 0 ? models::similarity : MotionModel{MotionModel::zoom};
  }

  [[nodiscard]] Raster scene_around(const Transform& pose, int level) const {
    const Rect area = at_level(pose.bounds_of(model_.rect()), level).grown(6);
    const Rect pixels{area.x * (1 << level), area.y * (1 << level), area.width << level,
                      area.height << level};
    const bool inside = !intersection(pixels, comparison_.scene->layer().rect()).empty();
    return read_raster(*comparison_.scene, inside ? pixels : Rect{0, 0, 1, 1}, comparison_.channels, level,
                       gain_);
  }

  [[nodiscard]] Transform within_limits(const Transform& pose) const {
    const double angle = std::clamp(pose.degrees(), -options_.max_angle, options_.max_angle);
    const double scale = std::clamp(pose.scale(), 1 / options_.max_scale, options_.max_scale);
    // A pose that was put on a limit may be a rounding past it.
    if (std::abs(angle - pose.degrees()) < 1e-9 && std::abs(scale - pose.scale()) < 1e-12) return pose;
    const Spot centre = centre_of(model_.rect());
    return Transform::taking(centre, pose(centre), std::polar(scale, angle * degree));
  }

  // The pattern is drawn on the scene's pixels. None if too little of it lies on them.
  [[nodiscard]] std::optional<Found> scored(const Raster& scene, const Transform& pose) const {
    const Point centre = pixel_at(pose(centre_of(model_.rect())));
    if (within_limits(pose).turn() != pose.turn() ||
        (options_.centres && !options_.centres->contains({centre.x, centre.y, 1, 1})))
      return std::nullopt;
    const int own = model_.level_for(pose.scale() * 1.1, 0);
    const Raster drawn =
        resampled(model_.plain(own), pose.inverse().between_levels(0, own), pose.bounds_of(model_.rect()));
    const bool whole = pose.snapped(model_.rect(), 0).has_value();
    const OverlapScore posed =
        overlap_score(scene, whole ? drawn : without_rim(drawn), {}, comparison_.measure);
    const double smaller =
        std::min(drawn.count(), static_cast<double>(comparison_.scene->survey().whole().count));
    // A turned copy's outermost pixels are a matter of rounding.
    if (posed.count == 0 || posed.count < comparison_.min_overlap * smaller * (whole ? 1 : 0.98))
      return std::nullopt;
    return Found{pose, whole && pose.is_shift() ? exact_score(comparison_, pixel_at(pose.shift())).score
                                                : posed.score};
  }

  // A pattern of one colour has no gradients to steer by, so this tries small steps in turn.
  [[nodiscard]] Found polished(Found found, double step) const {
    const Raster scene = scene_around(found.pose, 0);
    const Spot centre = centre_of(model_.rect());
    for (int tries = 0; step > 0.1 && found.score < 1 && tries < 40; ++tries) {
      const Found before = found;
      for (const Spot way : {Spot(1, 0), Spot(-1, 0), Spot(0, 1), Spot(0, -1)}) {
        const Transform turned = Transform::taking(centre, centre, std::exp(way * (step / model_.spread())));
        for (const Transform& move : {Transform::translation(way * step), turned})
          if (const auto other = scored(scene, found.pose.after(move)); other && other->score > found.score)
            found = *other;
      }
      if (found.score == before.score) step /= 2;
    }
    return found;
  }

  const Comparison& comparison_;
  const Model& model_;
  double gain_;
  const Options& options_;
  const CoarseSearch& coarse_;
};

}  // namespace

Findings with_turned(Findings findings, Correlator& correlator, const Comparison& comparison,
                     const Options& options, const Control& control, Span span) {
  const double gain = comparison.measure == Measure::difference ? 1 : safe_gain(*comparison.pattern);
  const Model model(comparison, gain);
  const Span searching = span.part(0, 0.7), following = span.part(0.7, 1);
  const CoarseSearch coarse =
      search_coarsely(correlator, comparison, model, gain, options, control, searching);
  const Tracker tracker(comparison, model, gain, options, coarse);
  const Footprint footprint(*comparison.pattern);

  // The leads are in order, so a long run of false ones, or a full list, means that the rest are no better.
  constexpr std::size_t batch = 128, most_fruitless = 2048;
  std::vector<Found> all = findings.matches;
  DistinctMatches distinct(footprint, options.max_scale);
  const std::size_t enough = 2 * std::size_t(options.max_matches) + 32;
  for (std::size_t first = 0, fruitless = 0;
       first < coarse.leads.size() && fruitless < most_fruitless && distinct.members().size() < enough;
       first += batch) {
    std::vector<std::optional<Found>> results(std::min(batch, coarse.leads.size() - first));
    parallel_for(static_cast<int>(results.size()), [&](int i) {
      control.check();
      // The first few are followed to the end in any case, to tell the best score there was.
      results[i] = tracker.follow(coarse.leads[first + i], first + i >= 4);
    });
    for (const std::optional<Found>& found : results) {
      if (!found) continue;
      if (found->score > findings.best.value_or(-HUGE_VAL)) findings.best = found->score;
      if (found->score < options.threshold) {
        ++fruitless;
        continue;
      }
      all.push_back(*found);
      if (distinct.excludes(found->pose)) continue;
      distinct.add(*found);
      fruitless = 0;
    }
    control.tell(Phase::correlating,
                 following.at(static_cast<double>(first) / static_cast<double>(coarse.leads.size())));
  }

  std::ranges::sort(all, comes_first);
  DistinctMatches chosen(footprint, options.max_scale);
  for (const Found& found : all)
    if (std::ssize(chosen.members()) < options.max_matches && !chosen.excludes(found.pose)) chosen.add(found);
  findings.matches = chosen.members();
  return findings;
}

}  // namespace correlate::find
