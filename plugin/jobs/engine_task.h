#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "correlate/dispatcher.h"
#include "jobs/progress.h"

namespace correlate::jobs {

// The engine, for worker threads, since drivers block in their compilers and queues. It gets ready in the
// background, while a dialog is open or the layers are read.
class EngineTask {
 public:
  // One device, or the first of several that works.
  class Station {
   public:
    Station(std::string wanted_device, Method wanted_method);
    ~Station() { stop_.request_stop(); }
    Station(const Station&) = delete;
    Station& operator=(const Station&) = delete;

    // For any thread but the host's. Waits for the start and for other tasks, and throws if starting failed.
    void run(const Task& task, const Control& control);

    // For the layers of its tasks.
    [[nodiscard]] Allocator allocator() const { return engine_.allocator(); }

    const std::string device;
    const Method method;

   private:
    friend EngineTask;
    std::stop_source stop_;
    std::atomic<Phase> phase_ = Phase::starting;
    std::mutex busy_;
    Dispatcher engine_;
    std::shared_future<void> started_;
  };

  // Does nothing if that is the station already. Others last as long as this object, since a preview
  // may be using them.
  Station& start(const std::string& device, Method method = Method::automatic);
  [[nodiscard]] Allocator allocator() const { return stations_.front().allocator(); }
  // Throws if starting has already failed.
  void check();
  // Runs a task, and tells the user of any device that was passed over.
  void run(const Task& task, Progress& progress, Span span);
  // By the last of those.
  [[nodiscard]] const std::string& device_used() const { return device_used_; }

  bool keep_open = false;  // for more tasks

 private:
  std::list<Station> stations_;  // the one in use is first
  std::string device_used_;
};

}  // namespace correlate::jobs
