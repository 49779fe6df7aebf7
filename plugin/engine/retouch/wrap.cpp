#include "retouch/wrap.h"

#include "blend/labelling.h"
#include "blend/membrane.h"
#include "core/parallel.h"
#include "image/filters.h"

namespace correlate::retouch {
namespace {

constexpr std::size_t most_join_cells = 60'000;
// For a cell, where a seam through the usual disagreement costs 1.
constexpr float join_seam_cost = 0.2F;
// Differences in light along the edge are followed in so many stretches, and evened out over this share of
// the tile on either side.
constexpr std::size_t light_stretches = 24;
constexpr double evened_share = 0.3;

Raster transposed(const Raster& raster) {
  const Rect& from = raster.bounds();
  Raster result({0, 0, from.height, from.width}, raster.channels(), false);
  const std::vector<Rect> blocks = cut(from, {64, 64});
  parallel_for(static_cast<int>(blocks.size()), [&](int index) {
    const Rect& block = blocks[index];
    for (int c = 0; c < raster.channels(); ++c) {
      for (int x = block.x; x < block.right(); ++x) {
        const float* column = raster.at(c, x, block.y);
        float* row = result.at(c, block.y, x);
        for (std::ptrdiff_t y = 0, pitch = raster.pitch(); y < block.height; ++y) row[y] = column[y * pitch];
      }
    }
  });
  return result;
}

// With so many more columns on either side: its own from the other end if it is `cyclic`, or else mirrored.
Raster padded(const Raster& raster, int more, bool cyclic) {
  const Rect& all = raster.bounds();
  Raster result({-more, all.y, all.width + 2 * more, all.height}, raster.channels(), false);
  for (int c = 0; c < raster.channels(); ++c) {
    for_each_pixel(result.bounds(), [&](Point at) {
      const int x = (at.x % (2 * all.width) + 2 * all.width) % (2 * all.width);
      *result.at(c, at.x, at.y) =
          *raster.at(c, cyclic ? x % all.width : std::min(x, 2 * all.width - 1 - x), at.y);
    });
  }
  return result;
}

// Each end of the picture meets the other's light halfway.
void even_out_ends(const Raster& picture, const Raster& top, const Raster& bottom, bool cyclic) {
  const Rect& all = picture.bounds();
  const int overlap = top.bounds().height;
  const Raster means = zeros({0, 0, all.width, 1}, picture.channels());
  for (int y = 0; y < overlap; ++y)
    update(
        means,
        [overlap](float& sum, float end, float start) { sum += (end - start) / static_cast<float>(overlap); },
        bottom.moved(0, -y), top.moved(0, -y));
  const int times = level_within(means.bounds(), light_stretches);
  const Raster smooth =
      enlarged(blurred(halved(padded(means, all.width, cyclic), times), 4), means.bounds(), times);
  const double length = std::max(evened_share * (all.height - 2 * overlap), 1.0);
  const auto nearness = [&](int rows) { return std::clamp(1 - (rows - overlap) / length, 0.0, 1.0); };
  for_each_row(all, [&](int y) {
    const auto share = static_cast<float>((nearness(y) - nearness(all.height - 1 - y)) / 2);
    update(
        picture.cropped({0, y, all.width, 1}),
        [share](float& value, float difference) { value += share * difference; }, smooth.moved(0, y));
  });
}

// Changes the picture. It is `cyclic` if its columns wrap already.
Raster joined_down(const Raster& picture, int height, bool cyclic, const Control& control) {
  const Rect& all = picture.bounds();
  const Rect overlap{0, 0, all.width, all.height - height};
  const Raster tile = picture.cropped({0, 0, all.width, height});
  if (overlap.height < 2) return tile;
  const Raster top = picture.cropped(overlap), bottom = picture.moved(0, -height).cropped(overlap);
  even_out_ends(picture, top, bottom, cyclic);

  int level = level_within(overlap, most_join_cells);
  while (level > 0 && overlap.height >> level < 8) --level;
  const Raster distances = halved(blend::distances(top, bottom), level);
  const Rect& cells = distances.bounds();
  const float usual =
      blend::usual_value(distances, ones(cells)) + extremes_of(distances).second / 100 + 1e-30F;
  // The first rows go on from the tile's last, and the last lead to the rest of it.
  const int kept = cells.height >= 6 ? 2 : 1;
  blend::Costs costs{
      {zeros(cells), zeros(cells)},
      [&](int, int, Point at) { return join_seam_cost + *distances.at(0, at.x, at.y) / usual; },
      0,
      cyclic};
  const auto forbid = [](float& cost) { cost = HUGE_VALF; };
  update(costs.data[0].cropped({0, 0, cells.width, kept}), forbid);
  update(costs.data[1].cropped({0, cells.height - kept, cells.width, kept}), forbid);
  const Raster mask = padded(cheapest_labelling(cells, costs, control).mask_of(1, cells), 2, cyclic);
  update(
      top, [](float& value, float other, float share) { value += share * (other - value); }, bottom,
      level > 0 ? enlarged(mask, overlap, level) : blurred(mask, kept - 1));
  return tile;
}

}  // namespace

Raster wrapped_around(const Raster& picture, Size size, const Control& control) {
  return joined_down(transposed(joined_down(transposed(picture), size.width, false, control)), size.height,
                     true, control);
}

}  // namespace correlate::retouch
