#include "align/stack.h"

#include <numeric>
#include <set>

#include "resample/resample.h"

namespace correlate::align {
namespace {

class Stack {
 public:
  explicit Stack(Job& job)
      : job_(job),
        reference_(job.layers.reference),
        poses_(job.count()),
        placements_(job.count(), {Failure::no_match, {}}) {
    poses_[reference_] = Pose{};
    placements_[reference_] = {std::nullopt, {}, 1};
    if (const auto& area = job.layers.feature) {
      const PreparedLayer weights(
          {area->size(), 1, job.layers.feature_weights, job.layers.feature_weights, {}});
      feature_weights_ = read_raster(weights, weights.layer().rect(), 1).moved(area->x, area->y);
      feature_.emplace(feature_in(reference_));
      if (feature_->count() == 0 || is_flat(feature_->level(0))) throw Error(Fault::blank_reference);
    }
  }

  std::vector<Placement> align() {
    const std::vector<int> order = nearest_first(reference_);
    for (int done = 0; const int index : order) {
      if (job_.frames.blank(index)) placements_[index].failure = Failure::blank;
      attempt(index, reference_);
      job_.tell(0.95 * ++done / static_cast<double>(order.size()));
    }
    for (bool progressed = true; std::exchange(progressed, false);)
      for (const int index : order) progressed |= attempt_neighbours(index);
    for (const int index : order) attempt(index, reference_, Effort::last_resort);
    return placements_;
  }

 private:
  static bool is_flat(const Raster& raster) { return raster.prepared()->survey().whole().one_colour(1); }

  [[nodiscard]] std::vector<int> nearest_first(int centre) const {
    std::vector<int> order(job_.count());
    std::iota(order.begin(), order.end(), 0);
    std::erase(order, centre);
    std::ranges::stable_sort(order, {}, [centre](int index) { return std::abs(index - centre); });
    return order;
  }

  // The selected feature as a placed layer shows it, where it is in the reference.
  Frame feature_in(int index) {
    return Frame([this, index] {
      return resampled(job_.frames[index].level(0), poses_[index]->inverse(), feature_weights_.bounds())
          .weighted_by(feature_weights_);
    });
  }

  bool attempt_neighbours(int index) {
    constexpr int most_neighbours = 3;
    for (int tried = 0; const int other : nearest_first(index))
      if (poses_[other] && other != reference_ && tried++ < most_neighbours && attempt(index, other))
        return true;
    return false;
  }

  bool attempt(int index, int partner, Effort effort = Effort::thorough) {
    Placement& placement = placements_[index];
    if (poses_[index] || placement.failure == Failure::blank ||
        !tried_.emplace(index, partner, effort).second)
      return false;
    std::optional<Frame> borrowed;
    if (feature_ && partner != reference_ && borrowed.emplace(feature_in(partner)).count() == 0) return false;
    Frame& fixed = borrowed ? *borrowed : feature_ ? *feature_ : job_.frames[partner];
    const Pose fixed_pose = feature_ ? Pose{} : *poses_[partner];
    Frame& moving = job_.frames[index];
    const Spot centre = centre_of(moving.bounds());
    const Pose home = Pose::taking(centre, fixed_pose.inverse()(job_.home(index, reference_)(centre)), 1);

    const Verdict verdict = match(job_.pair(fixed, moving, home), effort);
    if (const auto* failure = std::get_if<Failure>(&verdict)) {
      placement.failure = std::max(*placement.failure, *failure);
      return false;
    }
    const Pose pose = fixed_pose.after(std::get<Link>(verdict).pose);
    placement = job_.place(index, pose, fixed, feature_ ? fixed_pose : job_.constrained(partner, fixed_pose));
    if (!placement.failure) poses_[index] = pose;
    return !placement.failure;
  }

  Job& job_;
  int reference_;
  Raster feature_weights_;
  std::optional<Frame> feature_;
  std::vector<std::optional<Pose>> poses_;
  std::vector<Placement> placements_;
  std::set<std::tuple<int, int, Effort>> tried_;
};

}  // namespace

std::vector<Placement> align_stack(Job& job) {
  return Stack(job).align();
}

}  // namespace correlate::align
