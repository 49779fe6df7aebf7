#pragma once

#include "device/opencl/api.h"
#include "device/opencl/kernel_source.h"

namespace correlate::opencl {

// The kernels, built for one device, from the cache if they are there.
class Program {
 public:
  Program(const cl::Context& context, const cl::Device& handle, const Device& device,
          const KernelSource& source, Precision precision, Cache cache, const Control& control);

  [[nodiscard]] const cl::Program& handle() const { return program_; }
  // Makes the next build start from the source.
  void forget_cached() const { cache_.forget(key_); }
  [[nodiscard]] bool came_from_cache() const { return came_from_cache_; }

 private:
  Cache cache_;
  std::string key_;
  cl::Program program_;
  bool came_from_cache_ = false;
};

}  // namespace correlate::opencl
