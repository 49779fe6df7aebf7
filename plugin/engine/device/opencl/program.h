#pragma once

#include <map>
#include <string>
#include <string_view>

#include "core/control.h"
#include "device/opencl/devices.h"
#include "device/opencl/program_cache.h"

namespace correlate::opencl {

struct Kernel {
  cl::Kernel handle;
  std::string name;
  std::size_t widest_group = 1, preferred_multiple = 1;

  // A power of two that the device and the kernel allow, as near to `wanted` as they prefer.
  [[nodiscard]] int group_size(int wanted) const;
};

// A program built for one device, from the cache if it is there.
class Program {
 public:
  Program(const cl::Context& context, Device device, std::string_view source, const std::string& options,
          ProgramCache cache, const Control& control);

  const Kernel& kernel(const std::string& name);
  // Makes the next build start from the source.
  void forget_cached() const { cache_.forget(key_); }
  [[nodiscard]] bool came_from_cache() const { return came_from_cache_; }

 private:
  Device device_;
  ProgramCache cache_;
  std::string key_;
  cl::Program program_;
  bool came_from_cache_ = false;
  std::map<std::string, Kernel> kernels_;
};

}  // namespace correlate::opencl
