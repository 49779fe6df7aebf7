#pragma once

#include <functional>
#include <stop_token>

#include "core/error.h"

namespace correlate {

enum class Phase { starting, compiling, correlating };

// The part of the progress bar that a piece of work covers.
struct Span {
  double from = 0, to = 1;

  [[nodiscard]] double at(double share) const { return from + (to - from) * share; }
  [[nodiscard]] Span part(double begin, double end) const { return {at(begin), at(end)}; }
};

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
  // For a part of the work. It refers to this object.
  [[nodiscard]] Control within(Span span) const {
    return {stop, [this, span](Phase phase, double done) { tell(phase, span.at(done)); }};
  }
};

}  // namespace correlate
