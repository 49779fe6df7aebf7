#include "align/furniture.h"

namespace correlate::align {
namespace {

Rect differing_part(const Raster& a, const Raster& b) {
  Rect part;
  for (int y = a.bounds().y; y < a.bounds().bottom(); ++y) {
    const std::span<const float> one = a.row(0, y), other = b.row(0, y);
    const auto left = static_cast<int>(std::ranges::mismatch(one, other).in1 - one.begin());
    if (left == a.bounds().width) continue;
    const auto right =
        static_cast<int>(one.rend() - std::mismatch(one.rbegin(), one.rend(), other.rbegin()).first);
    part = enclosure(part, {a.bounds().x + left, y, right - left, 1});
  }
  return part;
}

}  // namespace

std::optional<Rect> inside_furniture(Frame& a, Frame& b) {
  const Rect all = a.bounds();
  if (all != b.bounds()) return std::nullopt;
  // A look at the small levels settles it for photographs, without reading anything again.
  const int level = level_within(all, small_area);
  if (differing_part(a.level(level), b.level(level)) == at_level(all, level)) return std::nullopt;

  Rect part = differing_part(a.level(0), b.level(0));
  // The rows of a list may differ in one narrow column only.
  if (2 * part.width < all.width) part = {all.x, part.y, all.width, part.height};
  if (2 * part.height < all.height && 2 * part.width > all.width)
    part = {part.x, all.y, part.width, all.height};
  if (part == all || 5 * part.area() < 2 * all.area()) return std::nullopt;
  // A scrollbar moves, but not with the page.
  const int scrollbar = std::min(32, all.width / 16);
  return intersection(part, {all.x, all.y, all.width - scrollbar, all.height});
}

}  // namespace correlate::align
