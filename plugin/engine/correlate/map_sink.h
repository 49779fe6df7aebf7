#pragma once

#include <vector>

#include "correlate/job.h"
#include "correlate/score_map.h"

namespace correlate {

// Takes a map band by band, while each band is still on the device.
class MapSink {
 public:
  MapSink() = default;
  MapSink(const MapSink&) = delete;
  MapSink& operator=(const MapSink&) = delete;
  virtual ~MapSink() = default;

  // How many placements around each band the sink needs scores of too. A sink with a margin must be done with
  // a band when `close` returns.
  [[nodiscard]] virtual int margin() const { return 0; }
  // A buffer that holds at least `band`. `spare` is there to be used for it.
  virtual MapBuffer open(device::Context& context, const Rect& band, device::ReusableBuffer& spare);
  // The first `rows` of the band are scored, and will be final unless `withdraw_early_rows` is called.
  virtual void take_early(const MapBuffer&, int, device::Schedule&) {}
  virtual void withdraw_early_rows() {}
  // The band is finished; the sink may schedule what it wants done with it.
  virtual void close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
                     device::Schedule& schedule) = 0;
};

// Collects the bands in host memory; where the device shares it, they are computed in place.
class HostMapSink final : public MapSink {
 public:
  // Marks everything outside `computed` as unscored.
  HostMapSink(ScoreMap& map, const Rect& computed);

  MapBuffer open(device::Context& context, const Rect& band, device::ReusableBuffer& spare) override;
  void take_early(const MapBuffer& map, int rows, device::Schedule& schedule) override;
  void withdraw_early_rows() override { taken_rows_ = 0; }
  void close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
             device::Schedule& schedule) override;

 private:
  ScoreMap& map_;
  device::Buffer in_place_;
  int taken_rows_ = 0;  // of the open band
};

}  // namespace correlate
