#pragma once

#include <map>

#include "device/device.h"
#include "device/steps.h"

namespace correlate::device {

struct SliceRecord {
  double seconds = 0;                                 // that the device was busy
  std::vector<std::pair<std::string, double>> parts;  // the same, command by command
};

struct Slicing {
  double seconds;                                      // what a slice should take
  std::function<void(const SliceRecord&)> observer{};  // told of each finished slice
};

// An open device, for one thread at a time. Its failures are Errors that blame it.
class Backend {
 public:
  explicit Backend(const Capabilities& device)
      : slicing{device.kind == Kind::cpu || device.kind == Kind::built_in ? 0.04 : 0.009} {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual Buffer allocate(std::size_t bytes) = 0;
  // For a zero-copy device: a buffer over host memory, which it keeps alive. Null if this memory will not do.
  virtual Buffer wrap(const HostMemory& memory, std::size_t bytes, Access access) = 0;
  // Builds its program on first use.
  virtual Kernel kernel(const std::string& name, Precision precision, const Control& control) = 0;
  // In slices. The device is idle when this returns or throws.
  virtual void run(const Schedule& schedule, const Control& control, Span span) = 0;

  // While the result is held, transfers within this memory need no copy on the host. Null if it cannot be so.
  virtual Buffer pin(const HostMemory&, std::size_t) { return nullptr; }
  // Lets go of host memory that earlier transfers have used, though it may be slower to use again.
  virtual void forget_host_memory() {}
  // Drops the cached binaries that it has loaded; returns whether there were any.
  virtual bool distrust_cache() { return false; }
  // After a failure: no later call is to get this device as it is now. Returns whether an earlier call had
  // left it open, so that it may only have gone stale.
  virtual bool retire() { return false; }
  // What has been learnt of the open device, such as the tests that it has passed. Notes last as long as it
  // stays open, which may be for several calls.
  virtual void note(const std::string& name, double value) { notes_[name] = value; }
  [[nodiscard]] const std::map<std::string, double>& notes() const { return notes_; }
  // A device that had to be stopped by force must be opened again.
  [[nodiscard]] virtual bool is_open() const { return true; }

  Slicing slicing;

 private:
  std::map<std::string, double> notes_;
};

}  // namespace correlate::device
