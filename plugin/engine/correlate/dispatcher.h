#pragma once

#include <future>

#include "correlate/engine.h"
#include "device/builtin/builtin.h"
#include "device/choice.h"
#include "device/isolated/drivers.h"

namespace correlate {

using DeviceLister = std::function<isolated::Inventory(isolated::Quarantine, const Control&)>;

enum class GpuState { unknown, left_open };

// Runs tasks on the device that a user has asked for.
//
// For "auto", work begins at once on the built-in device, and its progress tells how long it will take. If
// that is longer than a GPU needs to start, one is started beside it. The task moves there if beginning again
// would end sooner, and later tasks follow. So a small job never loads a driver, and no job waits for one.
// A GPU that an earlier call has left open costs no start, so it is used from the beginning if it is faster.
class Dispatcher {
 public:
  // `request` is as for device::choose_devices. `processor` is what "auto" begins on.
  Dispatcher(std::string request, Method method, DeviceLister list, device::Cache cache,
             GpuState gpu = GpuState::unknown, device::Device processor = builtin::devices().front());
  ~Dispatcher() { abandon_.request_stop(); }
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  // Opens and tests the device, so that the first task need not wait for that.
  void warm_up(const Control& control);
  void run(const Control& control, const Task& task);

  // For the layers of the tasks. Any thread may ask.
  [[nodiscard]] Allocator allocator() const;
  // Of the device that did the last task.
  [[nodiscard]] const std::string& device_name() const { return engine_->device().name; }
  // The drivers and devices that have been given up since the last call.
  std::vector<Error> take_troubles();

 private:
  struct Standby {
    std::unique_ptr<Engine> engine;  // none if no GPU works
    std::optional<double> speedup;   // if an earlier call has measured it
    double probe_seconds = 0;
    std::vector<Error> troubles;
  };
  // A task on the processor, as far as it has got.
  struct Forecast {
    double elapsed = 0, busy = 0, done = 0;  // `busy` is the part that another device could shorten
  };
  struct Overtaken {};

  std::vector<device::Device> candidates(const Control& control);
  void run_until_overtaken(const Control& control, const Task& task);
  [[nodiscard]] bool is_worth_moving(const Forecast& forecast);
  [[nodiscard]] Standby start_gpu(const Control& control) const;
  void start_standby();
  void collect_standby(std::chrono::milliseconds patience = {});

  // For the loops that read layers while no device is open.
  std::shared_ptr<ThreadPool> threads_ = shared_thread_pool();
  const std::string text_;
  const device::Request request_;
  Method method_;
  DeviceLister list_;
  device::Cache cache_;
  device::Device processor_;
  std::unique_ptr<Engine> engine_;
  std::vector<Error> troubles_;
  std::size_t passed_over_told_ = 0;

  std::optional<double> gpu_start_seconds_;  // none once one has been started
  bool rejoins_gpu_ = false;
  double earlier_busy_ = 0;
  std::unique_ptr<Engine> faster_;
  double speedup_ = 1;
  std::stop_source abandon_;
  std::future<Standby> starting_;
};

}  // namespace correlate
