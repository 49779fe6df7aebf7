#include <algorithm>
#include <cmath>

#include "device/conversions.h"
#include "merge/tile_work.h"

namespace correlate::merge {
namespace {

// Kernels read a little beyond both ends of a row.
constexpr int lead = 8, slack = 24;
// The rows between the last that has been loaded and the last that can be added to the sums.
constexpr int lag = 4;

// Where each level of a pyramid lies in its buffer. One more, of width 0, marks the end.
std::vector<records::Band> bands_of(Size size, int colours, int levels) {
  std::vector<records::Band> bands;
  int first = lead;
  for (int level = 0; level <= levels; ++level) {
    const int width = size.width >> level, height = size.height >> level, pitch = round_up(width, 8) + slack;
    bands.push_back(
        {std::exchange(first, first + height * pitch * (colours + 2)), width, height, pitch, colours});
  }
  bands.push_back({first, 0, 1, 0, colours});
  return bands;
}

// How far the filters of all levels reach, down and up again. A band's energy is smoothed, and may be
// inherited, which each take one more pixel of the top level.
int margin_for(const Plan& plan) {
  return plan.detail ? (plan.detail->inheritance > 0 ? 4 : 3) << plan.levels() : 0;
}

TileWork::Needs needs_of(const Job& job) {
  const std::size_t base = records::BASE_PLANES * sizeof(float),
                    pyramids = 3 * sizeof(float) * (job.stack.colours + 2);
  // Four pieces meet in a corner of a mosaic; masks come back to every frame.
  const int held = job.sinks.copy ? job.stack.count() : std::min(job.stack.count(), 4);
  return {margin_for(job.plan), job.context.budget.buffers,
          base + pyramids + (job.sinks.copy ? held * sizeof(float) : 0), base, held};
}

class Blend {
 public:
  explicit Blend(const Job& job)
      : job_(job),
        rule_(job.plan.detail.value_or(records::Detail{})),
        levels_(job.plan.levels()),
        work_(job, needs_of(job)) {
    const std::vector<records::Band> largest = bands_of(work_.room(), job.stack.colours, levels_);
    device::Schedule clearing;
    const auto floats = [&](std::size_t count) {
      device::Buffer buffer = job.context.backend().allocate(count * sizeof(float));
      // Kernels read the padding too, where stray subnormal floats would slow them down.
      clearing.emplace_back(device::Clear{buffer, count * sizeof(float)});
      return buffer;
    };
    base_ = job.context.backend().allocate(work_.room().area() * records::BASE_PLANES * sizeof(float));
    pyramid_ = floats(largest.back().first);
    sums_ = floats(largest.back().first);
    beyond_ = floats(levels_ > 0 ? largest.back().first - largest[levels_].first : 1);
    for (int index = 0; job.sinks.copy && index < job.stack.count(); ++index)
      weights_.push_back(floats(work_.room().area()));
    job.context.run(clearing, job.control, job.span.part(0, 0));
  }

  void run() {
    work_.for_each_tile(job_.sinks.copy ? 2 : 1, [this] {
      bands_ = bands_of(work_.area().size(), job_.stack.colours, levels_);
      compose();
      for (const int index : work_.in_reach()) add(index);
      for (int level = levels_; level >= 0; --level)
        work_.launch(kernels::merge_collapse, {rows_of(level), 1.5, level}, sums_, bands_[level],
                     bands_[level + 1]);
      finish();
      if (!job_.sinks.copy) return;
      std::vector<int> lowest_first = work_.in_reach();
      std::ranges::sort(lowest_first);
      for (const int index : lowest_first) deliver_masked(index, index == lowest_first.front());
    });
  }

 private:
  [[nodiscard]] Rect rows_of(int level) const { return {0, 0, bands_[level].width, bands_[level].height}; }

  // A CPU takes a frame through a level in strips, which stay in its cores' caches from kernel to kernel.
  [[nodiscard]] int strip_rows(int level) const {
    constexpr std::size_t bytes_per_core = mebibyte / 2;
    const device::Device& device = job_.context.device();
    const std::size_t row_bytes = bands_[level].pitch * (job_.stack.colours + 2) * sizeof(float);
    return device.lanes ? round_up(device.compute_units * static_cast<int>(bytes_per_core / row_bytes + 1), 2)
                        : work_.room().height + 8;
  }

  // Fills the base planes with the frame that has precedence at each pixel: the reference wherever it has
  // pixels, unless it has a guide too, and else the frame whose guide is largest.
  void compose() {
    const int reference = job_.stack.reference;
    const bool leads = !job_.plan.frames[reference].guide;
    const std::vector<int> needed =
        leads && work_.is_filled_by(reference) ? std::vector{reference} : work_.in_reach();
    for (const int index : needed) {
      const TileWork::Resident& frame = work_.bring(index, index == needed.front());
      work_.launch(kernels::merge_compose, {rows_of(0), 3}, frame.pixels.buffer(), frame.guide.buffer(),
                   frame.gains.buffer(), work_.curves(), work_.record(), frame.record,
                   leads && index == reference ? 1e9F : 1.0F, base_);
      if (index != needed.back()) work_.run_pending();
    }
  }

  void finish() {
    const Plan& plan = job_.plan;
    if (plan.detail)
      work_.launch(kernels::merge_develop, {work_.tile_rows(), 3}, base_, sums_, bands_[0], work_.record(),
                   plan.development);
    if (plan.recipe.method == Method::hdr)
      work_.launch(kernels::merge_finish_light, {work_.tile_rows(), 4}, base_, sums_, bands_[0],
                   work_.record(), to_curve(plan.recipe.light_encoding), work_.result());
    else
      work_.launch(kernels::merge_finish, {work_.tile_rows(), 4}, base_, sums_, bands_[0], work_.record(),
                   work_.result());
    work_.deliver_result();
  }

  void add(int index) {
    const TileWork::Resident& frame = work_.bring(index, index == work_.in_reach().front());
    if (levels_ > 0) work_.upload(beyond_, beyond_for(job_.plan.frames[index]));
    for (int level = 0; level <= levels_; ++level)
      for (int top = 0; top < bands_[level].height + lag; top += strip_rows(level))
        add_strip(frame, level, top);
    work_.end_turn();
  }

  // Each kernel lags behind the one before it by as many rows as it reads below its own.
  void add_strip(const TileWork::Resident& frame, int level, int top) {
    const auto strip = [&](int coarser, int behind, double cost) {
      const Rect rows{0, (top >> coarser) - behind, bands_[level].width, strip_rows(level) >> coarser};
      return TileWork::Rows{intersection(rows, rows_of(level + coarser)), cost, level};
    };
    if (level == 0) {
      work_.launch(kernels::merge_load, strip(0, 0, 1.5), frame.pixels.buffer(), work_.record(), frame.record,
                   pyramid_, bands_[0]);
      work_.launch(job_.plan.weigh, strip(0, 0, 3), frame.guide.buffer(), frame.gains.buffer(),
                   work_.curves(), work_.record(), frame.record, base_, pyramid_, bands_[0]);
    }
    if (level < levels_)
      work_.launch(kernels::merge_reduce, strip(1, 1, 5), pyramid_, bands_[level], bands_[level + 1]);
    // The energy of natural pictures grows about fourfold from band to band.
    const float share = level == levels_ ? 0 : rule_.inheritance > 0 ? std::ldexp(1.0F, -2 * level) : 1;
    if (levels_ > 0)
      work_.launch(kernels::merge_detail, strip(0, lag - 1, 2), pyramid_,
                   level > 0 ? bands_[level - 1] : bands_.back(), bands_[level], bands_[level + 1], beyond_,
                   rule_, share);
    const bool notes_weights = level == 0 && !weights_.empty();
    work_.launch(kernels::merge_accumulate, strip(0, lag, 2), pyramid_, sums_, bands_[level], rule_,
                 frame.record.first, notes_weights ? weights_[frame.index] : beyond_,
                 notes_weights ? work_.record().pitch : 0);
  }

  // A frame's offsets and preference for this tile, laid out like the top level of a pyramid, for
  // merge_detail.
  [[nodiscard]] std::vector<float> beyond_for(const Guidance& guidance) const {
    const records::Band& top = bands_[levels_];
    const Rect cells = at_level(work_.area(), levels_);
    std::vector<float> values(bands_.back().first - top.first);
    const auto fill = [&](int plane, const std::optional<Raster>& from, int channel, float otherwise) {
      for (int y = 0; y < cells.height; ++y) {
        float* row = &values[static_cast<std::size_t>(y * (top.colours + 2) + plane) * top.pitch];
        for (int x = 0; x < cells.width; ++x)
          row[x] = from ? from->nearest(channel, cells.x + x, cells.y + y) : otherwise;
      }
    };
    for (int c = 0; c < top.colours; ++c) fill(c, guidance.offsets, c, 0);
    fill(top.colours, guidance.preference, 0, 1);
    return values;
  }

  void deliver_masked(int index, bool lowest) {
    const TileWork::Resident& frame = work_.bring(index, lowest);
    work_.launch(kernels::merge_mask, {work_.tile_rows(), 5}, frame.pixels.buffer(), frame.guide.buffer(),
                 frame.gains.buffer(), work_.curves(), work_.record(), frame.record, weights_[index], sums_,
                 pyramid_, bands_[0], work_.mask());
    work_.deliver_copy(frame, true);
  }

  const Job& job_;
  records::Detail rule_;
  int levels_;
  TileWork work_;
  device::Buffer base_, pyramid_, sums_, beyond_;
  std::vector<device::Buffer> weights_;
  std::vector<records::Band> bands_;
};

}  // namespace

void blend_pass(const Job& job) {
  Blend(job).run();
}

}  // namespace correlate::merge
