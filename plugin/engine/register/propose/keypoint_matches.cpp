// RANSAC with samples of one match, since a keypoint's position, scale and direction determine a transform.
// The set of inliers is then grown by refitting with ever tighter tolerances.
#include <climits>

#include "core/parallel.h"
#include "register/propose/proposers.h"

namespace correlate::registration {
namespace {

// The most pixels of the levels at which keypoints are found.
constexpr std::size_t small_copy = 200'000, large_copy = 800'000, tilted_copy = 300'000;
// Lowe's test: the nearest descriptor must be this much nearer than the next.
constexpr double distinct_ratio = 0.85;
constexpr std::size_t most_matches = 600, most_seeds = 60, least_inliers = 5;
// An inlier's axes are within this share of their length of where the transform puts them.
constexpr double axis_tolerance = 0.6;
// An inlier is within `place_tolerance` pixels of the level, plus a share of its distance from the seed that
// shrinks in each round. The model gets richer as the inliers get more.
constexpr double place_tolerance = 3;
constexpr std::array distance_tolerances{0.25, 0.1, 0.04, 0.02};
constexpr std::size_t inliers_for_affine = 6, inliers_for_perspective = 12;

struct KeypointMatch {
  const Keypoint *fixed = nullptr, *moving = nullptr;
  double ratio = 1;

  [[nodiscard]] bool inverted() const { return fixed->dark != moving->dark; }
};

// For each query, the nearest of `all`. The next nearest must lie elsewhere in the picture.
std::vector<KeypointMatch> nearest_matches(std::span<const Keypoint> all, std::span<const Keypoint> queries) {
  std::vector<KeypointMatch> matches(all.empty() ? 0 : queries.size());
  parallel_for(static_cast<int>(matches.size()), [&](int i) {
    const Keypoint* best = all.data();
    int least = INT_MAX, next = INT_MAX;
    for (const Keypoint& other : all) {
      const int distance = queries[i].distance_to(other);
      if (distance >= next) continue;
      if (std::norm(other.place - best->place) > std::norm(best->across) + std::norm(best->down))
        next = std::max(distance, least);
      if (distance < least) std::tie(least, best) = std::pair(distance, &other);
    }
    matches[i] = {best, &queries[i], (least + 1.0) / (next + 1.0)};
  });
  return matches;
}

class Consensus {
 public:
  Consensus(const FramePair& pair, int level, std::vector<KeypointMatch> matches)
      : pair_(pair), level_(level), matches_(std::move(matches)) {
    std::erase_if(matches_, [](const KeypointMatch& match) { return match.ratio > distinct_ratio; });
    std::ranges::stable_sort(matches_, {}, &KeypointMatch::ratio);
    // Keeps one match for each position, so that a point with several keypoints gets one vote.
    std::vector<KeypointMatch> distinct;
    for (const KeypointMatch& match : matches_) {
      const auto repeats = [&](const KeypointMatch& other) {
        return std::norm(other.fixed->place - match.fixed->place) < std::ldexp(4.0, 2 * level);
      };
      if (distinct.size() < most_matches && std::ranges::none_of(distinct, repeats))
        distinct.push_back(match);
    }
    matches_ = distinct;
  }

  [[nodiscard]] Proposals proposals() const {
    Proposals proposals;
    std::vector<bool> taken(matches_.size());
    for (std::size_t seed = 0; seed < std::min(matches_.size(), most_seeds); ++seed) {
      if (taken[seed]) continue;
      Proposal proposal{matches_[seed].fixed->axes().after(matches_[seed].moving->axes().inverse()), level_,
                        0, matches_[seed].inverted()};
      const std::vector<std::size_t> inliers = grow(matches_[seed], proposal.transform);
      for (const std::size_t inlier : inliers) proposal.strength += taken[inlier] ? 0 : 1;
      for (const std::size_t inlier : inliers) taken[inlier] = true;
      if (inliers.size() >= least_inliers) proposals.push_back(proposal);
    }
    std::ranges::stable_sort(proposals, std::greater(), &Proposal::strength);
    return proposals;
  }

 private:
  std::vector<std::size_t> grow(const KeypointMatch& seed, Transform& transform) const {
    std::vector<std::size_t> inliers;
    for (const double tolerance : distance_tolerances) {
      inliers.clear();
      std::vector<Correspondence> found;
      for (std::size_t i = 0; i < matches_.size(); ++i) {
        const Keypoint &fixed = *matches_[i].fixed, &moving = *matches_[i].moving;
        const double reach = std::ldexp(place_tolerance, level_) +
                             tolerance * std::sqrt(std::norm(fixed.place - seed.fixed->place));
        if (matches_[i].inverted() != seed.inverted() ||
            std::norm(transform(moving.place) - fixed.place) > reach * reach ||
            std::norm(transform.step_at(moving.place, moving.across) - fixed.across) >
                std::norm(axis_tolerance * fixed.across))
          continue;
        inliers.push_back(i);
        const double variance = std::norm(fixed.across) / 16;
        found.push_back({moving.place, fixed.place, 1, {variance, variance}});
      }
      if (inliers.size() < 3) return {};
      MotionModel model = inliers.size() >= inliers_for_perspective ? models::perspective
                          : inliers.size() >= inliers_for_affine    ? models::affine
                                                                    : models::similarity;
      transform = robust_fit(found, transform, model).transform;
    }
    if (!pair_.model.has(MotionModel::keystone_x))
      transform = pair_.model.nearest(transform, pair_.shared_by(transform));
    return inliers;
  }

  const FramePair& pair_;
  int level_;
  std::vector<KeypointMatch> matches_;
};

const std::vector<Keypoint>& keypoints_within(Frame& frame, std::size_t pixels, bool tilted = false) {
  return frame.keypoints(level_within(frame.bounds(), pixels), tilted);
}

Proposals from_copies(const FramePair& pair, std::size_t pixels) {
  return Consensus(
             pair, level_within(pair.fixed.bounds(), pixels),
             nearest_matches(keypoints_within(pair.fixed, pixels), keypoints_within(pair.moving, pixels)))
      .proposals();
}

}  // namespace

Proposals propose_from_keypoints(const FramePair& pair) {
  return from_copies(pair, small_copy);
}

Proposals propose_from_fine_keypoints(const FramePair& pair) {
  if (std::max(pair.fixed.bounds().area(), pair.moving.bounds().area()) <= small_copy) return {};
  return from_copies(pair, large_copy);
}

Proposals propose_from_tilted_keypoints(const FramePair& pair) {
  std::vector<KeypointMatch> matches = nearest_matches(keypoints_within(pair.fixed, tilted_copy, true),
                                                       keypoints_within(pair.moving, tilted_copy));
  for (const KeypointMatch& match : nearest_matches(keypoints_within(pair.moving, tilted_copy, true),
                                                    keypoints_within(pair.fixed, tilted_copy)))
    matches.push_back({match.moving, match.fixed, match.ratio});
  return Consensus(pair, level_within(pair.fixed.bounds(), tilted_copy), matches).proposals();
}

}  // namespace correlate::registration
