// The cut is a watershed, as in Soille's morphological compositing: both sides flood the overlap, the worst
// disagreements first, and so they meet where there is the least.

#include "merge/cuts.h"

#include <algorithm>
#include <queue>

#include "core/quantile.h"
#include "image/filters.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

enum class Side : std::uint8_t { neither, older, newer, open };

// A cut along the rim of an overlap costs `rim_cost` times the usual disagreement, since blending needs room.
// No cost is over `highest_cost` times that.
constexpr float rim_cost = 4, highest_cost = 16;
// Each cost spreads to its surroundings, and decays by a factor of e this many times across the overlap.
constexpr double falls_across = 8;

class Overlap {
 public:
  Overlap(const Patchwork& so_far, const Raster& piece)
      : area_(intersection(piece.bounds().grown(1), so_far.picture.bounds())),
        sides_(area_.area()),
        costs_(area_, 1, false) {
    const Raster weights = weights_of(piece);
    float heaviest = 0;
    for (int y = piece.bounds().y; y < piece.bounds().bottom(); ++y)
      heaviest = std::max(heaviest, std::ranges::max(weights.row(0, y)));
    for_each_pixel([&](Point at) {
      const bool older = so_far.owners[so_far.picture.bounds().index_of(at.x, at.y)] >= 0,
                 newer = piece.weight(at) > 0.99F * heaviest;
      side(at) = older && newer ? Side::open : older ? Side::older : newer ? Side::newer : Side::neither;
      float& cost = *costs_.at(0, at.x, at.y) = 0;
      if (side(at) != Side::open) return;
      for (int c = 0; c < piece.channels(); ++c)
        cost = std::max(cost, std::abs(*piece.at(c, at.x, at.y) - *so_far.picture.at(c, at.x, at.y)));
      disagreements_.push_back(cost);
    });
  }

  // Calls `take` for the pixels that the new piece gets.
  void divide(const std::function<void(Point)>& take) {
    if (!disagreements_.empty()) flood();
    for_each_pixel([&](Point at) {
      if (side(at) == Side::newer) take(at);
    });
  }

 private:
  void for_each_pixel(const auto& visit) {
    for (int y = area_.y; y < area_.bottom(); ++y)
      for (int x = area_.x; x < area_.right(); ++x) visit(Point{x, y});
  }
  Side& side(Point at) { return sides_[area_.index_of(at.x, at.y)]; }
  bool is(Point at, Side wanted) { return area_.contains({at.x, at.y, 1, 1}) && side(at) == wanted; }

  void flood() {
    const float rim = rim_cost * quantile(disagreements_, 1, 4) + 1e-3F;
    std::vector<Point> shores;
    costs_ = blurred(costs_, 1);
    for_each_pixel([&](Point at) {
      float& cost = *costs_.at(0, at.x, at.y);
      cost = std::min(cost, highest_cost * rim);
      if (side(at) == Side::open || side(at) == Side::neither ||
          std::ranges::none_of(neighbours_of(at), [&](Point other) { return is(other, Side::open); }))
        return;
      cost = std::max(cost, rim);
      shores.push_back(at);
    });
    const double thickness =
        2.0 * static_cast<double>(disagreements_.size()) / static_cast<double>(shores.size() + 1);
    costs_ = spread(costs_, std::max(thickness / falls_across, 1.0));

    // Among equal costs, the first come is the first served.
    using Entry = std::tuple<float, int, int, int>;
    std::priority_queue<Entry> front;
    int turn = 0;
    for (const auto [x, y] : shores) front.emplace(HUGE_VALF, --turn, x, y);
    while (!front.empty()) {
      const Point from{std::get<2>(front.top()), std::get<3>(front.top())};
      front.pop();
      for (const Point to : neighbours_of(from)) {
        if (!is(to, Side::open)) continue;
        side(to) = side(from);
        front.emplace(*costs_.at(0, to.x, to.y), --turn, to.x, to.y);
      }
    }
  }

  Rect area_;
  std::vector<Side> sides_;
  Raster costs_;
  std::vector<float> disagreements_;
};

}  // namespace

Patchwork cut_together(std::span<const Raster> pieces, int reference, const Rect& canvas,
                       const std::function<void(double)>& tell) {
  Patchwork patchwork{extended(Raster({}, pieces[reference].channels(), false), canvas),
                      std::vector<int>(canvas.area(), -1)};
  // Of each piece that is still to come, its largest overlap with one that is there.
  std::vector<std::optional<std::size_t>> ties(pieces.size(), 0);
  ties[reference] = 1;
  for (std::size_t done = 0; done < pieces.size(); ++done) {
    tell(static_cast<double>(done) / static_cast<double>(pieces.size()));
    const auto next = static_cast<int>(std::ranges::max_element(ties) - ties.begin());
    const Raster& piece = pieces[next];
    ties[next].reset();
    if (piece.bounds().empty()) continue;
    for (std::size_t other = 0; other < pieces.size(); ++other)
      if (ties[other])
        ties[other] = std::max(*ties[other], intersection(piece.bounds(), pieces[other].bounds()).area());
    Overlap(patchwork, piece).divide([&](Point at) {
      patchwork.owners[canvas.index_of(at.x, at.y)] = next;
      for (int c = 0; c < piece.channels(); ++c)
        *patchwork.picture.at(c, at.x, at.y) = *piece.at(c, at.x, at.y);
    });
  }
  return patchwork;
}

}  // namespace correlate::merge
