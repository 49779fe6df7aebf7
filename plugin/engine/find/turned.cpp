#include "find/turned.h"

#include "core/parallel.h"
#include "correlate/exact_score.h"
#include "find/edge_tracker.h"
#include "find/suppression.h"
#include "find/symmetries.h"
#include "register/overlap_score.h"
#include "register/refine.h"
#include "resample/resample.h"

namespace correlate::find {
namespace {

// When to give up on a lead. Reducing a copy rarely lowers its NCC, so once refined it is at most
// `reduced_loss` under the threshold. Before it is refined on that level, it may be `unrefined_loss` lower
// still.
constexpr double reduced_loss = 0.05, unrefined_loss = 0.04;
// A match is followed again from the best of its symmetrical poses, unless that starts this much lower.
constexpr double symmetry_slack = 0.02;
// Refinement stops at the first level on which the pattern has more pixels than this.
constexpr std::size_t ample_area = 10'000;

// Follows leads with the refiner that Align uses.
class Tracker {
 public:
  Tracker(const Comparison& comparison, const Model& model, double gain, const Options& options,
          const CoarseSearch& coarse, const Control& control)
      : comparison_(comparison), model_(model), gain_(gain), options_(options), coarse_(coarse) {
    for (int level = 0; level < model.levels(); ++level) {
      const registration::Patches whole{model.level(level), {}, {model.level(level).bounds()}, {}};
      const bool usual = whole.fixed.bounds().area() <= 4 * ample_area;
      patches_.push_back(usual ? registration::with_templates(whole) : whole);
    }
    if (options.max_angle > 0) symmetries_ = near_symmetries_of(model, 2 * options.max_angle, control);
  }

  std::optional<Found> operator()(const Lead& lead, bool hopeful) const {
    const std::optional<Found> found = followed(lead, hopeful);
    if (!found || found->score == -HUGE_VAL || found->score == 1) return found;
    Found rival{found->pose, -HUGE_VAL};
    for (const Transform& turn : symmetries_) {
      const Transform pose = found->pose.after(turn);
      if (const auto other = scored(scene_around(pose, 0), pose); other && other->score > rival.score)
        rival = *other;
    }
    if (rival.score < found->score - symmetry_slack) return found;
    const std::optional<Found> other = followed({rival, lead.level}, hopeful);
    return other && other->score > found->score ? other : found;
  }

 private:
  [[nodiscard]] std::optional<Found> followed(const Lead& lead, bool hopeful) const {
    Transform pose = lead.found.pose;
    bool steered = false;
    const double needed =
        hopeful && comparison_.measure == Measure::normalized ? options_.threshold - reduced_loss : -1;
    for (int level = lead.level; level >= 0; --level) {
      // A pattern that is reduced more than its copy loses the detail to steer by.
      const int own = model_.level_for(pose.scale() * 1.25, level);
      const bool last = level == 0 || own == 0 || model_.level(own).bounds().area() > ample_area;
      registration::Patches patches = patches_[own];
      patches.moving =
          coarse_.scene_levels.contains(level) ? coarse_.scene_levels.at(level) : scene_around(pose, level);
      const auto refined = [&](MotionModel motion) {
        const registration::Refined result =
            registration::refine(patches, pose.between_levels(own, level).inverse(),
                                 {motion, std::nullopt, last ? 0.01 : 0.1, last ? 8 : 3,
                                  level < lead.level ? needed - unrefined_loss : -1});
        pose = result.transform.inverse().between_levels(-own, -level);
        return result.correlation;
      };
      const double correlation = refined(motion_model());
      steered = correlation != 0;
      if (const Transform allowed = within_limits(pose, model_, options_); allowed.turn() != pose.turn()) {
        pose = allowed;
        refined(models::shift);
      }
      if (last) break;
      if (correlation < needed) return Found{pose, -HUGE_VAL};
    }
    const Raster scene = scene_around(pose, 0);
    std::optional<Found> found = scored(scene, pose);
    // A pattern of one colour has no gradients to steer by.
    if (found && !steered)
      found = polished(*found, std::ldexp(0.5, lead.level), 0.1, model_,
                       [&](const Transform& other) { return scored(scene, other); });
    const auto whole = (found ? found->pose : pose).snapped(model_.rect(), 0.3);
    if (const auto other = whole ? scored(scene, *whole) : std::nullopt;
        other && (!found || other->score >= found->score))
      return other;
    return found;
  }

  [[nodiscard]] MotionModel motion_model() const {
    if (options_.max_scale == 1) return models::rigid;
    return options_.max_angle > 0 ? models::similarity : MotionModel{MotionModel::zoom};
  }

  [[nodiscard]] Raster scene_around(const Transform& pose, int level) const {
    return find::scene_around(*comparison_.scene, pose.bounds_of(model_.rect()), comparison_.channels, level,
                              gain_);
  }

  // The pattern is drawn on the scene's pixels. None if too little of it lies on them.
  [[nodiscard]] std::optional<Found> scored(const Raster& scene, const Transform& pose) const {
    if (!is_allowed(pose, model_, options_)) return std::nullopt;
    const int own = model_.level_for(pose.scale() * 1.1, 0);
    const Raster drawn =
        resampled(model_.plain(own), pose.inverse().between_levels(0, own), pose.bounds_of(model_.rect()));
    const bool whole = pose.snapped(model_.rect(), 0).has_value();
    const OverlapScore posed =
        overlap_score(scene, whole ? drawn : without_rim(drawn), {}, comparison_.measure);
    const double smaller =
        std::min(drawn.count(), static_cast<double>(comparison_.scene->survey().whole().count));
    // A turned copy may lose some outermost pixels to rounding, so its overlap gets 2 % of slack.
    if (posed.count == 0 || posed.count < comparison_.min_overlap * smaller * (whole ? 1 : 0.98))
      return std::nullopt;
    return Found{pose, whole && pose.is_shift() ? exact_score(comparison_, pixel_at(pose.shift())).score
                                                : posed.score};
  }

  const Comparison& comparison_;
  const Model& model_;
  double gain_;
  const Options& options_;
  const CoarseSearch& coarse_;
  std::vector<registration::Patches> patches_;  // for each level of the model
  std::vector<Transform> symmetries_;
};

}  // namespace

Findings with_turned(Findings findings, Correlator& correlator, const Comparison& comparison,
                     const Options& options, const Control& control, Span span) {
  const double gain = comparison.edges                            ? comparison.edges->pattern.gain()
                      : comparison.measure == Measure::difference ? 1
                                                                  : safe_gain(*comparison.pattern);
  const Model model(comparison, gain);
  const Span searching = span.part(0, 0.7), following = span.part(0.7, 1);
  const CoarseSearch coarse =
      search_coarsely(correlator, comparison, model, gain, options, control, searching);
  const Follow follow = comparison.edges ? edge_tracker(comparison, model, options, coarse)
                                         : Follow(Tracker(comparison, model, gain, options, coarse, control));
  const Footprint footprint(*comparison.pattern);

  // The leads are in order, so a long run of false ones, or a full list, means that the rest are no better.
  // That is asked after each group. Many threads take several groups at once, which changes no result.
  constexpr std::size_t group = 128, most_fruitless = 2048;
  const std::size_t batch = group * divide_up(most_workers(), 4);
  std::vector<Found> all = findings.matches;
  DistinctMatches distinct(footprint, options.max_scale);
  const std::size_t enough = 2 * std::size_t(options.max_matches) + 32;
  std::size_t first = 0, fruitless = 0;
  const auto is_over = [&] {
    return first % group == 0 && (fruitless >= most_fruitless || distinct.members().size() >= enough);
  };
  while (!is_over()) {
    const std::vector<Lead> leads =
        coarse.leads->take(std::min(batch, most_fruitless - fruitless / group * group));
    if (leads.empty()) break;
    std::vector<std::optional<Found>> results(leads.size());
    share_out(most_workers(), static_cast<int>(results.size()), [&](int, int i) {
      control.check();
      // The first few are followed to the end in any case, to tell the best score there was.
      results[i] = follow(leads[i], first + i >= 4);
    });
    for (const std::optional<Found>& found : results) {
      if (is_over()) break;
      if (++first; !found) continue;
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
    control.tell(Phase::correlating, following.at(coarse.leads->share_taken()));
  }

  std::ranges::sort(all, comes_first);
  DistinctMatches chosen(footprint, options.max_scale);
  for (const Found& found : all)
    if (std::ssize(chosen.members()) < options.max_matches && !chosen.excludes(found.pose)) chosen.add(found);
  findings.matches = chosen.members();
  return findings;
}

}  // namespace correlate::find
