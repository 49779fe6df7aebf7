#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <stop_token>
#include <string>

#include "core/control.h"

namespace correlate::gimp {

// GIMP's progress bar. libgimp may be used from one thread only, so work on other threads leaves its
// news here, and that thread passes it on while it waits.
class Progress {
 public:
  explicit Progress(const char* phase);

  // Never moves the bar backwards.
  void show(const char* phase, double done);
  // For work on other threads.
  [[nodiscard]] const Control& control() const { return control_; }
  void stop() { stop_.request_stop(); }

  // Waits for work that reports through control(), and shows it within `span`.
  template <typename Result>
  Result follow(std::future<Result> work, Span span) {
    while (work.wait_for(std::chrono::milliseconds(30)) != std::future_status::ready) pass_on(span);
    return work.get();
  }

 private:
  void pass_on(Span span);

  std::stop_source stop_;
  Control control_;
  std::atomic<Phase> reported_phase_ = Phase::starting;
  std::atomic<double> reported_done_ = 0;
  std::string phase_;
  double done_ = 0;
};

}  // namespace correlate::gimp
