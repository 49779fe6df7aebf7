#pragma once

#include "correlate/correlator.h"

namespace correlate {

// Has a device rehearse each kind of map before its first one: on noise, with the same measure, channels,
// weights and transforms. Throws Fault::wrong_answer if it disagrees with the built-in device.
class SelfTest {
 public:
  explicit SelfTest(Correlator& tested) : tested_(tested) {}

  // A small map, which builds the method's program.
  void rehearse(Method method, const Control& control);
  // Without a transform, by direct sums.
  void rehearse(const Comparison& job, std::optional<Size> transform, const Control& control);
  // The same for other kinds of work.
  void rehearse_work(const std::string& kind, const device::Rehearsal& rehearsal, const Control& control);

 private:
  struct Kind {
    Measure measure;
    int channels;
    bool scene_weighted, pattern_weighted;
    int width, height;  // of the transform, or 0
  };
  void rehearse(const Kind& kind, const Control& control);
  device::Backend& backend() { return tested_.context().backend(); }
  Correlator& reference();

  Correlator& tested_;
  std::optional<Correlator> reference_;
  bool under_way_ = false;
};

// How long a device takes over a fixed job of a few hundredths of a second on one core.
double seconds_for_probe(Correlator& correlator, Method method, const Control& control);

}  // namespace correlate
