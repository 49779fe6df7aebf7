#include "jobs/progress.h"

#include <thread>

#include "jobs/wording.h"

namespace correlate::jobs {

Progress::Progress(Listener listener, const char* first_work)
    : working(first_work),
      control_{stop_.get_token(),
               [this](Phase now, double done) {
                 reported_phase_ = now;
                 reported_done_ = done;
               }},
      listener_(std::move(listener)) {
  errands_.on_posted = [this] {
    const std::scoped_lock lock(mutex_);
    posted_ = true;
    news_.notify_one();
  };
  show(_("Reading the layers"), 0);
}

void Progress::follow(const std::function<void()>& work, Span span) {
  finished_ = false;
  std::packaged_task<void()> task(work);
  const std::jthread worker([&] {
    task();
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    news_.notify_one();
  });
  for (;;) {
    std::unique_lock lock(mutex_);
    news_.wait_for(lock, std::chrono::milliseconds(30), [this] { return finished_ || posted_; });
    if (finished_) return task.get_future().get();
    posted_ = false;
    lock.unlock();
    if (errands_.serve()) errands_.on_posted();
    try {
      pass_on(span);
    } catch (...) {
      // The worker may be waiting for this thread, so that must go on until it has stopped.
      stop_.request_stop();
    }
  }
}

void Progress::show(const char* phase, double done) {
  listener_.progress(phase, done_ = std::max(done_, done));
}

void Progress::pass_on(Span span) {
  show(describe(reported_phase_, working), span.at(reported_done_));
}

}  // namespace correlate::jobs
