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

using Pairs = std::vector<std::array<float, 2>>;

// One colour of two pieces, where they overlap.
struct SharedValues {
  int one, other;
  Pairs pairs;
};

// The equation that an overlap gives for an unknown `x` of each piece: factors[0] x[one] - factors[1]
// x[other] = difference.
struct Evidence {
  double difference = 0, weight = 0;
  std::array<double, 2> factors{1, 1};
};

// Solves for `x` by least squares, with the reference's fixed at 0. A slight pull towards `guesses` settles
// the pieces that no equation does.
Eigen::VectorXd solved(const std::vector<SharedValues>& overlaps, int reference,
                       const Eigen::VectorXd& guesses,
                       const std::function<Evidence(const SharedValues&)>& judge) {
  Eigen::MatrixXd normals = 1e-6 * Eigen::MatrixXd::Identity(guesses.size(), guesses.size());
  Eigen::VectorXd side = 1e-6 * guesses;
  for (const SharedValues& overlap : overlaps) {
    const auto [difference, weight, factors] = judge(overlap);
    const std::array pieces{overlap.one, overlap.other};
    const Eigen::Vector2d row(overlap.one == reference ? 0 : factors[0],
                              overlap.other == reference ? 0 : -factors[1]);
    normals(pieces, pieces) += weight * row * row.transpose();
    side(pieces) += weight * difference * row;
  }
  return normals.ldlt().solve(side);
}

bool is_burnt(float value) {
  return std::abs(value - 1) < 0.01F;
}

float median_of(const Pairs& pairs, const std::function<float(float, float)>& measure) {
  std::vector<float> values;
  for (const auto [a, b] : pairs) values.push_back(measure(a, b));
  return quantile(values, 1, 2);
}

// The equation for the logarithms of the gains, from the pixels whose ratio is near the median. Clipped
// pixels count only if there are few others.
Evidence of_gains(const SharedValues& overlap) {
  Pairs pairs = overlap.pairs;
  const auto burnt = [](const std::array<float, 2>& pair) { return is_burnt(std::max(pair[0], pair[1])); };
  if (10 * std::ranges::count_if(pairs, burnt) < 9 * std::ssize(pairs)) std::erase_if(pairs, burnt);
  const float median = median_of(pairs, std::divides());
  double above = 0, below = 0;
  for (const auto [a, b] : pairs) {
    if (std::abs(a / b - median) > 0.1F * median) continue;
    above += a;
    below += b;
  }
  return {std::log(below / above), std::sqrt(above * below)};
}

// The equation for the shoulders, from the difference that the gains leave in the brightest twentieth of the
// pixels.
Evidence of_shoulders(Pairs pairs, float gain, float other_gain) {
  std::ranges::sort(pairs, std::greater(),
                    [](const std::array<float, 2>& pair) { return pair[0] + pair[1]; });
  pairs.resize(divide_up(static_cast<int>(pairs.size()), 20));
  const float left = median_of(pairs, [&](float a, float b) { return other_gain * b - gain * a; });
  return {std::abs(left) > 0.01F ? left : 0,
          static_cast<double>(pairs.size()),
          {median_of(pairs, [](float a, float) { return Gain::highlight(a); }),
           median_of(pairs, [](float, float b) { return Gain::highlight(b); })}};
}

bool has_burnt_out(const Raster& plane) {
  std::size_t burnt = 0;
  for (int y = plane.bounds().y; y < plane.bounds().bottom(); ++y)
    burnt += std::ranges::count_if(plane.row(0, y), is_burnt);
  return 1000 * burnt > plane.bounds().area();
}

}  // namespace

std::vector<std::array<Gain, 3>> matching_gains(std::span<const Raster> pieces, int reference) {
  const auto count = static_cast<int>(pieces.size());
  std::vector<std::array<Gain, 3>> gains(count);
  for (int c = 0; c < pieces[reference].channels(); ++c) {
    std::vector<SharedValues> overlaps;
    for_each_overlap(pieces, [&](int one, int other, const std::vector<Point>& points) {
      Pairs pairs;
      for (const auto [x, y] : points)
        if (const float a = *pieces[one].at(c, x, y), b = *pieces[other].at(c, x, y); a > 0 && b > 0)
          pairs.push_back({a, b});
      if (!pairs.empty()) overlaps.emplace_back(one, other, std::move(pairs));
    });
    Eigen::VectorXd guesses = Eigen::VectorXd::Zero(count);
    const Eigen::VectorXf factors =
        solved(overlaps, reference, guesses, of_gains).array().exp().cast<float>();
    for (int index = 0; index < count; ++index)
      if (factors(index) < 1 && has_burnt_out(pieces[index].plane(c))) guesses(index) = 1 - factors(index);
    const Eigen::VectorXd shoulders = solved(overlaps, reference, guesses, [&](const SharedValues& overlap) {
      return of_shoulders(overlap.pairs, factors(overlap.one), factors(overlap.other));
    });
    for (int index = 0; index < count; ++index) {
      // A shoulder may at most restore white to white, and must leave the curve rising.
      const float factor = factors(index), back = std::max(1 - factor, -factor / 8);
      gains[index][c] = {factor, std::clamp(static_cast<float>(shoulders(index)), std::min(back, 0.0F),
                                            std::max(back, 0.0F))};
    }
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
