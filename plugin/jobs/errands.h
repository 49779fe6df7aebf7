#pragma once

#include <deque>
#include <functional>
#include <future>
#include <mutex>

#include "core/control.h"

namespace correlate::jobs {

// A host such as GIMP may be called from one thread only, so other threads leave their calls here for it.
class Errands {
 public:
  // The errand may be run after its caller has given up, so it must own what it uses.
  template <typename Errand>
  auto post(Errand errand) {
    const auto task = std::make_shared<std::packaged_task<decltype(errand())()>>(std::move(errand));
    auto result = task->get_future().share();
    {
      const std::scoped_lock lock(mutex_);
      waiting_.emplace_back([task] { (*task)(); });
    }
    if (on_posted) on_posted();
    return result;
  }

  template <typename Result>
  static Result await(const std::shared_future<Result>& result, const Control& control) {
    while (result.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) control.check();
    return result.get();
  }

  // For the host's thread: runs the oldest. Returns false if there is none.
  bool serve() {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) return false;
    const std::function<void()> errand = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    errand();
    return true;
  }

  std::function<void()> on_posted;

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> waiting_;
};

}  // namespace correlate::jobs
