#pragma once

#include <span>

#include "correlate/correlator.h"

namespace correlate::find {

using records::Peak;

class PeakCollector {
 public:
  PeakCollector() = default;
  PeakCollector(const PeakCollector&) = delete;
  PeakCollector& operator=(const PeakCollector&) = delete;
  virtual ~PeakCollector() = default;

  // The lowest score in the map that is still wanted, where it errs by `error`.
  [[nodiscard]] virtual double least(double error) const = 0;
  // In any order, but after those of the rows above.
  virtual void add(std::span<Peak> peaks) = 0;
};

// Picks peaks on the device. A peak has no neighbour that is surely higher, so a plateau is all peaks.
class PeakSink final : public MapSink {
 public:
  PeakSink(device::Context& context, PeakCollector& collector, const Control& control)
      : context_(context), collector_(collector), control_{control.stop, {}} {}

  [[nodiscard]] int margin() const override { return 1; }
  void close(const MapBuffer& map, const Rect& band, const std::vector<Strip>& strips,
             device::Schedule& schedule) override;

  // Of a map of `normalized` that is on the device already.
  void pick_from(const MapBuffer& map);
  // For small maps that differ only in the pattern: scores several and picks their peaks in one run. `begin`
  // is called before the collector gets those of each.
  void pick_from_each(Correlator& correlator, std::span<const Comparison> comparisons, const Rect& placements,
                      const std::function<void(std::size_t index)>& begin, const Control& control, Span span);

  [[nodiscard]] std::optional<double> highest() const { return highest_; }

 private:
  // Returns false, having added nothing, if there are too many.
  bool pick(const MapBuffer& map, std::span<const Strip> strips);
  // Empties the list of peaks, and returns what makes the launch that adds those of a map to it.
  using Listing = std::function<device::Launch(const MapBuffer&)>;
  Listing schedule_listing(std::vector<records::PeakStrip> strips, device::Schedule& schedule);

  device::Context& context_;
  PeakCollector& collector_;
  Control control_;
  device::ReusableBuffer strips_, peaks_;
  std::optional<double> highest_;
};

}  // namespace correlate::find
