#include "correlate/best_match.h"

#include <cfloat>
#include <cmath>
#include <queue>
#include <tuple>

#include "correlate/exact_score.h"

namespace correlate {
namespace {

bool comes_before(Point a, Point b) {
  return std::tie(a.y, a.x) < std::tie(b.y, b.x);
}

// Calls `visit` with each scored placement of the strip, row by row, until it returns false.
template <typename Visit>
void scan(const ScoreMap& map, const Strip& strip, const Visit& visit) {
  for (int y = strip.placements.y; y < strip.placements.bottom(); ++y)
    for (int x = strip.placements.x; x < strip.placements.right(); ++x)
      if (const float value = map.at(x, y); is_scored(value) && !visit(Point{x, y}, value)) return;
}

Point highest_in_map(const ScoreMap& map) {
  const float highest = map.highest();
  std::optional<Point> first;
  for (const Strip& strip : map.strips) {
    if (strip.high < highest || (first && strip.placements.y > first->y)) continue;
    scan(map, strip, [&](Point point, float value) {
      if (value == highest && (!first || comes_before(point, *first))) first = point;
      return value != highest;
    });
  }
  return first.value_or(Point{});
}

// The placements whose true score may reach `score`: the `most` highest in the map, and the `most`
// that come first, which settle a tie among any number of equals.
std::vector<Point> rivals(const ScoreMap& map, double score, std::size_t most, const Control& control) {
  using Ranked = std::tuple<float, int, int>;
  std::priority_queue<Ranked> highest, earliest;
  const auto keep = [most](std::priority_queue<Ranked>& kept, const Ranked& entry) {
    if (kept.size() == most && !(entry < kept.top())) return;
    kept.push(entry);
    if (kept.size() > most) kept.pop();
  };
  const double lowest = score - 1e-6 * std::max(std::abs(score), 1e-30);
  for (const Strip& strip : map.strips) {
    if (strip.reach < lowest) continue;
    control.check();
    const double error = 2 * (static_cast<double>(strip.reach) - strip.high);
    scan(map, strip, [&](Point point, float value) {
      if (value + error >= lowest) {
        keep(highest, {-value, point.y, point.x});
        keep(earliest, {0, point.y, point.x});
      }
      return true;
    });
  }
  std::vector<Point> points;
  for (auto* kept : {&highest, &earliest})
    for (; !kept->empty(); kept->pop())
      points.push_back({std::get<2>(kept->top()), std::get<1>(kept->top())});
  std::ranges::sort(points, comes_before);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

// Throws if the map's highest score exceeds the exact one by more than rounding explains, which means a
// faulty device. A score that is too low proves nothing, since doubtful ones are set to 0.
void check_device(const ScoreMap& map, double exact, Measure measure) {
  const Strip top = std::ranges::max(map.strips, {}, &Strip::high);
  const double scale =
      std::max({std::abs(top.high), measure == Measure::raw ? std::abs(map.lowest()) : 1, FLT_MIN});
  if (top.high != 0 &&
      top.high - std::max<double>(exact, -FLT_MAX) > 2.0 * (top.reach - top.high) + 0.1 * scale)
    throw Error(Fault::wrong_answer);
}

// Rounding in the map can put near-equal peaks in the wrong order, so they are all recomputed.
std::pair<Point, ExactScore> settle(const Comparison& comparison, const ScoreMap& map, Point leader,
                                    const Control& control) {
  constexpr std::int64_t affordable_pixels = 8'000'000;
  const auto pixels = static_cast<std::int64_t>(
      std::min(comparison.pattern->layer().size.area(), comparison.scene->layer().size.area()));
  const auto most = static_cast<std::size_t>(std::clamp<std::int64_t>(affordable_pixels / pixels, 4, 4096));

  Point best = leader;
  ExactScore exact = exact_score(comparison, best);
  check_device(map, exact.score, comparison.measure);
  for (const Point rival : rivals(map, exact.score, most, control)) {
    control.check();
    const bool unbeatable = comparison.measure != Measure::raw && exact.score == 1;
    if (unbeatable && !comes_before(rival, best)) break;
    if (rival == leader) continue;
    const ExactScore other = exact_score(comparison, rival);
    if (other.score > exact.score || (other.score == exact.score && comes_before(rival, best))) {
      best = rival;
      exact = other;
    }
  }
  return {best, exact};
}

}  // namespace

std::pair<double, double> peak_offset(const ScoreMap& map, Point peak, Measure measure) {
  const auto height = [&](int dx, int dy) {
    const float value = map.at(peak.x + dx, peak.y + dy);
    if (!is_scored(value)) return std::nan("");
    // A `difference` peak is a cone, whose square is the quadratic.
    return measure == Measure::difference ? -std::pow(1.0 - value, 2) : value;
  };
  const double slope_x = (height(1, 0) - height(-1, 0)) / 2, slope_y = (height(0, 1) - height(0, -1)) / 2;
  const double bend_x = 2 * height(0, 0) - height(1, 0) - height(-1, 0);
  const double bend_y = 2 * height(0, 0) - height(0, 1) - height(0, -1);
  const double twist = (height(1, 1) + height(-1, -1) - height(1, -1) - height(-1, 1)) / 4;
  double x = bend_x > 0 ? slope_x / bend_x : 0, y = bend_y > 0 ? slope_y / bend_y : 0;
  if (const double determinant = bend_x * bend_y - twist * twist; bend_x > 0 && determinant > 0) {
    x = (slope_x * bend_y + slope_y * twist) / determinant;
    y = (slope_y * bend_x + slope_x * twist) / determinant;
  }
  return {std::clamp(x, -0.5, 0.5), std::clamp(y, -0.5, 0.5)};
}

std::optional<Match> best_match(const Comparison& comparison, const ScoreMap& map, const Control& control) {
  if (map.strips.empty()) return std::nullopt;
  const Point leader = highest_in_map(map);
  const bool phase = comparison.formula() == Measure::phase;
  const auto [best, exact] =
      phase ? std::pair(leader, exact_score(comparison, leader)) : settle(comparison, map, leader, control);
  const auto [dx, dy] = exact.copy ? std::pair(0.0, 0.0) : peak_offset(map, best, comparison.measure);
  return Match{best, best.x + dx, best.y + dy, phase ? map.at(best.x, best.y) : exact.score};
}

}  // namespace correlate
