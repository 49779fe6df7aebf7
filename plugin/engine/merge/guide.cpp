#include "merge/guide.h"

#include <algorithm>

namespace correlate::merge {

Guide::Guide(const Raster& shares, int level, float least) : level_(level), least_(least) {
  const Rect& all = shares.bounds();
  std::vector<std::uint8_t> steps(all.area());
  for (int y = all.y; y < all.bottom(); ++y)
    std::ranges::transform(shares.row(0, y), &steps[all.index_of(all.x, y)], [](float share) {
      return static_cast<std::uint8_t>(std::clamp(share, 0.0F, 1.0F) * 255.99F);
    });
  if (std::ranges::all_of(steps, [](int step) { return step == 255; })) return;
  bounds_ = all;
  shares_ = std::move(steps);
}

std::vector<float> Guide::window(const Rect& cells) const {
  if (shares_.size() == 1) return {std::max(static_cast<float>(shares_[0]) / 255, least_)};
  std::vector<float> shares(cells.area());
  auto next = shares.begin();
  for (int y = cells.y; y < cells.bottom(); ++y) {
    const std::uint8_t* row =
        &shares_[bounds_.index_of(bounds_.x, std::clamp(y, bounds_.y, bounds_.bottom() - 1))];
    for (int x = cells.x; x < cells.right(); ++x)
      *next++ =
          std::max(static_cast<float>(row[std::clamp(x - bounds_.x, 0, bounds_.width - 1)]) / 255, least_);
  }
  if (std::ranges::adjacent_find(shares, std::not_equal_to()) == shares.end()) shares.resize(1);
  return shares;
}

}  // namespace correlate::merge
