#pragma once

#include "correlate/fft_cache.h"
#include "correlate/recipe.h"

namespace correlate {

// The tables of one side of a correlation, in the kind that the device has; kernels/tables.cl describes them.
class Tables {
 public:
  // Without `blocks`, a CPU starts each band of placements from the plane's own rows.
  Tables(device::Context& context, Precision precision, const records::Planes& planes, int channels,
         unsigned contents, int count, bool blocks);

  [[nodiscard]] const records::Tabling& record() const { return tabling_; }
  // The scratch memory, in wide numbers, that a work-item on a CPU needs to slide the window sums down the
  // rows.
  [[nodiscard]] int room() const;
  // Schedules their making for `windows` windows.
  void make(Slot planes, int windows, Slot target, const Control& control, device::Schedule& schedule) const;

 private:
  device::Context& context_;
  Precision precision_;
  records::Tabling tabling_;
};

// The rows of placements that one unit of the scoring kernel takes, of `tiles` tiles at once.
int scoring_band_rows(const Tiling& tiling, int tiles, const TilingLimits& limits);

}  // namespace correlate
