#include "retouch/wrap.h"

#include <numeric>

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
  Raster result({from.y, from.x, from.height, from.width}, raster.channels(), false);
  for (int c = 0; c < raster.channels(); ++c)
    for_each_pixel(from, [&](Point at) { *result.at(c, at.y, at.x) = *raster.at(c, at.x, at.y); });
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

// Along the edge, as one row: by how much the picture's end is lighter than its start.
Raster light_gap(const Raster& start, const Raster& end, bool across) {
  const Rect& overlap = start.bounds();
  const int length = across ? overlap.height : overlap.width;
  const float share = 1 / static_cast<float>(across ? overlap.width : overlap.height);
  const Raster means = zeros({0, 0, length, 1}, start.channels());
  parallel_for(start.channels(), [&](int c) {
    for (int y = 0; y < overlap.height; ++y) {
      const std::span<const float> first = start.row(c, y), last = end.row(c, y);
      float* mean = means.at(c, across ? y : 0, 0);
      if (across)
        *mean = share * std::transform_reduce(last.begin(), last.end(), first.begin(), 0.0F, std::plus(),
                                              std::minus());
      for (int x = 0; !across && x < length; ++x) mean[x] += share * (last[x] - first[x]);
    }
  });
  const int times = level_within(means.bounds(), light_stretches);
  return enlarged(blurred(halved(padded(means, length, !across), times), 4), means.bounds(), times);
}

// Each end of the picture meets the other's light halfway.
void even_out_ends(const Raster& picture, const Raster& gap, int overlap, bool across) {
  const Rect& all = picture.bounds();
  const int side = across ? all.width : all.height;
  const double length = std::max(evened_share * (side - 2 * overlap), 1.0);
  const auto nearness = [&](int depth) { return std::clamp(1 - (depth - overlap) / length, 0.0, 1.0); };
  std::vector<float> shares(side);
  for (int i = 0; i < side; ++i) shares[i] = static_cast<float>((nearness(i) - nearness(side - 1 - i)) / 2);
  for_each_row(all, [&](int y) {
    for (int c = 0; c < picture.channels(); ++c) {
      const float factor = across ? *gap.at(c, y, 0) : shares[y];
      const float* more = across ? shares.data() : gap.at(c, 0, 0);
      for (float& value : picture.row(c, y)) value += factor * *more++;
    }
  });
}

// 1 in the cells above the cheapest seam from side to side, and for two more columns on either side. It is
// `cyclic` if the columns wrap already.
Raster above_seam(const Raster& distances, int kept, bool cyclic, const Control& control) {
  const Rect& cells = distances.bounds();
  const float usual =
      blend::usual_value(distances, ones(cells)) + extremes_of(distances).second / 100 + 1e-30F;
  blend::Costs costs{
      {zeros(cells), zeros(cells)},
      [&](int, int, Point at) { return join_seam_cost + *distances.at(0, at.x, at.y) / usual; },
      0,
      cyclic};
  const auto forbid = [](float& cost) { cost = HUGE_VALF; };
  update(costs.data[0].cropped({0, 0, cells.width, kept}), forbid);
  update(costs.data[1].cropped({0, cells.height - kept, cells.width, kept}), forbid);
  return padded(cheapest_labelling(cells, costs, control).mask_of(1, cells), 2, cyclic);
}

// Joins the picture's start to what lies `period` further on, and changes it. The join across comes first,
// and the one down keeps it.
Raster joined(const Raster& picture, int period, bool across, const Control& control) {
  const Rect& all = picture.bounds();
  const Raster tile = picture.cropped({0, 0, across ? period : all.width, across ? all.height : period}),
               end = picture.moved(across ? -period : 0, across ? 0 : -period).cropped(all),
               start = picture.cropped(end.bounds());
  const Rect& overlap = start.bounds();
  const int depth = across ? overlap.width : overlap.height;
  if (depth < 2) return tile;
  even_out_ends(picture, light_gap(start, end, across), depth, across);

  int level = level_within(overlap, most_join_cells);
  while (level > 0 && depth >> level < 8) --level;
  // The first cells go on from the tile's last, and the last lead to the rest of it.
  const int kept = depth >= 6 ? 2 : 1;
  const Raster distances = halved(blend::distances(start, end), level),
               mask = across ? transposed(above_seam(transposed(distances), kept, false, control))
                             : above_seam(distances, kept, true, control);
  update(
      start, [](float& value, float other, float share) { value += share * (other - value); }, end,
      level > 0 ? enlarged(mask, overlap, level) : blurred(mask, kept - 1));
  return tile;
}

}  // namespace

Raster wrapped_around(const Raster& picture, Size size, const Control& control) {
  return joined(joined(picture, size.width, true, control), size.height, false, control);
}

}  // namespace correlate::retouch
