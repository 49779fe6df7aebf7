#pragma once

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <string>

#include "jobs/errands.h"

namespace correlate::jobs {

// How a job reaches its user.
struct Listener {
  std::function<void(const char* phase, double done)> progress;
  std::function<void(const std::string&)> note;  // a message that is no error
};

// Told the share of the rows that have been moved so far.
using RowsMoved = std::function<void(double)>;

// A job's progress. A host such as GIMP may be called from one thread only, so work on other threads leaves
// its news and its errands here, and that thread sees to them while it waits.
class Progress {
 public:
  // It starts with reading the layers; `first_work` names the phase in which the engine computes.
  Progress(Listener listener, const char* first_work);

  // Never moves the bar backwards.
  void show(const char* phase, double done);
  void note(const std::string& text) const { listener_.note(text); }
  // For work on other threads.
  [[nodiscard]] const Control& control() const { return control_; }

  // Runs `work` on another thread, and shows what it reports through control() within `span`.
  void follow(const std::function<void()>& work, Span span);
  // For that work: they are run while it is followed.
  Errands& errands() { return errands_; }

  const char* working;  // names that phase

 private:
  void pass_on(Span span);

  std::stop_source stop_;
  Control control_;
  std::atomic<Phase> reported_phase_ = Phase::correlating;
  std::atomic<double> reported_done_ = 0;
  Listener listener_;
  double done_ = 0;

  std::mutex mutex_;
  std::condition_variable news_;
  Errands errands_;
  bool finished_ = false, posted_ = false;
};

}  // namespace correlate::jobs
