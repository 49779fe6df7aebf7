#pragma once

#include <functional>
#include <future>
#include <memory>
#include <string>

#include "common/progress.h"
#include "correlate/engine.h"

namespace correlate::gimp {

// The engine on a worker thread, since drivers block in their compilers and queues. It starts at once,
// so that OpenCL gets ready while the layers are read.
class EngineTask {
 public:
  EngineTask(const std::string& device, Method method, Progress& progress);
  ~EngineTask();
  EngineTask(const EngineTask&) = delete;
  EngineTask& operator=(const EngineTask&) = delete;

  // Throws if starting has already failed.
  void check();
  // Runs the one job, tells the user of any device that was passed over, and returns the name of the one
  // used. OpenCL is released in the background.
  std::string run(const std::function<void(Correlator&)>& job, Span span);

 private:
  Method method_;
  Progress& progress_;
  std::unique_ptr<Engine> engine_;
  std::future<void> background_;
};

}  // namespace correlate::gimp
