#include "host/progress.h"

#include <libgimp/gimp.h>

#include <thread>

#include "host/wording.h"

namespace correlate::gimp {

Progress::Progress(const Call& call, const char* first_work)
    : working(first_work),
      control_{stop_.get_token(),
               [this](Phase now, double done) {
                 reported_phase_ = now;
                 reported_done_ = done;
               }},
      call_(call),
      phase_(_("Reading the layers")) {
  errands_.on_posted = [this] {
    const std::scoped_lock lock(mutex_);
    posted_ = true;
    news_.notify_one();
  };
  gimp_progress_init(phase_.c_str());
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
  // In this order, since GIMP's own transforms end the bar, and only an update brings it back.
  if (done > done_) gimp_progress_update(done_ = done);
  if (phase_ != phase) gimp_progress_set_text((phase_ = phase).c_str());
  if (call_.batch) call_.batch->progress(done_);
}

void Progress::note(const std::string& text) const {
  if (call_.batch) return call_.batch->note(text);
  gimp_message(valid_text(text).c_str());
}

void Progress::pass_on(Span span) {
  show(describe(reported_phase_, working), span.at(reported_done_));
}

}  // namespace correlate::gimp
