#pragma once

#include <functional>
#include <stop_token>

#include "core/error.h"

namespace correlate {

enum class Phase { starting, compiling, correlating };

// How a caller follows and stops a job. `report` is called on the thread that runs the job.
struct Control {
  std::stop_token stop;
  std::function<void(Phase, double done)> report;

  void check() const {
    if (stop.stop_requested()) throw Error(Fault::cancelled);
  }
  void tell(Phase phase, double done) const {
    if (report) report(phase, done);
  }
};

// The part of the progress bar that a piece of work covers.
struct Span {
  double from = 0, to = 1;

  [[nodiscard]] double at(double share) const { return from + (to - from) * share; }
  [[nodiscard]] Span part(double begin, double end) const { return {at(begin), at(end)}; }
};

}  // namespace correlate
