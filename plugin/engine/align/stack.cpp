#include "align/stack.h"

#include <numeric>
#include <set>

#include "resample/resample.h"

namespace correlate::align {
namespace {

// A layer that does not match the reference is tried against this many placed layers, the nearest first.
constexpr int most_neighbours = 3;

class Stack {
 public:
  explicit Stack(Alignment& alignment)
      : alignment_(alignment),
        reference_(alignment.layers.reference),
        poses_(alignment.count()),
        placements_(alignment.count(), {Failure::no_match}) {
    poses_[reference_] = Transform();
    placements_[reference_] = {.failure = std::nullopt, .score = 1};
    if (const auto& area = alignment.layers.feature) {
      const PreparedLayer weights(
          {area->size(), 1, alignment.layers.feature_weights, alignment.layers.feature_weights, {}});
      feature_weights_ = read_raster(weights, weights.layer().rect(), 1).moved(area->x, area->y);
      feature_.emplace(feature_in(reference_));
      if (feature_->count() == 0 || is_flat(feature_->level(0))) throw Error(Fault::blank_reference);
    }
  }

  std::vector<Placement> align() {
    const std::vector<int> order = nearest_first(reference_);
    // Builds the reference's pyramid now, while the host is still reading the next layer.
    reference_frame().level(level_within(reference_frame().bounds(), Pyramid::small_area));
    for (int done = 0; const int index : order) {
      attempt(index, reference_, Effort::thorough);
      alignment_.tell(0.95 * ++done / static_cast<double>(order.size()));
    }
    for (bool progressed = true; std::exchange(progressed, false);)
      for (const int index : order) progressed |= attempt_neighbours(index);
    for (const int index : order)
      if (placements_[index].failure == Failure::no_match)
        placements_[index].failure = diagnose(pair(index, reference_frame(), {}));
    return placements_;
  }

 private:
  static bool is_flat(const Raster& raster) { return raster.prepared()->survey().whole().one_colour(1); }

  [[nodiscard]] std::vector<int> nearest_first(int centre) const {
    std::vector<int> order(alignment_.count());
    std::iota(order.begin(), order.end(), 0);
    std::erase(order, centre);
    std::ranges::stable_sort(order, {}, [centre](int index) { return std::abs(index - centre); });
    return order;
  }

  // The selected feature, cut from a placed layer and resampled into the reference's coordinates.
  Frame feature_in(int index) {
    return Frame(feature_weights_.bounds(), [this, index](int) {
      return resampled(alignment_.frames[index].level(0), poses_[index]->inverse(), feature_weights_.bounds())
          .weighted_by(feature_weights_);
    });
  }

  Frame& reference_frame() { return feature_ ? *feature_ : alignment_.frames[reference_]; }

  FramePair pair(int index, Frame& fixed, const Transform& fixed_pose) {
    Frame& moving = alignment_.frames[index];
    const Spot centre = centre_of(moving.bounds());
    return alignment_.pair(
        fixed, moving,
        Transform::taking(centre, fixed_pose.inverse()(alignment_.home(index, reference_)(centre)), 1));
  }

  bool attempt_neighbours(int index) {
    for (int tried = 0; const int other : nearest_first(index))
      if (poses_[other] && other != reference_ && tried++ < most_neighbours &&
          attempt(index, other, Effort::usual))
        return true;
    return false;
  }

  bool attempt(int index, int partner, Effort effort) {
    Placement& placement = placements_[index];
    if (poses_[index] || placement.failure == Failure::blank || !tried_.emplace(index, partner).second)
      return false;
    std::optional<Frame> borrowed;
    if (feature_ && partner != reference_ && borrowed.emplace(feature_in(partner)).count() == 0) return false;
    Frame& fixed = borrowed                ? *borrowed
                   : partner == reference_ ? reference_frame()
                                           : alignment_.frames[partner];
    // This check loads the frame, which may evict another. It comes after the partner is fetched, so that the
    // partner is the most recently used and stays.
    if (alignment_.frames.blank(index)) {
      placement.failure = Failure::blank;
      return false;
    }
    const Transform fixed_pose = feature_ ? Transform() : *poses_[partner];
    const Outcome outcome =
        register_pair(alignment_.explained(pair(index, fixed, fixed_pose), index, partner), effort);
    if (const auto* failure = std::get_if<Failure>(&outcome)) {
      placement.failure = std::max(*placement.failure, *failure);
      return false;
    }
    const auto& measured = std::get<Registration>(outcome);
    const Transform pose = fixed_pose.after(measured.transform);
    placement =
        alignment_.place(index, pose, {{{fixed, feature_ ? Warp() : alignment_.warp_of(partner), measured}}});
    if (!placement.failure) poses_[index] = pose;
    return !placement.failure;
  }

  Alignment& alignment_;
  int reference_;
  Raster feature_weights_;
  std::optional<Frame> feature_;
  std::vector<std::optional<Transform>> poses_;
  std::vector<Placement> placements_;
  std::set<std::pair<int, int>> tried_;
};

}  // namespace

std::vector<Placement> align_stack(Alignment& alignment) {
  return Stack(alignment).align();
}

}  // namespace correlate::align
