#include <algorithm>
#include <bit>

#include "merge/tile_work.h"

namespace correlate::merge {

void rank_pass(const Job& job) {
  const Stack& stack = job.stack;
  const int rank = job.plan.rank.value();
  const bool sorts = rank == records::RANK_MEDIAN;
  const std::size_t pixel_bytes =
      (2 + (stack.colours + 1) * (sorts ? stack.count() : int{records::EXTREME_RUNS})) *
      sizeof(std::uint32_t);
  // More frames get smaller tiles, and no more memory than a frame or two would take.
  const std::size_t memory =
      std::min(std::max(6 * stack.size.area(), 16 * mebibyte), job.context.budget.buffers);
  TileWork work(job, {0, memory, pixel_bytes, pixel_bytes, 1});
  const device::Buffer ranks = job.context.backend().allocate(work.room().area() * pixel_bytes);
  work.for_each_tile(1, [&] {
    const auto depth = static_cast<int>(work.in_reach().size());
    const TileWork::Rows all{{0, 0, work.area().width, work.area().height}, 2};
    for (int place = 0; const int index : work.in_reach()) {
      const TileWork::Resident& frame = work.bring(index, place == 0);
      if (sorts)
        work.launch(kernels::merge_gather, all, frame.pixels.buffer(), work.record(), frame.record, place,
                    depth, ranks);
      else
        work.launch(kernels::merge_keep_extreme, all, frame.pixels.buffer(), work.record(), frame.record,
                    rank, ranks);
      job.sinks.copy ? work.deliver_copy(frame, false) : work.end_turn();
      ++place;
    }
    if (sorts)
      work.launch(kernels::merge_select,
                  {work.tile_rows(), 3 + 0.3 * depth * std::bit_width(static_cast<unsigned>(depth))}, ranks,
                  work.record(), depth, work.result());
    else
      work.launch(kernels::merge_write_extreme, {work.tile_rows(), 3}, ranks, work.record(), rank,
                  work.result());
    work.deliver_result();
  });
}

}  // namespace correlate::merge
