#pragma once

#include <fstream>

#include "correlate/dispatcher.h"
#include "support/harness.h"

namespace testing {

// While it lives, these are the system's drivers.
class Drivers {
 public:
  explicit Drivers(const std::string& misbehaviour, bool with_pocl = true)
      : library_(folder_.path + "/" + misbehaviour + ".so") {
    using namespace std::chrono_literals;
    std::filesystem::copy_file(CORRELATE_BAD_DRIVER, library_);
    std::ofstream(folder_.path + "/bad.icd") << library_ << '\n';
    if (with_pocl) std::ofstream(folder_.path + "/pocl.icd") << "libpocl.so.2\n";
    setenv("OCL_ICD_VENDORS", folder_.path.c_str(), 1);
    if (misbehaviour.starts_with("hang")) setup.patience.silent = 2s;
    if (misbehaviour.starts_with("spin")) setup.patience = {1s, 2s};
  }
  ~Drivers() { unsetenv("OCL_ICD_VENDORS"); }
  Drivers(const Drivers&) = delete;
  Drivers& operator=(const Drivers&) = delete;

  [[nodiscard]] correlate::isolated::Inventory list() const {
    return correlate::isolated::list_devices(setup, correlate::isolated::Quarantine::respect);
  }
  [[nodiscard]] correlate::Dispatcher engine(const std::string& request) const {
    return {request, correlate::Method::automatic, std::bind_front(correlate::isolated::list_devices, setup),
            setup.cache};
  }
  [[nodiscard]] std::uintmax_t loads() const {
    return std::filesystem::exists(library_ + ".loads") ? std::filesystem::file_size(library_ + ".loads") : 0;
  }
  // The process that loaded the bad driver last.
  [[nodiscard]] std::string process_file() const { return library_ + ".process"; }
  [[nodiscard]] int process() const {
    int number = 0;
    std::ifstream(process_file()) >> number;
    return number;
  }
  void update() const { std::ofstream(library_, std::ios::app) << "newer"; }

 private:
  ScratchFolder folder_;
  std::string library_;

 public:
  correlate::isolated::Setup setup{CORRELATE_DRIVER_HOST, correlate::device::Cache(folder_.path + "/cache")};
};

}  // namespace testing
