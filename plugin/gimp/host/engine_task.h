#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "correlate/engine.h"
#include "host/progress.h"
#include "procedures/parameters.h"

namespace correlate::gimp {

using EngineJob = std::function<void(Correlator&)>;

// Listed once, on first use, which can take half a second.
const std::vector<opencl::Device>& known_devices();

// If the remembered device is gone, makes it "auto" and returns a sentence that says so.
std::string replace_lost_device(Values& values);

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

    // For any thread but GIMP's. Waits for the start and for other jobs, and throws if starting failed.
    void run(const EngineJob& job, const Control& control);

    const std::string device;
    const Method method;

   private:
    friend EngineTask;
    std::stop_source stop_;
    std::atomic<Phase> phase_ = Phase::starting;
    std::mutex busy_;
    std::unique_ptr<Engine> engine_;
    std::shared_future<void> started_;
  };

  // Does nothing if that is the station already. Others last as long as this object, since a compiler
  // cannot be stopped.
  Station& start(const std::string& device, Method method = Method::automatic);
  // Throws if starting has already failed.
  void check();
  // Runs a job, tells the user of any device that was passed over, and returns the name of the one
  // used. OpenCL is then released in the background.
  std::string run(const EngineJob& job, Progress& progress, Span span);

  bool keep_open = false;  // for more jobs

 private:
  std::list<Station> stations_;  // the one in use is first
  std::future<void> released_;
};

}  // namespace correlate::gimp
