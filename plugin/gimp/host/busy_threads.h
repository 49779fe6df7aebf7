#pragma once

#include <atomic>

namespace correlate::gimp {

// While it lasts, one thread more computes beside GIMP's, or one fewer.
class BusyThreads {
 public:
  explicit BusyThreads(int change) : change_(change) { count_ += change; }
  ~BusyThreads() { count_ -= change_; }
  BusyThreads(const BusyThreads&) = delete;
  BusyThreads& operator=(const BusyThreads&) = delete;

  static bool any() { return count_ > 0; }

 private:
  static inline std::atomic<int> count_ = 0;
  int change_;
};

}  // namespace correlate::gimp
