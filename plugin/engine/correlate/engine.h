#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "correlate/correlator.h"

namespace correlate {

// Runs jobs on the first of some devices that works, and recovers from what can be recovered from.
class Engine {
 public:
  // `candidates` come from opencl::choose_devices. Nothing is opened until it is needed.
  Engine(const std::vector<opencl::Device>& candidates, std::filesystem::path cache_folder);

  // Opens and tests a device for `method`, so that the first job need not wait for that.
  void warm_up(Method method, const Control& control);
  // `job` may be called again, with less memory or on another device, so it must start from scratch.
  void run(Method method, const Control& control, const std::function<void(Correlator&)>& job);

  [[nodiscard]] const std::string& device_name() const { return candidates_.front().name; }
  // Why each device before the one in use was given up.
  [[nodiscard]] const std::vector<Error>& passed_over() const { return passed_over_; }

 private:
  void attempt(Method method, const Control& control, const std::function<void(Correlator&)>& job);
  void recover(const Error& error);

  std::deque<opencl::Device> candidates_;
  std::filesystem::path cache_folder_;
  std::unique_ptr<Correlator> correlator_;
  bool tested_ = false, cache_distrusted_ = false;
  std::vector<Error> passed_over_;
};

}  // namespace correlate
