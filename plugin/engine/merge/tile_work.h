#pragma once

#include "device/reusable_buffer.h"
#include "merge/passes.h"
#include "merge_signatures.h"

namespace correlate::merge {

// What the passes share: cutting the canvas into tiles, getting frames to the device, and results back.
class TileWork {
 public:
  struct Needs {
    int margin;
    std::size_t memory;
    std::size_t pixel_bytes, largest_pixel_bytes;  // in all the pass's own buffers, and in the largest
    int held_frames;                               // more are resampled again if they are needed again
  };
  // A frame within the area of a tile.
  struct Resident {
    int index = -1;
    device::ReusableBuffer pixels, guide, gains;
    records::Excerpt record{};
  };

  TileWork(const Job& job, const Needs& needs);

  // Of the largest tile with its margin.
  [[nodiscard]] Size room() const { return room_; }
  // `work` may take up to `turns` for each frame in reach.
  void for_each_tile(int turns, const std::function<void()>& work);

  // The rest concerns the tile whose turn it is.
  [[nodiscard]] const records::Merging& record() const { return record_; }
  [[nodiscard]] const Rect& area() const { return area_; }
  [[nodiscard]] Rect tile_rows() const { return {0, 0, tile_.width, tile_.height}; }
  // The frames that count in the area, in the plan's order; never none.
  [[nodiscard]] const std::vector<int>& in_reach() const { return in_reach_; }
  // Whether a frame is known to be opaque all over the area.
  [[nodiscard]] bool is_filled_by(int index) const;
  Resident& bring(int index, bool first);

  void upload(const device::Buffer& buffer, std::vector<float> values);
  // Some whole rows, for a kernel.
  struct Rows {
    Rect area;
    double pixel_cost;  // in nanoseconds
    int variant = 0;    // as in device::Grid
  };
  // Does nothing if there are no rows.
  void launch(auto signature, const Rows& rows, const auto&... arguments) {
    if (rows.area.empty()) return;
    auto grid = job_.context.grid(job_.context.kernel(signature, Precision::fast, job_.control), 256,
                                  rows.area.height, rows.pixel_cost * rows.area.width);
    grid.first_unit = rows.area.y;
    grid.variant = rows.variant;
    schedule_.emplace_back(grid.with(arguments...));
  }
  // Both run what has been asked for so far, which lets go of the pixels that were read for it.
  void run_pending() { advance(0); }
  void end_turn() { advance(1); }

  [[nodiscard]] const device::Buffer& curves() const { return curves_; }
  [[nodiscard]] const device::Buffer& result() const { return result_; }
  [[nodiscard]] const device::Buffer& mask() const { return mask_; }
  // These hand those buffers to the sinks.
  void deliver_result();
  void deliver_copy(const Resident& frame, bool with_mask);

 private:
  void advance(double turns);
  void fetch_pixels(int index, Resident& into);
  void fetch_guidance(int index, Resident& into);
  records::Field fetch_field(const std::optional<Raster>& field, device::ReusableBuffer& into);
  [[nodiscard]] bool counts_here(int index) const;
  // Of the area: where a frame's pixels are needed.
  [[nodiscard]] Rect part_that_counts(int index) const;
  void download(const device::Buffer& buffer, std::size_t pixel_bytes, const std::shared_ptr<std::byte>& to);

  const Job& job_;
  int margin_;
  std::vector<Rect> bounds_, tiles_;
  Size room_;
  device::Buffer result_, mask_, curves_;
  std::shared_ptr<std::byte> host_result_, host_mask_;
  std::vector<Resident> residents_;

  Rect tile_, area_;
  records::Merging record_{};
  std::vector<int> in_reach_;
  device::Schedule schedule_;
  double turns_done_ = 0, all_turns_ = 1;
};

}  // namespace correlate::merge
