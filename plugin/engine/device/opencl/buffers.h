#pragma once

#include <cstddef>
#include <memory>

#include "device/opencl/devices.h"

namespace correlate::opencl {

// A buffer over host memory, which it keeps alive. The kernels only read it.
cl::Buffer wrap_read_only(const cl::Context& context, const std::shared_ptr<const std::byte>& memory,
                          std::size_t bytes);

// A working buffer that is kept between jobs, since allocating is slow.
class ReusableBuffer {
 public:
  // Grows to `bytes`. Returns whether the old contents are still there.
  bool reserve(const cl::Context& context, const Device& device, std::size_t bytes);
  void release();

  [[nodiscard]] const cl::Buffer& buffer() const { return buffer_; }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  cl::Buffer buffer_;
  std::size_t size_ = 0;
};

}  // namespace correlate::opencl
