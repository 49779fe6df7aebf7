#include "merge/gains.h"

#include <Eigen/Cholesky>
#include <cmath>

#include "core/quantile.h"

namespace correlate::merge {
namespace {

constexpr std::size_t overlap_samples = 20'000;

// Calls `visit` for each two pieces that overlap, with some of the pixels that both have.
void for_each_overlap(std::span<const Raster> pieces,
                      const std::function<void(int, int, const std::vector<Point>&)>& visit) {
  for (int one = 0; one < std::ssize(pieces); ++one) {
    for (int other = 0; other < one; ++other) {
      const Rect shared = intersection(pieces[one].bounds(), pieces[other].bounds());
      std::vector<Point> points;
      for (int i = 0; std::cmp_less(i, std::min(shared.area(), overlap_samples)); ++i) {
        const auto [u, v] = scattered(i);
        const Point at{shared.x + static_cast<int>(u * shared.width),
                       shared.y + static_cast<int>(v * shared.height)};
        if (pieces[one].weight(at) > 0 && pieces[other].weight(at) > 0) points.push_back(at);
      }
      if (!points.empty()) visit(one, other, points);
    }
  }
}

struct Ratio {
  double logarithm = 0, weight = 0;
};

// Of the sums of the pixels whose own ratio is near the median. Burnt-out ones count if there are few others.
Ratio ratio_of(const Raster& one, const Raster& other, const std::vector<Point>& points) {
  std::vector<std::array<float, 2>> pairs;
  for (const auto [x, y] : points)
    if (const float a = *one.at(0, x, y), b = *other.at(0, x, y); a > 0 && b > 0) pairs.push_back({a, b});
  const auto burnt = [](const std::array<float, 2>& pair) {
    return std::abs(std::max(pair[0], pair[1]) - 1) < 0.01F;
  };
  if (10 * std::ranges::count_if(pairs, burnt) < 9 * std::ssize(pairs)) std::erase_if(pairs, burnt);
  if (pairs.empty()) return {};
  std::vector<float> ratios(pairs.size());
  std::ranges::transform(pairs, ratios.begin(),
                         [](const std::array<float, 2>& pair) { return pair[0] / pair[1]; });
  const float median = quantile(ratios, 1, 2);
  double above = 0, below = 0;
  for (const auto [a, b] : pairs) {
    if (std::abs(a / b - median) > 0.1F * median) continue;
    above += a;
    below += b;
  }
  return {std::log(above / below), std::sqrt(above * below)};
}

}  // namespace

std::vector<std::array<float, 3>> matching_gains(std::span<const Raster> pieces, int reference) {
  const auto count = static_cast<int>(pieces.size());
  const int colours = pieces[reference].channels();
  // A slight pull towards 1 settles the pieces that touch no other.
  std::vector<Eigen::MatrixXd> normals(colours, 1e-6 * Eigen::MatrixXd::Identity(count, count));
  std::vector<Eigen::VectorXd> sides(colours, Eigen::VectorXd::Zero(count));
  for_each_overlap(pieces, [&](int one, int other, const std::vector<Point>& points) {
    for (int c = 0; c < colours; ++c) {
      const auto [logarithm, weight] = ratio_of(pieces[one].plane(c), pieces[other].plane(c), points);
      for (const auto& [own, partner, sign] : {std::array{one, other, -1}, {other, one, 1}}) {
        if (own == reference) continue;
        normals[c](own, own) += weight;
        if (partner != reference) normals[c](own, partner) -= weight;
        sides[c](own) += sign * weight * logarithm;
      }
    }
  });
  std::vector<std::array<float, 3>> gains(count, {1, 1, 1});
  for (int c = 0; c < colours; ++c) {
    const Eigen::VectorXd logarithms = normals[c].ldlt().solve(sides[c]);
    for (int index = 0; index < count; ++index)
      gains[index][c] = static_cast<float>(std::exp(logarithms(index)));
  }
  return gains;
}

bool are_cut_from_one(std::span<const Raster> pieces) {
  bool all = true;
  for_each_overlap(pieces, [&](int one, int other, const std::vector<Point>& points) {
    const int channel = pieces[one].channels() / 2;
    int same = 0, detailed = 0, same_detail = 0;
    for (const auto [x, y] : points) {
      const float own = *pieces[one].at(channel, x, y), theirs = *pieces[other].at(channel, x, y);
      const int agrees = own == theirs ? 1 : 0;
      same += agrees;
      if (own == pieces[one].nearest(channel, x + 1, y + 1) ||
          theirs == pieces[other].nearest(channel, x + 1, y + 1))
        continue;
      ++detailed;
      same_detail += agrees;
    }
    // A header, or a video that plays on, may take up most of the overlap.
    all &= 5 * same >= std::ssize(points) && 4 * same_detail >= detailed;
  });
  return all;
}

}  // namespace correlate::merge
