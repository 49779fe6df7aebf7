#include "correlate/tables.h"

#include <algorithm>

#include "correlation_signatures.h"

namespace correlate {

static_assert(table_block == records::TABLE_BLOCK);

Tables::Tables(device::Context& context, Precision precision, const records::Planes& planes, int channels,
               unsigned contents, int count, bool blocks)
    : context_(context), precision_(precision) {
  const bool lanes = context.device().lanes;
  const Size size = table_size({planes.width, planes.height}, lanes);
  tabling_ = {
      planes, {planes.width, lanes && !blocks ? 0 : size.height, size.width, count}, contents, channels};
}

int Tables::room() const {
  return context_.device().lanes ? 2 * tabling_.tables.slots * (tabling_.planes.width + records::ROW_GROUP)
                                 : 0;
}

void Tables::make(Slot planes, int windows, Slot target, const Control& control,
                  device::Schedule& schedule) const {
  const int total = windows * tabling_.tables.slots, width = tabling_.planes.width,
            height = tabling_.planes.height;
  if (total * tabling_.tables.height == 0) return;
  const auto kernel = [&](auto signature) { return context_.kernel(signature, precision_, control); };
  const auto add = [&](const auto& grid, const auto&... more) {
    schedule.emplace_back(grid.with(context_[planes], tabling_, context_[target], more...));
  };
  if (context_.device().lanes)
    return add(context_.grid(kernel(kernels::table_blocks), 1, total * tabling_.tables.height,
                             0.2 * table_block * width));

  constexpr int rows = records::ROW_GROUP, column_group = 32;
  const int blocks = total * (height / rows);
  add(context_.grid(kernel(kernels::table_blocks), width > 512 ? 512 : 128, blocks, 0.3 * rows * width));
  const auto columns = kernel(kernels::table_columns);
  const int breadth = columns.group_size(column_group);
  add(context_.grid(columns, column_group, total * divide_up(width, breadth), 0.1 * breadth * height));
  const bool roomy = width > 512 && context_.device().local_memory >= 32 * std::size_t{1024};
  const auto by_rows =
      context_.grid(kernel(kernels::table_rows), roomy ? 256 : 128, blocks, 0.6 * rows * width);
  const int chunk = std::max(by_rows.group_size, rows);
  add(by_rows, chunk, device::LocalMemory{sizeof(double) * (chunk * (rows + 1) + rows)});
}

int scoring_band_rows(const Tiling& tiling, int tiles, const TilingLimits& limits) {
  if (!limits.lanes) return records::ROW_GROUP;
  // A band starts by summing as many rows as the pattern has, so there are few: enough to share among the
  // cores, each short enough for a slice.
  constexpr int most_pixels = 1 << 21, least_pixels = 1 << 13;
  const Size plane = tiling.product_plane;
  const int sharing = divide_up(limits.workers, tiles);
  const int bands =
      std::clamp(plane.height / std::max(2 * tiling.piece.height, table_block) / sharing, 1, 4) * sharing;
  const int rows = std::clamp(divide_up(plane.height, bands), least_pixels / plane.width + 1,
                              most_pixels / plane.width + 1);
  return round_up(rows, records::ROW_GROUP);
}

}  // namespace correlate
