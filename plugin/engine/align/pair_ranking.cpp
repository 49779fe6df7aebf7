#include "align/pair_ranking.h"

#include <climits>
#include <numeric>
#include <random>

#include "core/parallel.h"

namespace correlate::align {
namespace {

// Approximate nearest neighbours: descriptors are sorted by each of `projections` random projections, and
// each is compared with `sorted_neighbours` on either side.
constexpr int projections = 3, sorted_neighbours = 150;
// Lowe's ratio test, but against the neighbour of `baseline_rank` and not the second, since several pieces
// may show the same point.
constexpr double vote_ratio = 0.55;
constexpr std::size_t baseline_rank = 5;

struct Listed {
  const registration::Keypoint* keypoint;
  int piece;
  int projection = 0;
};

}  // namespace

std::map<std::pair<int, int>, int> shared_keypoints(
    std::span<const std::vector<registration::Keypoint>> pieces) {
  std::vector<Listed> all;
  for (int piece = 0; piece < std::ssize(pieces); ++piece)
    for (const registration::Keypoint& keypoint : pieces[piece]) all.push_back({&keypoint, piece});
  const auto count = static_cast<int>(all.size());
  std::map<std::pair<int, int>, int> votes;
  for (int round = 0; round < projections; ++round) {
    // The same signs for every keypoint, and on every run.
    std::minstd_rand random(round + 1);
    std::array<int, 128> signs{};
    for (int& sign : signs) sign = random() % 1024 < 512 ? 1 : -1;
    for (Listed& one : all)
      one.projection = std::inner_product(signs.begin(), signs.end(), one.keypoint->descriptor.begin(), 0);
    std::ranges::stable_sort(all, {}, &Listed::projection);

    std::vector<int> partners(count);
    parallel_for(count, [&](int i) {
      std::array<std::pair<int, int>, baseline_rank> nearest;
      nearest.fill({INT_MAX, -1});
      for (int k = std::max(i - sorted_neighbours, 0); k < std::min(i + sorted_neighbours, count); ++k) {
        const int distance =
            all[k].piece == all[i].piece ? INT_MAX : all[i].keypoint->distance_to(*all[k].keypoint);
        if (distance >= nearest.back().first) continue;
        nearest.back() = {distance, all[k].piece};
        std::ranges::sort(nearest);
      }
      partners[i] = nearest[0].first < vote_ratio * nearest.back().first ? nearest[0].second : -1;
    });
    for (int i = 0; i < count; ++i)
      if (partners[i] >= 0) ++votes[std::minmax(all[i].piece, partners[i])];
  }
  return votes;
}

}  // namespace correlate::align
