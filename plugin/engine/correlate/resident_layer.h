#pragma once

#include <array>
#include <cstdint>

#include "correlate/comparison.h"
#include "correlate/fft_cache.h"
#include "records.h"

namespace correlate {

// Which planes to make of a layer, and where.
struct Loading {
  Precision precision = Precision::fast;
  bool opaque = false;  // every pixel that is read has weight 1
  unsigned slots = 0;   // a digit per plane role
  bool premultiply = true;
  Slot target = Slot::planes;
  records::Planes planes{};
};

// A layer's native pixels on the device: in place where memory is shared, or else as many as fit.
class ResidentLayer {
 public:
  explicit ResidentLayer(device::Context& context) : context_(context) {}

  // `twin` holds the job's other layer, which may be the same memory.
  void hold(const SharedLayer& layer, const ResidentLayer& twin);
  // Forgets what was copied to the device, as after a schedule that did not finish.
  void invalidate();
  // Whether `area` can be on the device at once without taking more than the usual memory.
  [[nodiscard]] bool can_hold(const Rect& area) const;

  // Schedules the making of planes for `count` records of Slot::windows, which read within `area`.
  void load(const Comparison& comparison, const Rect& area, int first_window, int count,
            const Loading& loading, const Control& control, device::Schedule& schedule);

 private:
  [[nodiscard]] std::size_t capacity() const;
  void allot(Rect wanted);
  void fetch(const Rect& area, device::Schedule& schedule);

  device::Context& context_;
  SharedLayer layer_;
  bool in_place_ = false;
  Rect resident_;
  int fetched_rows_ = 0;                   // of `resident_`
  std::array<device::Buffer, 3> buffers_;  // pixels, mask, selection
  std::array<device::ReusableBuffer, 3> copies_;
};

}  // namespace correlate
