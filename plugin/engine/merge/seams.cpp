// Pieces are matched in brightness, cut where they agree, and blended across the cuts band by band, after
// Burt and Adelson.

#include <algorithm>

#include "merge/coarse_bands.h"
#include "merge/cuts.h"
#include "merge/gains.h"
#include "merge/thumbnail.h"

namespace correlate::merge {
namespace {

// A larger difference between two pieces is taken for a moved object and not for shading, so it is not
// blended into its surroundings.
constexpr float largest_shading = 0.15F;
// A piece's weight where another owns the place. It is not 0, since at full size the owner may turn out to
// have no pixel there.
constexpr float least_weight = 1e-6F;

void brighten(const Raster& piece, const std::array<Gain, 3>& gain) {
  for (int c = 0; c < piece.channels(); ++c)
    for (int y = piece.bounds().y; y < piece.bounds().bottom(); ++y)
      for (float& value : piece.row(c, y)) value = gain[c](value);
}

// In `area`: 1 where the piece owns the place, and how it differs from the owner elsewhere.
std::pair<Raster, Raster> compare(const Patchwork& patchwork, const Raster& piece, int index,
                                  const Rect& area) {
  const Raster owned(area, 1, false), shading(area, piece.channels(), false);
  for (int y = area.y; y < area.bottom(); ++y) {
    for (int x = area.x; x < area.right(); ++x) {
      const int owner = patchwork.owners[patchwork.picture.bounds().index_of(x, y)];
      *owned.at(0, x, y) = owner == index ? 1 : 0;
      const bool shared = owner >= 0 && piece.weight({x, y}) > 0;
      for (int c = 0; c < piece.channels(); ++c) {
        const float difference = shared ? *piece.at(c, x, y) - *patchwork.picture.at(c, x, y) : 0;
        *shading.at(c, x, y) = std::abs(difference) < largest_shading ? difference : 0;
      }
    }
  }
  return {owned, shading};
}

}  // namespace

Plan plan_seams(const Stack& stack, const Pacing& pacing) {
  std::size_t all_pixels = 0;
  for (int index = 0; index < stack.count(); ++index) all_pixels += stack.bounds_of(index).area();
  // The thumbnails are held together, however deep the pieces lie on each other.
  const int level =
      survey_level(stack, std::min<std::size_t>(2'000'000, 4'000'000 * stack.size.area() / (all_pixels + 1)));
  const Rect canvas = at_level(stack.canvas(), level);
  std::vector<Raster> pieces;
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(0.6 * index / stack.count());
    pieces.push_back(thumbnail(stack, index, level, pacing.control));
  }
  const bool identical =
      std::ranges::all_of(stack.frames,
                          [](const Frame& frame) { return frame.warp.whole_pixel_shift().has_value(); }) &&
      are_cut_from_one(pieces);
  Plan plan{std::vector<Guidance>(stack.frames.size())};
  if (!identical) {
    for (int index = 0; const std::array<Gain, 3>& gain : matching_gains(pieces, stack.reference)) {
      brighten(pieces[index], gain);
      plan.frames[index++].gain = gain;
    }
  }
  const Patchwork patchwork =
      cut_together(pieces, stack.reference, canvas, [&](double done) { pacing.at(0.6 + 0.3 * done); });
  CoarseBands bands(stack);
  for (int index = 0; index < stack.count(); ++index) {
    pacing.at(0.9 + 0.1 * index / stack.count());
    const Rect area = intersection(pieces[index].bounds().grown(2 << (top_level - level)), canvas);
    const auto [owned, shading] = compare(patchwork, pieces[index], index, area);
    plan.frames[index].guide = {owned, level, least_weight};
    if (!identical) bands.add(at_top(shading, level), at_top(owned, level));
  }
  if (!identical) bands.finish(plan);
  plan.weighing.in_bands = identical ? 0 : 1;
  plan.weighing.cut_only = identical ? 1 : 0;
  return plan;
}

}  // namespace correlate::merge
